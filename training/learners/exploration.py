"""Random moves for `td`, which would otherwise never learn the value of other plans."""

import numpy as np

from ...agents.base import Agent
from ...agents.search.agent import SearchAgent
from ...game.actions import random_actions
from ...game.arrays import Floats, Ints
from ...game.compiled import kernel, mix
from ...game.state import States


class Explorer(Agent):
    """A wrapper that makes a share `rate` of an agent's moves random.

    A hash of the position and `salt` decides which moves are random, so threads need no generator.
    """

    def __init__(self, agent: SearchAgent, rate: float, salt: int) -> None:
        super().__init__(agent.name, agent.setup)
        self.agent, self.rate, self.salt = agent, rate, salt

    def choose(self, views: States) -> Ints:
        actions, (rows, keys) = self.agent.choose(views), self._exploring(views)
        actions[rows] = random_actions(self.setup, views.take(rows), keys)
        return actions

    def costs(self, states: States, actions: Ints) -> Floats:
        """Return how much value each move lost against the choice of the wrapped agent."""
        costs, (rows, _) = np.zeros(len(states)), self._exploring(states)
        costs[rows] = self.agent.shortfalls(states.take(rows), actions[rows])
        return costs

    def _exploring(self, states: States) -> tuple[Ints, Ints]:
        """Return the rows of the states that get a random move, and a random key for each."""
        keys = np.empty(len(states), np.int64)
        _hash_positions(states, self.salt, keys)
        rows = np.flatnonzero(keys < self.rate * 2.0**63)
        return rows, keys[rows]


@kernel
def _hash_positions(states: States, salt: int, keys: Ints) -> None:
    """Hash the mover, its marks, the dice, round and phase. Rivals' marks change no key."""
    for index in range(len(states)):
        state = states[index]
        key = mix(salt, state.marks[state.seat] | state.fresh[state.seat])
        for face in state.dice:
            key = mix(key, face)
        keys[index] = mix(mix(mix(key, state.round), state.phase), state.seat)
