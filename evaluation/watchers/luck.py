"""Measure how lucky each seat's dice were in a match."""

import numpy as np

from ...agents.search.agent import SearchAgent
from ...game.arrays import Floats
from ..match import Moves

REPLAYS = 32  # With rivals, the rolls sampled to estimate the mean of a round's first roll.


class LuckWatcher:
    """A watcher that sums each roll's value less the mean of all rolls, game by game.

    The agent `values` says what a roll is worth. It need not be one of those that play.
    """

    def __init__(self, values: SearchAgent, deals: int) -> None:
        self.values, self.players = values, values.setup.players
        self.luck = np.zeros((deals * self.players, self.players))

    def __call__(self, moves: Moves) -> None:
        luck = self.values.luck(moves.before, moves.actions, moves.deals, REPLAYS)
        self.luck[moves.games] += luck

    def term(self) -> Floats:
        """Return the measured agent's luck less its rivals' mean luck, as (deals, seats)."""
        luck = self.luck.reshape(-1, self.players, self.players)
        own = np.diagonal(luck, axis1=1, axis2=2)
        return own - (luck.sum(axis=2) - own) / max(self.players - 1, 1)
