"""From a state to what one seat sees of it. `decoding` is the way back."""

from typing import Any

import numpy as np

from ..arrays import Bits, Ints
from ..compiled import inline, kernel, overlay, spread
from ..game.compiled_sheets import Rules, RulesPool
from ..game.rules import active_seat, blocked, crossed, dice_left, legal_actions, side_after
from ..game.setting import Setting
from ..game.state import (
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
from ..sheets.geometry import LINES, SPACES
from .parts import CHANGING_RECORD, NUMBER_BITS, PHASES, ROUNDS_LEFT
from .printed import printed

_NUMBERS, _LATER_ACTIONS = DICE * WITH_X, ACTIONS - KEEP


def observe(setting: Setting, states: States, seats: Ints | None = None) -> tuple[Bits, Bits]:
    """Observations (games, size) and masks (games, 88): each mover's, unless `seats` says whose."""
    observations = printed(setting).take(states["sheet"], axis=0)
    masks = np.empty((len(states), ACTIONS), np.int8)
    seats = np.ascontiguousarray(states["seat"] if seats is None else seats, np.int64)
    encode_all(setting.pool, states, seats, observations, masks)
    return observations, masks


@kernel
def encode_all(
    pool: RulesPool, states: States, seats: Ints, observations: Bits, masks: Bits
) -> None:
    for game in range(len(states)):
        state = states[game]
        encode(pool[state.sheet], state, seats[game], observations[game], masks[game])


@inline
def encode(rules: Rules, state: State, seat: int, observation: Bits, mask: Bits) -> None:
    """Write what `seat` knows into an observation that began as a copy of `printed`."""
    first, bits = legal_actions(rules, state) if seat == state.seat else (0, 0)
    spread(mask, 0, 0 if first else bits, KEEP)
    spread(mask, KEEP, bits << (first - KEEP) if first else 0, _LATER_ACTIONS)
    out = overlay(observation, CHANGING_RECORD)
    _encode_players(rules, state, seat, out)
    _encode_dice(rules, state, out)
    _encode_turn(rules, state, seat, out)
    spread(out.fresh, 0, state.fresh[seat], SPACES)
    spread(out.blocked, 0, blocked(rules, state, seat), SPACES)
    spread(out.round, 0, state.round, NUMBER_BITS)
    rounds_left = min(rules.rounds - state.round - 1, ROUNDS_LEFT)
    spread(out.rounds_left, 0, (1 << rounds_left) - 1, ROUNDS_LEFT)


@inline
def _one_hot(index: int) -> int:
    """No bit at all for NOTHING."""
    return (1 << (index + 1)) >> 1


@inline
def _turns_after(rules: Rules, seat: int, other: int) -> int:
    return other - seat + rules.players * (other < seat)


@inline
def _encode_players(rules: Rules, state: State, seat: int, out: Any) -> None:
    for other in range(rules.players):
        index, fresh = _turns_after(rules, seat, other), state.fresh[seat] * (other == seat)
        spread(out.marks, SPACES * index, state.marks[other] | fresh, SPACES)
        spread(out.large, GOALS * index, state.firsts[other], GOALS)
        spread(out.small, GOALS * index, state.goals[other] & ~state.firsts[other], GOALS)
        spread(out.sides, 2 * index, 1 << side_after(rules, state.sides[other], fresh), 2)
        spread(out.drafted, DICE * index, _one_hot(state.slots[other]), DICE)
        spread(out.lines, LINES * index, _one_hot(state.lines[other]), LINES)
    spread(out.seat, 0, 1 << seat, SEATS)
    spread(out.active, 0, 1 << _turns_after(rules, seat, active_seat(rules, state)), SEATS)


@inline
def _encode_dice(rules: Rules, state: State, out: Any) -> None:
    numbers = xs = 0
    for slot in range(0 if state.phase == OVER else rules.players + 2):
        has_x = state.dice[slot] >= WITH_X
        numbers |= 1 << (WITH_X * (slot - has_x) + state.dice[slot])
        xs |= has_x << slot
    spread(out.numbers, 0, numbers, _NUMBERS)
    spread(out.xs, 0, xs, DICE)
    spread(out.on_table, 0, 0 if state.phase == OVER else dice_left(rules, state), DICE)


@inline
def _encode_turn(rules: Rules, state: State, seat: int, out: Any) -> None:
    marking, waiting = state.phase == MARK or state.phase == EXTRA, (state.waiting >> seat) & 1
    secret = marking and seat != state.seat  # a rival's turn would give its marks away
    mover = NOTHING if secret or state.phase == OVER else _turns_after(rules, seat, state.seat)
    targets = xs = 0
    if state.phase == EXTRA and not secret:
        targets, xs = state.reach, state.xs
    elif state.lines[seat] != NOTHING and (waiting or not marking):
        targets = crossed(rules, state, seat, False)
    out.waiting[0] = waiting
    spread(out.phase, 0, 1 << (MARK if secret else state.phase), PHASES)
    spread(out.to_move, 0, _one_hot(mover), SEATS)
    spread(out.targets, 0, targets, SPACES)
    spread(out.xs_left, 0, _one_hot(xs - 1), 2)
