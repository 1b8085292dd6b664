"""The inputs of the value network: which pattern each line, set and shape of a sheet shows.

An afterstate becomes a fixed number of *features*, each an index into the network's first layer:

- for the seat: the exact marks in each row and column, and in each set (five spaces at a time);
- for each rival, the leader first: the same, but only how many marks each line has;
- how many marks each shape lacks on each side;
- the rounds left, the seat's place in the draft, and how far each rival trails the leader.

Each player's features come in two copies, one for each side that the player can be on. A goal's
come in two more, for whether its large bonus is gone.
"""

from functools import lru_cache

import numpy as np

from ...game.arrays import Ints, Records, Struct, field
from ...game.compiled import count, inline, kernel, lowest
from ...game.compiled_sheets import Rules
from ...game.rules import active_seat, blocked, claimed, ends_game, outcome, side_after
from ...game.scoring import best_other, sets_among
from ...game.setup import GameSetup
from ...game.sheets import geometry
from ...game.sheets.geometry import LINES, SIDE, SPACES
from ...game.state import NOTHING, SEATS, State

OWN, RIVAL = range(2)
CHUNK = 5  # spaces of a set that make one pattern
LACKING = 7  # a shape lacks 0 to 6 or more marks
ROUNDS_LEFT = 20
GAPS = 16  # of three points each
STAGES = ROUNDS_LEFT + 9
LAST_STAGE = 0
MAX_GROUPS = 64  # 20 lines, 17 chunks, 8 totals of large sets, and 8 shapes on 2 sides
MAX_FEATURES = SEATS * (MAX_GROUPS + 1) + 1


class Layout(Struct):
    """How marks become features. Each array is first indexed by the role: OWN or RIVAL.

    A *group* is some spaces whose marks make one feature: `first`, plus a digit for each mark.
    """

    groups_of: Ints = field(np.int64, 2, SPACES, 5)  # a space's groups, and then NOTHING
    digits: Ints = field(np.int64, 2, SPACES, 5)  # what a mark there adds in each of them
    if_blocked: Ints = field(np.int64, 2, SPACES, 5)  # what a blocked beehive there adds
    first: Ints = field(np.int64, 2, MAX_GROUPS)
    goal: Ints = field(np.int64, 2, MAX_GROUPS)
    if_claimed: Ints = field(np.int64, 2, MAX_GROUPS)  # added once that goal's large bonus is gone
    groups: Ints = field(np.int64, 2)  # how many; the shapes' are the last
    block: Ints = field(np.int64, 2)  # features of one player on one side
    active: int = field(np.int64)  # features of one afterstate
    size: int = field(np.int64)  # features in all


@lru_cache(maxsize=64)
def layout_for(setup: GameSetup) -> Records:
    """One `Layout`, in an array."""
    array = np.zeros(1, Layout.dtype)
    layout, rivals = array[0], setup.players - 1
    layout["groups_of"] = NOTHING
    for role in (OWN, RIVAL):
        _add_groups(layout, role, setup)
    layout["active"] = layout["groups"][OWN] + rivals * (layout["groups"][RIVAL] + 1) + 2
    players = 2 * layout["block"][OWN] + rivals * (2 * layout["block"][RIVAL] + GAPS)
    layout["size"] = players + ROUNDS_LEFT + 1 + SEATS
    return array


def _add_groups(layout: Layout, role: int, setup: GameSetup) -> None:
    sheet, hives = setup.sheet, setup.sheet.board("H") if setup.players > 1 else 0

    def add(spaces: list[int], exact: bool, goal: int = NOTHING, patterns: int = 1) -> None:
        group = layout["groups"][role]
        for space in spaces:
            entry = role, space, layout["groups_of"][role, space].tolist().index(NOTHING)
            digit, can_block = patterns if exact else 1, exact and (hives >> space) & 1
            layout["groups_of"][entry], layout["digits"][entry] = group, digit
            layout["if_blocked"][entry] = 2 * digit * can_block
            patterns += digit * (1 + can_block)
        contested = goal != NOTHING and setup.players > 1
        layout["first"][role, group] = layout["block"][role]
        layout["goal"][role, group] = max(goal, 0)
        layout["if_claimed"][role, group] = patterns * contested
        layout["block"][role] += patterns * (1 + contested)
        layout["groups"][role] += 1

    for side, line in np.ndindex(2, LINES):
        if spaces := geometry.spaces_in(geometry.line_board(side, line, sheet.size)):
            add(spaces, exact=role == OWN)
    for index, goal in enumerate(sheet.goals):
        if goal.key is None:
            for _ in range(2):
                add([], False, index, LACKING)
            continue
        spaces = geometry.spaces_in(goal.boards[0])
        for start in range(0, len(spaces), CHUNK):
            add(spaces[start : start + CHUNK], True, index)
        if len(spaces) > CHUNK:
            add(spaces, False, index)


@inline
def shape_group(rules: Rules, layout: Layout, role: int, goal: int, side: int) -> int:
    return layout.groups[role] - 2 * (rules.goals - goal) + side


@inline
def lacking(rules: Rules, goal: int, side: int, marks: int) -> int:
    """The fewest marks that would complete a shape on one side."""
    fewest, shape, gaps = LACKING - 1, goal - rules.sets, ~marks >> (SIDE * side)
    for index in range(rules.placement_count[shape]):
        fewest = min(fewest, count(rules.placements[shape, index] & gaps))
    return fewest


@kernel
def _list_player(
    rules: Rules, layout: Layout, state: State, seat: int, fresh: int, first: int, out: Ints
) -> None:
    """List one player's features, numbered from `first`. The seat's own are the lowest."""
    role = OWN if first < 2 * layout.block[OWN] else RIVAL
    marks, taken = state.marks[seat] | fresh, claimed(state)
    for group in range(layout.groups[role]):
        gone = (taken >> layout.goal[role, group]) & 1
        out[group] = first + layout.first[role, group] + gone * layout.if_claimed[role, group]
    spaces = marks | blocked(rules, state, seat)
    while spaces:
        space, entry = lowest(spaces), 0
        digits = layout.digits if (marks >> space) & 1 else layout.if_blocked
        while layout.groups_of[role, space, entry] != NOTHING:
            out[layout.groups_of[role, space, entry]] += digits[role, space, entry]
            entry += 1
        spaces &= spaces - 1
    for goal in range(rules.sets, rules.goals):
        for side in range(2):
            out[shape_group(rules, layout, role, goal, side)] += lacking(rules, goal, side, marks)


@kernel
def list_features(
    rules: Rules, layout: Layout, state: State, seat: int, fresh: int, side: int, out: Ints
) -> None:
    """List the features of the seat's afterstate. Its own come first, in the order of groups."""
    _list_player(rules, layout, state, seat, fresh, side * layout.block[OWN], out)
    listed, first, done = layout.groups[OWN], 2 * layout.block[OWN], 1 << seat
    for _ in range(rules.players - 1):
        rival = NOTHING
        for turn in range(1, rules.players):
            other = (seat + turn) % rules.players
            if not ((done >> other) & 1) and (
                rival < 0 or state.scores[other] > state.scores[rival]
            ):
                rival = other
        done |= 1 << rival
        gap = (best_other(rules, state, seat) - state.scores[rival]) // 3
        out[listed] = first + min(gap, GAPS - 1)
        block = first + GAPS + state.sides[rival] * layout.block[RIVAL]
        _list_player(rules, layout, state, rival, 0, block, out[listed + 1 :])
        listed += 1 + layout.groups[RIVAL]
        first += GAPS + 2 * layout.block[RIVAL]
    out[listed] = first + min(rules.rounds - state.round - 1, ROUNDS_LEFT)
    out[listed + 1] = first + ROUNDS_LEFT + 1 + (seat - active_seat(rules, state)) % rules.players


@inline
def sets_to_go(rules: Rules, goals: int) -> int:
    return min(rules.sets_to_end - sets_among(rules, goals), 3)


@inline
def rivals_sets_to_go(rules: Rules, state: State, seat: int) -> int:
    fewest = 3
    for other in range(rules.players):
        if other != seat:
            fewest = min(fewest, sets_to_go(rules, state.goals[other]))
    return fewest


@inline
def stage_of(rules: Rules, state: State, goals: int, rivals_to_go: int) -> int:
    """How near the end is. Each stage has its own last layer."""
    if ends_game(rules, state, goals):
        return LAST_STAGE
    rounds_left = rules.rounds - state.round - 1
    if rounds_left < ROUNDS_LEFT:
        return rounds_left
    return ROUNDS_LEFT + 3 * (sets_to_go(rules, goals) - 1) + rivals_to_go - 1


@kernel
def describe(
    rules: Rules, layout: Layout, state: State, seat: int, fresh: int, features: Ints
) -> tuple[int, int]:
    """List an afterstate's features, and return its lead in points and its stage."""
    side = side_after(rules, state.sides[seat], fresh)
    list_features(rules, layout, state, seat, fresh, side, features)
    goals, _, points = outcome(rules, state, seat, fresh, claimed(state))
    stage = stage_of(rules, state, goals, rivals_sets_to_go(rules, state, seat))
    return points - best_other(rules, state, seat), stage
