"""From a config to the things that it names. Each is looked up here, once."""

import importlib
import io
import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from ruamel.yaml import YAML

from ..agents.adapters import UserAlgorithm
from ..agents.base import Agent
from ..agents.checkpoint import Checkpoint, checkpoint_bytes, read_checkpoint
from ..agents.contracts import Algorithm, Task
from ..agents.loading import NEWEST, checkpoint_path, is_path, load_agent, split_simulations
from ..evaluation.threads import thread_count
from ..formats.documents import Document
from ..formats.errors import InputError, brief
from ..formats.files import user_path
from ..formats.schema import validate, warn_of_doubtful_numbers
from ..formats.users_code import names_code, require_named
from ..game.observations.versions import chosen_version
from ..game.sheets.loading import POOL_SUFFIX, Sheets
from ..game.sheets.names import SHIPPED
from ..game.sheets.pool import Pool
from ..game.sheets.writing import pool_json
from ..networks.building import load_weights
from ..networks.value.general import KIND as GENERAL
from .config import ALGORITHMS, CONFIG, SELF_PLAY, check_config
from .overrides import ConfigLike, Overrides, override, prefer_the_callers_budget, read_config
from .splits import checks_setup, training_setup

MOST_CORES = 4  # by default; our batches are too small to feed more
_SIZES = ("layers", "width", "inputs")  # the settings that default to those of `init`


class ResolvedConfig:
    """A checked config with every default filled in, and the sheet, files and code that it names.

    Users' code and the device are first touched by `task`, `opponents_for_checks` and
    `build_algorithm`, so a benchmark can check a config on one machine and run it on another.
    """

    def __init__(self, document: Document, folder: Path | None, code: Collection[str]) -> None:
        self.code = (code,) if isinstance(code, str) else tuple(code)
        self.config = config = check_config(document, folder, self.code)
        self.setup = training_setup(config, document)
        self.checks_setup = checks_setup(config, self.setup, document)
        self._settings: Any = dict(config.settings)
        if config.algorithm in ALGORITHMS:
            model = self._learner_class.Settings
            sizes = {k: v for k, v in self._size_of_init().items() if k in model.model_fields}
            filled = replace(document, data={"settings": sizes | document.data["settings"]})
            self._settings = validate(model, filled, ("settings",))
            settings = self._settings.model_dump(mode="json")
            self.config = config.model_copy(update={"settings": settings})
        numbers = self.config.model_dump(include={"seconds", "settings"})
        warn_of_doubtful_numbers(document, document.data, numbers)

    @cached_property
    def task(self) -> Task:
        config, setup = self.config, self.setup
        return Task(
            setup.source,
            setup.players,
            config.reward,
            config.seed,
            self._settings,
            _device(config.device),
            thread_count(config.threads, MOST_CORES),
            config.opponent,
            self.code,
            chosen_version(setup, config.env.version),
        )

    @property
    def torch_threads(self) -> int:
        """One for our own networks, unless a count was asked for.

        They are too small to gain much from more, and PyTorch's threads spin while they wait for
        each other, which on a busy machine takes most of a run's time.
        """
        config = self.config
        is_users = names_code(config.algorithm) or names_code(str(config.settings.get("network")))
        return thread_count(config.threads, MOST_CORES if is_users else 1)

    def opponents_for_checks(self) -> list[Agent]:
        """The agent that the checks are played against, or none in a solo game."""
        name, setup = self.config.checks.opponent, self.checks_setup
        if setup.players == 1:
            return []
        return [load_agent(name, setup.source, setup.players, 0, code=self.code)]

    def build_algorithm(self) -> Algorithm:
        """A new learner, which starts from `init` if there is one."""
        name, task = self.config.algorithm, self.task
        algorithm = self._learner_class(task) if name in ALGORITHMS else UserAlgorithm(name, task)
        if init := self._init:
            if init.code != GENERAL:  # that network fits every sheet and player count
                init.require(self.setup)
            source = f"init: {self.config.init}"
            if init.weights and name in ALGORITHMS:
                load_weights(algorithm.network, init.weights, source)  # type: ignore[union-attr]
            elif not init.weights and init.algorithm == name:
                algorithm.load_state_dict(init.state["algorithm"])
            else:
                raise InputError(f"{source} was trained by {init.algorithm}, not {name}")
        return algorithm

    def needed_code(self) -> list[str]:
        """The code that the config and its opponents' checkpoints name, which must be allowed."""
        config = self.config
        needed = {config.algorithm, config.opponent, config.checks.opponent}
        if config.algorithm in ALGORITHMS:
            needed.add(str(config.settings.get("network")))
        for checkpoint in self._opponent_files.values() if self.setup.players > 1 else ():
            require_named(checkpoint.code, self.code, checkpoint.source)
            needed.add(checkpoint.code)
        return sorted(filter(names_code, needed))

    def files(self) -> dict[str, bytes | str]:
        """By name, a copy of each file that the config names, then the config that names those."""
        files: dict[str, bytes | str] = {}

        def store_agent(agent: str, stem: str) -> str:
            if agent in SELF_PLAY or not is_path(agent):
                return NEWEST.get(agent, agent)
            checkpoint = (stem == "init" and self._init) or self._opponent_files[agent]
            files[f"{stem}.safetensors"] = checkpoint_bytes(checkpoint)
            simulations = split_simulations(agent)[1]
            return f"{stem}.safetensors" + (f"@{simulations}" if simulations else "")

        def store_sheets(sheets: Sheets, stem: str) -> str:
            if isinstance(sheets, Pool):
                if isinstance(name := sheets.as_data(), str):
                    return name
                files[stem + POOL_SUFFIX] = pool_json(sheets)
                return stem + POOL_SUFFIX
            files[f"{stem}.yaml"] = json.dumps(sheets.as_data(), ensure_ascii=False, indent=1)
            return f"{stem}.yaml"

        config, data = self.config, json.loads(self.config.model_dump_json())
        data["env"]["reward"] = config.reward
        if config.env.sheet not in SHIPPED:
            data["env"]["sheet"] = store_sheets(self.setup.source, "sheet")
        if config.checks.sheet is not None:
            data["checks"]["sheet"] = store_sheets(self.checks_setup.source, "check-sheet")
        data["init"] = config.init and store_agent(config.init, "init")
        data["opponent"] = store_agent(config.opponent, "opponent")
        data["checks"]["opponent"] = store_agent(config.checks.opponent, "check-opponent")
        YAML().dump(data, text := io.StringIO())
        return files | {CONFIG: text.getvalue()}

    @cached_property
    def _learner_class(self) -> Any:
        module, attribute = ALGORITHMS[self.config.algorithm].split(".")
        return getattr(importlib.import_module(f".algorithms.{module}", __package__), attribute)

    @cached_property
    def _init(self) -> Checkpoint | None:
        if not (name := self.config.init):
            return None
        if (path := checkpoint_path(name, self.setup)) is None:
            raise InputError(f"init: {name} has no weights to start from")
        return read_checkpoint(path)

    @cached_property
    def _opponent_files(self) -> dict[str, Checkpoint]:
        names = {self.config.opponent, self.config.checks.opponent} - {*SELF_PLAY}
        paths = {name: split_simulations(name)[0] for name in names if is_path(name)}
        return {name: read_checkpoint(user_path(path)) for name, path in paths.items()}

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
    prefer_the_callers_budget(document)
    return ResolvedConfig(document, folder, code)


def _device(name: str) -> str:
    if name == "auto":  # never Apple's MPS, which lacks operations that the learners use
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"device: cannot use {brief(name)}: {cause}") from None
    return name
