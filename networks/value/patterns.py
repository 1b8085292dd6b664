"""The inputs of the value network for one sheet: the pattern of marks in each line, set and shape.

An afterstate becomes a fixed number of *features*, and each is a row of the network's first layer.

- For the seat itself, they give the exact marks in each row, each column and each set. A large
  set is split into chunks of five spaces.
- For each rival, starting with the leader, they give the same, except that a line's feature only
  counts its marks.
- For each player, they give how many marks each shape lacks on each side.
- They also give the rounds left, the seat's place in the draft, and how far each rival trails.

Each player's features have two copies, one for each side that the player can be on. A goal's
features are doubled again, for whether its large bonus has been won.
"""

from functools import lru_cache

import numpy as np

from ...game.arrays import Ints, Records, Struct, field
from ...game.compiled import count, inline, kernel, lowest
from ...game.compiled_sheets import Rules
from ...game.rules import active_seat, blocked, claimed, outcome, side_after
from ...game.scoring import best_other
from ...game.setup import GameSetup
from ...game.sheets import geometry
from ...game.sheets.geometry import LINES, SIDE, SPACES
from ...game.state import NOTHING, SEATS, State
from .stages import ROUNDS_LEFT, rivals_sets_to_go, stage_of

OWN, RIVAL = range(2)  # A player's role.
CHUNK = 5  # Spaces of a set in one pattern.
LACKING = 7  # A shape lacks 0 to 5 marks, or more.
GAPS = 16  # Steps of three points in a rival's distance from the leader.
MAX_GROUPS = 64  # Up to 20 lines, 17 chunks, 8 totals of large sets and 2 x 8 shapes.
MAX_FEATURES = SEATS * (MAX_GROUPS + 1) + 1


class PatternTables(Struct):
    """The tables that turn marks into features. The first index of each array is the role.

    A *group* is some spaces whose marks make one feature. The number of that feature is the
    group's `first`, plus a digit for each mark.

    Attributes:
        groups_of: The groups that each space belongs to, followed by NOTHING.
        digits: What a mark on the space adds to the feature of each of those groups.
        if_blocked: What a blocked beehive on the space adds instead.
        first: Each group's lowest feature.
        goal: The goal that each group belongs to, or 0 for a line.
        if_claimed: What is added to a group's feature once that goal's large bonus has been won.
        groups: The number of groups. Those of the shapes come last.
        block: The number of features that describe one player on one side.
        active: The number of features that one afterstate has.
        size: The number of features in all.
    """

    groups_of: Ints = field(np.int64, 2, SPACES, 5)
    digits: Ints = field(np.int64, 2, SPACES, 5)
    if_blocked: Ints = field(np.int64, 2, SPACES, 5)
    first: Ints = field(np.int64, 2, MAX_GROUPS)
    goal: Ints = field(np.int64, 2, MAX_GROUPS)
    if_claimed: Ints = field(np.int64, 2, MAX_GROUPS)
    groups: Ints = field(np.int64, 2)
    block: Ints = field(np.int64, 2)
    active: int = field(np.int64)
    size: int = field(np.int64)


@lru_cache(maxsize=64)
def pattern_tables(setup: GameSetup) -> Records:
    """Return the `PatternTables` of a setup's one sheet, as an array of one record."""
    array = np.zeros(1, PatternTables.dtype)
    tables, rivals = array[0], setup.players - 1
    tables["groups_of"] = NOTHING
    for role in (OWN, RIVAL):
        _add_groups(tables, role, setup)
    tables["active"] = tables["groups"][OWN] + rivals * (tables["groups"][RIVAL] + 1) + 2
    players = 2 * tables["block"][OWN] + rivals * (2 * tables["block"][RIVAL] + GAPS)
    tables["size"] = players + ROUNDS_LEFT + 1 + SEATS
    return array


def _add_groups(tables: PatternTables, role: int, setup: GameSetup) -> None:
    sheet, hives = setup.sheet, setup.sheet.board("H") if setup.players > 1 else 0

    def add(spaces: list[int], exact: bool, goal: int = NOTHING, patterns: int = 1) -> None:
        group = tables["groups"][role]
        for space in spaces:
            entry = role, space, tables["groups_of"][role, space].tolist().index(NOTHING)
            digit, can_block = patterns if exact else 1, exact and (hives >> space) & 1
            tables["groups_of"][entry], tables["digits"][entry] = group, digit
            tables["if_blocked"][entry] = 2 * digit * can_block
            patterns += digit * (1 + can_block)
        contested = goal != NOTHING and setup.players > 1
        tables["first"][role, group] = tables["block"][role]
        tables["goal"][role, group] = max(goal, 0)
        tables["if_claimed"][role, group] = patterns * contested
        tables["block"][role] += patterns * (1 + contested)
        tables["groups"][role] += 1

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
def shape_group(rules: Rules, tables: PatternTables, role: int, goal: int, side: int) -> int:
    """Return the number of the group that stands for a shape on one side."""
    return tables.groups[role] - 2 * (rules.goals - goal) + side


@inline
def lacking(rules: Rules, goal: int, side: int, marks: int) -> int:
    """Return the fewest marks that would complete a shape on one side."""
    fewest, shape, gaps = LACKING - 1, goal - rules.sets, ~marks >> (SIDE * side)
    for index in range(rules.placement_count[shape]):
        fewest = min(fewest, count(rules.placements[shape, index] & gaps))
    return fewest


@kernel
def _list_player(
    rules: Rules, tables: PatternTables, state: State, seat: int, fresh: int, first: int, out: Ints
) -> None:
    """Write one player's features, numbered from `first`. A low `first` means the role OWN."""
    role = OWN if first < 2 * tables.block[OWN] else RIVAL
    marks, taken = state.marks[seat] | fresh, claimed(state)
    for group in range(tables.groups[role]):
        gone = (taken >> tables.goal[role, group]) & 1
        out[group] = first + tables.first[role, group] + gone * tables.if_claimed[role, group]
    spaces = marks | blocked(rules, state, seat)
    while spaces:
        space, entry = lowest(spaces), 0
        digits = tables.digits if (marks >> space) & 1 else tables.if_blocked
        while tables.groups_of[role, space, entry] != NOTHING:
            out[tables.groups_of[role, space, entry]] += digits[role, space, entry]
            entry += 1
        spaces &= spaces - 1
    for goal in range(rules.sets, rules.goals):
        for side in range(2):
            out[shape_group(rules, tables, role, goal, side)] += lacking(rules, goal, side, marks)


@kernel
def list_features(
    rules: Rules, tables: PatternTables, state: State, seat: int, fresh: int, side: int, out: Ints
) -> None:
    """Write the features of a seat's afterstate. The seat's own come first, by their groups."""
    _list_player(rules, tables, state, seat, fresh, side * tables.block[OWN], out)
    listed, first, done = tables.groups[OWN], 2 * tables.block[OWN], 1 << seat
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
        block = first + GAPS + state.sides[rival] * tables.block[RIVAL]
        _list_player(rules, tables, state, rival, 0, block, out[listed + 1 :])
        listed += 1 + tables.groups[RIVAL]
        first += GAPS + 2 * tables.block[RIVAL]
    out[listed] = first + min(rules.rounds - state.round - 1, ROUNDS_LEFT)
    out[listed + 1] = first + ROUNDS_LEFT + 1 + (seat - active_seat(rules, state)) % rules.players


@kernel
def describe(
    rules: Rules, tables: PatternTables, state: State, seat: int, fresh: int, features: Ints
) -> tuple[int, int]:
    """Write an afterstate's features, and return the seat's lead in points and the stage."""
    side = side_after(rules, state.sides[seat], fresh)
    list_features(rules, tables, state, seat, fresh, side, features)
    goals, _, points = outcome(rules, state, seat, fresh, claimed(state))
    stage = stage_of(rules, state, goals, rivals_sets_to_go(rules, state, seat))
    return points - best_other(rules, state, seat), stage
