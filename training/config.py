"""What a training config may say. docs/training.md explains each key."""

import importlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from ..agents.checkpoint import read_checkpoint
from ..agents.loading import NAMES, checkpoint_path
from ..agents.plugins import import_code, names_code, require_named
from ..envs.game.deals import MAX_SEED
from ..envs.game.scoring import reward_code
from ..envs.game.setting import Setting
from ..envs.sheets.model import SHIPPED, load_sheet
from ..formats.documents import Document, Place
from ..formats.errors import InputError, brief, suggest
from ..formats.files import exists
from ..formats.schema import Format, Model, Whole, guess_types, validate
from .overrides import ConfigLike, Overrides, is_from_file, override, read_config

# Our algorithms, as `module.Class` in `algorithms/`. Each has a `Settings` model.
ALGORITHMS = {"ppo": "ppo.PPO", "td": "td.TD", "dqn": "dqn.DQN", "sb3": "sb3.SB3"}
SELF_PLAY = ("self", "pool")

_AGENTS: tuple[Place, ...] = (("init",), ("opponent",), ("checks", "opponent"))
_SIZES = ("layers", "width")  # the settings that default to those of `init`


class Env(Model):
    sheet: str = "level1"
    players: Annotated[Whole, Field(ge=1, le=4)] = 2
    reward: Literal["win", "margin", "score"] | None = None


class Checks(Model):
    """How strength is measured during a run, to draw the curve and choose the best checkpoint."""

    count: Annotated[Whole, Field(ge=1, le=100)] = 10
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = 1000
    opponent: str = "greedy"


class Config(Model):
    format: Format = 1
    algorithm: str = "ppo"
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    steps: Annotated[Whole, Field(ge=1, le=10**15)] = 10_000_000
    seconds: Annotated[float, Field(gt=0)] | None = None  # if set, the budget in place of `steps`
    env: Env = Env()
    init: str | None = None
    opponent: str = "self"
    device: str = "auto"
    threads: Annotated[Whole, Field(ge=1, le=256)] | None = None
    checks: Checks = Checks()
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def reward(self) -> str:
        """The reward to learn from. `margin` is far denser than `win`, and as safe in self-play."""
        return self.env.reward or ("score" if self.env.players == 1 else "margin")


def load_config(
    config: ConfigLike, overrides: Overrides = (), code: Collection[str] = ()
) -> Config:
    """Read and check a config. Its `settings` come back with every default filled in."""
    document, folder = read_config(config)
    override(document, overrides)
    return check_config(document, folder, code)


def check_config(document: Document, folder: Path | None, code: Collection[str]) -> Config:
    """Check a config whose paths may be relative to `folder`, and whose file may name `code`."""
    for place in (("env", "sheet"), ("algorithm",), *_AGENTS):
        if is_from_file(document, *map(str, place)):
            resolve_name(document, place, folder, [code] if isinstance(code, str) else code)
    document.data["settings"] = document.data.get("settings") or {}
    given = document.data["settings"]
    typed = replace(document, data=document.data | {"settings": guess_types(given)})
    config = validate(Config, typed)
    if config.algorithm not in ALGORITHMS and not names_code(config.algorithm):
        hint = suggest(config.algorithm, [*ALGORITHMS, "module:attribute"])
        raise document.error(("algorithm",), f"unknown algorithm {brief(config.algorithm)}; {hint}")
    _check_env(config, document)
    if config.algorithm not in ALGORITHMS:
        return config
    model, size = algorithm_class(config.algorithm).Settings, _size_of_init(config)
    defaults = {key: size[key] for key in _SIZES if key in size and key in model.model_fields}
    filled = replace(document, data={"settings": defaults | given})
    settings = validate(model, filled, ("settings",))
    return config.model_copy(update={"settings": settings.model_dump(mode="json")})


def algorithm_class(name: str) -> Any:
    if name not in ALGORITHMS:
        return import_code(name)
    module, attribute = ALGORITHMS[name].split(".")
    return getattr(importlib.import_module(f".algorithms.{module}", __package__), attribute)


def resolve_name(
    document: Document, place: Place, folder: Path | None, code: Collection[str]
) -> None:
    """Vet a name that came from a file, and look for a path beside that file first."""
    section = document.data[place[0]] if len(place) > 1 else document.data
    name = section[place[-1]]
    if not isinstance(name, str):
        return
    name = name.strip()
    require_named(name, code, document.origin(place))
    is_shipped = name in (*SHIPPED, *NAMES, *SELF_PLAY) or place == ("algorithm",)
    if folder and name and not is_shipped and exists(folder / name):
        section[place[-1]] = str((folder / name).absolute())


def _size_of_init(config: Config) -> dict[str, Any]:
    """The size of the network to start from. If that cannot be read, the run will say why."""
    if not config.init:
        return {}
    setting = Setting(config.env.sheet, config.env.players)
    with suppress(InputError):
        path = checkpoint_path(config.init, setting)
        if path and (weights := read_checkpoint(path).weights):
            return weights.shape
    return {}


def _check_env(config: Config, document: Document) -> None:
    try:
        load_sheet(config.env.sheet)
    except InputError as error:
        raise document.error(("env", "sheet"), str(error)) from None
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
