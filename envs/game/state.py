"""The two records that kernels work on, the rules and the state, and the action numbers.

A *board* is a set of spaces as bits (see `geometry`). Goals are numbered as in `Sheet.goals`.
A *face* is its number (0 for the joker), plus `WITH_X` if it carries an X.
"""

from typing import Any

import numpy as np

from ..sheets.geometry import LINES, SIDE, SPACES

SEATS = 4
DICE = 6
GOALS = 16
PLACEMENTS = 192  # of one shape at most: 8 orientations in 12 places on 2 sides
WITH_X = 6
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

RULES = np.dtype(
    [
        ("spaces", np.int64),
        ("bubbles", np.int64),
        ("hives", np.int64),
        ("row_starts", np.int64),  # the first space of each row
        ("column_starts", np.int64),
        ("behind", np.int64, SPACES),  # as boards
        ("neighbours", np.int64, SPACES),  # where an extra mark may follow a mark here
        ("lines_for", np.int64, (2, WITH_X)),  # side, number -> bits of the lines that carry it
        ("crossings", np.int64, (2, LINES, WITH_X)),  # side, line, number -> where they cross
        ("boards", np.int64, (GOALS, PLACEMENTS)),  # any one of them completes the goal
        ("board_count", np.int64, GOALS),
        ("large", np.int64, GOALS),
        ("small", np.int64, GOALS),
        ("faces", np.int64, (DICE, 6)),
        ("sets", np.int64),  # how many; they are the first goals
        ("goals", np.int64),
        ("star", np.int64),
        ("hive", np.int64),
        ("chain", np.int64),
        ("sets_to_end", np.int64),
        ("rounds", np.int64),
        ("players", np.int64),
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("marks", np.int64, SEATS),  # from settled rounds
        ("fresh", np.int64, SEATS),  # from this round, and so still secret
        ("reach", np.int64),  # where the mover's next extra mark may go
        ("scores", np.int32, SEATS),
        ("goals", np.int32, SEATS),  # bits of the goals completed
        ("firsts", np.int32, SEATS),  # those of them that won the large bonus
        ("sides", np.int8, SEATS),  # as at the start of the round
        ("slots", np.int8, SEATS),  # the die drafted, or NOTHING
        ("lines", np.int8, SEATS),  # where it was placed, or NOTHING
        ("dice", np.int8, DICE),  # faces
        ("round", np.int8),
        ("phase", np.int8),
        ("seat", np.int8),  # who moves
        ("xs", np.int8),  # the mover's extra marks left
        ("waiting", np.int8),  # bits of the seats that have yet to finish marking
        ("throw", np.int8),  # the throw that must come before the next move, or NOTHING
    ],
    align=True,
)

# Numba's records and arrays have no static types; these names say which one is meant.
Rules = Any  # one RULES record
State = Any  # one STATE record
Array = Any
