"""What every agent is: something that chooses actions for a batch of views."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ..envs.actions import random_actions
from ..envs.arrays import Bools, Ints
from ..envs.game.deals import Stream, draw_keys
from ..envs.game.setting import Setting
from ..envs.game.state import ACTIONS, OVER, PASS, STATE, States
from ..envs.observations.decoding import checked_bits, decode
from ..envs.observations.parts import SIZES
from ..envs.observations.shown_sheets import OtherSheet, setting_shown
from ..formats.errors import InputError
from .checkpoint import Weights


class Agent(ABC):
    """Plays the sheets of one setting. It gets only views, so it sees no more than a player."""

    stateless = True  # its choices depend on the views alone, so threads may share it
    any_sheet = False  # `on` can give the same agent for other sheets
    weights: Weights | None = None  # what a checkpoint stores of it

    def __init__(self, name: str, setting: Setting) -> None:
        self.name = name
        self.setting = setting

    @abstractmethod
    def choose(self, views: States) -> Ints:
        """One legal action (int64) for the mover of each view."""

    def reseed(self, seed: int | None) -> None:  # noqa: B027
        """Restart the agent's random choices, if it makes any."""

    def seeded_copy(self, seed: int) -> Self:
        """This agent with a generator of its own. It is the same object if it needs none."""
        if self.stateless:
            return self
        twin = copy.copy(self)
        twin.reseed(seed)
        return twin

    def on(self, setting: Setting) -> Self:
        """This agent, for views whose sheets are numbered as in `setting`."""
        if setting == self.setting:
            return self
        if not self.any_sheet or setting.players != self.setting.players:
            raise InputError(f"{self.name} plays {self.setting}, not {setting}")
        moved = copy.copy(self)
        moved.setting = setting.with_version(1)
        return moved

    def act(self, observation: Any) -> int:
        """The action for one observation: the dict from `env.last()`, or its array alone."""
        actions = self.act_batch(observation)
        if len(actions) != 1:
            raise InputError(f"act() takes one observation, not {len(actions)}; use act_batch()")
        return int(actions[0])

    def act_batch(self, observations: Any) -> Ints:
        """Actions for stacked observations, a list of them, or a `GameBatch` step.

        A game that is over gets the pass, as does a seat whose mask allows nothing else.
        """
        agent, views, to_move = self.read(observations)
        actions = np.full(len(to_move), PASS)
        if len(views):
            actions[to_move] = agent.choose(views)
        return actions

    def read(self, observations: Any) -> tuple[Self, States, Bools]:
        """The agent for these observations' sheets, the views that await a move, and which do."""
        agent, bits = self, checked_bits(observations)
        deciding = ~_must_pass(observations, len(bits))
        if not deciding.all():
            if not deciding.any():
                return self, np.zeros(0, STATE), deciding
            bits = bits[deciding]
        try:
            views, seats = decode(self.setting, bits)
        except OtherSheet:
            if not (self.any_sheet and bits.shape[1] == SIZES[1]):
                raise
            agent = self.on(setting_shown(bits))
            views, seats = decode(agent.setting, bits)
        to_move = views["phase"] != OVER
        if (views["seat"] != seats)[to_move].any():
            raise InputError(
                "it is not this observer's turn, so there is no action to choose "
                "(from a Parallel environment, pass on the dict with its mask)"
            )
        deciding[deciding] = to_move
        return agent, views.compress(to_move), deciding

    def __repr__(self) -> str:
        return f"<agent {self.name} for {self.setting}>"


def _must_pass(observations: Any, count: int) -> Bools:
    """Which observations come with a mask that has only the pass. A decision never has."""
    dicts = observations if isinstance(observations, list | tuple) else [observations]
    masks = [each.get("action_mask", ()) for each in dicts if isinstance(each, Mapping)]
    if sum(np.size(mask) for mask in masks) != count * ACTIONS:
        return np.zeros(count, np.bool_)
    allowed = np.reshape(masks, (count, ACTIONS)) != 0
    return allowed[:, PASS] & ~allowed[:, :PASS].any(axis=1)


class RandomAgent(Agent):
    """Any legal action, each as likely as the others."""

    stateless = False

    def __init__(self, setting: Setting, seed: int | None = None) -> None:
        super().__init__("random", setting)
        self.any_sheet = setting.version == 1
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(draw_keys(seed, Stream.CHOICES, 1))

    def choose(self, views: States) -> Ints:
        return random_actions(self.setting, views, self._rng.integers(2**63, size=len(views)))
