"""DQN's replay buffer of compact states, a tenth of an observation's size."""

from typing import Any, NamedTuple

import numpy as np

from ...game.arrays import Bools, Floats, Ints
from ...game.setup import GameSetup
from ...game.state import STATE, States
from ...game.stored_states import restore_states, store_states


class Transitions(NamedTuple):
    """Transitions from one of a seat's decisions to a later one.

    Attributes:
        states: The state at the first decision.
        actions: The action taken there.
        rewards: The discounted sum of the rewards, up to `later` or the end of the game.
        later: The state at the later decision.
        discounts: The factor for the value of `later`, 0 if the game ended first.
    """

    states: States
    actions: Ints
    rewards: Floats
    later: States
    discounts: Floats


class Replay:
    """A ring buffer of each game's last `length` steps, which stores each state once."""

    def __init__(self, length: int, games: int) -> None:
        self.length, self.games, self.added = length, games, 0
        self.states: States = np.zeros((length, games), STATE)
        self.arrays: dict[str, Any] = {
            "actions": np.zeros((length, games), np.int8),
            "rewards": np.zeros((length, games), np.float32),
            "ended": np.zeros((length, games), np.bool_),
        }

    def add(self, states: States, actions: Ints, rewards: Floats, ended: Bools) -> None:
        """Store one step of every game. `states` are from before the step."""
        self.states[self.added % self.length] = states
        for array, values in zip(self.arrays.values(), (actions, rewards, ended), strict=True):
            array[self.added % self.length] = values
        self.added += 1

    def sample(self, rng: np.random.Generator, size: int, span: int, gamma: float) -> Transitions:
        """Draw transitions of `span` steps. More than `span` steps must have been added."""
        actions, rewards, ended = self.arrays.values()
        first = rng.integers(max(self.added - self.length, 0), self.added - span, size)
        times = (first + np.arange(span + 1)[:, None]) % self.length
        games = rng.integers(self.games, size=size)
        total, discounts = np.zeros(size, np.float32), np.ones(size, np.float32)
        for time in times[:-1]:
            total += discounts * rewards[time, games]
            discounts *= gamma * ~ended[time, games]
        before, later = (self.states.take(time * self.games + games) for time in times[[0, -1]])
        return Transitions(before, actions[times[0], games].astype(int), total, later, discounts)

    def state_dict(self) -> dict[str, Any]:
        filled = {name: array[: self.added] for name, array in self.arrays.items()}
        return store_states(self.states[: self.added]) | filled | {"added": self.added}

    def load_state_dict(self, state: dict[str, Any], setup: GameSetup) -> None:
        self.added = state["added"]
        self.states[: self.added] = restore_states(setup, state).reshape(-1, self.games)
        for name, array in self.arrays.items():
            array[: self.added] = state[name]
