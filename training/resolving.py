"""From a config to the things that it names. Each is looked up here, once."""

import importlib
import io
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from ruamel.yaml import YAML

from ..agents.base import Agent
from ..agents.checkpoint import Checkpoint, checkpoint_bytes, read_checkpoint
from ..agents.loading import NEWEST, checkpoint_path, is_path, load_agent
from ..agents.plugins import Algorithm, Task, import_code
from ..agents.policy.agent import load_weights
from ..envs.game.setting import Setting
from ..envs.sheets.loading import SHIPPED
from ..evaluation.match import available_cores
from ..formats.documents import Document
from ..formats.errors import InputError, brief
from ..formats.files import user_path
from ..formats.schema import validate
from .config import ALGORITHMS, CONFIG, SELF_PLAY, check_config
from .overrides import ConfigLike, Overrides, override, read_config

MAX_THREADS = 4  # by default; our batches are too small to feed more
_SIZES = ("layers", "width")  # the settings that default to those of `init`


class ResolvedConfig:
    """A checked config with every default filled in, and the sheet, files and code that it names.

    Users' code and the device are first touched by `task`, `check_opponents` and `build_algorithm`,
    so a benchmark can check a config on one machine and run it on another.
    """

    def __init__(self, document: Document, folder: Path | None, code: Collection[str]) -> None:
        self.code = (code,) if isinstance(code, str) else tuple(code)
        self.config = config = check_config(document, folder, self.code)
        try:
            self.setting = Setting(config.env.sheet, config.env.players)
        except InputError as error:
            raise document.error(("env", "sheet"), str(error)) from None
        self._settings: Any = dict(config.settings)
        if config.algorithm in ALGORITHMS:
            model = self._algorithm_class.Settings  # type: ignore[attr-defined]
            sizes = {k: v for k, v in self._size_of_init().items() if k in model.model_fields}
            filled = replace(document, data={"settings": sizes | document.data["settings"]})
            self._settings = validate(model, filled, ("settings",))
            settings = self._settings.model_dump(mode="json")
            self.config = config.model_copy(update={"settings": settings})

    @cached_property
    def task(self) -> Task:
        config, setting = self.config, self.setting
        return Task(
            setting.sheet,
            setting.players,
            config.reward,
            config.seed,
            self._settings,
            _device(config.device),
            config.threads or min(available_cores(), MAX_THREADS),
            config.opponent,
        )

    def check_opponents(self) -> list[Agent]:
        """The agent that the checks are played against, or none in a solo game."""
        name, sheet, players = self.config.checks.opponent, self.setting.sheet, self.setting.players
        return [load_agent(name, sheet, players, 0, code=self.code)] if players > 1 else []

    def build_algorithm(self) -> Algorithm:
        """A new learner, which starts from `init` if there is one."""
        name, algorithm = self.config.algorithm, self._algorithm_class(self.task)
        for method in ("learn", "agent", "state_dict", "load_state_dict"):
            if not callable(getattr(algorithm, method, None)):
                raise InputError(f"the algorithm {name} has no method {method}()")
        if init := self._init:
            init.require(self.setting)
            source = f"init: {self.config.init}"
            if init.weights and name in ALGORITHMS:
                load_weights(algorithm.network, init.weights, source)  # type: ignore[attr-defined]
            elif not init.weights and init.algorithm == name:
                algorithm.load_state_dict(init.state["algorithm"])
            else:
                raise InputError(f"{source} was trained by {init.algorithm}, not {name}")
        return algorithm

    def files(self) -> dict[str, bytes | str]:
        """By name, a copy of each file that the config names, then the config that names those."""
        files: dict[str, bytes | str] = {}

        def lasting_name(agent: str, stem: str) -> str:
            if agent in SELF_PLAY or not is_path(agent):
                return NEWEST.get(agent, agent)
            checkpoint = (stem == "init" and self._init) or read_checkpoint(user_path(agent))
            files[f"{stem}.safetensors"] = checkpoint_bytes(checkpoint)
            return f"{stem}.safetensors"

        config, data = self.config, json.loads(self.config.model_dump_json())
        data["env"]["reward"] = config.reward
        if config.env.sheet not in SHIPPED:
            sheet = self.setting.sheet.model_dump(mode="json", exclude_none=True)
            files["sheet.yaml"] = json.dumps(sheet, ensure_ascii=False, indent=1)
            data["env"]["sheet"] = "sheet.yaml"
        data["init"] = config.init and lasting_name(config.init, "init")
        data["opponent"] = lasting_name(config.opponent, "opponent")
        data["checks"]["opponent"] = lasting_name(config.checks.opponent, "check-opponent")
        YAML().dump(data, text := io.StringIO())
        return files | {CONFIG: text.getvalue()}

    @cached_property
    def _algorithm_class(self) -> Callable[[Task], Algorithm]:
        if (name := self.config.algorithm) not in ALGORITHMS:
            return import_code(name)
        module, attribute = ALGORITHMS[name].split(".")
        return getattr(importlib.import_module(f".algorithms.{module}", __package__), attribute)

    @cached_property
    def _init(self) -> Checkpoint | None:
        if not (name := self.config.init):
            return None
        if (path := checkpoint_path(name, self.setting)) is None:
            raise InputError(f"init: {name} has no weights to start from")
        return read_checkpoint(path)

    def _size_of_init(self) -> dict[str, Any]:
        with suppress(InputError):  # `build_algorithm` reports an `init` that cannot be read
            if self._init and (weights := self._init.weights):
                return {key: size for key, size in weights.shape.items() if key in _SIZES}
        return {}


def load_config(
    config: ConfigLike, overrides: Overrides = (), code: Collection[str] = ()
) -> ResolvedConfig:
    """Read a shipped config, a file or a dict, apply the overrides, and check the result."""
    document, folder = read_config(config)
    override(document, overrides)
    return ResolvedConfig(document, folder, code)


def _device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"device: cannot use {brief(name)}: {cause}") from None
    return name
