"""Observations: a seat's view as a flat array of zeros and ones. `decoding` is the way back.

Seats count from the observer: index 0 is the observer, and 1 the next in turn.
docs/environment.md explains each part.
"""

from functools import lru_cache
from math import prod
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..compiled import inline, kernel, spread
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
    Array,
    Rules,
    State,
)
from ..sheets import geometry
from ..sheets.geometry import LINES, SPACES, WIDTH
from ..sheets.model import MAX_ICONS

PLANE = (2, WIDTH, WIDTH)
ROUND_BITS = 7
ROUNDS_LEFT = 20
_PHASES, _NUMBERS, _LATER_ACTIONS = OVER + 1, DICE * WITH_X, ACTIONS - KEEP

_CHANGING = {
    "marks": (SEATS, *PLANE),
    "fresh": PLANE,
    "blocked": PLANE,
    "targets": PLANE,
    "sides": (SEATS, 2),
    "large": (SEATS, GOALS),
    "small": (SEATS, GOALS),
    "numbers": (DICE, WITH_X),
    "xs": (DICE,),
    "on_table": (DICE,),
    "drafted": (SEATS, DICE),
    "lines": (SEATS, 2, WIDTH),
    "seat": (SEATS,),
    "active": (SEATS,),
    "to_move": (SEATS,),
    "phase": (_PHASES,),
    "waiting": (1,),
    "xs_left": (2,),
    "round": (ROUND_BITS,),
    "rounds_left": (ROUNDS_LEFT,),
}
_PRINTED = {
    "seated": (SEATS,),
    "spaces": PLANE,
    "bubbles": PLANE,
    "hives": PLANE,
    "icons": (MAX_ICONS, *PLANE),
    "line_numbers": (2, 2, WIDTH, WIDTH),
}


class Part(NamedTuple):
    """Where a named part lies in the observation, and the shape that it has."""

    slice: slice
    shape: tuple[int, ...]

    def of(self, observation: Any) -> Any:
        """This part of an array or tensor of observations, in its shape."""
        return observation[..., self.slice].reshape(*observation.shape[:-1], *self.shape)


def _lay_out() -> dict[str, Part]:
    parts, start = {}, 0
    for name, shape in (_CHANGING | _PRINTED).items():
        parts[name] = Part(slice(start, start + prod(shape)), shape)
        start += prod(shape)
    return parts


OBSERVATION_PARTS = MappingProxyType(_lay_out())
SIZE = OBSERVATION_PARTS["line_numbers"].slice.stop
CHANGING = OBSERVATION_PARTS["seated"].slice.start  # all from here on is constant in a setting

# The same bytes with names, for kernels. Each part is flat.
RECORD = np.dtype([(name, np.int8, (prod(p.shape),)) for name, p in OBSERVATION_PARTS.items()])


def as_records(observations: Array) -> Array:
    """View (games, SIZE) observations as (games,) records."""
    return observations.view(RECORD)[:, 0]


@lru_cache(maxsize=64)
def printed(setting: Setting) -> Array:
    """One observation with only its constant parts filled in. Copy it, then `encode` into it."""
    sheet, observation = setting.sheet, np.zeros(SIZE, np.int8)
    record = observation.view(RECORD)[0]
    record["seated"][: setting.players] = 1
    for name in ("spaces", "bubbles", "hives"):
        record[name][geometry.spaces_in(int(setting.rules[name][0]))] = 1
    for index, goal in enumerate(sheet.goals[: len(sheet.icons)]):
        record["icons"].reshape(-1, SPACES)[index, geometry.spaces_in(goal.boards[0])] = 1
    line_numbers = OBSERVATION_PARTS["line_numbers"].of(observation)
    for side, axis in np.ndindex(2, 2):
        for index, number in enumerate(sheet.sides[side].numbers(axis)):
            line_numbers[side, axis, index, number - 1] = 1
    observation.flags.writeable = False
    return observation


def blank(setting: Setting, games: int) -> tuple[Array, Array]:
    """Arrays for `encode` to fill: (games, SIZE) observations and (games, 88) masks."""
    observations = np.empty((games, SIZE), np.int8)
    observations[:] = printed(setting)
    return observations, np.empty((games, ACTIONS), np.int8)


def observe(setting: Setting, states: Array, seats: Array | None = None) -> tuple[Array, Array]:
    """Observations and masks of states or views: each mover's, unless `seats` says whose."""
    observations, masks = blank(setting, len(states))
    seats = np.ascontiguousarray(states["seat"] if seats is None else seats, np.int64)
    encode_all(setting.rules, states, seats, as_records(observations), masks)
    return observations, masks


@kernel
def encode_all(rules: Array, states: Array, seats: Array, records: Array, masks: Array) -> None:
    for game in range(len(states)):
        encode(rules[0], states[game], seats[game], records[game])
        encode_mask(rules[0], states[game], seats[game], masks[game])


@inline
def encode_mask(rules: Rules, state: State, seat: int, mask: Array) -> None:
    first, bits = legal_actions(rules, state) if seat == state.seat else (0, 0)
    spread(mask, 0, 0 if first else bits, KEEP)
    spread(mask, KEEP, bits << first - KEEP if first else 0, _LATER_ACTIONS)


@inline
def encode(rules: Rules, state: State, seat: int, out: Any) -> None:
    """Write what `seat` knows into a record that began as a copy of `printed`."""
    _encode_players(rules, state, seat, out)
    _encode_dice(rules, state, out)
    _encode_turn(rules, state, seat, out)
    spread(out.fresh, 0, state.fresh[seat], SPACES)
    spread(out.blocked, 0, blocked(rules, state, seat), SPACES)
    spread(out.round, 0, state.round, ROUND_BITS)
    rounds_left = min(rules.rounds - state.round - 1, ROUNDS_LEFT)
    spread(out.rounds_left, 0, (1 << rounds_left) - 1, ROUNDS_LEFT)


@inline
def _one_hot(index: int) -> int:
    """No bit at all for NOTHING."""
    return 1 << index + 1 >> 1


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
        numbers |= 1 << WITH_X * (slot - has_x) + state.dice[slot]
        xs |= has_x << slot
    spread(out.numbers, 0, numbers, _NUMBERS)
    spread(out.xs, 0, xs, DICE)
    spread(out.on_table, 0, 0 if state.phase == OVER else dice_left(rules, state), DICE)


@inline
def _encode_turn(rules: Rules, state: State, seat: int, out: Any) -> None:
    marking, waiting = state.phase == MARK or state.phase == EXTRA, state.waiting >> seat & 1
    secret = marking and seat != state.seat  # who is asked, and for what, gives their marks away
    mover = NOTHING if secret or state.phase == OVER else _turns_after(rules, seat, state.seat)
    targets = xs = 0
    if state.phase == EXTRA and not secret:
        targets, xs = state.reach, state.xs
    elif state.lines[seat] != NOTHING and (waiting or not marking):
        targets = crossed(rules, state, seat, False)
    out.waiting[0] = waiting
    spread(out.phase, 0, 1 << (MARK if secret else state.phase), _PHASES)
    spread(out.to_move, 0, _one_hot(mover), SEATS)
    spread(out.targets, 0, targets, SPACES)
    spread(out.xs_left, 0, _one_hot(xs - 1), 2)
