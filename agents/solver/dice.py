"""Average the best play over all rolls of a solo round, for several positions at once.

The arithmetic is that of `search.reroll` and `search.first_roll`, on vectors. A solo player takes
one of three dice, and the other two are the common dice.
"""

import numpy as np

from ...game.arrays import Floats, Ints, Struct, field
from ...game.compiled import inline, kernel, lowest
from ...game.compiled_sheets import Rules
from ...game.sheets.geometry import SIDE
from ...game.state import MAX_MARKS, WITH_X
from ..search.turns import NO_MARK
from .lanes import LANES, Lanes, add, load, maximum, scaled, store, zeros

_FACES = 2 * WITH_X  # The number of face codes.


class Scratch(Struct):
    """A round's intermediate values, each with a lane for each position.

    Attributes:
        turns: The value of the best turn, by its first space and by the number of Xs. A space
            that cannot be marked has the value of a pass.
        with_face: The best turn on the line at hand, by the face of one common die.
        kept: The best turn on any line, by the faces of the own die and of one common die.
        rerolled: The best line's mean value after a re-roll, by the own die's slot and face.
        with_third: The best play that takes the third die or uses it as a common die, by the
            slot and face index of one other die, and by the third die's face index.
        mean: The result: the position's value before the dice are rolled.
    """

    turns: Floats = field(np.float64, NO_MARK + 1, MAX_MARKS, LANES)
    with_face: Floats = field(np.float64, _FACES, LANES)
    kept: Floats = field(np.float64, _FACES, _FACES, LANES)
    rerolled: Floats = field(np.float64, 3, _FACES, LANES)
    with_third: Floats = field(np.float64, 2, 6, 6, LANES)
    mean: Floats = field(np.float64, LANES)


SCRATCH = Scratch.dtype


@inline
def raise_to(best: Floats, values: Lanes) -> None:
    """Set `best` to the lane-wise maximum of itself and `values`."""
    store(best, maximum(load(best), values))


@kernel
def average_over_rolls(rules: Rules, side: int, scratch: Scratch) -> None:
    """Compute `scratch.mean` from `scratch.turns`, for a player who faces `side`."""
    for face in range(_FACES):
        for common in range(_FACES):
            store(scratch.kept[face, common], zeros())
        for slot in range(3):
            store(scratch.rerolled[slot, face], zeros())
    lines = rules.lines_for[side, 0]  # A joker goes on every line.
    while lines:
        line, lines = lowest(lines), lines & (lines - 1)
        for x in range(2):
            _fill_faces(rules, side, line, x, scratch)
            _try_line(rules, side, line, x, scratch)
    _average_best_drafts(rules.faces, scratch)


@inline
def _fill_faces(rules: Rules, side: int, line: int, x: int, scratch: Scratch) -> None:
    """Fill in `with_face` for an own die on `line`. `x` is 1 if that die has an X."""
    for more in range(2):
        joker = zeros()
        for number in range(1, WITH_X):
            crossing = rules.crossings[side, line, number]
            space = lowest(crossing) - SIDE * side if crossing else NO_MARK
            best = load(scratch.turns[space, x + more])
            store(scratch.with_face[WITH_X * more + number], best)
            joker = maximum(joker, best)
        store(scratch.with_face[WITH_X * more], joker)


@inline
def _try_line(rules: Rules, side: int, line: int, x: int, scratch: Scratch) -> None:
    """Let `line` improve `kept` and `rerolled`, for each face that may be placed on it."""
    for slot in range(3):
        again = _mean_of_better(rules.faces[(slot + 1) % 3], rules.faces[(slot + 2) % 3], scratch)
        for number in range(WITH_X):
            if (rules.lines_for[side, number] >> line) & 1:
                raise_to(scratch.rerolled[slot, WITH_X * x + number], again)
    for number in range(WITH_X):
        if (rules.lines_for[side, number] >> line) & 1:
            for common in range(_FACES):
                raise_to(scratch.kept[WITH_X * x + number, common], load(scratch.with_face[common]))


@inline
def _mean_of_better(one: Ints, other: Ints, scratch: Scratch) -> Lanes:
    """Return the mean, over the 36 throws of two dice, of the better of their `with_face`."""
    total = zeros()
    for a in range(6):
        first, row = load(scratch.with_face[one[a]]), zeros()
        for b in range(6):
            row = add(row, maximum(first, load(scratch.with_face[other[b]])))
        total = add(total, row)
    return scaled(total, 1 / 36)


@inline
def _average_best_drafts(faces: Ints, scratch: Scratch) -> None:
    """Store the mean, over the 216 rolls, of the best way to draft and then keep or re-roll.

    `kept` is symmetric, because two dice reach the same spaces whichever of them is drafted.
    """
    kept, rerolled, with_third = scratch.kept, scratch.rerolled, scratch.with_third
    for c in range(6):
        again = load(rerolled[2, faces[2, c]])
        for slot in range(2):
            for a in range(6):
                best = maximum(again, load(kept[faces[slot, a], faces[2, c]]))
                store(with_third[slot, a, c], best)
    total = zeros()
    for a in range(6):
        for b in range(6):
            again = maximum(load(rerolled[0, faces[0, a]]), load(rerolled[1, faces[1, b]]))
            first_two, row = maximum(again, load(kept[faces[0, a], faces[1, b]])), zeros()
            for c in range(6):
                third = maximum(load(with_third[0, a, c]), load(with_third[1, b, c]))
                row = add(row, maximum(first_two, third))
            total = add(total, row)
    store(scratch.mean, scaled(total, 1 / 216))
