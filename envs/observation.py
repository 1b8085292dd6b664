"""Observations: a seat's view as a flat array of zeros and ones. `decoding` is the way back.

Seats count from the observer: index 0 is the observer, and 1 the next in turn.
docs/environment.md explains each part.
"""

from functools import lru_cache
from math import prod
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from . import geometry
from .compiled import inline, kernel, lowest
from .geometry import LINES, SPACES, WIDTH
from .rules import active_seat, blocked, crossed, dice_left, legal_actions, side_after
from .setting import Setting
from .sheet import MAX_ICONS
from .state import (
    ACTIONS,
    DICE,
    EXTRA,
    GOALS,
    MARK,
    NOTHING,
    OVER,
    SEATS,
    WITH_X,
    Array,
    Rules,
    State,
)

PLANE = (2, WIDTH, WIDTH)
ROUND_BITS = 7
ROUNDS_LEFT = 20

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
    "phase": (OVER + 1,),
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
    encode_all(setting.rules, states, seats, observations, as_records(observations), masks)
    return observations, masks


@kernel
def encode_all(
    rules: Array, states: Array, seats: Array, flat: Array, records: Array, masks: Array
) -> None:
    """Fill `flat` and `masks`. `records` is `as_records(flat)`."""
    for game in range(len(states)):
        for index in range(CHANGING):
            flat[game, index] = 0
        encode(rules[0], states[game], seats[game], records[game])
        encode_mask(rules[0], states[game], seats[game], masks[game])


@inline
def _put(part: Array, start: int, bits: int) -> None:
    while bits:
        part[start + lowest(bits)] = 1
        bits &= bits - 1


@inline
def encode_mask(rules: Rules, state: State, seat: int, mask: Array) -> None:
    for action in range(ACTIONS):
        mask[action] = 0
    if seat == state.seat:
        first, bits = legal_actions(rules, state)
        _put(mask, first, bits)


@kernel
def encode(rules: Rules, state: State, seat: int, out: Any) -> None:
    """Write what `seat` knows into a record whose changing parts are zero."""
    _encode_players(rules, state, seat, out)
    _encode_turn(rules, state, seat, out)
    _put(out.fresh, 0, state.fresh[seat])
    _put(out.blocked, 0, blocked(rules, state, seat))
    left = 0 if state.phase == OVER else dice_left(rules, state)
    for slot in range(0 if state.phase == OVER else rules.players + 2):
        has_x = state.dice[slot] >= WITH_X
        out.numbers[WITH_X * (slot - has_x) + state.dice[slot]] = 1
        out.xs[slot] = has_x
        out.on_table[slot] = left >> slot & 1
    for bit in range(ROUND_BITS):
        out.round[bit] = state.round >> bit & 1
    for index in range(ROUNDS_LEFT):
        out.rounds_left[index] = state.round + 1 + index < rules.rounds


@inline
def _encode_players(rules: Rules, state: State, seat: int, out: Any) -> None:
    other = seat
    for index in range(rules.players):
        fresh = state.fresh[seat] if index == 0 else 0
        _put(out.marks, SPACES * index, state.marks[other] | fresh)
        _put(out.large, GOALS * index, state.firsts[other])
        _put(out.small, GOALS * index, state.goals[other] & ~state.firsts[other])
        out.sides[2 * index + side_after(rules, state.sides[other], fresh)] = 1
        if state.slots[other] != NOTHING:
            out.drafted[DICE * index + state.slots[other]] = 1
            out.lines[LINES * index + state.lines[other]] = 1
        out.active[index] = other == active_seat(rules, state)
        other = other + 1 if other + 1 < rules.players else 0


@inline
def _encode_turn(rules: Rules, state: State, seat: int, out: Any) -> None:
    marking = state.phase == MARK or state.phase == EXTRA
    waiting = state.waiting >> seat & 1
    out.seat[seat] = 1
    out.waiting[0] = waiting
    if marking and seat != state.seat:  # who is asked, and what for, would give their marks away
        out.phase[MARK] = 1
    else:
        out.phase[state.phase] = 1
        out.to_move[(state.seat - seat) % rules.players] = state.phase != OVER
    if state.phase == EXTRA and seat == state.seat:
        _put(out.targets, 0, state.reach)
        out.xs_left[state.xs - 1] = 1
    elif state.lines[seat] != NOTHING and (waiting or not marking):
        _put(out.targets, 0, crossed(rules, state, seat, False))
