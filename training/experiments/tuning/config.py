"""The keys of a tuning file."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ....formats.schema import FieldError, Format, Model, Whole
from ...config.model import Config
from ..benchmark.config import FIRST_SEED, seed_list
from ..configs import Where

MAX_TRIALS, MAX_KEYS, MAX_CHOICES = 1000, 32, 100
SEEDS_ARE_LOW = f"tuning uses only seeds below {FIRST_SEED}, because benchmarks use the others"

Trials = Annotated[
    Whole,
    Field(ge=1, le=MAX_TRIALS, description="The number of combinations of values to try."),
]
_Seeds = Annotated[
    list[Annotated[Whole, Field(ge=0)]],
    Field(min_length=1),
    BeforeValidator(lambda value: seed_list(value, first=0)),
]


class Range(Model):
    """A range under `search`. Its numbers are whole if its key takes only whole ones."""

    low: Any = Field(description="The lowest value to try.")
    high: Any = Field(description="The highest value to try.")
    log: bool = Field(default=False, description="Whether to search on a logarithmic scale.")


class Resumed(Where):
    """The keys that may be set on resuming a search."""

    trials: Trials | None = Field(default=None, description="The new total number of trials.")


class TuningConfig(Where):
    """A search, which trains `config` with different values for the keys under `search`."""

    format: Format = 1
    config: str = Field(
        description="A training config's name or path, or your algorithm as `module:attribute`."
    )
    overrides: dict[str, Any] = Field(
        default_factory=dict,
        description="Keys of the training config to change for all trials, such as the sheets "
        "and the budget of a run.",
    )
    search: Annotated[dict[str, Any], Field(min_length=1)] = Field(
        description="The keys of the training config to search, each with a list of values, or "
        "a range with `low`, `high` and optionally `log: true`."
    )
    trials: Trials = 20
    seeds: _Seeds | None = Field(
        default=None,
        description="The seeds of each trial, as a list or as a count that starts at 0. They "
        "must be below 100. The default is the config's one seed.",
    )
    prune: bool = Field(default=True, description="Whether to stop poor trials early.")

    @model_validator(mode="before")
    @classmethod
    def _has_no_training_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields and key.partition(".")[0] in Config.model_fields:
                raise FieldError("a key of the training config belongs under overrides", key)
        return data

    @model_validator(mode="after")
    def _has_usable_seeds(self) -> Self:
        if self.seeds and max(self.seeds) >= FIRST_SEED:
            raise FieldError(SEEDS_ARE_LOW, "seeds")
        if self.seeds and len(set(self.seeds)) < len(self.seeds):
            raise FieldError("a seed is repeated", "seeds")
        return self
