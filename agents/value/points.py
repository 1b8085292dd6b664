"""The value function of `greedy`: the score at the end of this round."""

from typing import NamedTuple

from ...envs.arrays import Floats, Ints
from ...envs.compiled import count
from ...envs.game.compiled_sheets import Rules
from ...envs.game.rules import claimed, outcome
from ...envs.game.state import State

PER_MARK = 1e-5  # breaks ties; three of them are less than any gap between expected points


class Points(NamedTuple):
    identity: int

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        taken = claimed(state)
        for index, fresh in enumerate(afterstates):
            _, _, points = outcome(rules, state, seat, fresh, taken)
            out[index] = points + PER_MARK * count(fresh)
