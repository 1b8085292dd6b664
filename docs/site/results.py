"""Write the published results into the README and the docs, and draw their figure.

A page asks for a table with a line `<!-- results: NAME -->`, and ends it with `<!-- end -->`.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

from echt_spitze.evaluation import Estimate
from echt_spitze.training.experiments.benchmark.published import (
    SHIPPED,
    published_entries,
    read_protocol,
)
from echt_spitze.training.experiments.report.figures import draw_figures
from echt_spitze.training.experiments.report.results import Results
from echt_spitze.training.experiments.scoring.protocol import ScoredTask

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/unseen.md"]
SHORT, LONG = "unseen-100k-v1", "unseen-v1"
BLOCK = re.compile(r"(<!-- results: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


@cache
def published(name: str) -> Results:
    """Return the published results of a benchmark, as a user's report would include them."""
    protocol = read_protocol(SHIPPED / name)
    yardsticks = {(job.task, str(job.name)): job.outcome for job in protocol.yardsticks}
    return Results(protocol, yardsticks, [*published_entries(SHIPPED / name, protocol)])


def scaled(name: str) -> str:
    """Return the table of each entry's scaled results, overall and on each task."""
    results = published(name)
    rows = [
        [results.ranks[entry], entry_name(results, entry), with_interval(results.iqm[entry], ".3f")]
        + [with_interval(results.scaled_mean(task, entry), ".3f") for task in results.tasks]
        + [f"{results.seconds(entry):.0f}", learner_text(results, entry), results.notes_text(entry)]
        for entry in results.ranking
    ]
    tasks = map(task_name, results.protocol.tasks)
    more = "CPU seconds of a run", "optimiser and weights", "notes"
    return table(["rank", "baseline", "interquartile mean", *tasks, *more], rows)


def points() -> str:
    """Return the table of both benchmarks' results in points and win rates."""
    columns = {
        "regret on `mini`": (1, "test_regret", ".2f"),
        "score on `level1`": (2, "test_score", ".1f"),
        "score on `level3`": (3, "test_score", ".1f"),
        "margin against `general`": (4, "test_margin_best", ".1f"),
        "wins against `general`": (4, "test_win_rate_best", ".1%"),
    }
    rows = [
        [results.annotated(entry, entry_name(results, entry))]
        + [with_interval(results.mean(t, entry, name), form) for t, name, form in columns.values()]
        for results in map(published, (LONG, SHORT))
        for entry in results.ranking
    ]
    yardsticks = published(SHORT).yardsticks
    general, random = (
        [f"`{agent}`"]
        + [format(yardsticks[t, agent].figures[n].mean, form) for t, n, form in columns.values()]
        for agent in ("general-v0", "random")
    )
    return table(["agent", *columns], [general, *rows, random])


def headline() -> str:
    """Return the table of each learner's interquartile mean at both budgets."""
    rows: dict[str, list[str]] = {}
    for column, results in enumerate(map(published, (SHORT, LONG))):
        for entry in results.ranking:
            learner = re.sub(r"-(100k|1m)-v\d+", "", entry_name(results, entry))
            cells = rows.setdefault(learner, ["not run", "not run"])
            mean, about = with_interval(results.iqm[entry], ".3f"), learner_text(results, entry)
            cells[column] = f"{results.annotated(entry, mean)}<br>{about}"
    headings = ["tuned learner", "100,000 steps", "a million steps"]
    return table(headings, [[learner, *cells] for learner, cells in rows.items()])


def origin() -> str:
    """Return the sentence that says which software and processors made the results."""
    entries = [entry for name in (SHORT, LONG) for entry in published(name).rows]
    rows = [run.settings for entry in entries for run in entry.finished]
    version, torch, cpu = (
        " and ".join(sorted({str(row[key]) for row in rows}))
        for key in ("echt-spitze", "torch", "cpu")
    )
    return (
        f"These {len(rows)} runs were made with echt-spitze {version} and PyTorch {torch},\n"
        f"each on one vCPU of the type that LLVM calls `{cpu}`.\n"
    )


def entry_name(results: Results, entry: int) -> str:
    marks = {"looks_ahead": " †", "game_network": r" \*"}
    own = "".join(mark for trait, mark in marks.items() if results.mark(entry, trait))
    return f"`{results.label(entry)}`{own}"


def learner_text(results: Results, entry: int) -> str:
    return f"{results.optimiser(entry)}, {results.spread(entry, 'weights')} weights"


def task_name(task: ScoredTask) -> str:
    trained, tested = (str(sheets).partition("@")[0] for sheets in (task.sheet, task.test))
    if trained != tested:
        return f"`{trained}` to `{tested}`"
    if task.players > 1:
        return f"`{trained}`, {task.seats}"
    return f"`{trained}`" + f", {task.training_sheets} sheets" * (task.training_sheets < 100)


def with_interval(estimate: Estimate | None, form: str) -> str:
    """Return a mean, and the distance to the farther end of its interval."""
    assert estimate and estimate.low is not None and estimate.high is not None
    mean, low, high = estimate
    # A rate that would be printed as zero is given as the upper end of its interval, rounded up.
    if format(mean, form) == "0.0%":
        return f"under {int(high * 1000 + 1) / 1000:{form}}"
    return f"{mean:{form}} ± {max(high - mean, mean - low):{form}}".removesuffix("%")


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


BLOCKS: dict[str, Callable[[], str]] = {"points": points, "headline": headline, "origin": origin}
BLOCKS |= {name: partial(scaled, name) for name in (SHORT, LONG)}


def filled(page: Path) -> str:
    """Return a page's text with its tables regenerated."""
    text = page.read_text(encoding="utf-8")
    return BLOCK.sub(lambda found: f"{found[1]}\n{BLOCKS[found[2]]()}\n{found[3]}", text)


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(filled(each), encoding="utf-8")
    (ROOT / "docs/images/unseen.svg").write_bytes(draw_figures(published(SHORT))["scores.svg"])
