"""Print how near to perfect the tree search plays on `mini` if its leaves get exact values."""

import numpy as np
from tables import header, percent, row

from echt_spitze.agents import load_agent
from echt_spitze.agents.tree.agent import TreeAgent
from echt_spitze.agents.tree.nodes import MAX_EDGES, Options
from echt_spitze.evaluation import evaluate
from echt_spitze.game.scoring import SCORE
from echt_spitze.game.setup import GameSetup

GAMES = 1000
optimal = load_agent("optimal", "mini")


def exact(_: GameSetup, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return uniform logits, and the points that perfect play has yet to score."""
    to_come = np.nanmax(optimal.values(views), axis=1) - views["scores"][:, 0]
    return np.zeros((len(views), 88)), to_come[:, None]


header("simulations", "share of the optimum")
for simulations in (128, 512):
    options = Options(simulations, MAX_EDGES, 0.05, SCORE)
    result = evaluate(TreeAgent("exact", optimal.setup, exact, options, 0), games=GAMES)
    row(simulations, percent(result.perfect_play.share_of_optimum, 2))
