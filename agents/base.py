"""What every agent is: something that chooses actions for a batch of views."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ..formats.errors import InputError
from ..game.actions import random_actions
from ..game.arrays import Bools, Ints
from ..game.deals import Stream, draw_keys
from ..game.observations.decoding import checked_bits, decode
from ..game.observations.parts import SIZE
from ..game.observations.shown_sheets import OtherSheet, setup_shown
from ..game.setup import GameSetup
from ..game.sheets.loading import Sheets
from ..game.state import ACTIONS, OVER, PASS, STATE, States
from ..networks.weights import Weights
from .seen_sheets import seen_among


class Agent(ABC):
    """Plays the sheets of one setup. It gets only views, so it sees no more than a player."""

    stateless = True  # its choices depend on the views alone, so threads may share it
    any_sheet = False  # `on` can give the same agent for other sheets
    weights: Weights | None = None  # what a checkpoint stores of it
    trained_on: tuple[Sheets, ...] = ()

    def __init__(self, name: str, setup: GameSetup) -> None:
        self.name = name
        self.setup = setup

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

    def on(self, setup: GameSetup) -> Self:
        """This agent, for views whose sheets are numbered as in `setup`."""
        if setup == self.setup:
            return self
        if not self.any_sheet or setup.players != self.setup.players:
            raise InputError(f"{self.name} plays {self.setup}, not {setup}")
        moved = copy.copy(self)
        moved.setup = setup
        return moved

    def has_seen(self, sheets: Sheets) -> Bools:
        """Return, for each of these sheets, whether the agent's checkpoint trained on its rules."""
        return seen_among(self.trained_on, sheets)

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
            views, seats = decode(self.setup, bits)
        except OtherSheet:
            if not (self.any_sheet and bits.shape[1] == SIZE):
                raise
            agent = self.on(setup_shown(bits))
            views, seats = decode(agent.setup, bits)
        to_move = views["phase"] != OVER
        if (views["seat"] != seats)[to_move].any():
            raise InputError(
                "it is not this observer's turn, so there is no action to choose "
                "(from a Parallel environment, pass on the dict with its mask)"
            )
        deciding[deciding] = to_move
        return agent, views.compress(to_move), deciding

    def __repr__(self) -> str:
        return f"<agent {self.name} for {self.setup}>"


def _must_pass(observations: Any, count: int) -> Bools:
    """Which observations come with a mask that has only the pass. A decision never has."""
    dicts = observations if isinstance(observations, list | tuple) else [observations]
    masks = [each.get("action_mask", ()) for each in dicts if isinstance(each, Mapping)]
    if sum(np.size(mask) for mask in masks) != count * ACTIONS:
        return np.zeros(count, np.bool_)
    allowed = np.reshape(masks, (count, ACTIONS)) != 0
    return allowed[:, PASS] & ~allowed[:, :PASS].any(axis=1)


def choice_generator(seed: int | None) -> np.random.Generator:
    """Return the generator of an agent's random choices, which shares nothing with the dice."""
    return np.random.default_rng(draw_keys(seed, Stream.CHOICES, 1))


class RandomAgent(Agent):
    """Any legal action, each as likely as the others."""

    stateless = False
    any_sheet = True

    def __init__(self, setup: GameSetup, seed: int | None = None) -> None:
        super().__init__("random", setup)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = choice_generator(seed)

    def choose(self, views: States) -> Ints:
        return random_actions(self.setup, views, self._rng.integers(2**63, size=len(views)))
