"""Agents that play by the tree search: `mcts`, and a network that `alphazero` trained."""

from functools import partial

from ...envs.arrays import Ints
from ...envs.game.deals import Stream, draw_keys
from ...envs.game.scoring import MARGIN, SCORE
from ...envs.game.setting import Setting
from ...envs.game.state import States
from ..base import Agent
from .nodes import MAX_EDGES, Options
from .playouts import playouts
from .search import Evaluator, search

MCTS_SIMULATIONS = 256
MCTS_C_SCALE = 0.02


class TreeAgent(Agent):
    """Searches without noise, so its move depends only on its seed and the view."""

    def __init__(
        self, name: str, setting: Setting, evaluate: Evaluator, options: Options, seed: int | None
    ) -> None:
        super().__init__(name, setting)
        self.evaluate, self.options = evaluate, options
        self.any_sheet = setting.version == 1
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._key = int(draw_keys(seed, Stream.CHOICES, 1)[0])

    def choose(self, views: States) -> Ints:
        return search(self.setting, views, self.evaluate, self.options, self._key).actions


def mcts_agent(name: str, setting: Setting, simulations: int | None, seed: int | None) -> TreeAgent:
    """Plays for the margin, or solo for the score. Having no prior, it tries every action."""
    reward = SCORE if setting.players == 1 else MARGIN
    options = Options(simulations or MCTS_SIMULATIONS, MAX_EDGES, MCTS_C_SCALE, reward)
    return TreeAgent(name, setting, partial(playouts, reward), options, seed)
