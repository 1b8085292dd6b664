"""The value function of `greedy`: the score at the end of this round."""

from typing import NamedTuple

from ...game.arrays import Floats, Ints
from ...game.compiled import count
from ...game.compiled_sheets import Rules
from ...game.rules import claimed, outcome
from ...game.state import State

# Breaks ties. A whole turn's bonuses are less than any gap between expected scores.
PER_MARK = 1e-5


class Points(NamedTuple):
    """The score as a value function. `identity` is its key in the search's cache."""

    identity: int

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        """Write each afterstate's score to `out`, with a tiny bonus for each new mark."""
        taken = claimed(state)
        for index, fresh in enumerate(afterstates):
            _, _, points = outcome(rules, state, seat, fresh, taken)
            out[index] = points + PER_MARK * count(fresh)
