"""The base class of all agents, and the agent that plays at random.

An agent chooses actions for a batch of *views*: states without what the mover cannot know.
"""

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
    """A player for given sheets and a given number of players. It sees no more than a person would.

    `load_agent` returns agents. Their public members are `name`, `act` and `act_batch`, and the
    agents that search also have `action_values`.

    Attributes:
        name: The agent's full name, as reports show it.

    Example:
        ```python
        from echt_spitze.agents import load_agent
        from echt_spitze.envs import GameBatch

        agent, games = load_agent("greedy", "mini", 2), GameBatch(8, players=2, sheet="mini")
        now = games.reset(seed=0)
        now = games.step(agent.act_batch(now))
        ```
    """

    stateless = True  # Its choices depend on the views alone, so threads may share it.
    any_sheet = False  # Whether `on` can move the agent to other sheets.
    weights: Weights | None = None  # What a checkpoint stores of the agent.
    trained_on: tuple[Sheets, ...] = ()  # The sheets and pools that its checkpoint trained on.

    def __init__(self, name: str, setup: GameSetup) -> None:
        self.name = name
        self.setup = setup

    @property
    def wants_large_batches(self) -> bool:
        """Whether the agent is faster on large batches, and chooses the same moves on them."""
        return False

    @abstractmethod
    def choose(self, views: States) -> Ints:
        """Return one legal action (int64) for the mover of each view."""

    def reseed(self, seed: int | None) -> None:  # noqa: B027
        """Restart the agent's random choices, if it makes any."""

    def run_on(self, device: str) -> Self:
        """Move the agent's PyTorch network to a device, if it has one, and return the agent."""
        return self

    def seeded_copy(self, seed: int) -> Self:
        """Return a copy with its own random generator, or the agent itself if it needs none."""
        if self.stateless:
            return self
        twin = copy.copy(self)
        twin.reseed(seed)
        return twin

    def on(self, setup: GameSetup) -> Self:
        """Return this agent for another setup, or raise if it cannot play there."""
        if setup == self.setup:
            return self
        if not self.any_sheet or setup.players != self.setup.players:
            raise InputError(f"{self.name} plays {self.setup}, not {setup}")
        moved = copy.copy(self)
        moved.setup = setup
        return moved

    def has_seen(self, sheets: Sheets) -> Bools:
        """Return whether the agent's checkpoint trained on each sheet's rules."""
        return seen_among(self.trained_on, sheets)

    def act(self, observation: Any) -> int:
        """Choose an action for one observation.

        Args:
            observation: The dict that `env.last()` gives, or only its array `observation`.

        Returns:
            A legal action, from 0 to 87.
        """
        actions = self.act_batch(observation)
        if len(actions) != 1:
            raise InputError(f"act() takes one observation, not {len(actions)}; use act_batch()")
        return int(actions[0])

    def act_batch(self, observations: Any) -> Ints:
        """Choose an action for each of many observations, which is much faster than `act`.

        Args:
            observations: Stacked observations, a list of them, or a step of a `GameBatch`.

        Returns:
            An int64 array of actions. A game that is over gets the action "pass", as does a seat
            whose mask allows nothing else.
        """
        agent, views, to_move = self.read(observations)
        actions = np.full(len(to_move), PASS)
        if len(views):
            actions[to_move] = agent.choose(views)
        return actions

    def read(self, observations: Any) -> tuple[Self, States, Bools]:
        """Decode observations.

        Return the agent for the observations' sheets, the views that await a move, and a mask of
        the observations that those views come from.
        """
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
    """Return True where passing is the only legal action, so the seat has nothing to decide."""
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
    """An agent that picks uniformly among the legal actions."""

    stateless = False
    any_sheet = True

    def __init__(self, setup: GameSetup, seed: int | None = None) -> None:
        super().__init__("random", setup)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = choice_generator(seed)

    def choose(self, views: States) -> Ints:
        return random_actions(self.setup, views, self._rng.integers(2**63, size=len(views)))
