"""A solved sheet as a value function for the round search."""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.compiled_sheets import Rules
from ...game.rules import claimed, ends_game, outcome
from ...game.state import NOTHING, State
from .numbering import Numbering, index_of


class Solution(NamedTuple):
    """The expected final score of perfect play from every reachable position.

    Attributes:
        identity: A random number that keeps this sheet's entries in the search's cache apart.
        numbering: The numbering of the sheet's positions.
        starts: For each round, the index in `values` at which each strip begins.
        values: The tables of all rounds, one after another, rounded to float32.
    """

    identity: int
    numbering: Numbering
    starts: Ints
    values: Floats

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        """Write the value of each afterstate to `out`, or NaN if no game can reach it."""
        taken = claimed(state)
        for place, fresh in enumerate(afterstates):
            goals, _, points = outcome(rules, state, seat, fresh, taken)
            if ends_game(rules, state, goals):
                out[place] = points
            else:
                starts = self.starts[state.round + 1]
                index = index_of(self.numbering, starts, state.marks[seat] | fresh)
                out[place] = np.nan if index == NOTHING else self.values[index]
