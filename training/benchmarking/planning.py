"""This module turns a checked benchmark config into a plan, and chooses each task's scale."""

from pathlib import Path
from typing import Any

from ...formats.errors import InputError
from ...formats.names import without_prefix
from .plan import BenchmarkPlan, PlannedEntry, PlannedTask
from .request import Request
from .scale import top_of
from .variants import CheckedTask, FixedVariant, Variant


def make_plan(request: Request) -> BenchmarkPlan:
    """Return the plan of a new benchmark. Its hashes are taken once its files are stored."""
    tasks = [_plan_task(task) for task in request.tasks]
    if len({task.label for task in tasks}) < len(tasks):
        raise InputError("tasks: two different sheet files have the same name; rename one")
    keys = {"steps", "seconds", "games", "seeds", "published", "workers"}
    return BenchmarkPlan(
        format=BenchmarkPlan.newest_format,
        clock="cpu",
        **request.config.model_dump(include=keys),
        tasks=tasks,
        entries=[plan_entry(variant) for variant in request.variants],
    )


def plan_entry(variant: Variant) -> PlannedEntry:
    """Return what the plan stores about an entry, without any hashes yet."""
    kind: dict[str, Any]
    if isinstance(variant, FixedVariant):
        tasks = [task for task, agent in enumerate(variant.agents) if agent]
        kind = {"algorithm": "fixed agent", "is_fixed": True, "only_tasks": tasks}
    else:
        kind = {"algorithm": variant.configs[0].config.algorithm}
    return PlannedEntry(
        label=variant.label,
        looks_ahead=variant.entry.looks_ahead,
        game_network=variant.entry.game_network,
        code=dict.fromkeys(variant.code),
        files=None,
        **kind,
    )


def _plan_task(task: CheckedTask) -> PlannedTask:
    setup, sheet, splits = task.setup, task.config.sheet, task.splits
    is_one_name = isinstance(sheet, str) and not setup.is_pool
    name = Path(without_prefix(sheet)).stem if is_one_name else setup.source.name
    tops = {split: top_of([each]) for split, each in splits.items()}
    on_pools: dict[str, Any] = {}
    if task.places:
        on_pools = {
            "test": task.test and _printable(task.test.source.name),
            "training_sheets": len(setup.sheets),
            "scored": {split: [s.name for s in each.sheets] for split, each in splits.items()},
            "scored_places": task.places,
            "reference": "general-v0" if task.test and tops["test"] != "general-v0" else None,
        }
    return PlannedTask(
        sheet=_printable(name),
        players=setup.players,
        metric="score" if setup.players == 1 else "margin_best",
        top=top_of(splits.values()),
        tops=tops,
        opponents=[] if setup.players == 1 else ["greedy-v0", "strongest"],
        **on_pools,
    )


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
