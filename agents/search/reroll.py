"""Stage 3 of the round search: value a drafted die by what the common dice may allow.

A die's *prospects* are two values: one if the common dice are kept, and the mean after a re-roll.
"""

import numpy as np

from ...game.arrays import Floats, Ints, Struct, field
from ...game.compiled import inline, kernel, lowest, spliced
from ...game.compiled_sheets import Rules
from ...game.sheets.geometry import LINES, SIDE
from ...game.state import DICE, MAX_MARKS, SEATS, WITH_X, State
from .turns import NO_MARK

_FACES_READY = 1 << (DICE * DICE)


class RoundValues(Struct):
    """Each seat's turn values, and the results of stage 3 so far.

    The last three arrays are indexed by seat, by line, and by whether the seat's own die has an X.

    Attributes:
        turns: The value of each seat's best turn, by its first space and by the number of Xs.
        with_face: The value of the best turn that each face of one common die allows.
        with_reroll: The mean value of a re-roll, for each pair of slots as the common dice.
        ready: A bit for each entry of `with_reroll` that is filled in, and the bit `_FACES_READY`
            once `with_face` is filled in.
    """

    turns: Floats = field(np.float64, SEATS, NO_MARK + 1, MAX_MARKS)
    with_face: Floats = field(np.float64, SEATS, LINES, 2, 2 * WITH_X)
    with_reroll: Floats = field(np.float64, SEATS, LINES, 2, DICE * DICE)
    ready: Ints = field(np.int64, SEATS, LINES, 2)


ROUND_VALUES = RoundValues.dtype


@spliced
def new_turn_values(values: RoundValues, seat: int) -> Floats:
    """Clear a seat's results, and return the array for its new turn values."""
    values.ready[seat] = 0
    return values.turns[seat]


@inline
def prospects(
    rules: Rules, values: RoundValues, state: State, seat: int, slot: int, line: int, common: int
) -> tuple[float, float]:
    """Return a draft's value if the common dice are kept, and its mean value after a re-roll.

    The draft is `seat` putting the die in `slot` on `line`. `common` has a bit for the slot of each
    common die.
    """
    x = 1 if state.dice[slot] >= WITH_X else 0
    a, b = lowest(common), lowest(common & (common - 1))
    if not values.ready[seat, line, x]:
        _fill_faces(rules, values, state.sides[seat], seat, line, x)
    if not ((values.ready[seat, line, x] >> (DICE * a + b)) & 1):
        _fill_reroll(rules, values, seat, line, x, a, b)
    best = values.with_face[seat, line, x]
    kept = max(best[state.dice[a]], best[state.dice[b]])
    return kept, values.with_reroll[seat, line, x, DICE * a + b]


@kernel
def placed_prospects(
    rules: Rules, values: RoundValues, state: State, seat: int, common: int
) -> tuple[float, float]:
    """Return the `prospects` of the die that `seat` has already drafted."""
    return prospects(rules, values, state, seat, state.slots[seat], state.lines[seat], common)


@kernel
def _fill_faces(rules: Rules, values: RoundValues, side: int, seat: int, line: int, x: int) -> None:
    """Store the value of the best turn on `line` for each face of one common die."""
    turns, best = values.turns[seat], values.with_face[seat, line, x]
    best[0] = best[WITH_X] = turns[NO_MARK, 0]
    for number in range(1, WITH_X):
        crossing = rules.crossings[side, line, number]
        space = lowest(crossing) - SIDE * side if crossing else NO_MARK
        for more in range(2):
            value = best[WITH_X * more + number] = max(turns[space, x + more], turns[NO_MARK, 0])
            best[WITH_X * more] = max(best[WITH_X * more], value)  # Number 0 is the joker.
    values.ready[seat, line, x] = _FACES_READY


@kernel
def _fill_reroll(
    rules: Rules, values: RoundValues, seat: int, line: int, x: int, a: int, b: int
) -> None:
    """Store the mean value of the better die, over the 36 throws of the dice `a` and `b`."""
    best, total = values.with_face[seat, line, x], 0.0
    for one in rules.faces[a]:
        row = 0.0
        for other in rules.faces[b]:
            row += max(best[one], best[other])
        total += row
    values.with_reroll[seat, line, x, DICE * a + b] = total / 36
    values.ready[seat, line, x] |= 1 << (DICE * a + b)
