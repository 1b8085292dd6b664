"""A user's own code, named as `module:attribute`: the contracts, and importing it."""

import importlib
import inspect
import re
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ..envs.actions import as_action
from ..envs.arrays import Ints, Records
from ..envs.game.setting import Setting
from ..envs.observations.encoding import observe
from ..envs.sheets.model import Sheet
from ..formats.errors import InputError
from .base import Agent


@dataclass(frozen=True)
class Task:
    """What an algorithm is asked to learn. Every environment takes `sheet` as it is."""

    sheet: Sheet
    players: int
    reward: str
    seed: int
    settings: Any  # the config's `settings`; a dict for a user's algorithm
    device: str = "cpu"
    threads: int = 1
    opponent: str = "self"  # `self`, `pool`, or a name for `load_agent`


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


def import_code(name: str) -> Callable[..., Any]:
    """Import `module:attribute`, to call it. The module is installed, or in the current folder."""
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = reduce(getattr, attribute.split("."), importlib.import_module(module))
    except (ImportError, AttributeError, SyntaxError, TypeError) as error:
        raise InputError(f"cannot import {name}: {error}") from None
    if not callable(found):
        raise InputError(f"{name} must be a class or a function, not {type(found).__name__}")
    return partial(_call, name, found)


def _call(name: str, code: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's code. Its own errors keep their tracebacks; a wrong signature needs none."""
    try:
        inspect.signature(code).bind(*arguments)
    except TypeError as error:
        raise InputError(
            f"cannot call {name}: {error}. An agent is made from (sheet, players, seed), "
            "and an algorithm from (task)"
        ) from None
    except ValueError:  # compiled code may not show its signature
        pass
    return code(*arguments)


class UserAgent(Agent):
    """Adapts an object with `act`, and perhaps `act_batch`, and checks what it returns."""

    stateless = False

    def __init__(self, name: str, setting: Setting, inner: Any) -> None:
        if not callable(getattr(inner, "act", None)):
            raise InputError(f"{name} gave a {type(inner).__name__}, which has no act(observation)")
        super().__init__(name, setting)
        self.inner = inner

    def reseed(self, seed: int | None) -> None:
        if hasattr(self.inner, "reseed"):
            self.inner.reseed(seed)

    def choose(self, views: Records) -> Ints:
        observations, masks = observe(self.setting, views)
        allowed = masks.astype(bool)
        if hasattr(self.inner, "act_batch"):
            chosen = self.inner.act_batch({"observation": observations, "action_mask": masks})
        else:
            pairs = zip(observations, masks, strict=True)
            chosen = [self.inner.act({"observation": o, "action_mask": m}) for o, m in pairs]
        chosen = chosen.tolist() if hasattr(chosen, "tolist") else chosen
        if not isinstance(chosen, list | tuple) or len(chosen) != len(views):
            raise InputError(f"{self.name}: act_batch must return one action for each observation")
        for action, mask in zip(chosen, allowed, strict=True):
            number = as_action(action)
            if number is None or number < 0 or not mask[number]:
                legal = np.flatnonzero(mask).tolist()
                raise InputError(f"{self.name} chose {action!r}; the legal actions are {legal}")
        return np.array([int(action) for action in chosen], np.int64)


def as_agent(candidate: Any, name: str, setting: Setting) -> Agent:
    """Return one of our agents as it is, if it plays in this setting, and adapt any other."""
    if not isinstance(candidate, Agent):
        return UserAgent(name, setting, candidate)
    if candidate.setting != setting:
        raise InputError(f"{candidate.name} plays {candidate.setting}, not {setting}")
    return candidate
