"""This module holds the base of the learners that play only one seat in each game."""

from typing import ClassVar

from ...agents.base import Agent
from ...agents.loading import from_weights
from .opponents import PAST_COPIES, SELF
from .stepping import SteppingLearner


class OneSeatLearner(SteppingLearner):
    """In self-play, a frozen copy of the learner takes the other seats. Each batch renews it."""

    copy_samples: ClassVar[bool]  # If this is false, the copy always plays its best action.

    def _shared_games(self) -> int:
        return 0

    def _rivals(self) -> list[Agent]:
        """Return the opponents, which share out the games in turn.

        When there are also past copies of the learner, the current copy takes every second game.
        """
        others = self.opponents.agents
        if self.task.players == 1 or self.opponents.kind not in (SELF, PAST_COPIES):
            return others
        seed = int(self.rng.integers(2**63))
        copy = from_weights(self.network.weights(), "self", self.setup, self.copy_samples, seed)
        return [agent for other in others for agent in (copy, other)] or [copy]
