"""What every agent is: something that chooses actions for a batch of views."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..envs.actions import random_actions
from ..envs.arrays import Ints
from ..envs.game.deals import Stream, draw_keys
from ..envs.game.setting import Setting
from ..envs.game.state import OVER, States
from ..envs.observations.decoding import decode
from ..formats.errors import InputError
from .checkpoint import Weights


class Agent(ABC):
    """Plays in one setting. It is only ever given views, so it cannot see more than a player."""

    stateless = True  # its choices depend on the views alone, so threads may share it
    weights: Weights | None = None  # what a checkpoint stores of it

    def __init__(self, name: str, setting: Setting) -> None:
        self.name = name
        self.setting = setting

    @abstractmethod
    def choose(self, views: States) -> Ints:
        """One legal action (int64) for the mover of each view."""

    def reseed(self, seed: int | None) -> None:  # noqa: B027
        """Restart the agent's random choices, if it makes any."""

    def act(self, observation: Any) -> int:
        """The action for one observation: the dict from `env.last()`, or its array alone."""
        actions = self.act_batch(observation)
        if len(actions) != 1:
            raise InputError(f"act() takes one observation, not {len(actions)}; use act_batch()")
        return int(actions[0])

    def act_batch(self, observations: Any) -> Ints:
        """Actions for stacked observations, a list of them, or a `GameBatch` step."""
        return self.choose(self.views_of(observations))

    def views_of(self, observations: Any) -> States:
        views, seats = decode(self.setting, observations)
        if (views["seat"] != seats).any() or (views["phase"] == OVER).any():
            raise InputError("it is not this observer's turn, so there is no action to choose")
        return views

    def __repr__(self) -> str:
        return f"<agent {self.name} for {self.setting}>"


class RandomAgent(Agent):
    """Any legal action, each as likely as the others."""

    stateless = False

    def __init__(self, setting: Setting, seed: int | None = None) -> None:
        super().__init__("random", setting)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(draw_keys(seed, Stream.CHOICES, 1))

    def choose(self, views: States) -> Ints:
        return random_actions(self.setting, views, self._rng.integers(2**63, size=len(views)))
