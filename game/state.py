"""The state of one game, and the numbers of its phases and actions.

A *board* is a set of spaces as bits (see `geometry`). Goals are numbered as in `Sheet.goals`.
A *face* is its number (0 for the joker), plus `WITH_X` if it carries an X.
"""

import numpy as np

from .arrays import Ints, Records, Struct, field
from .sheets.geometry import SIDE

SEATS = 4
DICE = 6
GOALS = 16
WITH_X = 6
MAX_MARKS = 3  # A turn has a first mark, and at most two extra marks that its Xs allow.
NOTHING = -1

DRAFT, REROLL, MARK, EXTRA, OVER = range(5)  # phases
PHASE_NAMES = ("draft", "re-roll", "mark", "extra mark", "over")
FIRST_THROW, SECOND_THROW = range(2)

# Below these, action `LINES * slot + line` drafts a die.
KEEP = 60
ROLL_AGAIN = 61
FIRST_MARK = 62  # plus 5 * row + column
PASS = FIRST_MARK + SIDE
ACTIONS = PASS + 1


class State(Struct):
    """A game between two moves. Checkpoints store these bytes, so the layout must not change."""

    marks: Ints = field(np.int64, SEATS)  # boards, from settled rounds
    fresh: Ints = field(np.int64, SEATS)  # boards, from this round and so still secret
    reach: int = field(np.int64)  # the board where the mover's next extra mark may go
    scores: Ints = field(np.int32, SEATS)
    goals: Ints = field(np.int32, SEATS)  # bits of the goals completed
    firsts: Ints = field(np.int32, SEATS)  # those of them that won the large bonus
    sides: Ints = field(np.int8, SEATS)  # as at the start of the round
    slots: Ints = field(np.int8, SEATS)  # the die drafted, or NOTHING
    lines: Ints = field(np.int8, SEATS)  # where it was placed, or NOTHING
    dice: Ints = field(np.int8, DICE)  # faces
    round: int = field(np.int8)
    phase: int = field(np.int8)
    seat: int = field(np.int8)  # who moves
    xs: int = field(np.int8)  # the mover's extra marks left
    waiting: int = field(np.int8)  # bits of the seats that have yet to finish marking
    throw: int = field(np.int8)  # the throw that must come before the next move, or NOTHING
    sheet: int = field(np.int64)  # its place in the pool: the game's rules are `pool[state.sheet]`


STATE = State.dtype
States = Records  # of STATE
