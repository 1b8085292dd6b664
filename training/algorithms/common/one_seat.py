"""What the single-agent learners share: one seat in each game, and by default the plain network."""

from typing import Any

from ....agents.base import Agent
from ....agents.contracts import Task
from ....agents.loading import from_weights
from ....agents.single_agent.arena import Arena
from ....game.scoring import reward_code
from ....game.setup import GameSetup
from ....networks.building import build_network
from .learner import Learner, reward_scale


class OneSeatLearner(Learner):
    """In self-play, a copy that is renewed for each batch takes the other seats.

    A subclass's settings have `layers` and `games`.
    """

    copy_samples: bool  # whether that copy draws its actions, or plays its best

    def __init__(self, task: Task, network: str = "plain") -> None:
        setup = GameSetup(task.sheet, task.players)
        super().__init__(
            task,
            build_network(network, setup, task.settings.layers, task.seed, version=task.version),
        )
        self.reward_scale = reward_scale(task.reward)
        reward = reward_code(task.reward, task.players)
        self.arena = Arena(setup, self.settings.games, reward, self._rivals(), task.seed)

    def begin_batch(self, progress: float) -> None:
        super().begin_batch(progress)
        self.arena.opponents = self._rivals()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"arena": self.arena.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.arena.load_state_dict(state["arena"])

    def _rivals(self) -> list[Agent]:
        """The agents that share out the games. Beside a pool, the copy takes every second one."""
        others = self.opponents.agents
        if self.task.players == 1 or self.opponents.kind not in ("self", "pool"):
            return others
        seed = int(self.rng.integers(2**63))
        copy = from_weights(self.network.weights(), "self", self.setup, self.copy_samples, seed)
        return [agent for other in others for agent in (copy, other)] or [copy]
