"""A benchmark's folder: the plan that it stores, and the jobs that follow from the plan."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from ...agents.loading import NEWEST, shipped_weights
from ...agents.solver.limits import is_solved_by_default
from ...formats.errors import InputError, warn
from ...formats.files import read_text, write_atomically
from ...formats.json_documents import parse_json
from ...formats.schema import Format, M, Model, Whole, validate
from ...game.setup import GameSetup
from ...game.sheets.pool import Pool
from ...game.sheets.writing import pool_json
from ..config import Config
from ..runs import folder as folders
from .config import MAX_ENTRIES, MAX_RUNS, MAX_SEEDS, MAX_TASKS, CheckedTask, Request, Seeds
from .scoring import TEST_SHEETS, Split, scored_splits

PLAN = "benchmark.json"
_PLANNING = ".planning"  # marks a folder whose plan is not written yet, so it may be reused
_MAX_BYTES, _MAX_VALUES = 8 << 20, 100_000
_REFERENCE = "general"
# Keys that training configs have gained since the first release, with their defaults. At those
# values they are left out of the digest, so that a benchmark stored without them is the same one.
_NEW_KEYS: dict[str, Any] = {"keep": 0, "env.version": None, "checks.sheet": None}
_NEW_SETTINGS: dict[str, dict[str, Any]] = {
    "ppo": {"gamma": 1.0, "optimiser": "adam"},
    "dqn": {"network": "plain"},
    "td": {"inputs": None, "random_sheets": 0, "optimiser": "adam"},
}


class PlannedTask(Model):
    sheet: str  # a shipped name, a pool's name, or a file's stem
    players: Whole
    top: Literal["optimal", "best-v0", "greedy-v0", "optimal-or-greedy"]  # it is scaled to 1
    opponents: list[Literal["greedy-v0", "best-v0"]]
    test: str | None = None
    training_sheets: Whole = 1
    scored: dict[Split, list[str]] = Field(default_factory=dict)  # on pools: the sheets' names
    reference: Literal["general-v0"] | None = None  # an agent that is shown beside the runs

    @property
    def label(self) -> str:
        sheets = f"{self.sheet} to {self.test}" if self.test else self.sheet
        return f"{sheets}, {self.seats}"

    @property
    def splits(self) -> list[Split]:
        return ["train", "test"] if self.test else ["train"]

    @property
    def seats(self) -> str:
        return "solo" if self.players == 1 else f"{self.players} players"

    @property
    def metric(self) -> str:
        """The result that is scaled."""
        return "score" if self.players == 1 else "win_rate_greedy"


class PlannedEntry(Model):
    label: str
    algorithm: str
    looks_ahead: bool | None
    game_network: bool | None


class Job(NamedTuple):
    """One run to train and score, or one baseline to score. Paths are inside the folder."""

    task: int
    entry: int | None  # None for a baseline
    name: int | str  # the run's seed, or the baseline agent
    template: str  # holds the training config, and copies of the files that it names
    place: str


class Plan(Model):
    format: Format
    digest: str  # a hash of everything that decides the results
    steps: Whole | None
    seconds: float | None
    games: Annotated[Whole, Field(ge=1, le=1_000_000)]
    seeds: Seeds
    tasks: Annotated[list[PlannedTask], Field(min_length=1, max_length=MAX_TASKS)]
    entries: Annotated[list[PlannedEntry], Field(min_length=1, max_length=MAX_ENTRIES)]
    code: list[str]  # the user's code that the runs need
    added_seeds: list[Whole] = Field(default_factory=list)  # those that the digest leaves out

    @property
    def is_of_first_release(self) -> bool:
        """Its configs `ppo` and `quick` had another optimiser than today's."""
        return "added_seeds" not in self.model_fields_set

    def template(self, task: int, entry: int) -> str:
        task_label, entry_label = self.tasks[task].label, self.entries[entry].label
        return f"runs/{_slug(task, task_label)}/{_slug(entry, entry_label)}"

    def jobs(self) -> Iterator[Job]:
        """Seed by seed, so that a benchmark stopped early has something of every entry."""
        for task, planned in enumerate(self.tasks):
            for agent in filter(None, ("random", planned.top, planned.reference)):
                place = f"yardsticks/{_slug(task, planned.label)}/{agent}"
                yield Job(task, None, agent, self.template(task, 0), place)
        for seed in self.seeds:
            for task in range(len(self.tasks)):
                for entry in range(len(self.entries)):
                    template = self.template(task, entry)
                    yield Job(task, entry, seed, template, f"{template}/seed-{seed}")

    def with_seeds(self, seeds: list[int]) -> "Plan":
        """This plan, with those of `seeds` added that it does not have."""
        new = [seed for seed in dict.fromkeys(seeds) if seed not in self.seeds]
        runs = len(self.seeds + new) * len(self.tasks) * len(self.entries)
        if len(self.seeds + new) > MAX_SEEDS or runs > MAX_RUNS:
            raise InputError(f"seeds: the limits are {MAX_SEEDS} seeds and {MAX_RUNS:,} runs")
        changes = {"seeds": self.seeds + new, "added_seeds": self.added_seeds + new}
        return self.model_copy(update=changes)

    def title(self, job: Job) -> str:
        task = self.tasks[job.task].label
        if job.entry is None:
            return f"{job.name} on {task}"
        return f"{self.entries[job.entry].label} on {task}, seed {job.name}"


def make_plan(request: Request) -> Plan:
    config, variants = request.config, request.variants
    tasks = [_plan_task(task) for task in request.tasks]
    if len({task.label for task in tasks}) < len(tasks):
        raise InputError("tasks: two different sheet files have the same name; rename one")
    needed = {name for variant in variants for c in variant.configs for name in c.needed_code()}
    return Plan(
        format=1,
        digest=_digest(request),
        **config.model_dump(include={"steps", "seconds", "games", "seeds"}),
        tasks=tasks,
        entries=[
            PlannedEntry(
                label=variant.label,
                algorithm=variant.configs[0].config.algorithm,
                looks_ahead=variant.entry.looks_ahead,
                game_network=variant.entry.game_network,
            )
            for variant in variants
        ],
        code=sorted(needed),
    )


def extend_plan(stored: Plan, request: Request) -> tuple[Plan, Request] | None:
    """The plan that holds both, if the request is the stored benchmark or adds entries or seeds.

    The request comes back with its entries in the plan's order.
    """
    variants = {variant.label: variant for variant in request.variants}
    kept = [variants.pop(entry.label) for entry in stored.entries if entry.label in variants]
    seeds = [seed for seed in stored.seeds if seed not in stored.added_seeds]
    config = request.config.model_copy(update={"seeds": seeds})
    before = replace(request, config=config, variants=kept)
    is_same = _digest(before) == stored.digest
    if not is_same and stored.is_of_first_release:
        is_same = _digest(before, {"settings.optimiser": "soap"}) == stored.digest
        if is_same:
            warn("the folder's runs were planned with the optimiser 'adam', and keep it")
    if not (is_same and {*seeds} <= {*request.config.seeds}):
        return None
    whole = replace(request, config=config, variants=[*kept, *variants.values()])
    plan = make_plan(whole).model_copy(update={"tasks": stored.tasks})
    return plan.with_seeds(stored.seeds).with_seeds(request.config.seeds), whole


def require_room(folder: Path) -> None:
    """Refuse a folder that holds anything but a benchmark, or the remains of a start."""
    if not ((folder / PLAN).exists() or (folder / _PLANNING).exists()):
        folders.require_unused(folder, "echt-spitze train --resume, if that is what you meant")


def store_plan(folder: Path, plan: Plan, request: Request, stored_entries: int = 0) -> None:
    """Write the plan, and all that the runs need, so that the folder depends on nothing else."""
    write_atomically(folder / _PLANNING, "")
    for entry in range(stored_entries, len(request.variants)):
        for task, resolved in enumerate(request.variants[entry].configs):
            template, files = folder / plan.template(task, entry), resolved.files()
            if test := request.tasks[task].test:
                files = {TEST_SHEETS: pool_json(Pool.of(test.source))} | files
            shutil.rmtree(template, ignore_errors=True)  # what a start that was cut short has left
            template.mkdir(parents=True)
            folders.create(template, files)
    write_json(folder / PLAN, plan)
    (folder / _PLANNING).unlink()


def read_json(path: Path, model: type[M]) -> M:
    return validate(model, parse_json(read_text(path, _MAX_BYTES), str(path), _MAX_VALUES))


def write_json(path: Path, model: Model) -> None:
    write_atomically(path, model.model_dump_json(indent=1) + "\n")


def _digest(request: Request, left_out: dict[str, Any] | None = None) -> str:
    configs = [each.config for variant in request.variants for each in variant.configs]
    sheets = [
        [task.setup.source.as_data(), task.test and task.test.source.as_data()]
        if task.test or task.setup.is_pool
        else task.setup.sheet.model_dump(mode="json")
        for task in request.tasks
    ]
    deciding = [
        request.config.model_dump(include={"seeds", "games"}),
        [variant.label for variant in request.variants],
        sheets,
        [_deciding_keys(config, _NEW_KEYS | (left_out or {})) for config in configs],
    ]
    return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()


def _deciding_keys(config: Config, left_out: dict[str, Any]) -> dict[str, Any]:
    data = config.model_dump(mode="json", exclude={"env": {"sheet"}})
    settings = _NEW_SETTINGS.get(config.algorithm, {})
    for path, default in [*left_out.items(), *((f"settings.{k}", v) for k, v in settings.items())]:
        parent, _, key = path.rpartition(".")
        if (section := data[parent] if parent else data).get(key) == default:
            section.pop(key, None)
    return data


def _plan_task(task: CheckedTask) -> PlannedTask:
    setup, sheet = task.setup, task.config.sheet
    is_file = isinstance(sheet, str) and not setup.is_pool and setup.sheet.name != sheet
    name = Path(sheet).stem if is_file else setup.source.name
    planned: dict[str, Any] = {"sheet": _printable(name), "players": setup.players}
    baselines = [NEWEST["greedy"]]
    if task.test or setup.is_pool:
        splits = scored_splits(setup, task.test)
        sheets = [sheet for each in splits.values() for sheet in each.sheets]
        unsolvable = {not is_solved_by_default(GameSetup(each, setup.players)) for each in sheets}
        top = "optimal-or-greedy" if len(unsolvable) > 1 else "optimal"
        planned |= {
            "top": baselines[0] if all(unsolvable) else top,
            "test": task.test and _printable(task.test.source.name),
            "training_sheets": len(setup.sheets),
            "scored": {split: [s.name for s in each.sheets] for split, each in splits.items()},
            "reference": NEWEST.get(_REFERENCE) if task.test else None,
        }
    else:
        baselines += ["best-v0"] if shipped_weights("best-v0", setup) else []
        planned["top"] = "optimal" if is_solved_by_default(setup) else baselines[-1]
    return PlannedTask.model_validate(planned | {"opponents": baselines * (setup.players > 1)})


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _slug(index: int, label: str) -> str:
    """A folder name that is safe on every system, whatever the label."""
    return "-".join([str(index + 1), *re.findall(r"[a-z0-9]+", label.lower())])[:60]
