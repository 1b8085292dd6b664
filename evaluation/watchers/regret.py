"""The points that an agent gives away against perfect solo play."""

from dataclasses import dataclass

import numpy as np

from ...agents.solver.agent import OptimalAgent
from ...agents.solver.induction import optimum
from ...game.arrays import Ints
from ...game.setup import GameSetup
from ..match import Moves
from ..stats.intervals import Estimate, mean_interval

DECISIONS = ("draft", "reroll", "mark", "extra_mark")  # by phase


@dataclass(frozen=True)
class Regret:
    optimum: float
    share_of_optimum: Estimate
    given_away: Estimate  # points a game
    by_decision: dict[str, Estimate]


def mean_optimum(setup: GameSetup, sheets: Ints) -> float:
    """Return the mean optimum of some games, given the place in the pool of each one's sheet."""
    places, games = np.unique(sheets, return_counts=True)
    return float(np.average([optimum(setup.single(place)) for place in places], weights=games))


class RegretWatcher:
    """Adds up how far each move falls short of the best one.

    In expectation that sum is the optimum less the score, but the dice hardly move it.
    """

    def __init__(self, setup: GameSetup, games: int) -> None:
        self.optimal = OptimalAgent(setup)
        self.sheets = np.zeros(games, np.int64)
        self.lost = np.zeros((games, len(DECISIONS)))

    def __call__(self, moves: Moves) -> None:
        views = moves.before  # a solo state is its own view
        self.sheets[moves.games] = views["sheet"]
        shortfall = self.optimal.shortfalls(views, moves.actions)
        self.lost[moves.games, moves.before["phase"]] += np.where(shortfall > 1e-9, shortfall, 0)

    def result(self) -> Regret:
        optimum, total = mean_optimum(self.optimal.setup, self.sheets), self.lost.sum(axis=1)
        share = 1 - total / optimum if optimum else np.ones_like(total)
        parts = {name: mean_interval(self.lost[:, phase]) for phase, name in enumerate(DECISIONS)}
        return Regret(optimum, mean_interval(share), mean_interval(total), parts)
