"""A benchmark's folder: the plan that it stores, and the jobs that follow from the plan."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from ...agents.loading import NEWEST, shipped_weights
from ...agents.search.solver import why_unsolvable
from ...envs.game.setting import Setting
from ...envs.sheets.loading import load_sheet
from ...envs.sheets.names import SHIPPED
from ...formats.errors import InputError
from ...formats.files import read_text, write_atomically
from ...formats.json_documents import parse_json
from ...formats.schema import Format, M, Model, Whole, validate
from ..runs import folder as folders
from .config import MAX_ENTRIES, MAX_TASKS, Request, Seeds, TaskConfig

PLAN = "benchmark.json"
_PLANNING = ".planning"  # marks a folder whose plan is not written yet, so it may be reused
_MAX_BYTES = 1 << 20


class PlannedTask(Model):
    sheet: str  # a shipped name, or a file's stem
    players: Whole
    top: Literal["optimal", "best-v0", "greedy-v0"]  # the agent whose result is scaled to 1
    opponents: list[Literal["greedy-v0", "best-v0"]]

    @property
    def label(self) -> str:
        return f"{self.sheet}, {'solo' if self.players == 1 else f'{self.players} players'}"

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

    def template(self, task: int, entry: int) -> str:
        task_label, entry_label = self.tasks[task].label, self.entries[entry].label
        return f"runs/{_slug(task, task_label)}/{_slug(entry, entry_label)}"

    def jobs(self) -> Iterator[Job]:
        """Seed by seed, so that a benchmark stopped early has something of every entry."""
        for task, planned in enumerate(self.tasks):
            for agent in ("random", planned.top):
                place = f"yardsticks/{_slug(task, planned.label)}/{agent}"
                yield Job(task, None, agent, self.template(task, 0), place)
        for seed in self.seeds:
            for task in range(len(self.tasks)):
                for entry in range(len(self.entries)):
                    template = self.template(task, entry)
                    yield Job(task, entry, seed, template, f"{template}/seed-{seed}")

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
    configs = [each.config for variant in variants for each in variant.configs]
    needed = {name for variant in variants for c in variant.configs for name in c.needed_code()}
    deciding = [
        config.model_dump(include={"seeds", "games"}),
        [variant.label for variant in variants],
        [load_sheet(task.sheet).model_dump(mode="json") for task in request.tasks],
        [each.model_dump(mode="json", exclude={"env": {"sheet"}}) for each in configs],
    ]
    return Plan(
        format=1,
        digest=hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest(),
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


def require_room(folder: Path) -> None:
    """Refuse a folder that holds anything but a benchmark, or the remains of a start."""
    if not ((folder / PLAN).exists() or (folder / _PLANNING).exists()):
        folders.require_unused(folder, "echt-spitze train --resume, if that is what you meant")


def store_plan(folder: Path, plan: Plan, request: Request) -> None:
    """Write the plan, and all that the runs need, so that the folder depends on nothing else."""
    write_atomically(folder / _PLANNING, "")
    shutil.rmtree(folder / "runs", ignore_errors=True)
    for entry, variant in enumerate(request.variants):
        for task, resolved in enumerate(variant.configs):
            template = folder / plan.template(task, entry)
            template.mkdir(parents=True)
            folders.create(template, resolved.files())
    write_json(folder / PLAN, plan)
    (folder / _PLANNING).unlink()


def read_json(path: Path, model: type[M]) -> M:
    return validate(model, parse_json(read_text(path, _MAX_BYTES), str(path)))


def write_json(path: Path, model: Model) -> None:
    write_atomically(path, model.model_dump_json(indent=1) + "\n")


def _plan_task(task: TaskConfig) -> PlannedTask:
    setting = Setting(task.sheet, task.players)
    baselines = [NEWEST["greedy"], *([NEWEST["best"]] if shipped_weights("best", setting) else [])]
    return PlannedTask.model_validate(
        {
            "sheet": task.sheet if task.sheet in SHIPPED else _printable(Path(task.sheet).stem),
            "players": task.players,
            "top": baselines[-1] if why_unsolvable(setting) else "optimal",
            "opponents": baselines if task.players > 1 else [],
        }
    )


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _slug(index: int, label: str) -> str:
    """A folder name that is safe on every system, whatever the label."""
    return "-".join([str(index + 1), *re.findall(r"[a-z0-9]+", label.lower())])[:60]
