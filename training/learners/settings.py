"""The limits and descriptions of the settings that several learners share."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from ...formats.errors import one_of
from ...formats.schema import FieldError, Model, Whole
from ...formats.users_code import names_code
from ...networks.kinds import MAX_LAYERS, MAX_WIDTH, POLICY_NAMES

MAX_BATCH = 1 << 20  # The most steps that a learner holds at once.

Count = Annotated[Whole, Field(ge=1, le=MAX_BATCH)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]


def _network_name(name: str) -> str:
    return (
        name if names_code(name) else one_of("network", name, [*POLICY_NAMES, "module:attribute"])
    )


NetworkName = Annotated[
    str,
    AfterValidator(_network_name),
    Field(
        description="The network: `spaces`, which is built for this game; `plain`, `cells` or "
        "`relational`, which know no rules; or your own, as `module:attribute`."
    ),
]
NetworkSettings = Annotated[
    dict[str, JsonValue],
    Field(description="Keywords for `cells`, `relational` or your own network."),
]
Layers = Annotated[
    tuple[Annotated[Whole, Field(ge=1, le=MAX_WIDTH)], ...],
    Field(
        min_length=1,
        max_length=MAX_LAYERS,
        description="The widths of the hidden layers of `spaces` and `plain`.",
    ),
]
Games = Annotated[Whole, Field(ge=1, description="Games played side by side.")]
Horizon = Annotated[Whole, Field(description="Steps in each game between updates.")]
Group = Annotated[
    Whole,
    Field(
        ge=1,
        description="Neighbouring columns of a rollout that share their dice, sheet, seat and "
        "opponent. Above 1, each column is one whole game.",
    ),
]
Minibatch = Annotated[Count, Field(description="Samples in a gradient step, roughly.")]
Epochs = Annotated[Whole, Field(ge=1, le=100, description="Passes over each batch of play.")]
Optimiser = Annotated[
    Literal["adam", "soap"],
    Field(description="Adam, or SOAP, which is slower but learns more per step."),
]
LearningRate = Annotated[
    Positive, Field(description="The first learning rate. It falls linearly to zero.")
]
Gamma = Annotated[Share, Field(description="The discount for each of a seat's own decisions.")]
GaeLambda = Annotated[
    Share,
    Field(
        description="The λ of generalised advantage estimation. At 0 an advantage relies on the "
        "next value, and at 1 on the rewards alone."
    ),
]
TdLambda = Annotated[
    Share,
    Field(
        description="The λ of the returns. At 0 a target relies on the next value, and at 1 on "
        "the rewards alone."
    ),
]
Clip = Annotated[
    Positive, Field(description="How far the probability ratio may move from 1 before clipping.")
]
ValueWeight = Annotated[NonNegative, Field(description="The weight of the value loss.")]
MaxGradient = Annotated[Positive, Field(description="The norm that gradients are clipped to.")]
EpsilonStart = Annotated[Share, Field(description="The first probability of a random move.")]
EpsilonEnd = Annotated[Share, Field(description="The last probability of a random move.")]
Exploration = Annotated[
    Positive,
    Field(le=1, description="The share of the budget over which that probability falls linearly."),
]


class RolloutSettings(Model):
    """Settings whose `horizon` steps of `games` games must fit in memory."""

    @model_validator(mode="after")
    def _rollout_fits_in_memory(self) -> Self:
        if self.games * self.horizon > MAX_BATCH:  # type: ignore[attr-defined]
            raise FieldError(f"games x horizon must be at most {MAX_BATCH:,}", "horizon")
        return self
