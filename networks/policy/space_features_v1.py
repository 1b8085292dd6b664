"""The inputs of the network `spaces` for any sheet, derived from a version 1 observation.

No feature says where a space lies. Each says what marking the space would do, so that what is
learnt on one sheet holds on the next.

In tensor shapes, P is the number of sheets that are described (the mover's and, with rivals, the
next seat's), and D is the number of dice in play. A line, a set or a shape *lacks* the marks that
it still needs. *Here* is the player's current side, and *there* is the other side.
"""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Bits, Floats, Ints, Struct, field
from ...game.compiled import count, inline, kernel, local, lowest
from ...game.compiled_sheets import Rules, SheetRules
from ...game.rules import (
    active_seat,
    blocked,
    claimed,
    dice_left,
    legal_actions,
    lines_for,
    marked_with,
    number_on,
    open_spaces,
    outcome,
    xs_for,
)
from ...game.scoring import best_other, sets_among
from ...game.setup import GameSetup
from ...game.sheets.geometry import FRONT, LINES, SIDE, WIDTH
from ...game.state import ACTIONS, EXTRA, MARK, NOTHING, OVER, WITH_X, State, States

LACKS = 5  # A feature "by lack" has five entries, for a lack of 1 to 4 marks and of 5 or more.
POINT = 0.2  # Scales points to a size near 1.

# The features of a space, all 0 unless it is open.
(
    OPEN,
    BUBBLE,
    HIVE,
    ENDS_GAME,
    MARKS_BEHIND,  # The space is a bubble, and the space behind it is not marked yet.
    BEHIND_BUBBLE,  # A bubble on the other side would mark this space too.
    NEIGHBOURS,  # The open spaces that an extra mark could reach from here.
    LINE_BUBBLES,  # The bubbles that the space's row and column lack.
    LINE_BEHIND_BUBBLES,  # The spaces behind bubbles that its row and column lack.
    SET_OTHER_SIDE,  # The icons that the space's set lacks on the other side.
    SET_CONTESTED,  # A rival has not finished that set, and is at least as near to doing so.
    LINES_BY_LACK,  # The space's row and column, counted by lack.
) = range(12)
BEHIND_BY_LACK = LINES_BY_LACK + LACKS  # The lines of the space that it marks behind.
SET_BY_LACK = BEHIND_BY_LACK + LACKS
POINTS = SET_BY_LACK + LACKS  # The immediate score of a mark. Later features are points too.
SET_BONUS_BY_LACK = POINTS + 1
SHAPE_BONUS_BY_LACK = SET_BONUS_BY_LACK + LACKS
SPACE_FEATURES = SHAPE_BONUS_BY_LACK + LACKS

# A position's summary describes the game first, and then each of the P sheets.
SIZE, STAR, HIVE_POINTS, ACTIVE, XS_LEFT, LEAD, PHASE = range(7)
RIVALS_TO_END = PHASE + OVER  # Three flags: a rival can end the game with 1, 2 or 3 sets.
ROUNDS_LEFT = RIVALS_TO_END + 3  # The rounds left, up to 12, as `_at_least` writes them.
GAME_SUMMARY = ROUNDS_LEFT + 13
SCORE, OPEN_HERE, OPEN_THERE, TO_END = range(4)
BUBBLES_HERE = TO_END + 3  # The open bubbles, up to 3, as `_at_least` writes them.
BUBBLES_THERE = BUBBLES_HERE + 4
# Each of the first five names is a feature by lack.
LINES_HERE, LINES_THERE, SETS, SET_BONUSES, SHAPE_BONUSES, SHEET_SUMMARY = range(
    BUBBLES_THERE + 4, BUBBLES_THERE + 5 + 5 * LACKS, LACKS
)

_ROW, _COLUMN = (1 << WIDTH) - 1, sum(1 << (WIDTH * row) for row in range(WIDTH))


class Features(NamedTuple):
    """A batch of inputs. A *draft* is a die with a line, and an index of 0 means none.

    Attributes:
        summary: (batch, GAME_SUMMARY + P * SHEET_SUMMARY), the inputs of the hidden layers.
        spaces: (batch, P, SPACE_FEATURES, 25), the features of the current side's spaces.
        reach: (batch, P, 5, D * 10), the spaces where each draft meets another die, each as the
            index 1 + 25 * Xs + space.
        lines: (batch, P, D * 10), each draft that the seat has or can take, as the index
            1 + 10 * Xs + line.
        xs: (batch, 25), the extra marks that remain to the mover after marking each space.
        legal: (batch, 88), the action mask.
    """

    summary: Floats
    spaces: Ints
    reach: Ints
    lines: Ints
    xs: Ints
    legal: Bits


class _Seat(Struct):
    """One seat's sheet as the mover knows it. `fresh`, `marks`, `open` and `blocked` are boards."""

    seat: int = field(np.int64)
    side: int = field(np.int64)
    fresh: int = field(np.int64)
    marks: int = field(np.int64)
    open: int = field(np.int64)
    blocked: int = field(np.int64)
    goals: int = field(np.int64)
    points: int = field(np.int64)


_SEAT = _Seat.dtype


def features(setup: GameSetup, states: States) -> Features:
    """Return the network's inputs for states that await a move."""
    batch, sheets, drafts = len(states), min(setup.players, 2), LINES * (setup.players + 2)
    out = Features(
        summary=np.zeros((batch, GAME_SUMMARY + sheets * SHEET_SUMMARY), np.float32),
        spaces=np.zeros((batch, sheets, SPACE_FEATURES, SIDE), np.int8),
        reach=np.zeros((batch, sheets, WIDTH, drafts), np.int8),
        lines=np.zeros((batch, sheets, drafts), np.int8),
        xs=np.zeros((batch, SIDE), np.int8),
        legal=np.zeros((batch, ACTIONS), np.int8),
    )
    _describe_all(setup.sheet_rules, states, out)
    return out


@kernel
def _describe_all(sheet_rules: SheetRules, states: States, out: Features) -> None:
    own = local(_SEAT)
    for row in range(len(states)):
        state = states[row]
        rules = sheet_rules[state.sheet]
        _describe_game(rules, state, out.summary[row])
        _describe_moves(rules, state, out.xs[row], out.legal[row])
        for index in range(out.spaces.shape[1]):
            _look_at(rules, state, (state.seat + index) % rules.players, own)
            summary = out.summary[row, GAME_SUMMARY + index * SHEET_SUMMARY :]
            _describe_spaces(rules, state, own, summary, out.spaces[row, index])
            _describe_lines(rules, own, summary, out.spaces[row, index])
            _describe_sets(rules, state, own, summary, out.spaces[row, index])
            _describe_shapes(rules, state, own, summary, out.spaces[row, index])
            if state.phase < MARK:
                _describe_drafts(rules, state, own, out.reach[row, index], out.lines[row, index])


@inline
def _look_at(rules: Rules, state: State, seat: int, own: _Seat) -> None:
    own.seat, own.side = seat, state.sides[seat]
    own.fresh = state.fresh[seat] if seat == state.seat else 0  # A rival's marks are secret.
    own.marks, own.blocked = state.marks[seat] | own.fresh, blocked(rules, state, seat)
    own.open = open_spaces(rules, state, seat) & ~own.fresh
    own.goals, _, own.points = outcome(rules, state, seat, own.fresh, claimed(state))


@inline
def _describe_game(rules: Rules, state: State, summary: Floats) -> None:
    seat, rounds_left = state.seat, rules.rounds - state.round - 1
    summary[SIZE] = count(rules.spaces & _ROW) / WIDTH
    summary[STAR], summary[HIVE_POINTS] = POINT * rules.star, POINT * rules.hive
    summary[ACTIVE], summary[XS_LEFT] = seat == active_seat(rules, state), state.xs
    if rules.players > 1:
        summary[LEAD] = POINT / 2 * (state.scores[seat] - best_other(rules, state, seat))
    summary[PHASE + min(state.phase, EXTRA)] = 1
    for rival in range(rules.players):
        to_end = rules.sets_to_end - sets_among(rules, state.goals[rival])
        for sets in range(max(to_end, 1), 4 * (rival != seat)):
            summary[RIVALS_TO_END + sets - 1] = 1
    _at_least(summary, ROUNDS_LEFT, rounds_left, 12)


@inline
def _describe_moves(rules: Rules, state: State, xs: Ints, legal: Bits) -> None:
    first, bits = legal_actions(rules, state)
    while bits:
        action, bits = lowest(bits), bits & (bits - 1)
        legal[first + action] = 1
        if state.phase == MARK and action < SIDE:
            xs[action] = xs_for(rules, state, state.seat, SIDE * state.sides[state.seat] + action)
        elif state.phase == EXTRA and action < SIDE:
            xs[action] = state.xs - 1


@kernel
def _describe_spaces(rules: Rules, state: State, own: _Seat, summary: Floats, spaces: Ints) -> None:
    here, bubbles = FRONT << (SIDE * own.side), rules.bubbles & own.open
    summary[SCORE] = POINT / 4 * own.points
    summary[OPEN_HERE] = count(own.open & here) / 10
    summary[OPEN_THERE] = count(own.open & ~here) / 10
    for sets in range(max(rules.sets_to_end - sets_among(rules, own.goals), 1), 4):
        summary[TO_END + sets - 1] = 1
    _at_least(summary, BUBBLES_HERE, count(bubbles & here), 3)
    _at_least(summary, BUBBLES_THERE, count(bubbles & ~here), 3)
    left = own.open & here
    while left:
        space, left = lowest(left), left & (left - 1)
        place, marked = space % SIDE, marked_with(rules, space) & ~own.marks
        goals, _, points = outcome(rules, state, own.seat, own.fresh | marked, claimed(state))
        spaces[OPEN, place] = 1
        spaces[BUBBLE, place] = (rules.bubbles >> space) & 1
        spaces[HIVE, place] = (rules.hives >> space) & 1
        spaces[ENDS_GAME, place] = sets_among(rules, goals) >= rules.sets_to_end
        spaces[MARKS_BEHIND, place] = count(marked) - 1
        spaces[BEHIND_BUBBLE, place] = (rules.behind[space] & bubbles) != 0
        spaces[NEIGHBOURS, place] = count(rules.neighbours[space] & own.open)
        spaces[POINTS, place] = min(points - own.points, 127)


@kernel
def _describe_lines(rules: Rules, own: _Seat, summary: Floats, spaces: Ints) -> None:
    for side in range(2):
        for line in range(LINES):
            board = _ROW << (WIDTH * line) if line < WIDTH else _COLUMN << (line - WIDTH)
            lacks = (board << (SIDE * side)) & rules.spaces & ~own.marks
            if not lacks or lacks & own.blocked:
                continue
            behind_bubbles = _behind(rules, _behind(rules, lacks) & rules.bubbles & own.open)
            if side == own.side:
                summary[LINES_HERE + _lack(lacks)] += 0.5
                _add(spaces, LINES_BY_LACK + _lack(lacks), own, lacks, 1)
                _add(spaces, LINE_BUBBLES, own, lacks, count(lacks & rules.bubbles))
                _add(spaces, LINE_BEHIND_BUBBLES, own, lacks, count(behind_bubbles))
            else:
                summary[LINES_THERE + _lack(lacks)] += 0.5
                _add(spaces, BEHIND_BY_LACK + _lack(lacks), own, _behind(rules, behind_bubbles), 1)


@kernel
def _describe_sets(rules: Rules, state: State, own: _Seat, summary: Floats, spaces: Ints) -> None:
    for goal in range(rules.sets):
        lacks, bonus = rules.set_boards[goal] & ~own.marks, _bonus(rules, state, goal)
        if not lacks:
            continue
        contested = False
        for rival in range(rules.players):
            theirs = count(rules.set_boards[goal] & ~state.marks[rival])
            contested |= rival != own.seat and 0 < theirs <= count(lacks)
        summary[SETS + _lack(lacks)] += 0.5
        summary[SET_BONUSES + _lack(lacks)] += POINT / 2 * bonus
        _add(spaces, SET_BY_LACK + _lack(lacks), own, lacks, 1)
        _add(spaces, SET_BONUS_BY_LACK + _lack(lacks), own, lacks, bonus)
        _add(spaces, SET_OTHER_SIDE, own, lacks, count(lacks & ~(FRONT << (SIDE * own.side))))
        _add(spaces, SET_CONTESTED, own, lacks, int(contested))


@kernel
def _describe_shapes(rules: Rules, state: State, own: _Seat, summary: Floats, spaces: Ints) -> None:
    """Add each shape's bonus to each space once, for the placement there that lacks least."""
    for goal in range(rules.sets, rules.goals):
        shape, bonus, counted = goal - rules.sets, _bonus(rules, state, goal), 0
        for lack in range(0 if (own.goals >> goal) & 1 else LACKS):
            board = 0
            for index in range(rules.placement_count[shape]):
                placement = int(rules.placements[shape, index]) << (SIDE * own.side)
                lacks = placement & ~own.marks
                board |= lacks if _lack(lacks) == lack and not lacks & own.blocked else 0
            if board and not counted:
                summary[SHAPE_BONUSES + lack] += POINT * bonus
            _add(spaces, SHAPE_BONUS_BY_LACK + lack, own, board & ~counted, bonus)
            counted |= board


@kernel
def _describe_drafts(rules: Rules, state: State, own: _Seat, reach: Ints, lines: Ints) -> None:
    table, drafted = dice_left(rules, state), state.slots[own.seat]
    for slot in range(rules.players + 2):
        choices = ((table >> slot) & 1) * lines_for(rules, state, own.seat, slot)
        if drafted != NOTHING:
            choices = (slot == drafted) << state.lines[own.seat]
        while choices:
            line, choices = lowest(choices), choices & (choices - 1)
            draft, own_x = LINES * slot + line, state.dice[slot] >= WITH_X
            lines[draft] = 1 + LINES * own_x + line
            others = table & ~(1 << slot)
            while others:
                face, others = state.dice[lowest(others)], others & (others - 1)
                board = rules.crossings[own.side, line, number_on(face)] & own.open
                while board:
                    place, board = lowest(board) % SIDE, board & (board - 1)
                    along = place % WIDTH if line < WIDTH else place // WIDTH
                    index = 1 + SIDE * (own_x + (face >= WITH_X)) + place
                    reach[along, draft] = max(reach[along, draft], index)


@inline
def _lack(board: int) -> int:
    return min(count(board), LACKS) - 1


@inline
def _bonus(rules: Rules, state: State, goal: int) -> int:
    return rules.small[goal] if (claimed(state) >> goal) & 1 else rules.large[goal]


@inline
def _behind(rules: Rules, board: int) -> int:
    behind = 0
    while board:
        behind, board = behind | rules.behind[lowest(board)], board & (board - 1)
    return behind


@kernel
def _add(spaces: Ints, feature: int, own: _Seat, board: int, amount: int) -> None:
    """Add `amount` to a feature of each open space of `board` on the current side."""
    places = ((board & own.open) >> (SIDE * own.side)) & FRONT
    while places:
        place, places = lowest(places), places & (places - 1)
        spaces[feature, place] = min(spaces[feature, place] + amount, 127)


@inline
def _at_least(summary: Floats, first: int, number: int, steps: int) -> None:
    """Write flags for whether `number` is at least 1 to `steps`, and then the number, scaled."""
    for step in range(min(number, steps)):
        summary[first + step] = 1
    summary[first + steps] = number / (2 * steps)
