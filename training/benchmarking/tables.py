"""This module makes the rows of a benchmark's CSV files. docs/benchmark.md lists the columns."""

import json
from itertools import permutations, product
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ...evaluation.stats.intervals import Estimate
from ...formats.decoding import read_text
from ..config.model import CONFIG
from ..experiments.identity import dotted
from ..runs.folder import VERSIONS
from .outcome import Outcome
from .plan import Job
from .results import Results
from .scoring import PREFIX

METRICS = ("score", "win_rate_greedy", "win_rate_best", "margin_best", "regret")
TEST_METRICS = tuple(PREFIX["test"] + name for name in METRICS)
TRAITS = ("looks_ahead", "game_network")
_MAX_BYTES = 1 << 20

Row = dict[str, Any]


def all_tables(results: Results, folder: Path) -> dict[str, list[Row]]:
    """Return the rows of each CSV file, by the stem of the file's name."""
    jobs = sorted(job for job in results.plan.jobs() if job.entry is not None)
    started = [job for job in jobs if job in results.outcomes]
    tables = {
        "results": [_about(results, job) | _found(results, job) for job in jobs],
        "curves": [
            _about(results, job) | {"step": step, "seconds": seconds, "strength": strength}
            for job in started
            for step, seconds, strength in results.outcomes[job].curve
        ],
        "tasks": [_by_task(results, *pair) for pair in product(results.tasks, results.ranking)],
        "summary": [_summary(results, entry) for entry in results.ranking],
        "pairs": [_pair(results, *pair) for pair in permutations(results.ranking, 2)],
        "differences": [
            _pair_on_task(results, task, *pair)
            for task, pair in product(results.tasks, permutations(results.ranking, 2))
        ],
        "settings": [
            _about(results, job) | (results.settings.get(job) or run_settings(folder / job.place))
            for job in started
        ],
    }
    if any(task.scored for task in results.plan.tasks):
        tables["sheets"] = [row for job in started for row in _by_sheet(results, job)]
    return tables


def _has_tests(results: Results) -> bool:
    return any(task.test for task in results.plan.tasks)


def _is_published(results: Results, entry: int) -> bool:
    return results.plan.entries[entry].published_with is not None


def _names(results: Results, task: int, entry: int) -> Row:
    planned, named = results.plan.tasks[task], results.plan.entries[entry]
    about = {"format": 1, "label": named.label, "algorithm": named.algorithm}
    return about | {"sheet": planned.sheet, "players": planned.players}


def _about(results: Results, job: Job) -> Row:
    row = _names(results, job.task, job.entry or 0) | {"seed": job.name}
    return row | ({"test": results.plan.tasks[job.task].test} if _has_tests(results) else {})


def _found(results: Results, job: Job) -> Row:
    outcome, task = results.outcomes.get(job, Outcome()), results.plan.tasks[job.task]
    row: Row = {"status": outcome.status if job in results.outcomes else "pending"}
    row |= {"steps": outcome.steps, "seconds": outcome.seconds}
    for name in METRICS:
        row |= _columns(name, outcome.figures.get(name))
    splits = task.splits if outcome.figures and job.task in results.scaled_tasks else ()
    scaled = {split: float(results.scaled(job.task, [outcome], split).mean()) for split in splits}
    row |= {"scaled": scaled.get("train"), "scaled_to": task.top}
    is_published = _is_published(results, job.entry or 0)
    row |= {"folder": None if is_published else job.place}
    row |= {"error": outcome.error, "device": outcome.device, "published": is_published}
    if _has_tests(results):
        for name in TEST_METRICS:
            row |= _columns(name, outcome.figures.get(name))
        row["test_scaled"] = scaled.get("test")
    return row


def _by_task(results: Results, task: int, entry: int) -> Row:
    planned = results.plan.tasks[task]
    row = _names(results, task, entry) | {"runs": len(results.finished[task, entry])}
    for name in METRICS:
        row |= _columns(name, results.mean(task, entry, name))
    row |= _columns("scaled", results.scaled_mean(task, entry, "train"))
    row |= {"scaled_to": planned.top, "sheets_left_out": results.sheets_left_out(task, "train")}
    row |= {"seconds": results.seconds(entry, task), "published": _is_published(results, entry)}
    if _has_tests(results):
        row |= {"training_sheets": planned.training_sheets, "test": planned.test}
        for name in TEST_METRICS:
            row |= _columns(name, results.mean(task, entry, name))
        row |= _columns("test_scaled", results.scaled_mean(task, entry) if planned.test else None)
        row["test_sheets_left_out"] = results.sheets_left_out(task) if planned.test else None
        row |= _columns("gap", results.gap(task, entry))
    return row


def _by_sheet(results: Results, job: Job) -> list[Row]:
    outcome, task, rows = results.outcomes[job], results.plan.tasks[job.task], []
    for split, names in task.scored.items() if outcome.by_sheet else ():
        own = {name: outcome.by_sheet.get(PREFIX[split] + name) for name in METRICS}
        ends = results.ends(job.task, split).T if job.task in results.scaled_tasks else None
        for place, name in enumerate(names):
            row: Row = _about(results, job) | {"split": split, "played": name}
            row |= {metric: means and means[place] for metric, means in own.items()}
            row |= {"random": None, "top": None, "scaled": None}
            if ends is not None:
                zero, one = ends[place].tolist()
                scaled = (row[task.metric] - zero) / (one - zero) if one > zero else None
                row |= {"random": zero, "top": one, "scaled": scaled}
            rows.append(row)
    return rows


def _summary(results: Results, entry: int) -> Row:
    row = {"format": 1, "label": results.plan.entries[entry].label}
    row |= {"runs": len(results.runs_of(entry))} | _columns("iqm", results.iqm.get(entry))
    row |= {name: results.trait(entry, name) for name in TRAITS}
    return row | {"seconds": results.seconds(entry), "published": _is_published(results, entry)}


def _pair(results: Results, one: int, other: int) -> Row:
    entries = results.plan.entries
    row = {"format": 1, "label": entries[one].label, "other": entries[other].label}
    row |= _columns("probability", results.beats.get((one, other)))
    return row | _columns("difference", results.difference(one, other))


def _pair_on_task(results: Results, task: int, one: int, other: int) -> Row:
    entries, planned = results.plan.entries, results.plan.tasks[task]
    row: Row = {"format": 1, "label": entries[one].label, "other": entries[other].label}
    row |= {"sheet": planned.sheet, "players": planned.players, "test": planned.test}
    return row | _columns("difference", results.difference(one, other, task))


def run_settings(run: Path) -> Row:
    """Return the versions and hardware that a run started on, and its whole config."""
    row: Row = {}
    if (run / CONFIG).exists() and (run / VERSIONS).exists():
        row |= json.loads(read_text(run / VERSIONS, _MAX_BYTES))
        config = dotted({"config": YAML(typ="safe").load(read_text(run / CONFIG, _MAX_BYTES))})
        row |= {k: json.dumps(v) if isinstance(v, list) else v for k, v in config.items()}
    return row


def _columns(name: str, estimate: Estimate | None) -> Row:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or [None] * 3, strict=True))
