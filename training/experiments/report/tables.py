"""The rows of a benchmark's CSV files. docs/benchmark.md lists the columns."""

from itertools import permutations, product
from typing import Any, NamedTuple

from ....evaluation.stats.intervals import Estimate
from ..scoring.outcomes import Outcome
from ..scoring.protocol import PREFIX
from .notes import MARKS
from .results import Results

METRICS = ("score", "win_rate_greedy", "win_rate_best", "margin_best", "regret")
TEST_METRICS = tuple(PREFIX["test"] + name for name in METRICS)

Row = dict[str, Any]


class _Run(NamedTuple):
    task: int
    entry: int
    seed: int


def all_tables(results: Results) -> dict[str, list[Row]]:
    """Return the rows of each CSV file, by the stem of the file's name."""
    outcomes = {
        _Run(task, entry, seed): outcome
        for entry, row in enumerate(results.rows)
        for (task, seed), outcome in row.runs.items()
    }
    runs = sorted(outcomes)
    ended = {run: outcome for run in runs if (outcome := outcomes[run])}
    standing = [_standing(results, entry) for entry in results.entries]

    def row_of(run: _Run, own: Row) -> Row:
        return _about(results, run) | own | standing[run.entry]

    pairs = list(permutations(results.ranking, 2))
    tables = {
        "results": [row_of(run, _found(results, run, outcomes[run])) for run in runs],
        "curves": [
            row_of(run, {"step": step, "seconds": seconds, "strength": strength})
            for run, outcome in ended.items()
            for step, seconds, strength in outcome.curve
        ],
        "tasks": [
            _by_task(results, task, entry) | standing[entry]
            for task, entry in product(results.tasks, results.ranking)
        ],
        "summary": [_summary(results, entry) | standing[entry] for entry in results.ranking],
        "pairs": [_pair(results, *pair) for pair in pairs],
        "differences": [_pair(results, *pair, task) for task in results.tasks for pair in pairs],
        "settings": [row_of(run, outcome.settings) for run, outcome in ended.items()],
    }
    if any(task.scored for task in results.protocol.tasks):
        tables["sheets"] = [
            row_of(run, row) for run in ended for row in _by_sheet(results, run.task, ended[run])
        ]
    return tables


def _has_tests(results: Results) -> bool:
    return any(task.test for task in results.protocol.tasks)


def _is_published(results: Results, entry: int) -> bool:
    return results.rows[entry].entry.published_with is not None


def _standing(results: Results, entry: int, prefix: str = "") -> Row:
    row: Row = {name: results.mark(entry, name) for name in MARKS}
    row |= {"helped": results.had_help(entry), "ranked": results.is_ranked(entry)}
    row["notes"] = results.notes_text(entry)
    return {prefix + name: value for name, value in row.items()}


def _names(results: Results, task: int, entry: int) -> Row:
    scored, named = results.protocol.tasks[task], results.rows[entry].entry
    about = {"format": 1, "label": named.label, "algorithm": named.algorithm}
    return about | {"sheet": scored.sheet, "players": scored.players}


def _about(results: Results, run: _Run) -> Row:
    row = _names(results, run.task, run.entry) | {"seed": run.seed}
    return row | ({"test": results.protocol.tasks[run.task].test} if _has_tests(results) else {})


def _found(results: Results, run: _Run, ended: Outcome | None) -> Row:
    outcome, task = ended or Outcome(), results.protocol.tasks[run.task]
    row: Row = {"status": outcome.status if ended else "pending"}
    row |= {"steps": outcome.steps, "seconds": outcome.seconds}
    for name in METRICS:
        row |= _columns(name, outcome.figures.get(name))
    splits = task.splits if outcome.figures and run.task in results.scaled_tasks else ()
    scaled = {split: float(results.scaled(run.task, [outcome], split).mean()) for split in splits}
    row |= {"scaled": scaled.get("train"), "scaled_to": task.top}
    row |= {"folder": results.rows[run.entry].folders.get((run.task, run.seed))}
    row |= {"error": outcome.error, "device": outcome.device}
    row["published"] = _is_published(results, run.entry)
    if _has_tests(results):
        for name in TEST_METRICS:
            row |= _columns(name, outcome.figures.get(name))
        row["test_scaled"] = scaled.get("test")
    return row | {"optimiser": outcome.optimiser, "weights": outcome.weights}


def _by_task(results: Results, task: int, entry: int) -> Row:
    scored = results.protocol.tasks[task]
    row = _names(results, task, entry) | {"runs": len(results.finished[task, entry])}
    for name in METRICS:
        row |= _columns(name, results.mean(task, entry, name))
    row |= _columns("scaled", results.scaled_mean(task, entry, "train"))
    row |= {"scaled_to": scored.top, "sheets_left_out": results.sheets_left_out(task, "train")}
    row |= {"seconds": results.seconds(entry, task), "published": _is_published(results, entry)}
    if _has_tests(results):
        row |= {"training_sheets": scored.training_sheets, "test": scored.test}
        for name in TEST_METRICS:
            row |= _columns(name, results.mean(task, entry, name))
        row |= _columns("test_scaled", results.scaled_mean(task, entry) if scored.test else None)
        row["test_sheets_left_out"] = results.sheets_left_out(task) if scored.test else None
        row |= _columns("gap", results.gap(task, entry))
    return row


def _by_sheet(results: Results, task: int, outcome: Outcome) -> list[Row]:
    scored, rows = results.protocol.tasks[task], []
    for split, names in scored.scored.items() if outcome.by_sheet else ():
        own = {name: outcome.by_sheet.get(PREFIX[split] + name) for name in METRICS}
        ends = results.ends(task, split).T if task in results.scaled_tasks else None
        for place, name in enumerate(names):
            row: Row = {"split": split, "played": name}
            row |= {metric: means and means[place] for metric, means in own.items()}
            row |= {"random": None, "top": None, "scaled": None}
            if ends is not None:
                zero, one = ends[place].tolist()
                scaled = (row[scored.metric] - zero) / (one - zero) if one > zero else None
                row |= {"random": zero, "top": one, "scaled": scaled}
            rows.append(row)
    return rows


def _summary(results: Results, entry: int) -> Row:
    runs = results.runs_of(entry)
    row = {"format": 1, "label": results.label(entry), "runs": len(runs)}
    row |= _columns("iqm", results.iqm.get(entry))
    row |= {name: results.mark(entry, name) for name in MARKS}
    row |= {"seconds": results.seconds(entry), "published": _is_published(results, entry)}
    weights = max((run.weights for run in runs if run.weights is not None), default=None)
    return row | {"optimiser": results.optimiser(entry), "weights": weights}


def _pair(results: Results, one: int, other: int, task: int | None = None) -> Row:
    row: Row = {"format": 1, "label": results.label(one), "other": results.label(other)}
    if task is None:
        row |= _columns("probability", results.beats.get((one, other)))
    else:
        scored = results.protocol.tasks[task]
        row |= {"sheet": scored.sheet, "players": scored.players, "test": scored.test}
    row |= _columns("difference", results.difference(one, other, task))
    return row | _standing(results, one) | _standing(results, other, "other_")


def _columns(name: str, estimate: Estimate | None) -> Row:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or [None] * 3, strict=True))
