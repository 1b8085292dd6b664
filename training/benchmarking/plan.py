"""The plan is what a benchmark's folder stores about the benchmark. Every job follows from it."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, JsonValue

from ...formats.errors import InputError
from ...formats.schema import Format, Model, Whole
from .config import MAX_ENTRIES, MAX_RUNS, MAX_SEEDS, MAX_TASKS, Seeds, Workers
from .scale import Top
from .scoring import Split

_YARDSTICKS = "yardsticks"  # This folder holds the results that set the ends of the scale.


class PlannedTask(Model):
    """A task says which sheets its runs train on and are scored on, and how they are scaled."""

    sheet: str = Field(description="The name of a shipped sheet or a pool, or a file's stem.")
    players: Whole = Field(description="The number of players.")
    metric: Literal["score", "margin_best", "win_rate_greedy"] = Field(
        description="The result that is scaled and ranked."
    )
    top: Top = Field(description="The agent whose result is scaled to 1.")
    tops: dict[Split, Top] = Field(description="The same for the training and the test sheets.")
    opponents: list[Literal["greedy-v0", "best-v0", "strongest"]] = Field(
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
    def ranked_split(self) -> Split:
        """Return the sheets that the task is ranked on, which are its test sheets if it has any."""
        return self.splits[-1]

    @property
    def solved_splits(self) -> list[Split]:
        """Return the splits whose sheets are all solved, so that regret is measured on them."""
        return [split for split in self.splits if self.tops[split] == "optimal"]

    def headings(self, split: Split) -> dict[str, str]:
        """Return what the report calls each metric that the task measures on a split."""
        headings = {"score": "score"}
        if split in self.solved_splits:
            headings["regret"] = "exact regret"
        if self.metric == "margin_best":
            headings["margin_best"] = f"margin against {self.tops[split]}"
        if len(self.opponents) > 1:
            headings["win_rate_best"] = f"wins against {self.tops[split]}"
        return headings | ({"win_rate_greedy": "wins against greedy-v0"} if self.opponents else {})


class PlannedEntry(Model):
    """An entry is a training config or a fixed agent, which has a run for each task and seed."""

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
    is_fixed: bool = Field(default=False, description="Whether it is scored without training.")
    only_tasks: list[Whole] | None = Field(
        default=None, description="The tasks that it has runs on. None stands for all of them."
    )
    only_seeds: list[Whole] | None = Field(
        default=None, description="The seeds that it has runs with. None stands for all of them."
    )
    published_with: str | None = Field(
        default=None, description="For a published entry, the package's version that made its runs."
    )

    def has_run(self, task: int, seed: int) -> bool:
        """Return whether the entry is to have a run on this task with this seed."""
        return task in (self.only_tasks or [task]) and seed in (self.only_seeds or [seed])


class Job(NamedTuple):
    """A job makes and scores one run, or scores a yardstick, which is an agent on the scale."""

    task: int
    entry: int | None  # A yardstick has no entry.
    name: int | str  # This is the run's seed, or the yardstick's name.
    place: str  # This folder gets the job's files. It is relative to the benchmark's folder.


class BenchmarkPlan(Model):
    """This model is the content of `benchmark.json`."""

    newest_format = 3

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
        max_length=MAX_ENTRIES, description="The entries in their order, without published ones."
    )
    published: bool = Field(default=True, description="Whether published results are wanted.")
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
        """Yield the yardsticks, and then the runs seed by seed.

        In this order, a benchmark that is stopped early has some result for every entry.
        """
        for task, planned in enumerate(self.tasks):
            for agent in filter(None, ("random", planned.top, planned.reference)):
                place = f"{_YARDSTICKS}/{_slug(task, planned.label)}/{agent}"
                yield Job(task, None, agent, place)
        for seed, task in product(self.seeds, range(len(self.tasks))):
            for entry, planned_entry in enumerate(self.entries):
                if planned_entry.has_run(task, seed):
                    yield self.run(task, entry, seed)

    def run(self, task: int, entry: int, seed: int) -> Job:
        """Return the job of an entry's run on a task with a seed."""
        return Job(task, entry, seed, f"{self.template(task, entry)}/seed-{seed}")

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
