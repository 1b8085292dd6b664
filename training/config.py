"""What a training config may say. docs/training.md explains each key."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from ..agents.contracts import TaskOptions
from ..agents.loading import NAMES, split_simulations
from ..formats.documents import Document, Origin, Place
from ..formats.errors import InputError, brief, suggest
from ..formats.files import exists
from ..formats.schema import Format, Model, Whole, guess_types, validate
from ..formats.users_code import names_code, require_named
from ..game.deals import MAX_SEED
from ..game.scoring import reward_code
from ..game.sheets.names import SHIPPED
from .overrides import is_from_file

CONFIG = "config.yaml"  # in a run's folder
# Our algorithms, as `module.Class` in `algorithms/`. Each has a `Settings` model.
ALGORITHMS = {
    "ppo": "ppo.PPO",
    "td": "td.TD",
    "dqn": "dqn.DQN",
    "sb3": "sb3.SB3",
    "alphazero": "alphazero.AlphaZero",
}
SELF_PLAY = ("self", "pool")  # this pool holds past copies of the learner, not sheets

_CODE: tuple[Place, ...] = (("algorithm",), ("settings", "network"))
_AGENTS: tuple[Place, ...] = (("init",), ("opponent",), ("checks", "opponent"))


# What `load_sheets` takes, and checks: a name, a path, a dict, or a list of those.
SheetValue = Annotated[Any, BeforeValidator(lambda v: v.strip() if isinstance(v, str) else v)]


class Env(Model):
    sheet: SheetValue = "level1"
    players: Annotated[Whole, Field(ge=1, le=4)] = 2
    reward: Literal["win", "margin", "score"] | None = None
    version: Annotated[Whole, Field(ge=0, le=1)] | None = None  # by default, 1 only for a pool


class Checks(Model):
    """How strength is measured during a run, to draw the curve and choose the best checkpoint."""

    count: Annotated[Whole, Field(ge=1, le=100)] = 10
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = 1000
    opponent: str = "greedy"
    sheet: SheetValue = None


class Config(TaskOptions):
    format: Format = 1
    algorithm: str = "ppo"
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    steps: Annotated[Whole, Field(ge=1, le=10**15)] = 10_000_000
    seconds: Annotated[float, Field(gt=0)] | None = None  # if set, the budget in place of `steps`
    clock: Literal["wall", "cpu"] = "wall"
    env: Env = Env()
    init: str | None = None
    opponent: str = "self"
    device: str = "auto"
    threads: Annotated[Whole, Field(ge=1, le=256)] | None = None
    checks: Checks = Checks()
    keep: Annotated[Whole, Field(ge=0, le=1000)] = 0  # checkpoints to save along the way
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def reward(self) -> str:
        """The reward to learn from. `margin` is far denser than `win`, and as safe in self-play."""
        return self.env.reward or ("score" if self.env.players == 1 else "margin")


def check_config(document: Document, folder: Path | None, code: Collection[str]) -> Config:
    """Check a config whose paths may be relative to `folder`, and whose file may name `code`."""
    is_ours = str(document.data.get("algorithm", "ppo")).strip() in ALGORITHMS
    code_places = _CODE if is_ours else _CODE[:1]  # a user's algorithm reads its own settings
    for place in (*code_places, ("env", "sheet"), ("checks", "sheet"), *_AGENTS):
        if is_from_file(document, *map(str, place)):
            section = document.data[place[0]] if len(place) > 1 else document.data
            beside = None if place in _CODE else folder
            origin = document.origin(place)
            section[place[-1]] = name_from_file(section[place[-1]], origin, beside, code)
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
    if config.reward == "score" and config.env.players > 1 and config.opponent in SELF_PLAY:
        raise document.error(
            ("env", "reward"),
            "in self-play, 'score' teaches the seats to drag the game out together; "
            "use 'margin' or 'win', or a fixed opponent",
        )
    return config


def name_from_file(value: Any, origin: Origin, folder: Path | None, code: Collection[str]) -> Any:
    """Refuse code that the caller has not allowed, and look for a path in `folder` first."""
    if isinstance(value, list):
        return [name_from_file(item, origin, folder, code) for item in value]
    if not isinstance(value, str):
        return value
    require_named(name := value.strip(), code, str(origin))
    may_be_path = name and name not in (*SHIPPED, *NAMES, *SELF_PLAY)
    if folder and may_be_path and exists(split_simulations(folder / name)[0]):
        return str((folder / name).absolute())
    return value
