"""The keys of a benchmark's config."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from ....formats.errors import brief
from ....formats.schema import FieldError, Format, Model, Whole
from ....game.sheets.names import DEFAULT_SHEET
from ...config.model import SheetValue
from ..configs import Where
from ..scoring.protocol import MAX_SEEDS, MAX_TASKS, SeedList

FIRST_SEED = 100  # `seeds: N` counts up from here. The lower seeds are kept for tuning.
MAX_ENTRIES, MAX_RUNS, MAX_TEST_SHEETS, MAX_INCLUDED, MAX_LABEL = 100, 10_000, 1000, 16, 200


def seed_list(value: Any, first: int = FIRST_SEED) -> Any:
    """Turn a count of seeds into a list that starts at `first`. A list is returned as it is."""
    if isinstance(value, list):
        return value
    try:
        count: int = TypeAdapter(Annotated[Whole, Field(ge=1, le=MAX_SEEDS)]).validate_python(value)
    except ValueError:
        cause = f"must be a count from 1 to {MAX_SEEDS}, or a list, not {brief(value)}"
        raise ValueError(cause) from None
    return list(range(first, first + count))


Seeds = Annotated[SeedList, BeforeValidator(seed_list)]
Names = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]


class TaskConfig(Model):
    """An item of `tasks`: what is played, and by how many players."""

    sheet: SheetValue = Field(
        default=DEFAULT_SHEET, description="The sheet or the pool to train on."
    )
    players: Annotated[Whole, Field(ge=1, le=4)] = Field(
        default=2, description="The number of players."
    )
    test: SheetValue = Field(
        default=None,
        description="A pool of sheets that the runs are ranked on, and may not train on.",
    )


class EntryConfig(Model):
    """An item of `algorithms`: a training config or a fixed agent."""

    config: str | None = Field(
        default=None,
        description="A training config's name or path, or your algorithm as `module:attribute`.",
    )
    agent: Annotated[Names, Field(min_length=1, max_length=MAX_TASKS)] | None = Field(
        default=None,
        description="In place of `config`, a checkpoint or any other agent to score without "
        "training. In a list of agents, each task takes the first one that can play it.",
    )
    label: Annotated[str, Field(min_length=1, max_length=MAX_LABEL)] | None = Field(
        default=None,
        description="The entry's name in the report. By default it is the config's name, "
        "followed by the name of your algorithm or network if another entry has the same config.",
    )
    overrides: dict[str, Any] = Field(
        default_factory=dict,
        description="Keys of the training config to change. The budget, the task, the seed and "
        "the checks are the same for all entries, and cannot be set here.",
    )
    grid: dict[str, Any] = Field(
        default_factory=dict,
        description="Keys of the training config, each with a list of values. Every combination "
        "becomes an entry.",
    )
    looks_ahead: bool | None = Field(
        default=None,
        description="Whether your algorithm uses the rules to search when it plays. The report "
        "states this, and also marks an agent that it finds to search.",
    )
    game_network: bool | None = Field(
        default=None,
        description="Whether the game's rules are built into your network. The report states "
        "this, and detects it for the shipped networks.",
    )
    uses: Annotated[Names, Field(max_length=8)] = Field(
        default_factory=list,
        description="Any help that the entry has beyond its budget, in your own words, such as "
        "`[teacher]`. Shown in the entry's row.",
    )

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.config is None) == (self.agent is None):
            raise FieldError("give either a `config` to train or an `agent` to score", "config")
        if self.agent and (self.overrides or self.grid):
            key = "overrides" if self.overrides else "grid"
            raise FieldError("an `agent` is not trained, so it has no keys to change", key)
        if not all(word.isprintable() and len(word) <= 60 for word in self.uses):
            raise FieldError("each item must be one line of at most 60 characters", "uses")
        return self


class Curve(Model):
    """How each run's learning curve is measured."""

    count: Annotated[Whole, Field(ge=1, le=100)] = Field(
        default=10, description="Points on a learning curve, after the one at step 0."
    )
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = Field(
        default=500, description="Games played for each point."
    )


class Resumed(Where):
    """The keys that may be set when a benchmark is resumed."""

    seeds: Seeds | None = Field(
        default=None, description="Seeds to add, as a list or as a new count."
    )


Listed = Annotated[
    EntryConfig, BeforeValidator(lambda e: {"config": e} if isinstance(e, str) else e)
]


class BenchmarkConfig(Where):
    """A benchmark, which trains every entry of `algorithms` on every task with every seed."""

    format: Format = 1
    algorithms: Annotated[list[Listed], Field(min_length=1, max_length=MAX_ENTRIES)] = Field(
        description="The entries to compare. An entry may be just the name of a config, a "
        "checkpoint or a shipped agent."
    )
    tasks: Annotated[list[TaskConfig], Field(min_length=1, max_length=MAX_TASKS)] = Field(
        description="The tasks that each entry is trained and scored on."
    )
    seeds: Seeds = Field(
        default=seed_list(5), description="A list of seeds, or a count of seeds that start at 100."
    )
    steps: Annotated[Whole, Field(ge=1, le=10**15)] | None = Field(
        default=None, description="The budget of each run in steps. Give either this or `seconds`."
    )
    seconds: Annotated[float, Field(gt=0)] | None = Field(
        default=None, description="The budget of each run in CPU seconds."
    )
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = Field(
        default=4000, description="Games that score each run's final agent."
    )
    checks: Curve = Field(default=Curve(), description="How each run's learning curve is measured.")
    published: bool = Field(
        default=True,
        description="Whether to include the published results if the benchmark follows their "
        "protocol. With `false`, the baselines that `algorithms` lists are trained again.",
    )
    include: Annotated[Names, Field(max_length=MAX_INCLUDED)] = Field(
        default_factory=list,
        description="The folders of other finished benchmarks with the same protocol, whose "
        "entries are ranked beside yours.",
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.steps is None) == (self.seconds is None):
            raise FieldError("give the budget of a run as either steps or seconds", "steps")
        if len(set(self.seeds)) < len(self.seeds):
            raise FieldError("a seed is repeated", "seeds")
        return self
