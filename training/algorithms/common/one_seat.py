"""The base of the single-agent learners, which play only one seat in each game."""

from typing import ClassVar

from ....agents.base import Agent
from ....agents.loading import from_weights
from ....agents.single_agent.arena import Arena
from ....game.scoring import reward_code
from .stepping import SteppingLearner


class OneSeatLearner(SteppingLearner):
    """In self-play, a frozen copy of the learner takes the other seats. Each batch renews it."""

    copy_samples: ClassVar[bool]  # If this is false, the copy always plays its best action.

    def update_opponents(self) -> None:
        super().update_opponents()
        self.arena.opponents = self._rivals()

    def _new_arena(self) -> Arena:
        reward = reward_code(self.task.reward, self.task.players)
        return Arena(self.setup, self.settings.games, reward, self._rivals(), self.task.seed)

    def _rivals(self) -> list[Agent]:
        """Return the opponents, which share out the games in turn.

        When there are also past copies of the learner, the current copy takes every second game.
        """
        others = self.opponents.agents
        if self.task.players == 1 or self.opponents.kind not in ("self", "pool"):
            return others
        seed = int(self.rng.integers(2**63))
        copy = from_weights(self.network.weights(), "self", self.setup, self.copy_samples, seed)
        return [agent for other in others for agent in (copy, other)] or [copy]
