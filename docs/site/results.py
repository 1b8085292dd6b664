"""Write the published results into the README and the docs, and draw their figures.

A page asks for a table with a line `<!-- results: NAME -->`, and ends it with `<!-- end -->`.
"""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from statistics import fmean

from matplotlib.ticker import EngFormatter

from echt_spitze.evaluation import Estimate
from echt_spitze.training.experiments.benchmark.published import (
    SHIPPED,
    older_labels,
    published_entries,
    read_protocol,
)
from echt_spitze.training.experiments.report import panels
from echt_spitze.training.experiments.report.figures import draw_figures
from echt_spitze.training.experiments.report.results import Results
from echt_spitze.training.experiments.scoring.protocol import ScoredTask

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/unseen.md"]
SHORT, LONG = "unseen-100k-v1", "unseen-v1"
LEVEL1 = 2  # The solo task on `level1`.
LONG_RUNS = ROOT / "docs/site/long_runs.json"
IN_FIGURE = "td-general", "ppo-cells", "ppo-relational"
BLOCK = re.compile(r"(<!-- results: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


@cache
def published(name: str) -> Results:
    """Return the published results of a benchmark, as a user's report would include them."""
    protocol = read_protocol(SHIPPED / name)
    yardsticks = {(job.task, str(job.name)): job.outcome for job in protocol.yardsticks}
    newest = published_entries(SHIPPED / name, protocol, older_labels(SHIPPED / name))
    return Results(protocol, yardsticks, [*newest])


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
        "score on `level1`": (LEVEL1, "test_score", ".1f"),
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
            learner = learner_of(entry_name(results, entry))
            cells = rows.setdefault(learner, ["not run", "not run"])
            mean, about = with_interval(results.iqm[entry], ".3f"), learner_text(results, entry)
            cells[column] = f"{results.annotated(entry, mean)}<br>{about}"
    headings = ["tuned learner", "100,000 steps", "a million steps"]
    return table(headings, [[learner, *cells] for learner, cells in rows.items()])


def scores_by_steps() -> dict[str, dict[int, list[float]]]:
    """Return each seed's score on `level1` at each budget, for the learners in the figure."""
    long_runs = json.loads(LONG_RUNS.read_text(encoding="utf-8"))
    scores: dict[str, dict[int, list[float]]] = {learner: {} for learner in IN_FIGURE}
    for results in map(published, (SHORT, LONG)):
        for entry in results.ranking:
            if (learner := learner_of(results.label(entry))) in scores:
                runs = results.finished[LEVEL1, entry]
                seeds = [run.figures["test_score"].mean for run in runs]
                scores[learner][results.protocol.steps] = seeds
    for learner, run in long_runs.items():
        scores[learner][10**7] = [run["test_score"]]
    return scores


def steps() -> str:
    """Return the table of the scores in the figure against steps."""
    rows = [
        [f"`{learner}`"] + [f"{fmean(seeds[n]):.1f}" for n in (10**5, 10**6, 10**7)]
        for learner, seeds in scores_by_steps().items()
    ]
    return table(["learner", "100,000 steps", "a million", "ten million"], rows)


def steps_figure() -> bytes:
    """Draw each seed's score on `level1` against its budget, with a line through the means."""
    general = published(SHORT).yardsticks[LEVEL1, "general-v0"].figures["test_score"].mean
    with panels.styled():
        figure, (axes,) = panels.panels(1, 3.0)
        for index, (learner, budgets) in enumerate(scores_by_steps().items()):
            style = {"color": panels.COLOURS[index], "marker": panels.MARKERS[index]}
            axes.plot([*budgets], [*map(fmean, budgets.values())], label=learner, ms=4, **style)
            for budget, seeds in budgets.items():
                axes.plot([budget] * len(seeds), seeds, "_", color=style["color"], alpha=0.5)
        panels.level(axes, general, "general-v0")
        axes.set(xscale="log", xlabel="steps of training", ylabel="score on level1@test")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.margins(y=0.08)
        axes.legend(loc="lower right", frameon=False)
        axes.grid()
        return panels.saved("steps", figure)["steps.svg"]


def origin() -> str:
    """Return the sentence that says which software and processors made the results."""
    entries = [entry for name in (SHORT, LONG) for entry in published(name).rows]
    rows = [run.settings for entry in entries for run in entry.finished]
    version, torch, cpu = (
        " and ".join(sorted({str(row[key]) for row in rows}))
        for key in ("echt-spitze", "torch", "cpu")
    )
    return (
        f"These {len(rows)} runs were made with echt-spitze {version}, on PyTorch {torch},\n"
        f"each on one vCPU of the type that LLVM calls `{cpu}`.\n"
    )


def learner_of(label: str) -> str:
    return re.sub(r"-(100k|1m)-v\d+", "", label)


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
BLOCKS |= {"steps": steps} | {name: partial(scaled, name) for name in (SHORT, LONG)}


def filled(page: Path) -> str:
    """Return a page's text with its tables regenerated."""
    text = page.read_text(encoding="utf-8")
    return BLOCK.sub(lambda found: f"{found[1]}\n{BLOCKS[found[2]]()}\n{found[3]}", text)


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(filled(each), encoding="utf-8")
    (ROOT / "docs/images/unseen.svg").write_bytes(draw_figures(published(SHORT))["scores.svg"])
    (ROOT / "docs/images/steps.svg").write_bytes(steps_figure())
