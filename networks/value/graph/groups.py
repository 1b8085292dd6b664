"""Find what each group of a player's sheet still lacks, and what it would pay.

Groups 0-19 are the lines of the front and the back. The sets follow. Each shape then has two
groups: its placement that is nearest to completion, and its nearest one on the opposite side.
"""

import numpy as np

from ....game.arrays import Ints
from ....game.compiled import count, inline, kernel
from ....game.compiled_sheets import Rules
from ....game.scoring import sets_among
from ....game.sheets.geometry import FRONT, LINES, SIDE, WIDTH, line_board
from ....game.sheets.model import MAX_ICONS, MAX_SHAPES

LINE, SET, NEAR_SHAPE, FAR_SHAPE = range(4)  # The kinds of group.
KINDS = 4
FIRST_SET = 2 * LINES
MAX_GROUPS = FIRST_SET + MAX_ICONS + 2 * MAX_SHAPES
LINE_BOARDS = np.array([line_board(side, line, WIDTH) for side, line in np.ndindex(2, LINES)])

_NO_PLACE = 1 << 62  # Costs more than any placement of a shape, and has no spaces.


@inline
def group_count(rules: Rules) -> int:
    return FIRST_SET + 2 * rules.goals - rules.sets


@inline
def kind_and_goal(rules: Rules, group: int) -> tuple[int, int]:
    """Return a group's kind and its goal. A line belongs to no goal, and gets 0."""
    if group < FIRST_SET + rules.sets:
        return (LINE, 0) if group < FIRST_SET else (SET, group - FIRST_SET)
    index = group - FIRST_SET - rules.sets
    return NEAR_SHAPE + (index & 1), rules.sets + (index >> 1)


@inline
def side_board(side: int) -> int:
    """Return the board of all the spaces of one side."""
    return FRONT << (SIDE * side)


@inline
def stranded(rules: Rules, free: int, side: int) -> int:
    """Return the other side's free spaces if no bubble is left to turn the sheet, or else 0."""
    return 0 if free & rules.bubbles & side_board(side) else free & ~side_board(side)


@kernel
def list_missing(rules: Rules, free: int, blocked: int, goals: int, side: int, out: Ints) -> None:
    """Write the board of the `free` spaces that each group lacks.

    A group gets 0 if it is finished, or if it lacks a space that is `stranded`.
    """
    for line in range(FIRST_SET):
        out[line] = LINE_BOARDS[line] & free
    for goal in range(rules.sets):
        out[FIRST_SET + goal] = rules.set_boards[goal] & free
    for goal in range(rules.sets, rules.goals):
        here = there = _NO_PLACE
        if not ((goals >> goal) & 1):
            here = _nearest_place(rules, goal - rules.sets, free, blocked, side)
            there = _nearest_place(rules, goal - rules.sets, free, blocked, 1 - side)
        group = FIRST_SET + 2 * goal - rules.sets
        far = (there >> SIDE) < (here >> SIDE)
        out[group + far] = (here & FRONT) << (SIDE * side)
        out[group + 1 - far] = (there & FRONT) << (SIDE * (1 - side))
    lost = stranded(rules, free, side)
    for group in range(group_count(rules) if lost else 0):
        if out[group] & lost:
            out[group] = 0


@inline
def _nearest_place(rules: Rules, shape: int, free: int, blocked: int, side: int) -> int:
    """Return a shape's cheapest placement, as its cost above 25 bits for its free spaces.

    A bubble costs twice as much as a plain space, because it takes a whole turn.
    """
    shift, nearest = SIDE * side, _NO_PLACE
    free, blocked, bubbles = free >> shift, blocked >> shift, rules.bubbles >> shift
    for index in range(rules.placement_count[shape]):
        place = rules.placements[shape, index]
        missing = place & free
        cost = count(missing) + count(missing & bubbles)
        nearest = min(nearest, _NO_PLACE if place & blocked else (cost << SIDE) | missing)
    return nearest


@inline
def points_for(rules: Rules, group: int, missing: int, blocked: int, taken: int) -> int:
    """Return the points for finishing a group. `taken` has the goals that someone completed."""
    kind, goal = kind_and_goal(rules, group)
    if kind == LINE:
        return 0 if LINE_BOARDS[group] & blocked else rules.star
    bonus = rules.small[goal] if (taken >> goal) & 1 else rules.large[goal]
    return bonus - count(rules.set_boards[goal] & ~missing) if kind == SET else bonus


@inline
def least_effort(rules: Rules, hidden: int, missing: int, side: int) -> tuple[int, int]:
    """Estimate the fewest flips of the sheet, and the fewest turns, to mark the `missing` spaces.

    A `hidden` space lies behind a bubble and can be marked from either side, so it is left out.
    """
    here, there = missing & ~hidden & side_board(side), missing & ~hidden & ~side_board(side)
    flips = max(2 * count(here & rules.bubbles) - 1, 2 * count(there & rules.bubbles), there != 0)
    plain_here, plain_there = count(here & ~rules.bubbles), count(there & ~rules.bubbles)
    return flips, max(flips + (plain_here + 1) // 2 + (plain_there + 1) // 2, 1)


@kernel
def distance_to_end(rules: Rules, free: int, goals: int, side: int) -> tuple[int, int]:
    """Return how many icons and turns a player needs to end the game with its nearest sets.

    Marking an icon takes a whole turn, and flips the sheet.
    """
    needed = 0
    for _ in range(rules.sets_to_end - sets_among(rules, goals)):
        nearest = rules.spaces
        for goal in range(rules.sets):
            missing = rules.set_boards[goal] & free & ~needed
            if missing and count(missing) < count(nearest):
                nearest = missing
        needed |= nearest
    here = count(needed & side_board(side))
    return count(needed), max(2 * here - 1, 2 * (count(needed) - here))
