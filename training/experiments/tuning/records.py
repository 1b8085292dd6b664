"""What the folder of a search stores: its manifest, and a record of each trial."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, JsonValue

from ....formats.migrations import upgrade_tuning
from ....formats.schema import Format, Model, Whole
from ..configs import Workers
from ..storage import read_json, require_manifest
from .config import Trials

MANIFEST, RERUN_CONFIG, TRIALS, RECORD = "tuning.json", "tuning.yaml", "trials", "trial.json"


class Dimension(NamedTuple):
    """The values that one key may take: its `choices`, or a range from `low` to `high`."""

    choices: list[Any] | None = None
    low: Any = None
    high: Any = None
    log: bool = False

    @property
    def extremes(self) -> list[Any]:
        """Every choice, or both ends of the range."""
        return self.choices or [self.low, self.high]


class OutsideConfig(Model):
    """The tuning file of a folder without `tuning.yaml`, and the base folder of its paths."""

    data: dict[str, JsonValue]
    folder: str


class TuningManifest(Model):
    """The content of `tuning.json`."""

    newest_format = 2

    format: Format = 2
    identity: dict[str, JsonValue] = Field(description="Every value that decides a trial's result.")
    code: dict[str, str | None] = Field(description="The hashes of the user's code and variables.")
    source: str | None = Field(default=None, description="Our version and the hash of our source.")
    dimensions: dict[str, Dimension] = Field(description="The values that each key may take.")
    metric: Literal["score", "margin"] = Field(description="The result to maximise.")
    scored_on: str = Field(description="The name of the sheets that the trials are scored on.")
    seeds: list[Whole] = Field(min_length=1, description="The seeds that each trial trains with.")
    trials: Trials
    workers: Workers = None
    outside_config: OutsideConfig | None = Field(default=None, exclude=True)


class Trial(Model):
    """One combination of values, and the content of its `trial.json`."""

    newest_format = 2

    format: Format = 2
    number: Whole = Field(description="The trial's place in the search, counted from 0.")
    values: dict[str, JsonValue] = Field(description="The value of each searched key.")
    status: Literal["running", "finished", "pruned", "failed"] = Field(
        default="running", description="Whether the trial has ended, and how."
    )
    checks: dict[int, float] = Field(
        default_factory=dict,
        description="The result of each check. The numbers run on from seed to seed.",
    )
    figures: dict[str, float] = Field(
        default_factory=dict, description="The metrics of the last check, as means over the seeds."
    )
    steps: Whole | None = Field(default=None, description="The steps that its runs took in all.")
    seconds: float | None = Field(default=None, description="The seconds that they spent learning.")
    over_budget: bool | None = Field(
        default=None, description="Whether a run ended too far past its budget, if that is known."
    )
    same_as: Whole | None = Field(
        default=None, description="The earlier trial whose runs this one reuses."
    )
    error: str | None = Field(default=None, description="Why the trial failed, in one line.")
    trace: str | None = Field(default=None, description="The traceback of the error.")

    @property
    def folder(self) -> str:
        """The folder of its record, relative to that of the search."""
        return f"{TRIALS}/{self.number}"


def read_manifest(folder: Path) -> TuningManifest:
    require_manifest(folder, MANIFEST, "search")
    return read_json(folder / MANIFEST, TuningManifest, upgrade_tuning)


def read_trials(folder: Path) -> list[Trial]:
    trials = (read_json(path, Trial) for path in folder.glob(f"{TRIALS}/*/{RECORD}"))
    return sorted(trials, key=lambda trial: trial.number)


def ranked(manifest: TuningManifest, trials: list[Trial]) -> list[Trial]:
    """Return the trials that finished, best first. Those over the budget come after all others."""
    finished = (trial for trial in trials if trial.status == "finished")
    return sorted(finished, key=lambda t: (bool(t.over_budget), -t.figures[manifest.metric]))
