"""Adapters that give a user's own agent or algorithm the interface of ours."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np

from ..formats.errors import InputError
from ..formats.users_code import import_code, run_users_code
from ..game.actions import as_action, quoted_action
from ..game.arrays import Bools, Ints, Records
from ..game.observations.encoding import observe
from ..game.observations.parts import SIZE
from ..game.observations.versions import observation_size
from ..game.setup import GameSetup
from ..networks.torch_scope import torch_scope
from .base import Agent, choice_generator
from .contracts import Task
from .threads import playing


class UserAlgorithm:
    """A user's algorithm `module:attribute`, wrapped so that its errors are shown as the user's."""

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
    """An `Agent` that checks the moves of a user's object with `act`, and perhaps `act_batch`."""

    stateless = False
    # If set, maps each action that the object chose, and the mask, to the move to play.
    forgive: Callable[[int, Bools], int] | None = None

    def __init__(self, name: str, setup: GameSetup, inner: Any, version: int | None) -> None:
        if not callable(getattr(inner, "act", None)):
            raise InputError(f"{name} gave a {type(inner).__name__}, which has no act(observation)")
        super().__init__(name, setup)
        self.inner = inner
        self._size = observation_size(setup, getattr(inner, "observation_version", version))
        self.any_sheet = self._size == SIZE

    def reseed(self, seed: int | None) -> None:
        if hasattr(self.inner, "reseed"):
            run_users_code(self.name, self.inner.reseed, seed)

    def seeded_copy(self, seed: int) -> Self:
        """Reseed the user's object without copying it, because the user may go on training it."""
        self.reseed(seed)
        return self

    def choose(self, views: Records) -> Ints:
        observations, masks = observe(self.setup, views, size=self._size)
        allowed = masks.astype(bool)
        with playing():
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
        if number is not None and self.forgive:
            return self.forgive(number, allowed)
        if number is None or number < 0 or not allowed[number]:
            quoted, legal = quoted_action(action), np.flatnonzero(allowed).tolist()
            raise InputError(
                f"{self.name} chose {quoted}; the legal actions are {legal}; "
                'illegal="replace" in evaluate or tournament plays a random legal move instead'
            )
        return number


class RestoredAgent(UserAgent):
    """The agent of a user's algorithm, restored from a checkpoint.

    It acts inside `torch_scope`, as it did in training, so the caller's PyTorch state cannot
    change its moves.
    """

    def __init__(
        self, name: str, setup: GameSetup, inner: Any, version: int, seed: int | None
    ) -> None:
        super().__init__(name, setup, inner, version)
        self._rng = choice_generator(seed)

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        self._rng = choice_generator(seed)

    def choose(self, views: Records) -> Ints:
        with torch_scope(int(self._rng.integers(2**63))):
            return super().choose(views)


def as_agent(candidate: Any, name: str, setup: GameSetup, version: int | None = None) -> Agent:
    """Return `candidate` as an agent for this setup. A user's object is wrapped in `UserAgent`."""
    if not isinstance(candidate, Agent):
        return UserAgent(name, setup, candidate, version)
    return candidate.on(setup)
