"""A benchmark's tables for a paper. Each is a plain `tabular`, so it needs no package."""

from collections.abc import Mapping, Sequence

from .tables import Row

_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_TASK = {"sheet": "sheet", "players": "players", "label": "algorithm"}
_TABLES = {  # for each: the CSV that it shows, and the headings of its text and of its numbers
    "summary": ("summary", {"label": "algorithm", "runs": "runs"}, {"iqm": "interquartile mean"}),
    "pairs": ("pairs", {"label": "a run of", "other": "beats one of"}, {"probability": "chance"}),
    "tasks": (
        "tasks",
        _TASK,
        {"score": "score", "win_rate_greedy": "wins against greedy", "scaled": "scaled"},
    ),
    "unseen": (
        "tasks",
        _TASK | {"test": "test"},
        {"scaled": "training sheets", "test_scaled": "test sheets", "gap": "gap"},
    ),
}


def latex_tables(tables: Mapping[str, Sequence[Row]]) -> dict[str, str]:
    """By its file's stem, each table that there are rows for."""
    made = {}
    for name, (source, texts, numbers) in _TABLES.items():
        if rows := [row for row in tables[source] if all(row.get(k) is not None for k in texts)]:
            shown = [key for key in numbers if any(row[key] is not None for row in rows)]
            cells = [[_text(r[k]) for k in texts] + [_number(r, k) for k in shown] for r in rows]
            headings = [*texts.values(), *map(numbers.__getitem__, shown)]
            made[name] = _tabular(source, "l" * len(texts) + "r" * len(shown), headings, cells)
    return made


def _tabular(source: str, columns: str, headings: list[str], cells: list[list[str]]) -> str:
    head, *body = (" & ".join(row) + r" \\" for row in (headings, *cells))
    lines = [f"% format 1. The numbers of {source}.csv, with their 95% intervals."]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _text(value: object) -> str:
    r"""A `[` or `*` that starts a row would be read as part of the `\\` before it."""
    text = str(value).translate(_ESCAPES).replace("--", "-{}-{}")
    return "{}" + text if text.startswith(("[", "*")) else text


def _number(row: Row, key: str) -> str:
    mean, low, high = (row[key + end] for end in ("", "_low", "_high"))
    if mean is None:
        return "--"
    return f"${mean:.3f}$" + ("" if low is None else f" (${low:.3f}$, ${high:.3f}$)")
