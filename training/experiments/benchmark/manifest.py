"""The manifest: the stored description of a benchmark, from which every job follows."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from ....formats.errors import InputError
from ....formats.schema import Format, Whole
from ....formats.users_code import names_code
from ..configs import Workers
from ..scoring.outcomes import Entry
from ..scoring.protocol import MAX_SEEDS, Protocol
from .config import MAX_ENTRIES, MAX_RUNS


class JobKey(NamedTuple):
    """The identity of a job: a run, or a yardstick (an agent that sets a scale).

    Attributes:
        task: The task's position.
        entry: The entry's position, or None for a yardstick.
        name: The run's seed, or the yardstick's name.
        folder: The job's folder, relative to the benchmark's.
    """

    task: int
    entry: int | None
    name: int | str
    folder: str


class Manifest(Protocol):
    """The content of `benchmark.json`."""

    newest_format = 4

    format: Format = 4
    added_seeds: list[Whole] = Field(
        default_factory=list, description="The seeds added later, which a config need not list."
    )
    entries: list[Entry] = Field(max_length=MAX_ENTRIES, description="The benchmark's own entries.")
    included: list[Annotated[str, Field(pattern=r"^\w[\w.-]*$")]] = Field(
        default_factory=list, description="The names of the benchmarks in `included/`."
    )
    published: bool = Field(default=True, description="Whether published results are wanted.")
    source: str | None = Field(default=None, description="Our version and the hash of our source.")
    workers: Workers = None

    @property
    def code(self) -> list[str]:
        """The names of the user's code that the runs need."""
        return sorted({name for entry in self.entries for name in code_of(entry)})

    def template(self, task: int, entry: int) -> str:
        """Return the folder that holds an entry's config for a task, and its runs on that task."""
        task_label, entry_label = self.tasks[task].label, self.entries[entry].label
        return f"runs/{_slug(task, task_label)}/{_slug(entry, entry_label)}"

    def templates(self, entry: int) -> list[str]:
        return [self.template(task, entry) for task in range(len(self.tasks))]

    def jobs(self) -> Iterator[JobKey]:
        """Yield the yardsticks, and then the runs seed by seed.

        In this order, a benchmark stopped early has some result for every entry.
        """
        for index, task in enumerate(self.tasks):
            for agent in filter(None, ("random", task.top, task.reference)):
                yield JobKey(index, None, agent, f"yardsticks/{_slug(index, task.label)}/{agent}")
        for seed, index in product(self.seeds, range(len(self.tasks))):
            for position, entry in enumerate(self.entries):
                if entry.has_run(index, seed):
                    yield self.run(index, position, seed)

    def run(self, task: int, entry: int, seed: int) -> JobKey:
        return JobKey(task, entry, seed, f"{self.template(task, entry)}/seed-{seed}")

    def with_seeds(self, seeds: list[int]) -> Self:
        """Return a copy with any new `seeds` added."""
        new = [seed for seed in dict.fromkeys(seeds) if seed not in self.seeds]
        runs = len(self.seeds + new) * len(self.tasks) * len(self.entries)
        if len(self.seeds + new) > MAX_SEEDS or runs > MAX_RUNS:
            raise InputError(f"seeds: the limits are {MAX_SEEDS} seeds and {MAX_RUNS:,} runs")
        changes = {"seeds": self.seeds + new, "added_seeds": self.added_seeds + new}
        return self.model_copy(update=changes)

    def title(self, job: JobKey) -> str:
        task = self.tasks[job.task].label
        if job.entry is None:
            return f"{job.name} on {task}"
        return f"{self.entries[job.entry].label} on {task}, seed {job.name}"


def code_of(entry: Entry) -> list[str]:
    return list(filter(names_code, entry.code))


def _slug(index: int, label: str) -> str:
    """Return a folder name that is safe on every system, whatever the label holds."""
    return "-".join([str(index + 1), *re.findall(r"[a-z0-9]+", label.lower())])[:60]
