"""Measuring an agent that ignores the action mask."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..agents.adapters import UserAgent
from ..agents.base import Agent
from ..game.actions import as_action
from ..game.arrays import Bools


@dataclass(frozen=True)
class IllegalMoves:
    moves: int  # all that the agent made
    replaced: int
    share: float


class Forgiven(UserAgent):
    """A user's agent whose illegal actions are counted, and replaced by random legal ones."""

    def __init__(self, agent: UserAgent, seed: int) -> None:
        super().__init__(agent.name, agent.setup, agent.inner)
        self._rng, self.moves, self.replaced = np.random.default_rng(seed), 0, 0

    def _checked(self, action: Any, allowed: Bools) -> int:
        number = as_action(action)
        self.moves += 1
        if number is not None and (number < 0 or not allowed[number]):
            self.replaced += 1
            return int(self._rng.choice(np.flatnonzero(allowed)))
        return super()._checked(action, allowed)


def forgiven(agent: Agent, seed: int) -> Agent:
    """Our own agents are left as they are, since they never move illegally."""
    return Forgiven(agent, seed) if isinstance(agent, UserAgent) else agent


def illegal_moves(agent: Agent) -> IllegalMoves | None:
    if not isinstance(agent, Forgiven):
        return None
    return IllegalMoves(agent.moves, agent.replaced, agent.replaced / agent.moves)
