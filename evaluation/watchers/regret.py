"""Measure the points that an agent gives away against perfect solo play."""

from dataclasses import dataclass

import numpy as np

from ...agents.solver.agent import OptimalAgent
from ...game.arrays import Floats
from ...game.setup import GameSetup
from ..match import Moves
from ..stats.intervals import Estimate, mean_interval

DECISIONS = ("draft", "reroll", "mark", "extra_mark")  # Indexed by phase.


@dataclass(frozen=True)
class Regret:
    """An agent's solo games, compared with perfect play.

    Attributes:
        optimum: The expected score of perfect play, averaged over the games' sheets.
        share_of_optimum: The optimum less the points given away, as a share of the optimum.
        given_away: The regret of a game, the sum of the expected points that its moves
            lost against the best moves.
        by_decision: The parts of that regret from drafts, re-rolls, marks and extra marks.
    """

    optimum: float
    share_of_optimum: Estimate
    given_away: Estimate
    by_decision: dict[str, Estimate]


class RegretWatcher:
    """A watcher that sums, for each game, how far its moves fall short of the best ones.

    On average that sum is the optimum less the score, but it depends far less on the dice.
    """

    def __init__(self, setup: GameSetup, games: int, threads: int) -> None:
        self.optimal = OptimalAgent(setup, threads)
        self.lost = np.zeros((games, len(DECISIONS)))

    def __call__(self, moves: Moves) -> None:
        shortfall = self.optimal.shortfalls(moves.before, moves.actions)  # Solo, nothing is secret.
        self.lost[moves.games, moves.before["phase"]] += np.where(shortfall > 1e-9, shortfall, 0)

    def by_game(self) -> Floats:
        return self.lost.sum(axis=1)

    def result(self, optimum: float) -> Regret:
        """Return the mean regret of the games, given the mean optimum of their sheets."""
        total = self.by_game()
        share = 1 - total / optimum if optimum else np.ones_like(total)
        parts = {name: mean_interval(self.lost[:, phase]) for phase, name in enumerate(DECISIONS)}
        return Regret(optimum, mean_interval(share), mean_interval(total), parts)
