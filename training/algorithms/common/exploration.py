"""Random moves for `td`. Without them it never learns the value of plans that it does not play."""

import numpy as np

from ....agents.base import Agent
from ....agents.search.agent import SearchAgent
from ....game.actions import random_actions
from ....game.arrays import Floats, Ints
from ....game.compiled import kernel, mix
from ....game.state import States


class Explorer(Agent):
    """Plays as `agent` does, but for a share `rate` of random moves.

    Which moves those are is a hash of the position and `salt`, so threads share no generator.
    """

    def __init__(self, agent: SearchAgent, rate: float, salt: int) -> None:
        super().__init__(agent.name, agent.setup)
        self.agent, self.rate, self.salt = agent, rate, salt

    def choose(self, views: States) -> Ints:
        actions, (rows, keys) = self.agent.choose(views), self._exploring(views)
        actions[rows] = random_actions(self.setup, views.take(rows), keys)
        return actions

    def costs(self, states: States, actions: Ints) -> Floats:
        """How far each of its moves fell short of the agent's own choice."""
        costs, (rows, _) = np.zeros(len(states)), self._exploring(states)
        costs[rows] = self.agent.shortfalls(states.take(rows), actions[rows])
        return costs

    def _exploring(self, states: States) -> tuple[Ints, Ints]:
        keys = np.empty(len(states), np.int64)
        _hash_positions(states, self.salt, keys)
        rows = np.flatnonzero(keys < self.rate * 2.0**63)
        return rows, keys[rows]


@kernel
def _hash_positions(states: States, salt: int, keys: Ints) -> None:
    """It reads only what the mover knows, so a state and its view get the same key."""
    for index in range(len(states)):
        state = states[index]
        key = mix(salt, state.marks[state.seat] | state.fresh[state.seat])
        for face in state.dice:
            key = mix(key, face)
        keys[index] = mix(mix(mix(key, state.round), state.phase), state.seat)
