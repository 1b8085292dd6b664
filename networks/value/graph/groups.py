"""The groups of a player's sheet: what each still lacks, and what it would pay.

Groups 0-19 are the lines of the front and the back. The sets follow, and then two for each shape:
its nearest place, and its nearest place on the opposite side.
"""

import numpy as np

from ....game.arrays import Ints
from ....game.compiled import count, inline, kernel
from ....game.compiled_sheets import Rules
from ....game.scoring import sets_among
from ....game.sheets.geometry import FRONT, LINES, SIDE, WIDTH, line_board
from ....game.sheets.model import MAX_ICONS, MAX_SHAPES

LINE, SET, NEAR_SHAPE, FAR_SHAPE = range(4)  # kinds of group
KINDS = 4
FIRST_SET = 2 * LINES
MAX_GROUPS = FIRST_SET + MAX_ICONS + 2 * MAX_SHAPES
LINE_BOARDS = np.array([line_board(side, line, WIDTH) for side, line in np.ndindex(2, LINES)])

_NO_PLACE = 1 << 62  # costs more than any place for a shape, and has no spaces


@inline
def group_count(rules: Rules) -> int:
    return FIRST_SET + 2 * rules.goals - rules.sets


@inline
def kind_and_goal(rules: Rules, group: int) -> tuple[int, int]:
    """A line has no goal, so it gets 0."""
    if group < FIRST_SET + rules.sets:
        return (LINE, 0) if group < FIRST_SET else (SET, group - FIRST_SET)
    index = group - FIRST_SET - rules.sets
    return NEAR_SHAPE + (index & 1), rules.sets + (index >> 1)


@inline
def side_board(side: int) -> int:
    return FRONT << (SIDE * side)


@inline
def stranded(rules: Rules, free: int, side: int) -> int:
    """The free spaces of the other side, once no bubble is left to turn the sheet with."""
    return 0 if free & rules.bubbles & side_board(side) else free & ~side_board(side)


@kernel
def list_missing(rules: Rules, free: int, blocked: int, goals: int, side: int, out: Ints) -> None:
    """Write the board of the `free` spaces that each group lacks.

    A group gets 0 if it is finished, or lacks a stranded space.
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
    """The cost of the cheapest place, above the 25 bits of its free spaces.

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
    """What finishing a group would add to the score. `taken` has the goals that are claimed."""
    kind, goal = kind_and_goal(rules, group)
    if kind == LINE:
        return 0 if LINE_BOARDS[group] & blocked else rules.star
    bonus = rules.small[goal] if (taken >> goal) & 1 else rules.large[goal]
    return bonus - count(rules.set_boards[goal] & ~missing) if kind == SET else bonus


@inline
def least_effort(rules: Rules, hidden: int, missing: int, side: int) -> tuple[int, int]:
    """About the fewest flips, and the fewest turns, that would mark the `missing` spaces.

    The `hidden` ones, which lie behind a bubble, can be had from either side, so they are left out.
    """
    here, there = missing & ~hidden & side_board(side), missing & ~hidden & ~side_board(side)
    flips = max(2 * count(here & rules.bubbles) - 1, 2 * count(there & rules.bubbles), there != 0)
    plain_here, plain_there = count(here & ~rules.bubbles), count(there & ~rules.bubbles)
    return flips, max(flips + (plain_here + 1) // 2 + (plain_there + 1) // 2, 1)


@kernel
def distance_to_end(rules: Rules, free: int, goals: int, side: int) -> tuple[int, int]:
    """The icons and the turns that a player needs to end the game by the nearest sets.

    Each icon takes a turn, and turns the sheet over.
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
