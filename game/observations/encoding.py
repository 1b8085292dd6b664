"""Turn a game state into one seat's observation. `decoding` does the reverse."""

from typing import Any

import numpy as np

from ..arrays import Bits, Ints
from ..compiled import inline, kernel, overlay, spread
from ..compiled_sheets import Rules, SheetRules, seats_of, slots_of
from ..rules import active_seat, blocked, crossed, dice_left, legal_actions, side_after
from ..setup import GameSetup
from ..sheets.geometry import LINES, SPACES
from ..state import (
    ACTIONS,
    DICE,
    EXTRA,
    GOALS,
    KEEP,
    MARK,
    NOTHING,
    OVER,
    SEATS,
    WITH_X,
    State,
    States,
)
from .parts import CHANGING_RECORD, ROUNDS_LEFT, SIZE, part_ends
from .printed import printed

_SIDES, _BONUSES, _LATER_ACTIONS = 2 * SEATS, GOALS * SEATS, ACTIONS - KEEP

# The offsets of short neighbouring parts, packed into one integer and written at once.
_LINES, _DRAFT_BITS = part_ends("drafted", "lines")
_XS, _ON_TABLE, _DICE_BITS = part_ends("numbers", "on_table")
_ACTIVE, _TO_MOVE, _PHASE, _WAITING, _XS_LEFT, _ROUND, _LEFT, _TURN_BITS = part_ends(
    "seat", "rounds_left"
)


def observe(
    setup: GameSetup, states: States, seats: Ints | None = None, size: int = SIZE
) -> tuple[Bits, Bits]:
    """Return observations of shape (games, size) and action masks of shape (games, 88).

    Each state is observed by the seat that must move, unless `seats` names another seat.
    """
    observations = printed(setup, size).take(states["sheet"], axis=0)
    masks = np.empty((len(states), ACTIONS), np.int8)
    seats = np.ascontiguousarray(states["seat"] if seats is None else seats, np.int64)
    encode_all(setup.sheet_rules, states, seats, observations, masks)
    return observations, masks


def action_masks(setup: GameSetup, states: States, seats: Ints) -> Bits:
    """Return the masks of `observe` alone. `seats` must be int64."""
    masks = np.empty((len(states), ACTIONS), np.int8)
    _encode_masks(setup.sheet_rules, states, seats, masks)
    return masks


def observe_into(setup: GameSetup, states: States, observations: Bits, masks: Bits) -> None:
    """Write each mover's observation and mask into the given arrays."""
    blanks, seats = printed(setup, observations.shape[1]), states["seat"].astype(np.int64)
    blanks.take(states["sheet"], axis=0, out=observations, mode="clip")  # "raise" would buffer.
    encode_all(setup.sheet_rules, states, seats, observations, masks)


@kernel
def encode_all(
    sheet_rules: SheetRules, states: States, seats: Ints, observations: Bits, masks: Bits
) -> None:
    for game in range(len(states)):
        state = states[game]
        encode(sheet_rules[state.sheet], state, seats[game], observations[game], masks[game])


@kernel
def _encode_masks(sheet_rules: SheetRules, states: States, seats: Ints, masks: Bits) -> None:
    for game in range(len(states)):
        _encode_mask(sheet_rules[states[game].sheet], states[game], seats[game], masks[game])


@inline
def encode(rules: Rules, state: State, seat: int, observation: Bits, mask: Bits) -> tuple[int, int]:
    """Write what `seat` knows into `observation`, and its legal actions into `mask`.

    `observation` must already hold the parts that describe the sheet, which `printed` provides.
    Returns the result of `legal_actions`.
    """
    first, bits = _encode_mask(rules, state, seat, mask)
    out = overlay(observation, CHANGING_RECORD)
    _encode_players(rules, state, seat, out)
    _encode_dice(rules, state, out)
    _encode_turn(rules, state, seat, out)
    spread(out.fresh, 0, state.fresh[seat], SPACES)
    spread(out.blocked, 0, blocked(rules, state, seat), SPACES)
    return first, bits


@inline
def _encode_mask(rules: Rules, state: State, seat: int, mask: Bits) -> tuple[int, int]:
    first, bits = legal_actions(rules, state) if seat == state.seat else (0, 0)
    spread(mask, 0, 0 if first else bits, KEEP)
    spread(mask, KEEP, bits << (first - KEEP) if first else 0, _LATER_ACTIONS)
    return first, bits


@inline
def _one_hot(index: int) -> int:
    """Return an integer with only the bit `index` set, or 0 if `index` is NOTHING."""
    return (1 << (index + 1)) >> 1


@inline
def _turns_after(rules: Rules, seat: int, other: int) -> int:
    """Return how many places after `seat` the seat `other` sits, in the order of play."""
    return other - seat + rules.players * (other < seat)


@inline
def _encode_players(rules: Rules, state: State, seat: int, out: Any) -> None:
    sides = large = small = drafted = lines = 0
    for other in seats_of(rules):
        index, fresh = _turns_after(rules, seat, other), state.fresh[seat] * (other == seat)
        spread(out.marks, SPACES * index, state.marks[other] | fresh, SPACES)
        sides |= 1 << (2 * index + side_after(rules, state.sides[other], fresh))
        large |= state.firsts[other] << (GOALS * index)
        small |= (state.goals[other] & ~state.firsts[other]) << (GOALS * index)
        drafted |= _one_hot(state.slots[other]) << (DICE * index)
        lines |= _one_hot(state.lines[other]) << (LINES * index)
    spread(out.sides, 0, sides, _SIDES)
    spread(out.large, 0, large, _BONUSES)
    spread(out.small, 0, small, _BONUSES)
    spread(out.drafted, 0, drafted | lines << _LINES, _DRAFT_BITS)


@inline
def _encode_dice(rules: Rules, state: State, out: Any) -> None:
    numbers = xs = 0
    for slot in slots_of(rules):
        has_x = state.dice[slot] >= WITH_X
        numbers |= 1 << (WITH_X * (slot - has_x) + state.dice[slot])
        xs |= has_x << slot
    bits = numbers | xs << _XS | dice_left(rules, state) << _ON_TABLE
    spread(out.numbers, 0, 0 if state.phase == OVER else bits, _DICE_BITS)


@inline
def _encode_turn(rules: Rules, state: State, seat: int, out: Any) -> None:
    marking, waiting = state.phase == MARK or state.phase == EXTRA, (state.waiting >> seat) & 1
    secret = marking and seat != state.seat  # A rival's phase would reveal its marks.
    mover = NOTHING if secret or state.phase == OVER else _turns_after(rules, seat, state.seat)
    targets = xs = 0
    if state.phase == EXTRA and not secret:
        targets, xs = state.reach, state.xs
    elif state.lines[seat] != NOTHING and (waiting or not marking):
        targets = crossed(rules, state, seat, False)
    spread(out.targets, 0, targets, SPACES)
    rounds_left = min(rules.rounds - state.round - 1, ROUNDS_LEFT)
    bits = (
        1 << seat
        | 1 << _turns_after(rules, seat, active_seat(rules, state)) << _ACTIVE
        | _one_hot(mover) << _TO_MOVE
        | 1 << (MARK if secret else state.phase) << _PHASE
        | waiting << _WAITING
        | _one_hot(xs - 1) << _XS_LEFT
        | state.round << _ROUND
        | ((1 << rounds_left) - 1) << _LEFT
    )
    spread(out.seat, 0, bits, _TURN_BITS)
