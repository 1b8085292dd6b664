"""These types give the limits and descriptions of the settings that several learners share."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from ...formats.errors import one_of
from ...formats.schema import FieldError, Model, Whole
from ...formats.users_code import names_code
from ...networks.kinds import MAX_LAYERS, MAX_WIDTH, POLICY_NAMES

MAX_BATCH = 1 << 20  # A learner holds at most this many steps at once.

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
        description="The network to train is `spaces`, which is built for this game; `plain` or "
        "`cells`, which know no rules; or your own, as `module:attribute`."
    ),
]
NetworkSettings = Annotated[
    dict[str, JsonValue],
    Field(description="These keyword settings go to the network `cells`, or to your own network."),
]
Layers = Annotated[
    tuple[Annotated[Whole, Field(ge=1, le=MAX_WIDTH)], ...],
    Field(
        min_length=1,
        max_length=MAX_LAYERS,
        description="These are the widths of the hidden layers of `spaces` and `plain`.",
    ),
]
Games = Annotated[Whole, Field(ge=1, description="This many games are played side by side.")]
Horizon = Annotated[
    Whole, Field(description="The learner takes this many steps in every game between updates.")
]
Minibatch = Annotated[Count, Field(description="Each gradient step uses about this many samples.")]
Epochs = Annotated[
    Whole,
    Field(ge=1, le=100, description="Each batch of play is trained on this many times over."),
]
Optimiser = Annotated[
    Literal["adam", "soap"],
    Field(description="The optimiser is Adam, or SOAP, which is slower but learns more per step."),
]
LearningRate = Annotated[
    Positive,
    Field(description="The learning rate starts here, and falls linearly to zero over the budget."),
]
Gamma = Annotated[
    Share,
    Field(description="A seat's later rewards are discounted by this at each of its decisions."),
]
GaeLambda = Annotated[
    Share,
    Field(
        description="This is the lambda of generalised advantage estimation. At 0 an advantage "
        "relies on the next value alone, and at 1 on the rewards alone."
    ),
]
TdLambda = Annotated[
    Share,
    Field(
        description="This is the lambda of TD(lambda). At 0 a value's target relies on the next "
        "value alone, and at 1 on the game's result alone."
    ),
]
Clip = Annotated[
    Positive,
    Field(description="The ratio of new to old probability is clipped to 1 plus or minus this."),
]
ValueWeight = Annotated[
    NonNegative, Field(description="The squared error of the values has this weight in the loss.")
]
MaxGradient = Annotated[
    Positive, Field(description="A gradient with a larger norm is scaled down to this norm.")
]


class RolloutSettings(Model):
    """These settings check that `horizon` steps of `games` games fit in memory."""

    @model_validator(mode="after")
    def _rollout_fits_in_memory(self) -> Self:
        if self.games * self.horizon > MAX_BATCH:  # type: ignore[attr-defined]
            raise FieldError(f"games x horizon must be at most {MAX_BATCH:,}", "horizon")
        return self
