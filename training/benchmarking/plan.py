"""The plan is what a benchmark's folder stores about the benchmark. Every job follows from it."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, JsonValue

from ...formats.errors import InputError
from ...formats.schema import Format, Model, Whole
from .config import MAX_ENTRIES, MAX_RUNS, MAX_SEEDS, MAX_TASKS, Seeds, Workers
from .scoring import Split

_BASELINES = "yardsticks"  # This folder holds the results of the fixed agents.


class PlannedTask(Model):
    """A task says which sheets its runs train on and are scored on, and how they are scaled."""

    sheet: str = Field(description="The name of a shipped sheet or a pool, or a file's stem.")
    players: Whole = Field(description="The number of players.")
    top: Literal["optimal", "best-v0", "greedy-v0", "optimal-or-greedy"] = Field(
        description="The agent whose result is scaled to 1."
    )
    opponents: list[Literal["greedy-v0", "best-v0"]] = Field(
        description="The agents that each run's final agent plays against."
    )
    test: str | None = Field(default=None, description="The name of the pool of test sheets.")
    training_sheets: Whole = Field(
        default=1, description="The number of sheets that the runs train on."
    )
    scored: dict[Split, list[str]] = Field(
        default_factory=dict, description="The names of the scored sheets, for a task on pools."
    )
    scored_places: list[Whole] = Field(
        default_factory=list, description="Where the scored training sheets stand in their pool."
    )
    reference: Literal["general-v0"] | None = Field(
        default=None, description="A fixed agent whose result is shown beside those of the runs."
    )

    @property
    def label(self) -> str:
        """Return the task's name in the report, such as `mini@0-15 to mini@test, solo`."""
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
        """Return the name of the result that is scaled and ranked."""
        return "score" if self.players == 1 else "win_rate_greedy"


class PlannedEntry(Model):
    """An entry is one training config, which is run on every task with every seed."""

    label: str = Field(description="The entry's name in the report.")
    algorithm: str = Field(description="The `algorithm` of the entry's config.")
    looks_ahead: bool | None = Field(description="Whether the user says that its agent searches.")
    game_network: bool | None = Field(description="Whether the user says it has built-in rules.")
    code: dict[str, str | None] = Field(
        description="A hash of each piece of the user's code, by name. It is None until taken."
    )
    files: dict[str, str] | None = Field(
        description="A hash of each file of the entry's templates. They are None until taken."
    )
    earlier_defaults: dict[str, JsonValue] = Field(
        default_factory=dict,
        description="The defaults that held when the entry was planned, and have changed since.",
    )


class Job(NamedTuple):
    """A job trains and scores one run, or it scores one of the fixed agents, called baselines."""

    task: int
    entry: int | None  # A baseline has no entry.
    name: int | str  # This is the run's seed, or the baseline's name.
    template: str  # This folder has the training config. It is relative to the benchmark's folder.
    place: str  # This folder gets the job's files. It is relative to the benchmark's folder too.


class BenchmarkPlan(Model):
    """This model is the content of `benchmark.json`."""

    newest_format = 2

    format: Format
    steps: Whole | None = Field(description="The budget of a run, if it is given in steps.")
    seconds: float | None = Field(description="The budget of a run, if it is given in seconds.")
    clock: Literal["wall", "cpu"] = Field(description="The clock that counts a run's seconds.")
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = Field(
        description="The number of games that score each agent."
    )
    seeds: Seeds = Field(description="All the seeds that each entry is run with.")
    added_seeds: list[Whole] = Field(
        default_factory=list, description="The seeds added later, which a config need not list."
    )
    tasks: list[PlannedTask] = Field(
        min_length=1, max_length=MAX_TASKS, description="The tasks, in their order."
    )
    entries: list[PlannedEntry] = Field(
        min_length=1, max_length=MAX_ENTRIES, description="The entries, in their order."
    )
    workers: Workers = None

    @property
    def code(self) -> list[str]:
        """Return the names of the user's code that the runs need."""
        return sorted({name for entry in self.entries for name in entry.code})

    @property
    def seconds_name(self) -> str:
        """Return what the report calls the seconds of this benchmark's clock."""
        return "CPU seconds" if self.clock == "cpu" else "seconds"

    def template(self, task: int, entry: int) -> str:
        """Return the folder that holds an entry's config for a task, and its runs on that task."""
        task_label, entry_label = self.tasks[task].label, self.entries[entry].label
        return f"runs/{_slug(task, task_label)}/{_slug(entry, entry_label)}"

    def jobs(self) -> Iterator[Job]:
        """Yield the baselines, and then the runs seed by seed.

        In this order, a benchmark that is stopped early has some result for every entry.
        """
        for task, planned in enumerate(self.tasks):
            for agent in filter(None, ("random", planned.top, planned.reference)):
                place = f"{_BASELINES}/{_slug(task, planned.label)}/{agent}"
                yield Job(task, None, agent, self.template(task, 0), place)
        for seed in self.seeds:
            for task in range(len(self.tasks)):
                for entry in range(len(self.entries)):
                    template = self.template(task, entry)
                    yield Job(task, entry, seed, template, f"{template}/seed-{seed}")

    def with_seeds(self, seeds: list[int]) -> Self:
        """Return this plan with those of `seeds` added that it does not have yet."""
        new = [seed for seed in dict.fromkeys(seeds) if seed not in self.seeds]
        runs = len(self.seeds + new) * len(self.tasks) * len(self.entries)
        if len(self.seeds + new) > MAX_SEEDS or runs > MAX_RUNS:
            raise InputError(f"seeds: the limits are {MAX_SEEDS} seeds and {MAX_RUNS:,} runs")
        changes = {"seeds": self.seeds + new, "added_seeds": self.added_seeds + new}
        return self.model_copy(update=changes)

    def title(self, job: Job) -> str:
        """Return the name of a job, as messages and the report give it."""
        task = self.tasks[job.task].label
        if job.entry is None:
            return f"{job.name} on {task}"
        return f"{self.entries[job.entry].label} on {task}, seed {job.name}"


def _slug(index: int, label: str) -> str:
    """Return a folder name that is safe on every system, whatever the label holds."""
    return "-".join([str(index + 1), *re.findall(r"[a-z0-9]+", label.lower())])[:60]
