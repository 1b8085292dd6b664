"""The keys of a training config, with their types and defaults."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from ...agents.contracts import PAST_COPIES, SELF, TaskOptions
from ...formats.documents import Document
from ...formats.errors import InputError, brief, suggest
from ...formats.migrations import CONFIG_FORMAT
from ...formats.names import without_prefix
from ...formats.schema import Format, Model, Whole, guess_types, validate
from ...formats.users_code import names_code
from ...game.deals import MAX_SEED
from ...game.scoring import reward_code
from ..learners.registry import ALGORITHMS

CONFIG = "config.yaml"  # The config's name in a run's folder.
SELF_PLAY = SELF, PAST_COPIES
MAX_LEAGUE = 64

# A name, a path, a dict, or a list of those. `load_sheets` checks it.
SheetValue = Annotated[Any, BeforeValidator(lambda v: v.strip() if isinstance(v, str) else v)]


def _one_or_a_league(value: Any) -> Any:
    names = value if isinstance(value, list | tuple) else [value]
    if not (1 <= len(names) <= MAX_LEAGUE and all(isinstance(n, str) and n.strip() for n in names)):
        raise ValueError(
            f"must be a name, or a list of 1 to {MAX_LEAGUE} names, not {brief(value)}"
        )
    return value


class Env(Model):
    """The game that a run trains on."""

    sheet: SheetValue = Field(
        default="level1",
        description="The sheet to train on, or a pool such as `level1@0-4095`: a name, a path, a "
        "dict, or a list of those.",
    )
    players: Annotated[Whole, Field(ge=1, le=4)] = Field(
        default=2, description="The number of players, from 1 to 4."
    )
    reward: Literal["win", "margin", "score"] | None = Field(
        default=None,
        description="The reward to learn from. The default is `margin` with rivals, and `score` "
        "in a solo game.",
    )
    version: Annotated[Whole, Field(ge=0, le=1)] | None = Field(
        default=None,
        description="The version of the observations. Version 1 shows the whole sheet, so its "
        "checkpoints play any sheet. The default is 0, unless a pool or the network needs 1.",
    )


class Checks(Model):
    """The evaluations during a run, which give the learning curve and the best checkpoint."""

    count: Annotated[Whole, Field(ge=1, le=100)] = Field(
        default=10, description="The number of evaluations during the run, after the one at step 0."
    )
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = Field(
        default=1000, description="The number of games in each evaluation."
    )
    opponent: str | None = Field(
        default=None,
        description="The agent that the evaluations play against. The default is the run's "
        "`opponent` if that is a fixed agent, and otherwise `greedy`.",
    )
    sheet: SheetValue = Field(
        default=None,
        description="The sheets of the evaluations, never test sheets. The default is the "
        "family's `@valid` if the run trains on a range, and otherwise `env.sheet`.",
    )


class Config(TaskOptions):
    """A whole training config."""

    newest_format = CONFIG_FORMAT

    format: Format = Field(
        default=CONFIG_FORMAT,
        description="The version of the config format. A config that states an older version "
        "keeps the default optimiser of that version.",
    )
    algorithm: str = Field(
        default="ppo",
        description="The learning algorithm: `ppo`, `pqn`, `td`, `dqn`, `sb3`, `alphazero`, or "
        "your own as `module:attribute`. In Python it may be the class itself.",
    )
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = Field(
        default=0, description="The seed for the first weights, the dice and every random choice."
    )
    steps: Annotated[Whole, Field(ge=1, le=10**15)] = Field(
        default=10_000_000,
        description="The budget in steps. A step is one decision of a seat that learns. A run "
        "may end up to 5% past it, or further if its first batch does.",
    )
    seconds: Annotated[float, Field(gt=0)] | None = Field(
        default=None,
        description="A budget in seconds of learning, which replaces `steps`. Compiling, "
        "evaluating and saving are not counted.",
    )
    clock: Literal["wall", "cpu"] = Field(
        default="wall",
        description="How seconds are counted. `wall` is elapsed time. `cpu` is the CPU time of "
        "all threads of this process, which a busy machine does not change.",
    )
    env: Env = Field(default=Env(), description="The game to train on.")
    init: str | None = Field(
        default=None,
        description="A checkpoint, run folder or shipped agent whose weights the run starts from. "
        "The settings for the network's size then default to the size of those weights.",
    )
    opponent: Annotated[str | list[str], BeforeValidator(_one_or_a_league)] = Field(
        default=SELF,
        description="Who takes the other seats: `self` for self-play, `pool` to play half of the "
        "games against past copies of the learner, any agent, or a list of those as a league. A "
        "solo run does not use it.",
    )
    device: str = Field(
        default="cpu",
        description="The PyTorch device to train on. `auto` takes a CUDA GPU if there is one, "
        "and otherwise the CPU.",
    )
    threads: Annotated[Whole, Field(ge=1, le=256)] | None = Field(
        default=None,
        description="The number of threads that share the playing and the gradient steps. The "
        "default is `OMP_NUM_THREADS`, or else the number of cores, up to 4.",
    )
    checks: Checks = Field(
        default=Checks(), description="How the agent is evaluated during the run."
    )
    keep: Annotated[Whole, Field(ge=0, le=1000)] = Field(
        default=0,
        description="The number of extra checkpoints to save, at even points of the budget.",
    )
    settings: dict[str, JsonValue] = Field(
        default_factory=dict, description="The algorithm's own settings, such as `learning_rate`."
    )

    @property
    def opponents(self) -> list[str]:
        """The names in `opponent`, as a list."""
        return [self.opponent] if isinstance(self.opponent, str) else self.opponent

    @property
    def reward(self) -> str:
        """The name of the reward to learn from, with the default filled in."""
        return self.env.reward or self.default_reward

    @property
    def default_reward(self) -> str:
        """`score` for a solo game, and `margin` with rivals.

        `margin` is paid more often than `win`. Unlike `score`, it gives the seats of a self-play
        game no reason to make the game last longer together.
        """
        return "score" if self.env.players == 1 else "margin"


def check_config(document: Document) -> Config:
    """Check the keys of a config, without opening a file or importing code."""
    given = document.data["settings"] = document.data.get("settings") or {}
    typed = replace(document, data=document.data | {"settings": guess_types(given)})
    config = validate(Config, typed)
    if config.algorithm not in ALGORITHMS and not names_code(config.algorithm):
        hint = suggest(config.algorithm, [*ALGORITHMS, "module:attribute"])
        raise document.error(("algorithm",), f"unknown algorithm {brief(config.algorithm)}; {hint}")
    try:
        reward_code(config.env.reward, config.env.players)
    except InputError as error:
        raise document.error(("env", "reward"), str(error)) from None
    is_self_play = config.env.players > 1 and {*map(without_prefix, config.opponents)} & {
        *SELF_PLAY
    }
    # A benchmark may ask for this, because it ranks by the margin. It marks the key as supplied.
    is_supplied = document.origin(("env", "reward")).is_supplied
    if config.reward == "score" and is_self_play and not is_supplied:
        raise document.error(
            ("env", "reward"),
            "in self-play, 'score' teaches the seats to drag the game out together; "
            "use 'margin' or 'win', or a fixed opponent",
        )
    return config
