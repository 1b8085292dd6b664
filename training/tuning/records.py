"""These models define what the folder of a search stores: its plan, and a record of each trial."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, JsonValue

from ...formats.errors import InputError
from ...formats.schema import Format, Model, Whole
from ..benchmarking.config import Workers
from ..experiments.storage import read_json
from .config import Trials

PLAN, TRIALS, RECORD = "tuning.json", "trials", "trial.json"


class Dimension(NamedTuple):
    """Says which values one key may take: its `choices`, or a range from `low` to `high`."""

    choices: list[Any] | None = None
    low: Any = None
    high: Any = None
    log: bool = False

    @property
    def extremes(self) -> list[Any]:
        """Return every choice, or both ends of the range."""
        return self.choices or [self.low, self.high]


class TuningPlan(Model):
    """This model is the content of `tuning.json`."""

    format: Format = 1
    config: dict[str, JsonValue] = Field(description="The tuning file, as the user gave it.")
    config_folder: str = Field(description="The folder that the file's paths are relative to.")
    identity: dict[str, JsonValue] = Field(description="Every value that decides a trial's result.")
    code: dict[str, str] = Field(description="A hash of each piece of the user's code, by name.")
    dimensions: dict[str, Dimension] = Field(description="The values that each key may take.")
    metric: Literal["score", "margin"] = Field(description="The result that is maximised.")
    scored_on: str = Field(description="The name of the sheets that the trials are scored on.")
    seeds: list[Whole] = Field(min_length=1, description="The seeds that each trial trains with.")
    trials: Trials
    workers: Workers = None


class Trial(Model):
    """A trial tries one combination of values. This model is the content of its `trial.json`."""

    format: Format = 1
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
    steps: Whole | None = Field(
        default=None, description="The steps that the trial's runs took in all."
    )
    seconds: float | None = Field(
        default=None, description="The seconds that its runs spent learning."
    )
    same_as: Whole | None = Field(
        default=None, description="The earlier trial whose runs this one reuses."
    )
    error: str | None = Field(default=None, description="Why the trial failed, in one line.")
    trace: str | None = Field(default=None, description="The traceback of the error.")

    @property
    def place(self) -> str:
        """Return the trial's folder, relative to the folder of the search."""
        return f"{TRIALS}/{self.number}"


def read_plan(folder: Path) -> TuningPlan:
    if not (folder / PLAN).is_file():
        raise InputError(f"{folder}: there is no search here (it has no {PLAN})")
    return read_json(folder / PLAN, TuningPlan)


def read_trials(folder: Path) -> list[Trial]:
    """Return the record of every trial that has started, in their order."""
    trials = (read_json(path, Trial) for path in folder.glob(f"{TRIALS}/*/{RECORD}"))
    return sorted(trials, key=lambda trial: trial.number)


def ranked(plan: TuningPlan, trials: list[Trial]) -> list[Trial]:
    """Return the trials that finished, with the best first."""
    finished = (trial for trial in trials if trial.status == "finished")
    return sorted(finished, key=lambda trial: -trial.figures[plan.metric])
