"""Whom a learner plays: its current self, a pool of its past selves, or a fixed agent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....agents.base import Agent
from ....agents.contracts import Task
from ....agents.loading import from_weights, load_agent
from ....game.setup import GameSetup
from ....networks.weights import Weights

POOL_SIZE = 8


class Opponents:
    """`agents` take the other seats in all games but the first `shared(games)`.

    A pool starts with the untrained learner and gains a copy after each eighth of the budget.
    """

    def __init__(self, task: Task, learner: Callable[[], Agent]) -> None:
        self.task, self.learner = task, learner
        self.setup = GameSetup(task.sheet, task.players)
        self.kind = task.opponent if task.players > 1 else "self"
        self.agents: list[Agent] = []  # changed in place, because arenas hold it
        if self.kind == "pool":
            self.agents.append(learner())
        elif self.kind != "self":
            fixed = load_agent(self.kind, task.sheet, task.players, task.seed, code=task.code)
            self.agents.append(fixed)

    def shared(self, games: int) -> int:
        """In how many of `games` the current learner plays every seat."""
        return {"self": games, "pool": games // 2}.get(self.kind, 0)

    def update(self, progress: float, rng: np.random.Generator) -> None:
        """Call before each batch of play. Reseeding from `rng` leaves no generator to save here."""
        if self.kind == "pool" and progress * POOL_SIZE >= len(self.agents):
            self.agents.append(self.learner())
        for agent in self.agents:
            agent.reseed(int(rng.integers(2**63)))

    def state_dict(self) -> list[Any]:
        return (
            [agent.weights[:3] for agent in self.agents if agent.weights]
            if self.kind == "pool"
            else []
        )

    def load_state_dict(self, state: list[Any]) -> None:
        if self.kind == "pool":
            stored, own = [Weights(*each) for each in state], self.agents[0].weights
            if own is None or any(weights.kind != own.kind for weights in stored):
                raise ValueError("its past copies are of another network")  # which may name code
            self.agents[:] = [
                from_weights(weights._replace(any_sheet=own.any_sheet), "pool", self.setup)
                for weights in stored
            ]
