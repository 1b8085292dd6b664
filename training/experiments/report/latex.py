"""A benchmark's tables for a paper, as LaTeX that needs no package."""

import unicodedata
from collections.abc import Sequence
from itertools import permutations, product

from ....evaluation.stats.intervals import Estimate
from ..scoring.protocol import PREFIX
from .notes import MARKS
from .results import Results

_Row = tuple[Sequence[object], Sequence[Estimate | None]]  # The texts, then the numbers.

_FACTS = ("looks ahead", "game network", "runs", "seconds a run", "optimiser", "weights", "rank")
_METRICS = {"score": "score", "margin_best": "margin", "win_rate_greedy": "wins against greedy"}

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega "
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
)
_SYMBOLS = {
    **dict(
        zip(map(chr, [*range(0x3B1, 0x3CA), *range(0x391, 0x3AA)]), _GREEK.split(), strict=True)
    ),
    **{"\u00b5": "mu", "\u03f5": "epsilon", "\u03d5": "phi", "\u2113": "ell", "\u2212": "-"},
    **{"\u00d7": "times", "\u00b7": "cdot", "\u00b1": "pm", "\u00f7": "div", "\u221e": "infty"},
    **{"\u2264": "leq", "\u2265": "geq", "\u2260": "neq", "\u2248": "approx", "\u2207": "nabla"},
    **{"\u2192": "rightarrow", "\u2190": "leftarrow", "\u2020": "dagger"},
}
_ESCAPES = (
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}"}
    | {"Ł": r"\L{}", "\u2013": r"\textendash{}", "\u2014": r"\textemdash{}"}
    | {"\u2018": "`", "\u2019": "'", "\u201c": "``", "\u201d": "''"}
    | {k: rf"\ensuremath{{{v if len(v) == 1 else chr(92) + v}}}" for k, v in _SYMBOLS.items()}
)
# The LaTeX command for each combining accent, in the default fonts.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def latex_tables(results: Results) -> dict[str, str]:
    """Return the text of each table that has any rows, by the stem of its file."""
    tasks, ranking = results.protocol.tasks, results.ranking
    labels = [results.name(entry) for entry in results.entries]
    summary = [(_facts(results, entry), [results.iqm.get(entry)]) for entry in ranking]
    pairs = [
        ([labels[a], labels[b]], [results.difference(a, b), results.beats.get((a, b))])
        for a, b in permutations(ranking, 2)
    ]
    by_task: list[_Row] = []
    unseen: list[_Row] = []
    for task, entry in product(results.tasks, ranking):
        scored, scaled = tasks[task], results.scaled_mean(task, entry)
        names = [scored.sheet, scored.test or "training sheets", scored.players, labels[entry]]
        means = [results.mean(task, entry, PREFIX[scored.ranked_split] + n) for n in _METRICS]
        by_task.append((names, [*means, scaled]))
        if scored.test:
            on_training = results.scaled_mean(task, entry, "train")
            unseen.append((names, [scaled, on_training, results.gap(task, entry)]))
    about = ["trained on", "scored on", "players", "algorithm"]
    tables: dict[str, tuple[list[str], Sequence[_Row]]] = {
        "summary": (["algorithm", *_FACTS, "notes", "interquartile mean"], summary),
        "pairs": (["algorithm", "against", "paired difference", "chance to beat"], pairs),
        "tasks": ([*about, *_METRICS.values(), "scaled"], by_task),
        "unseen": ([*about, "test sheets", "training sheets", "gap"], unseen),
    }
    marks = results.marks_legend(ranking)
    legends = dict.fromkeys(tables, ["; ".join(marks)] if marks else [])
    legends["summary"] = results.legend()
    return {name: _tabular(*table, legends[name]) for name, table in tables.items() if table[1]}


def latex_text(text: str) -> str:
    """Escape `text` for LaTeX, so that pdfLaTeX compiles it without any package."""
    letters = map(_letter, unicodedata.normalize("NFC", text))
    escaped = "".join(letters).replace("--", "-{}-{}")
    # A `[` or `*` that starts a row would be read as part of the `\\` that ends the row before.
    return "{}" + escaped if escaped.startswith(("[", "*")) else escaped


def _letter(letter: str) -> str:
    if letter in _ESCAPES or letter.isascii():
        return _ESCAPES.get(letter, letter)
    parts = unicodedata.normalize("NFD", letter)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    kind, _, plain = unicodedata.decomposition(letter).partition(" ")
    if kind in ("<sub>", "<super>") and " " not in plain:
        return rf"\text{kind[1:-1]}script{{{_letter(chr(int(plain, 16)))}}}"
    # XeLaTeX and LuaLaTeX define \Umathchar and take any letter. pdfLaTeX shows the code point.
    return rf"\ifdefined\Umathchar {letter}\else{{}}[U+{ord(letter):04X}]\fi{{}}"


def _tabular(headings: list[str], rows: Sequence[_Row], legend: list[str]) -> str:
    """Return one table, without the columns of numbers that are empty."""
    texts = len(rows[0][0])
    shown = [column for column in range(len(headings) - texts) if any(r[1][column] for r in rows)]
    cells = [[*headings[:texts], *(headings[texts + column] for column in shown)]]
    for names, numbers in rows:
        cells.append([*(latex_text(str(n)) for n in names), *(_number(numbers[c]) for c in shown)])
    head, *body = (" & ".join(row) + r" \\" for row in cells)
    lines = ["% format 1. The numbers in brackets are 95% intervals."]
    lines += [rf"\begin{{tabular}}{{{'l' * texts}{'r' * len(shown)}}}", r"\hline", head, r"\hline"]
    span = rf"\multicolumn{{{len(cells[0])}}}{{l}}"
    below = [rf"{span}{{\footnotesize {latex_text(line)}}} \\" for line in legend]
    return "\n".join([*lines, *body, r"\hline", *below, r"\end{tabular}", ""])


def _facts(results: Results, entry: int) -> list[object]:
    answers, seconds = {True: "yes", False: "no", None: "not stated"}, results.seconds(entry)
    return [
        results.short_name(entry),
        *(answers[results.mark(entry, name)] for name in MARKS),
        len(results.runs_of(entry)),
        "" if seconds is None else f"{seconds:.1f}",
        results.optimiser(entry) or "",
        results.spread(entry, "weights"),
        results.ranks[entry],
        results.notes_text(entry),
    ]


def _number(estimate: Estimate | None) -> str:
    if estimate is None:
        return "--"
    mean, low, high = estimate
    return f"${mean:.3f}$" + ("" if low is None else f" (${low:.3f}$, ${high:.3f}$)")
