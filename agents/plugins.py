"""A user's own code, named as `module:attribute`: the contracts, and importing it."""

import importlib
import inspect
import re
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from ..envs.actions import as_action, quoted_action
from ..envs.arrays import Bools, Ints, Records
from ..envs.game.setting import Setting
from ..envs.observations.encoding import observe
from ..envs.sheets.loading import Sheets
from ..formats.errors import InputError, mark_as_users, warn
from .base import Agent


@dataclass(frozen=True)
class Task:
    """What an algorithm is asked to learn. Every environment takes `sheet` as it is."""

    sheet: Sheets  # one sheet, or a pool
    players: int
    reward: str
    seed: int
    settings: Any  # the config's `settings`; a dict for a user's algorithm
    device: str = "cpu"
    threads: int = 1
    opponent: str = "self"  # `self`, `pool`, or a name for `load_agent`
    code: tuple[str, ...] = ()  # the code that the caller allowed, for `load_agent`
    version: int = 0  # of the observations; always 1 for a pool


class Algorithm(Protocol):
    """A learner, built as `Algorithm(task)`. The run loop does everything else."""

    def learn(self, progress: float) -> Mapping[str, float]:
        """Learn for a moment. Return the `steps` just taken, and any other numbers to log.

        `progress` is the share of the budget spent, from 0 to 1, for schedules.
        """

    def agent(self) -> Any:
        """The current agent: an object with `act`, and perhaps `act_batch`."""

    def state_dict(self) -> Any:
        """All that must be saved to carry on."""

    def load_state_dict(self, state: Any) -> None: ...


def names_code(name: str) -> bool:
    return re.fullmatch(r"[\w.]+:[\w.]+", name) is not None


def require_named(name: str, code: Collection[str], source: str) -> None:
    """A file may ask for code, but only the caller can allow it."""
    if names_code(name) and name not in code:
        raise InputError(
            f"{source} needs the code {name}. A file never imports code by itself: "
            f"if you trust it, add --code {name} (in Python, code=['{name}'])"
        )


def run_users_code(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function. An error keeps its type and traceback, and is marked as theirs.

    `StopIteration` and `SystemExit` become `RuntimeError`s, or they could pass for a normal end.
    """
    try:
        try:
            return function(*arguments)
        except (StopIteration, SystemExit) as error:
            raise RuntimeError(f"{name} raised {type(error).__name__}") from error
    except Exception as error:
        mark_as_users(error, name)
        raise


def import_code(name: str) -> Callable[..., Any]:
    """Import `module:attribute`, to call it. The module is installed, or in the current folder."""
    module, _, attribute = name.partition(":")
    if not all(module.split(".")):
        raise InputError(f"cannot import {name}: {module} is not the full name of a module")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        imported = run_users_code(name, importlib.import_module, module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # their module was found, but imports one that is missing
        raise InputError(f"cannot import {name}: {_shadowing(module) or error}") from None
    try:
        found = reduce(getattr, attribute.split("."), imported)
    except AttributeError as error:
        raise InputError(f"cannot import {name}: {_shadowing(module) or error}") from None
    if shadowing := _shadowing(module):
        warn(f"{name}: {shadowing}")
    if not callable(found):
        raise InputError(f"{name} must be a class or a function, not {type(found).__name__}")
    return partial(_call, name, found)


def _shadowing(module: str) -> str:
    """Say so if the current folder has this module, but Python took another of the same name."""
    top = module.partition(".")[0]
    own = PathFinder.find_spec(top, [str(Path.cwd())])
    used = getattr(sys.modules.get(top), "__spec__", None)
    if not (own and used and used.origin):
        return ""
    path = Path(own.origin) if own.origin else Path(*module.split(".")).with_suffix(".py")
    if not path.exists() or path.resolve() == Path(used.origin).resolve():
        return ""
    return f"{path} is hidden by another module called '{top}' ({used.origin}); rename yours"


def _call(name: str, code: Callable[..., Any], *arguments: Any) -> Any:
    """Make a user's agent or algorithm. A wrong signature gets a message, not a traceback."""
    try:
        inspect.signature(code).bind(*arguments)
    except TypeError as error:
        raise InputError(
            f"cannot call {name}: {error}. An agent is made from (sheet, players, seed), "
            "an algorithm from (task), and a network from (observation_size, players)"
        ) from None
    except ValueError:  # compiled code may not show its signature
        pass
    return run_users_code(name, code, *arguments)


class UserAlgorithm:
    """Builds the algorithm `module:attribute`, and marks the errors of its methods as theirs."""

    def __init__(self, name: str, task: Task) -> None:
        self.name, self.inner = name, import_code(name)(task)
        for method in ("learn", "agent", "state_dict", "load_state_dict"):
            if not callable(getattr(self.inner, method, None)):
                raise InputError(f"the algorithm {self.name} has no method {method}()")

    def learn(self, progress: float) -> Mapping[str, float]:
        return run_users_code(self.name, self.inner.learn, progress)

    def agent(self) -> Any:
        return run_users_code(self.name, self.inner.agent)

    def state_dict(self) -> Any:
        return run_users_code(self.name, self.inner.state_dict)

    def load_state_dict(self, state: Any) -> None:
        run_users_code(self.name, self.inner.load_state_dict, state)


class UserAgent(Agent):
    """Adapts an object with `act`, and perhaps `act_batch`, and checks what it returns."""

    stateless = False

    def __init__(self, name: str, setting: Setting, inner: Any) -> None:
        if not callable(getattr(inner, "act", None)):
            raise InputError(f"{name} gave a {type(inner).__name__}, which has no act(observation)")
        super().__init__(name, setting)
        self.inner, self.any_sheet = inner, setting.version == 1

    def reseed(self, seed: int | None) -> None:
        if hasattr(self.inner, "reseed"):
            run_users_code(self.name, self.inner.reseed, seed)

    def seeded_copy(self, seed: int) -> Self:
        """The user's object is not copied, because they may go on training it."""
        self.reseed(seed)
        return self

    def choose(self, views: Records) -> Ints:
        observations, masks = observe(self.setting, views)
        allowed = masks.astype(bool)
        if hasattr(self.inner, "act_batch"):
            batch = {"observation": observations, "action_mask": masks}
            chosen = run_users_code(self.name, self.inner.act_batch, batch)
        else:
            seen = zip(observations, masks, strict=True)
            act = partial(run_users_code, self.name, self.inner.act)
            chosen = [act({"observation": o, "action_mask": m}) for o, m in seen]
        chosen = chosen.tolist() if hasattr(chosen, "tolist") else chosen
        if not isinstance(chosen, list | tuple) or len(chosen) != len(views):
            raise InputError(f"{self.name}: act_batch must return one action for each observation")
        pairs = zip(chosen, allowed, strict=True)
        return np.array([self._checked(action, mask) for action, mask in pairs], np.int64)

    def _checked(self, action: Any, allowed: Bools) -> int:
        number = as_action(action)
        if number is None or number < 0 or not allowed[number]:
            quoted, legal = quoted_action(action), np.flatnonzero(allowed).tolist()
            raise InputError(f"{self.name} chose {quoted}; the legal actions are {legal}")
        return number


def as_agent(candidate: Any, name: str, setting: Setting) -> Agent:
    """Return one of our agents for this setting, if it can play there, and adapt any other."""
    if not isinstance(candidate, Agent):
        return UserAgent(name, setting, candidate)
    return candidate.on(setting)
