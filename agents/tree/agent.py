"""The agents that play by the tree search, such as `mcts`."""

from functools import partial

from ...game.arrays import Ints
from ...game.deals import Stream, draw_keys
from ...game.scoring import MARGIN, SCORE
from ...game.setup import GameSetup
from ...game.state import States
from ..base import Agent
from .nodes import MAX_EDGES, Options
from .playouts import playouts
from .search import Evaluator, search_tree

MCTS_SIMULATIONS = 256
MCTS_C_SCALE = 0.02


class TreeAgent(Agent):
    """An agent that searches without noise, so its seed and the position fix its move."""

    def __init__(
        self, name: str, setup: GameSetup, evaluate: Evaluator, options: Options, seed: int | None
    ) -> None:
        super().__init__(name, setup)
        self.evaluate, self.options = evaluate, options
        self.any_sheet = True
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._key = int(draw_keys(seed, Stream.CHOICES, 1)[0])

    def choose(self, views: States) -> Ints:
        return search_tree(self.setup, views, self.evaluate, self.options, self._key).actions


def mcts_agent(name: str, setup: GameSetup, simulations: int | None, seed: int | None) -> TreeAgent:
    """Return the agent `mcts`, which values each leaf of its tree by one random playout.

    It plays for the margin, or for the score in a solo game. It has no policy to narrow its choice,
    so it tries every action at the root.
    """
    reward = SCORE if setup.players == 1 else MARGIN
    options = Options(simulations or MCTS_SIMULATIONS, MAX_EDGES, MCTS_C_SCALE, reward)
    return TreeAgent(name, setup, partial(playouts, reward), options, seed)
