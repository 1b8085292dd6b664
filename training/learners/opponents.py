"""Chooses whom a learner plays: its current self, past copies of itself, or a fixed agent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...agents.base import Agent
from ...agents.contracts import Task
from ...agents.loading import from_weights, load_agent
from ...formats.errors import InputError
from ...formats.names import without_prefix
from ...game.setup import GameSetup
from ...networks.weights import Weights

SELF, PAST_COPIES = "self", "pool"  # Any other value of the config's `opponent` names an agent.
MAX_PAST_COPIES = 8


class Opponents:
    """This holds the `agents` that take the other seats when the learner plays only one seat.

    Past copies begin with the untrained learner, and gain a copy after each eighth of the budget.
    `current_weights` returns the weights of the learner as they are now.
    """

    def __init__(self, task: Task, current_weights: Callable[[], Weights]) -> None:
        self.setup, self._current_weights = GameSetup(task.sheet, task.players), current_weights
        self.kind = task.opponent if task.players > 1 else SELF
        self._sample = sample = task.options.sample_opponent and task.players > 1
        self.agents: list[Agent] = []  # Arenas hold this list, so it is only changed in place.
        if self.kind == PAST_COPIES:
            self.agents.append(self._past_copy(current_weights()))
        elif self.kind != SELF:
            game = task.sheet, task.players, task.seed
            self.agents.append(load_agent(self.kind, *game, sample=sample, code=task.code))
        if sample and not any(getattr(agent, "sample", False) for agent in self.agents):
            raise InputError(
                "sample_opponent: this would be ignored with the opponent "
                f"'{without_prefix(self.kind)}'. Only a policy network can sample its moves, as a "
                "fixed opponent or as the past copies of 'pool'"
            )

    def shared(self, games: int) -> int:
        """Return in how many of `games` games the current learner plays every seat."""
        return {SELF: games, PAST_COPIES: games // 2}.get(self.kind, 0)

    def update(self, progress: float, rng: np.random.Generator) -> None:
        """Prepare for a batch of play, by adding a past copy if one is due and by reseeding.

        The opponents' seeds come from `rng` each time, so their generators need not be saved.
        """
        if self.kind == PAST_COPIES and progress * MAX_PAST_COPIES >= len(self.agents):
            self.agents.append(self._past_copy(self._current_weights()))
        for agent in self.agents:
            agent.reseed(int(rng.integers(2**63)))

    def state_dict(self) -> list[Any]:
        """Return the kind, the shape and the arrays of each past copy's weights."""
        copies = self.agents if self.kind == PAST_COPIES else []
        return [agent.weights[:3] for agent in copies if agent.weights]

    def load_state_dict(self, state: list[Any]) -> None:
        if self.kind == PAST_COPIES:
            own = self._current_weights()
            if any(kind != own.kind for kind, _, _ in state):  # Another kind might name code.
                raise ValueError("its past copies are of another network")
            self.agents[:] = [self._past_copy(own._replace(arrays=each)) for *_, each in state]

    def _past_copy(self, weights: Weights) -> Agent:
        return from_weights(weights, "past copy", self.setup, self._sample)
