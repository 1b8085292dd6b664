"""This module turns a checked benchmark config into a plan, and chooses each task's scale."""

from pathlib import Path
from typing import Any

from ...agents.loading import shipped_weights
from ...agents.solver.limits import is_solved_by_default
from ...formats.errors import InputError
from ...formats.names import without_prefix
from ...game.setup import GameSetup
from ...game.sheets.pool import Pool
from .plan import BenchmarkPlan, PlannedEntry, PlannedTask
from .request import CheckedTask, Request, Variant
from .scoring import scored_splits, spread_places


def make_plan(request: Request) -> BenchmarkPlan:
    """Return the plan of a new benchmark. Its hashes are taken once its files are stored."""
    tasks = [_plan_task(task) for task in request.tasks]
    if len({task.label for task in tasks}) < len(tasks):
        raise InputError("tasks: two different sheet files have the same name; rename one")
    return BenchmarkPlan(
        format=BenchmarkPlan.newest_format,
        clock="cpu",
        **request.config.model_dump(include={"steps", "seconds", "games", "seeds", "workers"}),
        tasks=tasks,
        entries=[plan_entry(variant) for variant in request.variants],
    )


def plan_entry(variant: Variant) -> PlannedEntry:
    """Return what the plan stores about an entry, without any hashes yet."""
    return PlannedEntry(
        label=variant.label,
        algorithm=variant.configs[0].config.algorithm,
        looks_ahead=variant.entry.looks_ahead,
        game_network=variant.entry.game_network,
        code=dict.fromkeys(variant.code),
        files=None,
    )


def _plan_task(task: CheckedTask) -> PlannedTask:
    setup, sheet = task.setup, task.config.sheet
    is_one_name = isinstance(sheet, str) and not setup.is_pool
    name = Path(without_prefix(sheet)).stem if is_one_name else setup.source.name
    planned: dict[str, Any] = {"sheet": _printable(name), "players": setup.players}
    opponents = ["greedy-v0"]
    if task.test or setup.is_pool:
        places = spread_places(Pool.of(setup.source))
        splits = scored_splits(setup, places, task.test)
        sheets = [sheet for each in splits.values() for sheet in each.sheets]
        solved = [is_solved_by_default(GameSetup(each, setup.players)) for each in sheets]
        planned |= {
            "top": "optimal"
            if all(solved)
            else "optimal-or-greedy"
            if any(solved)
            else "greedy-v0",
            "test": task.test and _printable(task.test.source.name),
            "training_sheets": len(setup.sheets),
            "scored": {split: [s.name for s in each.sheets] for split, each in splits.items()},
            "scored_places": places,
            "reference": "general-v0" if task.test else None,
        }
    else:
        opponents += ["best-v0"] if shipped_weights("best-v0", setup) else []
        planned["top"] = "optimal" if is_solved_by_default(setup) else opponents[-1]
    return PlannedTask(**planned, opponents=opponents * (setup.players > 1))  # type: ignore[arg-type]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
