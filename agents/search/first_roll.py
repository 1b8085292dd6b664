"""The value of a solo round before its dice are rolled."""

import numpy as np

from ...game.compiled import copied, kernel, local, lowest
from ...game.compiled_sheets import Rules
from ...game.state import WITH_X, State
from .reroll import RoundValues, prospects

# Indexed by the own die's slot and face, and then by a common die's slot and face.
_PAIRS = np.dtype([("best", np.float64, (3, 6, 3, 6))])


@kernel
def solo_expectation(rules: Rules, values: RoundValues, state: State) -> float:
    """Return the mean value of the mover's best draft, over all 216 rolls of the first three dice.

    `values` must hold the mover's turn values. A draft is worth the most of three options: to
    re-roll, or to mark with either common die. So it is enough to know the best line for each pair
    of an own die and a common die.
    """
    seat, trial, pairs = state.seat, copied(state), local(_PAIRS).best
    pairs[:] = -np.inf
    for own in range(3):
        for face in range(6):
            code = trial.dice[own] = rules.faces[own, face]
            lines = rules.lines_for[state.sides[seat], code % WITH_X]
            while lines:
                line, lines = lowest(lines), lines & (lines - 1)
                _, again = prospects(rules, values, trial, seat, own, line, 0b111 & ~(1 << own))
                best = values.with_face[seat, line, code // WITH_X]
                for common in ((own + 1) % 3, (own + 2) % 3):
                    pair = pairs[own, face, common]
                    for shown in range(6):
                        pair[shown] = max(pair[shown], again, best[rules.faces[common, shown]])
    total = 0.0
    for a in range(6):
        for b in range(6):
            first_two = max(pairs[0, a, 1, b], pairs[1, b, 0, a])
            for c in range(6):
                with_third = max(pairs[0, a, 2, c], pairs[1, b, 2, c])
                total += max(first_two, with_third, pairs[2, c, 0, a], pairs[2, c, 1, b])
    return total / 216
