"""The inputs of the value network for any sheet. No input names a sheet, a space or a goal.

Each step of the network has a table of rows, and its input is a weighted sum of some of those rows,
which `Terms` lists. *Here* is the side that the seat is on after its marks, and *there* is the
other side. A *flip* turns the sheet over.
"""

from math import prod

import numpy as np

from ....game.arrays import Floats, Ints, Struct, field
from ....game.compiled import count, inline, kernel, local, lowest
from ....game.compiled_sheets import Rules
from ....game.rules import active_seat, blocked, claimed, number_on, open_spaces, outcome
from ....game.scoring import best_other
from ....game.sheets.geometry import LINES, SPACES, WIDTH
from ....game.state import GOALS, SEATS, WITH_X, State
from ..stages import rivals_sets_to_go, sets_to_go
from .groups import (
    KINDS,
    LINE,
    LINE_BOARDS,
    MAX_GROUPS,
    distance_to_end,
    group_count,
    kind_and_goal,
    least_effort,
    list_missing,
    points_for,
    side_board,
    stranded,
)

MAX_TERMS = SEATS * MAX_GROUPS
FEW = 6  # Rows for a small count: one each for 0 to 4, and one for 5 or more.
MANY = 24  # Rows for a large count, likewise.


class Table:
    """A counter that gives each block of a table its rows."""

    def __init__(self) -> None:
        self.rows = 0

    def add(self, *shape: int) -> int:
        """Make room for a block of rows with this shape, and return its first row."""
        self.rows += prod(shape)
        return self.rows - prod(shape)


CONTEXT, GROUP, SPACE, HEAD = Table(), Table(), Table(), Table()

# Each comment in the four tables below names the axes of a block, other than the kind of group.
_ROUNDS_LEFT = CONTEXT.add(MANY)
_LOG_ROUNDS_LEFT = CONTEXT.add()
_DRAFT_PLACE = CONTEXT.add(SEATS, SEATS)  # (number of players, place in the draft)
_SIZE = CONTEXT.add(WIDTH + 1, 2)  # (size of the sheet, whether extra marks chain)
_XS, _JOKERS = CONTEXT.add(), CONTEXT.add()
_STAR, _ICON = CONTEXT.add(), CONTEXT.add()
_SETS_TO_GO = CONTEXT.add(4, 4)  # (the seat's sets to go, the nearest rival's sets to go)
_RIVALS_TURNS = CONTEXT.add(MANY)
_OPEN_BUBBLES = CONTEXT.add(FEW, FEW)  # (open bubbles here, open bubbles there)
_FLIPS_AND_ROUNDS = CONTEXT.add(2 * FEW)  # (rounds left minus flips left)

_MISSING = GROUP.add(KINDS, FEW, FEW)  # (spaces missing here, spaces missing there)
_MISSING_TOTAL = GROUP.add(KINDS)
_BUBBLES = GROUP.add(KINDS, 2, FEW, FEW)  # (any missing here, bubbles, spaces behind bubbles)
_TOUCHING = GROUP.add(FEW, FEW)  # (missing plain spaces, adjacent pairs of those)
_BY_HAND = GROUP.add(FEW, FEW)  # (the axes of _TOUCHING, without spaces behind bubbles)
_SPARE_FLIPS, _SPARE_TURNS = GROUP.add(KINDS, FEW), GROUP.add(KINDS, 2 * FEW)
_POINTS, _HARDNESS, _HIVES = GROUP.add(KINDS), GROUP.add(KINDS), GROUP.add(KINDS)
_RACE = GROUP.add(KINDS, FEW, FEW)  # (marks that the seat lacks, marks that a rival lacks)
_AT_STAKE = GROUP.add(FEW, FEW)  # (the axes of _RACE), weighted by the large minus the small bonus

_SPACE_KIND = SPACE.add(2, 2, 2, 2)  # (is here, is a bubble, is behind a bubble, is a beehive)
_SPACE_HARDNESS, _SPACE_XS = SPACE.add(2, 2), SPACE.add(2, 2)  # (is here, is a bubble)
_HIVE_POINTS = SPACE.add(2)
_NEIGHBOURS = SPACE.add(2, 2, 9)  # (is here, is a bubble, open spaces that an extra mark reaches)

_LEAD = HEAD.add()
_ICONS_TO_END, _TURNS_TO_END = HEAD.add(MANY), HEAD.add(MANY)
_RIVAL_GROUP = HEAD.add(SEATS - 1, KINDS, FEW, FEW)  # (the rival's rank, the axes of _MISSING)
_RIVAL_GAP = HEAD.add(SEATS - 1)
_RIVAL_BUBBLES = HEAD.add(SEATS - 1, FEW)
_RIVAL_ICONS_TO_END = HEAD.add(SEATS - 1, MANY)


class Terms(Struct):
    """A weighted sum of `count` rows of one table."""

    count: int = field(np.int64)
    rows: Ints = field(np.int32, MAX_TERMS)
    weights: Floats = field(np.float32, MAX_TERMS)


class Reading(Struct):
    """The facts that all of a seat's afterstates in one round have in common.

    Attributes:
        unit: The divisor of points, so that sheets with large and small points look alike.
        free: The board of the open spaces.
        blocked: The board of the beehives that rivals have blocked.
        hidden: The board of the spaces behind bubbles.
        taken: The bits of the goals whose large bonus has been won.
        xs: The share of the dice's faces that carry an X.
        jokers: The share of the dice's faces that are jokers.
        hardness: How seldom the dice show each space's numbers. A usual space has about 0.
        xs_at: The number of Xs to expect on the two dice that reach each space.
        ceiling: The score that the seat would have with every open space marked.
        rivals_ceiling: The highest such score among the rivals.
        race: For each goal, the fewest marks that any rival lacks.
        rivals_turns: The fewest turns in which a rival could end the game.
    """

    unit: float = field(np.float64)
    free: int = field(np.int64)
    blocked: int = field(np.int64)
    hidden: int = field(np.int64)
    taken: int = field(np.int64)
    xs: float = field(np.float64)
    jokers: float = field(np.float64)
    hardness: Floats = field(np.float32, SPACES)
    xs_at: Floats = field(np.float32, SPACES)
    ceiling: int = field(np.int64)
    rivals_ceiling: int = field(np.int64)
    race: Ints = field(np.int64, GOALS)
    rivals_turns: int = field(np.int64)


class Context(Struct):
    """The facts that every group and space of an afterstate reads. Most afterstates share them."""

    side: int = field(np.int64)
    sets_to_go: int = field(np.int64)
    bubbles: int = field(np.int64)  # The counts of open bubbles, as `_by_side` encodes them.
    rounds_left: int = field(np.int64)


TERMS, READING, CONTEXT_RECORD = Terms.dtype, Reading.dtype, Context.dtype
MISSING = np.dtype([("boards", np.int64, MAX_GROUPS)])
_SHARES = np.dtype([("numbers", np.float64, WITH_X), ("xs", np.float64, WITH_X)])


@inline
def _add(terms: Terms, row: int, weight: float) -> None:
    terms.rows[terms.count], terms.weights[terms.count] = row, weight
    terms.count += 1


@inline
def _few(board: int) -> int:
    return min(count(board), FEW - 1)


@inline
def _by_side(board: int, side: int) -> int:
    """Return the row, in a block of FEW x FEW, for a board's counts of spaces here and there."""
    return FEW * _few(board & side_board(side)) + _few(board & ~side_board(side))


@kernel
def read_round(rules: Rules, state: State, seat: int, out: Reading, rival_terms: Terms) -> None:
    """Fill in a `Reading`, and list the head's terms for the rivals."""
    out.unit = max(rules.star, rules.hive, 2)
    for goal in range(rules.goals):
        out.unit = max(out.unit, rules.large[goal] / 2)
        out.race[goal] = FEW - 1
    out.free, out.blocked = open_spaces(rules, state, seat), blocked(rules, state, seat)
    out.taken, out.hidden, out.rivals_turns = claimed(state), 0, MANY - 1
    for space in range(SPACES):
        out.hidden |= rules.behind[space] if (rules.bubbles >> space) & 1 else 0
    out.ceiling, out.rivals_ceiling = _score_with(rules, state, seat, out.free), 0
    _read_dice(rules, out)
    rival_terms.count = 0
    for rival in range(rules.players):
        if rival != seat:
            _read_rival(rules, state, seat, rival, out, rival_terms)


@kernel
def _score_with(rules: Rules, state: State, seat: int, fresh: int) -> int:
    return outcome(rules, state, seat, fresh, claimed(state))[2]


@inline
def ceiling(rules: Rules, state: State, seat: int, reading: Reading, fresh: int, side: int) -> int:
    """Return the score that the seat would have if it marked every space it can still reach."""
    lost = stranded(rules, reading.free & ~fresh, side)
    return _score_with(rules, state, seat, reading.free & ~lost) if lost else reading.ceiling


@inline
def _read_dice(rules: Rules, out: Reading) -> None:
    shares, each = local(_SHARES), 1 / (6 * (rules.players + 2))
    shares.numbers[:] = shares.xs[:] = out.xs = 0
    for slot in range(rules.players + 2):
        for face in rules.faces[slot]:
            shares.numbers[number_on(face)] += each
            shares.xs[number_on(face)] += each * (face >= WITH_X)
            out.xs += each * (face >= WITH_X)
    out.jokers, out.hardness[:], out.xs_at[:] = shares.numbers[0], 0, 0
    for number in range(1, WITH_X):
        named = shares.numbers[number] + out.jokers + 0.03
        hardness, xs = -np.log(named) - 1, (shares.xs[number] + shares.xs[0]) / named
        lines = rules.lines_for[0, number] | (rules.lines_for[1, number] << LINES)
        while lines:
            spaces, lines = LINE_BOARDS[lowest(lines)], lines & (lines - 1)
            while spaces:
                out.hardness[lowest(spaces)] += hardness
                out.xs_at[lowest(spaces)] += xs
                spaces &= spaces - 1


@inline
def _read_rival(
    rules: Rules, state: State, seat: int, rival: int, out: Reading, terms: Terms
) -> None:
    rank = 0  # By score, among the seat's rivals.
    for other in range(rules.players):
        rank += other != seat and (state.scores[other], other) > (state.scores[rival], rival)
    side, goals, missing = state.sides[rival], state.goals[rival], local(MISSING).boards
    free, barred = open_spaces(rules, state, rival), blocked(rules, state, rival)
    list_missing(rules, free, barred, goals, side, missing)
    for group in range(group_count(rules)):
        board = missing[group]
        if board:
            kind, goal = kind_and_goal(rules, group)
            row = _RIVAL_GROUP + FEW * FEW * (KINDS * rank + kind) + _by_side(board, side)
            _add(terms, row, points_for(rules, group, board, barred, out.taken) / out.unit)
            if kind != LINE:
                out.race[goal] = min(out.race[goal], count(board))
    icons, turns = distance_to_end(rules, free, goals, side)
    out.rivals_turns = min(out.rivals_turns, turns)
    most = _score_with(rules, state, rival, free & ~stranded(rules, free, side))
    out.rivals_ceiling = max(out.rivals_ceiling, most)
    gap = best_other(rules, state, seat) - state.scores[rival]
    _add(terms, _RIVAL_GAP + rank, gap / out.unit)
    _add(terms, _RIVAL_BUBBLES + FEW * rank + _few(free & rules.bubbles & side_board(side)), 1.0)
    _add(terms, _RIVAL_ICONS_TO_END + MANY * rank + min(icons, MANY - 1), 1.0)


@inline
def read_context(rules: Rules, state: State, free: int, goals: int, side: int, out: Context) -> int:
    """Fill in an afterstate's `Context`, and return a number that identifies it."""
    out.side, out.sets_to_go = side, max(sets_to_go(rules, goals), 0)
    out.bubbles = _by_side(free & rules.bubbles, side)
    out.rounds_left = rules.rounds - state.round - 1
    return 8 * out.bubbles + 2 * out.sets_to_go + side


@inline
def _flips_left(context: Context) -> int:
    """Return how many flips remain possible. Each flip uses a bubble of the current side."""
    return min(2 * (context.bubbles // FEW), 2 * (context.bubbles % FEW) + 1)


@inline
def _surplus(difference: int, rows: int) -> int:
    """Return the row for a surplus. Row 0 stands for any shortage, and row 1 for just enough."""
    return min(max(difference + 1, 0), rows - 1)


@kernel
def list_context(
    rules: Rules, state: State, seat: int, reading: Reading, context: Context, out: Terms
) -> None:
    """List the terms of an afterstate's context."""
    rounds_left, rivals_to_go = context.rounds_left, rivals_sets_to_go(rules, state, seat)
    place = (seat - active_seat(rules, state)) % rules.players
    out.count = 0
    _add(out, _ROUNDS_LEFT + min(rounds_left, MANY - 1), 1.0)
    _add(out, _LOG_ROUNDS_LEFT, np.log(rounds_left + 1.0) - 2)
    _add(out, _DRAFT_PLACE + SEATS * (rules.players - 1) + place, 1.0)
    _add(out, _SIZE + count(rules.row_starts) + rules.chain, 1.0)  # Each size has two rows.
    _add(out, _XS, 3 * reading.xs - 1)
    _add(out, _JOKERS, 6 * reading.jokers - 1)
    _add(out, _STAR, rules.star / reading.unit)
    _add(out, _ICON, 2 / reading.unit)
    _add(out, _SETS_TO_GO + 4 * context.sets_to_go + rivals_to_go, 1.0)
    _add(out, _OPEN_BUBBLES + context.bubbles, 1.0)
    _add(out, _FLIPS_AND_ROUNDS + _surplus(rounds_left - _flips_left(context) + 2, 2 * FEW), 1.0)
    if rules.players > 1:
        _add(out, _RIVALS_TURNS + reading.rivals_turns, 1.0)


@inline
def group_weight(rules: Rules, reading: Reading, group: int, missing: int) -> float:
    """Return the points for finishing a group, divided by `Reading.unit`."""
    return points_for(rules, group, missing, reading.blocked, reading.taken) / reading.unit


@kernel
def list_group(
    rules: Rules, reading: Reading, context: Context, group: int, missing: int, out: Terms
) -> int:
    """List a group's terms, and return the board of the spaces that get its message.

    Those are the spaces that the group lacks, and the bubbles that have such a space behind them.
    """
    kind, goal = kind_and_goal(rules, group)
    plain, spaces, behind, side = missing & ~rules.bubbles, missing, 0, context.side
    by_hand, touching, touching_by_hand, hardness = plain & ~reading.hidden, 0, 0, 0.0
    while spaces:
        space, spaces = lowest(spaces), spaces & (spaces - 1)
        behind |= rules.behind[space]
        hardness += reading.hardness[space]
        touching += ((plain >> space) & 1) * count(rules.neighbours[space] & plain)
        touching_by_hand += ((by_hand >> space) & 1) * count(rules.neighbours[space] & by_hand)
    flips, turns = least_effort(rules, reading.hidden, missing, side)
    bubbles = FEW * _few(missing & rules.bubbles) + _few(missing & reading.hidden)
    any_here = (missing & side_board(side)) != 0
    out.count = 0
    _add(out, _MISSING + FEW * FEW * kind + _by_side(missing, side), 1.0)
    _add(out, _MISSING_TOTAL + kind, count(missing) / 3 - 1)
    _add(out, _BUBBLES + FEW * FEW * (2 * kind + any_here) + bubbles, 1.0)
    _add(out, _TOUCHING + FEW * _few(plain) + min(touching // 2, FEW - 1), 1.0)
    _add(out, _BY_HAND + FEW * _few(by_hand) + min(touching_by_hand // 2, FEW - 1), 1.0)
    _add(out, _SPARE_FLIPS + FEW * kind + _surplus(_flips_left(context) - flips, FEW), 1.0)
    _add(out, _SPARE_TURNS + 2 * FEW * kind + _surplus(context.rounds_left - turns, 2 * FEW), 1.0)
    _add(out, _POINTS + kind, group_weight(rules, reading, group, missing))
    _add(out, _HARDNESS + kind, hardness / 3)
    if missing & rules.hives:
        _add(out, _HIVES + kind, count(missing & rules.hives))
    if rules.players > 1 and kind != LINE and not ((reading.taken >> goal) & 1):
        race = FEW * _few(missing) + reading.race[goal]
        _add(out, _RACE + FEW * FEW * kind + race, 1.0)
        _add(out, _AT_STAKE + race, (rules.large[goal] - rules.small[goal]) / reading.unit)
    return missing | (behind & rules.bubbles)


@inline
def list_space(rules: Rules, reading: Reading, side: int, space: int, out: Terms) -> None:
    """List a space's terms, except for `neighbours_row`, which changes with the marks."""
    here, bubble = (side_board(side) >> space) & 1, (rules.bubbles >> space) & 1
    hidden, hive = (reading.hidden >> space) & 1, (rules.hives >> space) & 1
    out.count = 0
    _add(out, _SPACE_KIND + 8 * here + 4 * bubble + 2 * hidden + hive, 1.0)
    _add(out, _SPACE_HARDNESS + 2 * here + bubble, reading.hardness[space])
    _add(out, _SPACE_XS + 2 * here + bubble, 2 * reading.xs_at[space] - 1)
    if hive:
        _add(out, _HIVE_POINTS + here, rules.hive / reading.unit)


@inline
def neighbours_row(rules: Rules, free: int, side: int, space: int) -> int:
    """Return the row for the number of open spaces that an extra mark reaches from a space."""
    here, bubble = (side_board(side) >> space) & 1, (rules.bubbles >> space) & 1
    return _NEIGHBOURS + 9 * (2 * here + bubble) + count(rules.neighbours[space] & free)


@inline
def list_head(rules: Rules, free: int, goals: int, side: int, lead: float, out: Terms) -> None:
    """List the head's terms for the seat itself. `lead` is divided by `Reading.unit`."""
    icons, turns = distance_to_end(rules, free, goals, side)
    out.count = 0
    _add(out, _ICONS_TO_END + min(icons, MANY - 1), 1.0)
    _add(out, _TURNS_TO_END + min(turns, MANY - 1), 1.0)
    if rules.players > 1:
        _add(out, _LEAD, lead)
