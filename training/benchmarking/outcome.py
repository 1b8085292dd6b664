"""An outcome is what one job of a benchmark found."""

from typing import Literal, Self

from pydantic import Field

from ...evaluation.stats.intervals import Estimate
from ...formats.schema import Format, Model, Whole
from ..experiments.templates import Failure


class Outcome(Model):
    """This model is the content of `result.json`, which a job gets when it finishes or fails."""

    format: Format = 1
    status: Literal["finished", "failed"] = Field(
        default="finished", description="How the job ended."
    )
    error: str | None = Field(default=None, description="Why the job failed, in one line.")
    trace: str | None = Field(default=None, description="The traceback of the error.")
    steps: Whole | None = Field(default=None, description="The steps that the run took.")
    seconds: float | None = Field(
        default=None, description="The seconds that the run spent learning."
    )
    device: str | None = Field(default=None, description="The device that the run trained on.")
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

    @classmethod
    def failed(cls, failure: Failure) -> Self:
        return cls(status="failed", error=failure.error, trace=failure.trace)
