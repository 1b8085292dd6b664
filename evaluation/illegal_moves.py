"""Replace and count the illegal moves of a user's agent."""

import copy
from dataclasses import dataclass

import numpy as np

from ..agents.adapters import UserAgent
from ..agents.base import Agent
from ..game.arrays import Bools


@dataclass(frozen=True)
class IllegalMoves:
    """How often an agent chose an illegal move.

    Attributes:
        moves: The number of moves that the agent chose.
        replaced: The number of those that were illegal, and were replaced by random legal ones.
        share: The replaced moves as a share of all moves.
    """

    moves: int
    replaced: int
    share: float


class _Replacer:
    def __init__(self, seed: int) -> None:
        self._rng, self.moves, self.replaced = np.random.default_rng(seed), 0, 0

    def __call__(self, action: int, allowed: Bools) -> int:
        self.moves += 1
        if action >= 0 and allowed[action]:
            return action
        self.replaced += 1
        return int(self._rng.choice(np.flatnonzero(allowed)))


def forgiven(agent: Agent, seed: int) -> Agent:
    """Return a copy of a user's agent whose illegal moves are replaced. Ours never make any."""
    if isinstance(agent, UserAgent):
        agent = copy.copy(agent)
        agent.forgive = _Replacer(seed)
    return agent


def illegal_moves(agent: Agent) -> IllegalMoves | None:
    """Return the counts so far of an agent from `forgiven`, or None for any other."""
    if not isinstance(counts := getattr(agent, "forgive", None), _Replacer):
        return None
    return IllegalMoves(counts.moves, counts.replaced, counts.replaced / counts.moves)
