"""The state of one game, and the numbers of its phases and actions.

The whole package uses these words:

- A *seat* is a player's place at the table, counted from 0. The *mover* is the seat that must act.
- A *board* is a set of spaces, stored as the bits of one integer (see `sheets/geometry.py`).
- A *goal* is a set of icons or a shape. Goals are numbered in the order of `Sheet.goals`.
- A *slot* is the index of a die, and a *line* is a row or a column.
- A *face* is stored as its number (0 for the joker), plus `WITH_X` if it carries an X.
- A *view* is a copy of a state from which the marks that one seat cannot see have been removed.
- Marks are *fresh* and secret during their round. They are *settled* and scored when it ends.
"""

import numpy as np

from .arrays import Ints, Records, Struct, field
from .sheets.geometry import SIDE

SEATS = 4
DICE = 6
GOALS = 16
WITH_X = 6
MAX_MARKS = 3  # A turn's first mark, and at most two extra marks for its Xs.
NOTHING = -1

DRAFT, REROLL, MARK, EXTRA, OVER = range(5)  # The phases of a game.
PHASE_NAMES = ("draft", "re-roll", "mark", "extra mark", "over")
FIRST_THROW, SECOND_THROW = range(2)

# Actions 0 to 59 are drafts: `LINES * slot + line` puts the die in that slot on that line.
KEEP = 60
ROLL_AGAIN = 61
FIRST_MARK = 62  # The action `FIRST_MARK + 5 * row + column` marks that space.
PASS = FIRST_MARK + SIDE
ACTIONS = PASS + 1


class State(Struct):
    """One game between two moves.

    Checkpoints store its bytes, so the order and the sizes of its fields must not change. A field
    of length `SEATS` has one entry for each seat.
    """

    marks: Ints = field(np.int64, SEATS)  # The marks of settled rounds, as boards.
    fresh: Ints = field(np.int64, SEATS)  # This round's secret marks, as boards.
    reach: int = field(np.int64)  # The board of the spaces open to the mover's next extra mark.
    scores: Ints = field(np.int32, SEATS)
    goals: Ints = field(np.int32, SEATS)  # A bit for each completed goal.
    firsts: Ints = field(np.int32, SEATS)  # A bit for each goal that won the large bonus.
    sides: Ints = field(np.int8, SEATS)  # The side that faced up when the round began.
    slots: Ints = field(np.int8, SEATS)  # The slot of the drafted die, or NOTHING.
    lines: Ints = field(np.int8, SEATS)  # The line that the drafted die is on, or NOTHING.
    dice: Ints = field(np.int8, DICE)  # The face of the die in each slot.
    round: int = field(np.int8)
    phase: int = field(np.int8)
    seat: int = field(np.int8)  # The mover.
    xs: int = field(np.int8)  # The extra marks that the mover has left.
    waiting: int = field(np.int8)  # A bit for each seat that has yet to finish marking.
    throw: int = field(np.int8)  # The throw that is due before the next move, or NOTHING.
    sheet: int = field(np.int64)  # The sheet's index in the pool.


STATE = State.dtype
States = Records  # An array of dtype STATE.
