"""The outcomes of a benchmark's jobs, and the entries that they belong to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field, JsonValue

from ....evaluation.stats.intervals import Estimate
from ....formats.schema import Format, Model, Whole


class Outcome(Model):
    """The content of `result.json`, which a job gets when it finishes or fails."""

    newest_format = 2

    format: Format = 2
    status: Literal["finished", "failed"] = Field(
        default="finished", description="How the job ended."
    )
    error: str | None = Field(default=None, description="Why the job failed, in one line.")
    trace: str | None = Field(default=None, description="The traceback of the error.")
    steps: Whole | None = Field(default=None, description="The steps that the run took.")
    seconds: float | None = Field(default=None, description="The seconds that it spent learning.")
    device: str | None = Field(default=None, description="The device that it trained on.")
    figures: dict[str, Estimate] = Field(
        default_factory=dict, description="The metrics of the final agent."
    )
    by_sheet: dict[str, list[float]] = Field(
        default_factory=dict, description="The mean of each metric on each sheet of a pool."
    )
    curve: list[tuple[Whole, float, float]] = Field(
        default_factory=list, description="The step, the seconds and the result of each check."
    )
    curve_sheets: str | None = Field(
        default=None, description="The name of the sheets that the curve was measured on."
    )
    looks_ahead: bool | None = Field(
        default=None, description="Whether the agent searches with the rules."
    )
    game_network: bool | None = Field(
        default=None, description="Whether its network is built for the game."
    )
    privileged: bool = Field(
        default=False, description="Whether the run read the rivals' secrets or future dice."
    )
    self_counted: bool = Field(
        default=False, description="Whether the user's code counted the steps."
    )
    optimiser: str | None = Field(default=None, description="The optimiser, if it is known.")
    weights: Whole | None = Field(default=None, description="The number of weights, if known.")
    source: str | None = Field(default=None, description="Our version and the hash of our source.")
    settings: dict[str, JsonValue] = Field(
        default_factory=dict,
        description="The run's versions and hardware, and its config under `config.`.",
    )


class Entry(Model):
    """A training config or a fixed agent, which has a run for each task and seed."""

    label: str = Field(description="Its name in the report.")
    algorithm: str = Field(description="The `algorithm` of its config.")
    looks_ahead: bool | None = Field(description="Whether the user says that its agent searches.")
    game_network: bool | None = Field(description="Whether the user says it has built-in rules.")
    uses: list[str] = Field(default_factory=list, description="What else the user says it had.")
    code: dict[str, str | None] = Field(
        description="The hashes of the user's code and variables. One is None until it is taken."
    )
    files: dict[str, str] | None = Field(
        description="A hash of each file of its templates. They are None until they are taken."
    )
    earlier_defaults: dict[str, JsonValue] = Field(
        default_factory=dict,
        description="The defaults that held when it was stored, and have changed since.",
    )
    is_fixed: bool = Field(default=False, description="Whether it is scored without training.")
    only_tasks: list[Whole] | None = Field(
        default=None, description="The tasks that it has runs on. None stands for all."
    )
    only_seeds: list[Whole] | None = Field(
        default=None, description="The seeds that it has runs with. None stands for all."
    )
    published_with: str | None = Field(
        default=None, description="For a published entry, the version that made its runs."
    )

    def has_run(self, task: int, seed: int) -> bool:
        """Return whether the entry should have a run on this task with this seed."""
        return task in (self.only_tasks or [task]) and seed in (self.only_seeds or [seed])


@dataclass(frozen=True)
class EntryOutcomes:
    """An entry with the outcomes of its runs.

    Attributes:
        entry: The entry.
        runs: Each outcome by its task's position and its seed. It is None for a run still to do.
        folders: The folder of each run that lies in the benchmark's folder, relative to that.
        included_from: The name of the other benchmark that the entry comes from, if any.
    """

    entry: Entry
    runs: Mapping[tuple[int, int], Outcome | None]
    folders: Mapping[tuple[int, int], str] = field(default_factory=dict)
    included_from: str | None = None

    @property
    def is_own(self) -> bool:
        return not (self.entry.published_with or self.included_from)

    @property
    def finished(self) -> list[Outcome]:
        return [run for run in self.runs.values() if run and run.status == "finished"]
