"""What the space network is told of a position. All of it follows from the mover's observation.

In shapes, B is the batch, D the dice in play and P the sheets that are scored: the mover's and,
with rivals, the next seat's. A *group* is a line, a set, or one place for a shape.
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

LACKING = 6  # a group lacks 0 (done or blocked) to 5 or more marks
JOKER_PLACE, PLACES = WIDTH, WIDTH + 1  # where along a line a die can cross it


class Layout(NamedTuple):
    """Tables of one printed sheet."""

    boards: Ints  # (groups,) the lines, then the sets, then the shapes
    kinds: Ints  # (groups,) 0 for a line, or 1 + the goal
    lines_and_sets: int
    place_of: Ints  # (10, 2, 6) by line, side and number: where along the line it crosses


class Features(NamedTuple):
    """Arrays, or tensors. All but `summary` hold small whole numbers."""

    summary: Any  # (B, inputs) for the hidden layers
    nearness: Any  # (B, P, groups) the kind of group, whether it is claimed, and what it lacks
    on_back: Any  # (B, P, 1)
    open: Any  # (B, P, 25) on the current side
    crossings: Any  # (B, P, D, 10, D) for a die, its line and a second die; see `_describe_dice`
    xs: Any  # (B, D)
    placements: Any  # (B, P, D, 10) each die and line that the seat has, or could yet take
    xs_at: Any  # (B, 25) the Xs left after marking each space
    illegal: Any  # (B, 88)


def plane(board: int) -> np.ndarray:
    return ((int(board) >> np.arange(SPACES)) & 1).astype(np.float32)


def layout_of(setup: GameSetup) -> Layout:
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
    return Layout(boards, kinds, lines_and_sets, place_of)


def summary_size(setup: GameSetup, layout: Layout) -> int:
    by_player = setup.players * (SPACES + 1 + len(setup.sheet.goals))
    by_sheet = min(setup.players, 2) * layout.lines_and_sets
    return by_player + by_sheet + PHASES + SEATS + ROUNDS_LEFT


def features(setup: GameSetup, layout: Layout, states: States) -> Features:
    sheets, dice = min(setup.players, 2), setup.players + 2

    def small(*shape: int) -> Bits:
        return np.zeros((len(states), *shape), np.uint8)

    out = Features(
        summary=np.zeros((len(states), summary_size(setup, layout)), np.float32),
        nearness=small(sheets, len(layout.boards)),
        on_back=small(sheets, 1),
        open=small(sheets, SIDE),
        crossings=small(sheets, dice, LINES, dice),
        xs=small(dice),
        placements=small(sheets, dice, LINES),
        xs_at=small(SIDE),
        illegal=np.ones((len(states), ACTIONS), np.bool_),
    )
    _describe_all(setup.sheet_rules, layout, states, out)
    return out


@kernel
def _describe_all(sheet_rules: SheetRules, layout: Layout, states: States, out: Features) -> None:
    """The summary has the players' marks, sides and goals, the groups, and then the turn."""
    rules = sheet_rules[0]
    players, sheets = rules.players, out.open.shape[1]
    first_side = players * SPACES
    first_goal, first_group = first_side + players, first_side + players * (1 + rules.goals)
    first_phase = first_group + sheets * layout.lines_and_sets
    for row in range(len(states)):
        state, summary = states[row], out.summary[row]
        anyones, claimed = state.fresh[state.seat], 0
        for seat in range(players):
            anyones, claimed = anyones | state.marks[seat], claimed | state.goals[seat]
        for index in range(players):
            seat = (state.seat + index) % players
            fresh = state.fresh[seat] if index == 0 else 0  # a rival's are secret
            marks, side = state.marks[seat] | fresh, side_after(rules, state.sides[seat], fresh)
            _write_bits(summary, index * SPACES, marks, SPACES)
            summary[first_side + index] = side
            _write_bits(summary, first_goal + index * rules.goals, state.goals[seat], rules.goals)
            if index >= sheets:
                continue
            blocked = rules.hives & anyones & ~marks
            for group, board in enumerate(layout.boards):
                kind = layout.kinds[group]
                is_live = not (board & blocked or (state.goals[seat] << 1 >> kind) & 1)
                lacks = min(count(board & ~marks), LACKING - 1) * is_live
                is_claimed = (claimed << 1 >> kind) & 1
                out.nearness[row, index, group] = (2 * kind + is_claimed) * LACKING + lacks
                if lacks and group < layout.lines_and_sets:
                    summary[first_group + index * layout.lines_and_sets + group] = 1 / lacks
            out.on_back[row, index, 0] = side
            open_here = (rules.spaces & ~marks & ~blocked) >> (SIDE * side)
            for space in range(SIDE):
                out.open[row, index, space] = (open_here >> space) & 1
            dice = out.crossings[row, index], out.placements[row, index]
            _describe_dice(rules, layout, state, seat, side, *dice)
        summary[first_phase + state.phase] = 1
        summary[first_phase + PHASES + (active_seat(rules, state) - state.seat) % players] = 1
        rounds_left = min(rules.rounds - state.round - 1, ROUNDS_LEFT)
        _write_bits(summary, first_phase + PHASES + SEATS, (1 << rounds_left) - 1, ROUNDS_LEFT)
        _describe_moves(rules, layout, state, out.xs[row], out.xs_at[row], out.illegal[row])


@kernel
def _write_bits(summary: Floats, start: int, bits: int, length: int) -> None:
    for bit in range(length):
        summary[start + bit] = (bits >> bit) & 1


@inline
def _describe_dice(
    rules: Rules,
    layout: Layout,
    state: State,
    seat: int,
    side: int,
    crossings: Bits,
    placements: Bits,
) -> None:
    """A crossing is an entry of a table by Xs, line and place (3, 10, 6), numbered from 1.

    It is 0 unless the second die is on the table, and is not the first.
    """
    on_table = dice_left(rules, state)
    for die in range(len(crossings)):
        face, is_on_table = state.dice[die], (on_table >> die) & 1
        for line in range(LINES if is_on_table else 0):
            place = layout.place_of[line, side, number_on(face)]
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
    rules: Rules, layout: Layout, state: State, xs: Bits, xs_at: Bits, illegal: Bits
) -> None:
    seat, (first, bits) = state.seat, legal_actions(rules, state)
    for action in range(first, min(first + 63, ACTIONS)):
        illegal[action] = not (bits >> (action - first)) & 1
    line, on_table = state.lines[seat], dice_left(rules, state)
    common_xs = 0  # the bits of the places along the mover's line that a common X reaches
    for die in range(len(xs)):
        xs[die] = state.dice[die] >= WITH_X
        if line != NOTHING and xs[die] and (on_table >> die) & 1:
            place = layout.place_of[line, state.sides[seat], number_on(state.dice[die])]
            common_xs |= -1 if place == JOKER_PLACE else 1 << place
    own_x = 0 if line == NOTHING else xs[state.slots[seat]]
    for space in range(SIDE):
        row, column = divmod(space, WIDTH)
        along = column if line == row else row if line == WIDTH + column else PLACES
        crossed = (common_xs >> along) & (along != PLACES)
        xs_at[space] = state.xs == 2 if state.phase == EXTRA else own_x + crossed
