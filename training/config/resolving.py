"""Turn a config into the sheets, checkpoints, settings and code that it names."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from ...agents.checkpoint import Checkpoint, read_checkpoint
from ...agents.contracts import Task
from ...agents.loading import checkpoint_path, is_path, split_simulations
from ...agents.solver.limits import why_unsolvable
from ...formats.documents import Document
from ...formats.errors import InputError, brief
from ...formats.names import without_prefix
from ...formats.paths import exists, user_path
from ...formats.schema import warn_of_doubtful_numbers
from ...formats.users_code import AllowedCode, allowed_names, names_code, require_named
from ...game.observations.versions import chosen_version
from ...game.threads import thread_count
from ...networks.kinds import needed_version
from ...networks.weights import Weights
from ..learners.registry import learner_class
from .files import ConfigLike, read_training_config
from .model import SELF_PLAY, Env, check_config
from .names import require_allowed, resolve_names
from .overrides import Overrides, override, prefer_the_callers_budget
from .settings import check_settings, refuse_ignored_keys
from .splits import checks_setup, training_setup

MOST_CORES = 4  # Our batches are too small to use more. A config may override it.


class ResolvedConfig:
    """A checked config with its defaults, and the sheets and files it names.

    Construction imports a user's algorithm and network, to check their settings. It builds nothing
    and does not touch the device, so a config can be checked on one machine and run on another.

    Attributes:
        config: The checked keys. Shipped names in it have the prefix `echt-spitze:`.
        code: The names of the user's code that the caller allowed.
        learner: The algorithm's class if it is one of our learners or a subclass, or else None.
        settings: The learner's `Settings`, or a dict for any other algorithm.
        setup: The sheets and the player count to train with.
        checks_setup: The sheets and the player count of the evaluations during the run.
        version: The version of the observations.
    """

    def __init__(self, document: Document, folder: Path | None, code: AllowedCode) -> None:
        self.code = allowed_names(code)
        self.config = config = resolve_names(check_config(document), document, folder, self.code)
        require_allowed(config.algorithm, document.origin(("algorithm",)), self.code)
        self.learner = learner_class(config.algorithm)
        self.setup = training_setup(config, document)
        self.settings: Any = dict(config.settings)
        if self.learner:
            place = ("settings", "network")
            require_allowed(document.get(place), document.origin(place), self.code)
            self.settings = check_settings(self.learner, document, self._size_of_init())
            filled = {"settings": self.settings.model_dump(mode="json"), "env": self._env(document)}
            self.config = config.model_copy(update=filled)
        self.version = chosen_version(self.setup, self.config.env.version)
        self.checks_setup = checks_setup(self.config, self.setup, document)
        if self.learner:
            ignored = self.learner.ignored_keys(self.settings, self.setup.players, self.version)
            refuse_ignored_keys(ignored, self.config, self.settings, document)
        if config.regret and (reason := why_unsolvable(self.setup)):
            raise document.error(("regret",), f"this needs the exact solver, but {reason}")
        numbers = self.config.model_dump(include={"seconds", "settings"})
        warn_of_doubtful_numbers(document, document.data, numbers)

    def _env(self, document: Document) -> Env:
        """Return the config's `env`, with version 1 if the network needs that."""
        env, needed = self.config.env, 0
        with suppress(Exception):  # Building the algorithm reports code that cannot be imported.
            needed = needed_version(self._network) if self._network else 0
        if needed and env.version == 0:
            raise document.error(("env", "version"), f"the network {self._network} needs version 1")
        return env.model_copy(update={"version": 1}) if needed else env

    @cached_property
    def task(self) -> Task:
        """The algorithm's task. Raises if the device does not work."""
        config, first = self.config, self._first_weights if self.learner else None
        # An algorithm sees a name as the user wrote it, unless a path could be mistaken for it.
        names = [
            name if exists(bare := without_prefix(name)) else bare for name in config.opponents
        ]
        return Task(
            sheet=self.setup.source,
            players=self.setup.players,
            reward=config.reward,
            seed=config.seed,
            settings=self.settings,
            device=_working_device(config.device),
            threads=thread_count(config.threads, MOST_CORES),
            opponent=names[0] if isinstance(config.opponent, str) else tuple(names),
            code=self.code,
            version=self.version,
            options=config,
            init=(without_prefix(str(config.init)), first) if first else None,
        )

    @property
    def torch_threads(self) -> int:
        """PyTorch's own threads, which spin on a busy machine: one, unless a user's code asks."""
        is_our_network = self.learner is not None and not names_code(self._network)
        return 1 if is_our_network else thread_count(self.config.threads, most_cores=1)

    @cached_property
    def init(self) -> Checkpoint | None:
        """The checkpoint that the run starts from, or None for new weights."""
        if not (name := self.config.init):
            return None
        if (path := checkpoint_path(name, self.setup)) is None:
            raise InputError(f"init: {without_prefix(name)} has no weights to start from")
        return read_checkpoint(path)

    @cached_property
    def opponent_files(self) -> dict[str, Checkpoint]:
        """The checkpoints of the opponents that are a user's files, by name."""
        paths = {name: split_simulations(name)[0] for name in self._opponents if is_path(name)}
        return {name: read_checkpoint(user_path(path)) for name, path in paths.items()}

    def needed_code(self) -> list[str]:
        """Return the names of the user's code that the config and its opponents need."""
        needed = {self.config.algorithm, self._network, *self._opponents}
        for checkpoint in self.opponent_files.values() if self.setup.players > 1 else ():
            require_named(checkpoint.code, self.code, checkpoint.source)
            needed.add(checkpoint.code)
        return sorted(filter(names_code, needed))

    @property
    def _network(self) -> str:
        return str(getattr(self.settings, "network", ""))

    @property
    def _opponents(self) -> set[str]:
        return {*self.config.opponents, str(self.config.checks.opponent)} - {*SELF_PLAY}

    @property
    def _first_weights(self) -> Weights | None:
        """The weights in `init`. A learner with an agent of its own keeps them in its state."""
        if not self.init or self.init.weights:
            return self.init.weights if self.init else None
        return Weights(*self.init.state["weights"]) if "weights" in self.init.state else None

    def _size_of_init(self) -> dict[str, Any]:
        with suppress(InputError):  # Building the algorithm reports an `init` that cannot be read.
            if weights := self._first_weights:
                return weights.size_settings
        return {}


def _working_device(name: str) -> str:
    if name == "auto":  # Apple's MPS is never chosen, as it lacks operations that learners use.
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"device: cannot use {brief(name)}: {cause}") from None
    return name


def load_config(
    config: ConfigLike, overrides: Overrides = (), code: AllowedCode = ()
) -> ResolvedConfig:
    """Read a shipped config, a file or a dict, apply the overrides, and check the result."""
    document, folder = read_training_config(config)
    override(document, overrides)
    prefer_the_callers_budget(document)
    return ResolvedConfig(document, folder, code)
