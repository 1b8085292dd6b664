"""The inputs of the network `spaces` for one sheet, all derived from the mover's observation.

In tensor shapes, B is the batch, D is the number of dice in play, and P is the number of sheets
that are scored: the mover's and, with rivals, the next seat's. A *group* is a line, a set, or one
placement of a shape.
"""

from typing import Any, NamedTuple

import numpy as np

from ...game.arrays import Bits, Floats, Ints
from ...game.compiled import count, inline, kernel
from ...game.compiled_sheets import Rules, SheetRules
from ...game.observations.parts import PHASES, ROUNDS_LEFT
from ...game.rules import active_seat, dice_left, legal_actions, number_on, side_after
from ...game.setup import GameSetup
from ...game.sheets import geometry
from ...game.sheets.geometry import LINES, SIDE, SPACES, WIDTH
from ...game.state import ACTIONS, EXTRA, NOTHING, SEATS, WITH_X, State, States

LACKING = 6  # A group lacks 1 to 5 or more marks, or 0 if it is complete or blocked.
JOKER_PLACE, PLACES = WIDTH, WIDTH + 1  # A die crosses a line at one of 5 places, or is a joker.


class SheetTables(NamedTuple):
    """The tables that describe one sheet to the network.

    Attributes:
        boards: The spaces of each group. The lines come first, then the sets, then the shapes.
        kinds: For each group, 0 if it is a line, or else 1 plus the number of its goal.
        lines_and_sets: The number of groups that are lines or sets.
        place_of: (10, 2, 6), by line, side and a die's number: the place where they cross.
    """

    boards: Ints
    kinds: Ints
    lines_and_sets: int
    place_of: Ints


class Features(NamedTuple):
    """A batch of inputs, as arrays or as tensors. All but `summary` hold small whole numbers.

    Attributes:
        summary: (B, inputs), the inputs of the hidden layers.
        nearness: (B, P, groups), one number that encodes each group's kind, whether its large
            bonus has been won, and how many marks it lacks.
        on_back: (B, P, 1), whether the player is on the back of the sheet.
        open: (B, P, 25), the open spaces of the current side.
        crossings: (B, P, D, 10, D), where a die on a line meets a second die, as `_describe_dice`
            encodes it.
        xs: (B, D), whether each die carries an X.
        placements: (B, P, D, 10), each pair of die and line that the seat has or could still take.
        xs_at: (B, 25), the extra marks that remain after marking each space.
        illegal: (B, 88), the actions that are not allowed.
    """

    summary: Any
    nearness: Any
    on_back: Any
    open: Any
    crossings: Any
    xs: Any
    placements: Any
    xs_at: Any
    illegal: Any


def plane(board: int) -> np.ndarray:
    """Return a board's bits as 50 floats."""
    return ((int(board) >> np.arange(SPACES)) & 1).astype(np.float32)


def sheet_tables(setup: GameSetup) -> SheetTables:
    """Return the tables of a setup's one sheet."""
    sheet = setup.sheet
    lines = (geometry.line_board(side, line, sheet.size) for side, line in np.ndindex(2, LINES))
    groups = [(board, 0) for board in lines if board]
    lines_and_sets = len(groups) + len(sheet.icons)
    groups += [(board, kind) for kind, goal in enumerate(sheet.goals, 1) for board in goal.boards]
    place_of = np.full((LINES, 2, WITH_X), JOKER_PLACE)
    for line, side in np.ndindex(LINES, 2):
        numbers = sheet.sides[side].numbers(1 - line // WIDTH)
        place_of[line, side, list(numbers)] = range(sheet.size)
    boards, kinds = np.array(groups, np.int64).T.copy()
    return SheetTables(boards, kinds, lines_and_sets, place_of)


def summary_size(setup: GameSetup, tables: SheetTables) -> int:
    """Return the length of `Features.summary`."""
    by_player = setup.players * (SPACES + 1 + len(setup.sheet.goals))
    by_sheet = min(setup.players, 2) * tables.lines_and_sets
    return by_player + by_sheet + PHASES + SEATS + ROUNDS_LEFT


def features(setup: GameSetup, tables: SheetTables, states: States) -> Features:
    """Return the network's inputs for states that await a move."""
    sheets, dice = min(setup.players, 2), setup.players + 2

    def small(*shape: int) -> Bits:
        return np.zeros((len(states), *shape), np.uint8)

    out = Features(
        summary=np.zeros((len(states), summary_size(setup, tables)), np.float32),
        nearness=small(sheets, len(tables.boards)),
        on_back=small(sheets, 1),
        open=small(sheets, SIDE),
        crossings=small(sheets, dice, LINES, dice),
        xs=small(dice),
        placements=small(sheets, dice, LINES),
        xs_at=small(SIDE),
        illegal=np.ones((len(states), ACTIONS), np.bool_),
    )
    _describe_all(setup.sheet_rules, tables, states, out)
    return out


@kernel
def _describe_all(
    sheet_rules: SheetRules, tables: SheetTables, states: States, out: Features
) -> None:
    """Fill in `out`. A summary has the players' marks, sides and goals, the groups and the turn."""
    rules = sheet_rules[0]
    players, sheets = rules.players, out.open.shape[1]
    first_side = players * SPACES
    first_goal, first_group = first_side + players, first_side + players * (1 + rules.goals)
    first_phase = first_group + sheets * tables.lines_and_sets
    for row in range(len(states)):
        state, summary = states[row], out.summary[row]
        anyones, claimed = state.fresh[state.seat], 0
        for seat in range(players):
            anyones, claimed = anyones | state.marks[seat], claimed | state.goals[seat]
        for index in range(players):
            seat = (state.seat + index) % players
            fresh = state.fresh[seat] if index == 0 else 0  # A rival's new marks are secret.
            marks, side = state.marks[seat] | fresh, side_after(rules, state.sides[seat], fresh)
            _write_bits(summary, index * SPACES, marks, SPACES)
            summary[first_side + index] = side
            _write_bits(summary, first_goal + index * rules.goals, state.goals[seat], rules.goals)
            if index >= sheets:
                continue
            blocked = rules.hives & anyones & ~marks
            for group, board in enumerate(tables.boards):
                kind = tables.kinds[group]
                is_live = not (board & blocked or (state.goals[seat] << 1 >> kind) & 1)
                lacks = min(count(board & ~marks), LACKING - 1) * is_live
                is_claimed = (claimed << 1 >> kind) & 1
                out.nearness[row, index, group] = (2 * kind + is_claimed) * LACKING + lacks
                if lacks and group < tables.lines_and_sets:
                    summary[first_group + index * tables.lines_and_sets + group] = 1 / lacks
            out.on_back[row, index, 0] = side
            open_here = (rules.spaces & ~marks & ~blocked) >> (SIDE * side)
            for space in range(SIDE):
                out.open[row, index, space] = (open_here >> space) & 1
            dice = out.crossings[row, index], out.placements[row, index]
            _describe_dice(rules, tables, state, seat, side, *dice)
        summary[first_phase + state.phase] = 1
        summary[first_phase + PHASES + (active_seat(rules, state) - state.seat) % players] = 1
        rounds_left = min(rules.rounds - state.round - 1, ROUNDS_LEFT)
        _write_bits(summary, first_phase + PHASES + SEATS, (1 << rounds_left) - 1, ROUNDS_LEFT)
        _describe_moves(rules, tables, state, out.xs[row], out.xs_at[row], out.illegal[row])


@kernel
def _write_bits(summary: Floats, start: int, bits: int, length: int) -> None:
    for bit in range(length):
        summary[start + bit] = (bits >> bit) & 1


@inline
def _describe_dice(
    rules: Rules,
    tables: SheetTables,
    state: State,
    seat: int,
    side: int,
    crossings: Bits,
    placements: Bits,
) -> None:
    """Fill in one player's `crossings` and `placements`.

    A crossing is an index, counted from 1, into a table by Xs, line and place (MAX_MARKS, 10, 6).
    It is 0 unless the second die is on the table and differs from the first.
    """
    on_table = dice_left(rules, state)
    for die in range(len(crossings)):
        face, is_on_table = state.dice[die], (on_table >> die) & 1
        for line in range(LINES if is_on_table else 0):
            place = tables.place_of[line, side, number_on(face)]
            for first in range(len(crossings)):
                xs = (face >= WITH_X) + (state.dice[first] >= WITH_X)
                crossings[first, line, die] = (first != die) * (
                    1 + (xs * LINES + line) * PLACES + place
                )
            if state.slots[seat] == NOTHING:
                placements[die, line] = (rules.lines_for[side, number_on(face)] >> line) & 1
    if state.slots[seat] != NOTHING:
        placements[state.slots[seat], state.lines[seat]] = 1


@inline
def _describe_moves(
    rules: Rules, tables: SheetTables, state: State, xs: Bits, xs_at: Bits, illegal: Bits
) -> None:
    seat, (first, bits) = state.seat, legal_actions(rules, state)
    for action in range(first, min(first + 63, ACTIONS)):
        illegal[action] = not (bits >> (action - first)) & 1
    line, on_table = state.lines[seat], dice_left(rules, state)
    common_xs = 0  # Bits for the places on the mover's line that a common X reaches.
    for die in range(len(xs)):
        xs[die] = state.dice[die] >= WITH_X
        if line != NOTHING and xs[die] and (on_table >> die) & 1:
            place = tables.place_of[line, state.sides[seat], number_on(state.dice[die])]
            common_xs |= -1 if place == JOKER_PLACE else 1 << place
    own_x = 0 if line == NOTHING else xs[state.slots[seat]]
    for space in range(SIDE):
        row, column = divmod(space, WIDTH)
        along = column if line == row else row if line == WIDTH + column else PLACES
        crossed = (common_xs >> along) & (along != PLACES)
        xs_at[space] = state.xs - 1 if state.phase == EXTRA else own_x + crossed
