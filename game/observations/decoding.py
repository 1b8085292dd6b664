"""From an observation back to the view that it encodes, refusing any that no game gives."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...formats.errors import InputError
from ..arrays import Bits, Ints, Numbers
from ..compiled import count, inline, kernel, lowest, overlay
from ..compiled_sheets import Rules, SheetRules
from ..rules import (
    active_seat,
    ask_next,
    ends_game,
    lines_for,
    open_spaces,
    seats_that_can_mark,
    side_after,
    start,
)
from ..scoring import completed, score, sets_among
from ..setup import GameSetup
from ..sheets.geometry import FRONT, LINES, SIDE, SPACES
from ..state import (
    DICE,
    DRAFT,
    EXTRA,
    GOALS,
    MARK,
    NOTHING,
    OVER,
    REROLL,
    SEATS,
    STATE,
    WITH_X,
    State,
    States,
)
from .encoding import observe
from .parts import CHANGING, CHANGING_RECORD, NUMBER_BITS, SIZES
from .shown_sheets import places_in


def stacked(observations: Any) -> Numbers:
    """The array of an observation or several: from a dict, a `GameBatch` step, or a list."""
    observations = getattr(observations, "observation", observations)
    if isinstance(observations, Mapping):
        observations = observations.get("observation")
    if isinstance(observations, Sequence):
        observations = [o.get("observation") if isinstance(o, Mapping) else o for o in observations]
    try:
        return np.asarray(observations)
    except ValueError:
        return np.empty(0)


def checked_bits(observations: Any) -> Bits:
    """Whatever `stacked` takes, in either version, as int8 (games, size)."""
    given = np.atleast_2d(stacked(observations))
    if given.ndim != 2 or given.shape[1] not in SIZES or given.dtype.kind not in "biuf":
        raise InputError(
            f"an observation is an array of {SIZES[0]} numbers, or in version 1 of {SIZES[1]}; "
            f"this is {given.shape}"
        )
    ones = given == 1
    if np.count_nonzero(ones) != np.count_nonzero(given):
        raise InputError("an observation holds only zeros and ones; was this one normalised?")
    return np.ascontiguousarray(ones).view(np.int8)


def decode(setup: GameSetup, observations: Any) -> tuple[States, Ints]:
    """Return the views and their observers' seats, for whatever `checked_bits` takes."""
    given = checked_bits(observations)
    views, seats = np.zeros(len(given), STATE), np.zeros(len(given), np.int64)
    views["sheet"] = places_in(setup, given)
    possible = _decode_all(setup.sheet_rules, given, views, seats)
    if not possible or (observe(setup, views, seats, CHANGING)[0] != given[:, :CHANGING]).any():
        raise InputError("this observation shows no position of the game; was it changed?")
    return views, seats


@kernel
def _decode_all(sheet_rules: SheetRules, observations: Bits, views: States, seats: Ints) -> bool:
    for game in range(len(views)):
        record, view = overlay(observations[game], CHANGING_RECORD), views[game]
        rules = sheet_rules[view.sheet]
        seat = seats[game] = max(_index(record.seat, 0, rules.players), 0)
        start(rules, view)
        _decode_players(rules, record, view, seat)
        if not (_decode_turn(rules, record, view, seat) and _is_possible(rules, view, seat)):
            return False
    return True


@kernel
def _bits(part: Bits, first: int, length: int) -> int:
    bits = 0
    for index in range(length):
        bits |= part[first + index] << index
    return bits


@inline
def _index(part: Bits, first: int, length: int) -> int:
    bits = _bits(part, first, length)
    return lowest(bits) if bits else NOTHING


@inline
def _decode_players(rules: Rules, record: Any, view: State, seat: int) -> None:
    view.fresh[seat] = _bits(record.fresh, 0, SPACES) & rules.spaces
    for index in range(rules.players):
        other = (seat + index) % rules.players
        marks = _bits(record.marks, SPACES * index, SPACES) & rules.spaces & ~view.fresh[other]
        goals = completed(rules, marks, 0)
        firsts = _bits(record.large, GOALS * index, GOALS) & goals
        view.marks[other], view.goals[other], view.firsts[other] = marks, goals, firsts
        view.scores[other] = score(rules, marks, goals, firsts)
        view.sides[other] = side_after(rules, record.sides[2 * index + 1], view.fresh[other])
        view.slots[other] = _index(record.drafted, DICE * index, rules.players + 2)
        view.lines[other] = _index(record.lines, LINES * index, LINES)


@inline
def _decode_turn(rules: Rules, record: Any, view: State, seat: int) -> bool:
    view.throw = NOTHING
    view.round = _bits(record.round, 0, NUMBER_BITS)
    view.phase = max(_index(record.phase, 0, OVER + 1), 0)
    for slot in range(rules.players + 2):
        number = max(_index(record.numbers, WITH_X * slot, WITH_X), 0)
        view.dice[slot] = number + WITH_X * record.xs[slot]
    mover = _index(record.to_move, 0, rules.players)
    view.seat = 0 if mover == NOTHING else (seat + mover) % rules.players
    if not _placements_are_legal(rules, view):
        return False
    if view.phase == MARK or view.phase == EXTRA:
        can_mark = seats_that_can_mark(rules, view)
        view.waiting = can_mark & (~(1 << seat) | (record.waiting[0] << seat))
        if mover == NOTHING and view.waiting:
            ask_next(rules, view)
        elif view.phase == EXTRA:
            view.reach = _bits(record.targets, 0, SPACES)
            view.xs = 1 + record.xs_left[1]
        return ((view.waiting >> view.seat) & 1) != 0
    return True


@inline
def _placements_are_legal(rules: Rules, view: State) -> bool:
    """The dice show their own faces, and those seats have drafted whose turn has come."""
    for slot in range(0 if view.phase == OVER else rules.players + 2):
        on_die = False
        for face in rules.faces[slot]:
            on_die |= face == view.dice[slot]
        if not on_die:
            return False
    active, taken = active_seat(rules, view), 0
    drafted = (view.seat - active) % rules.players if view.phase == DRAFT else rules.players
    for turn in range(rules.players):
        seat = (active + turn) % rules.players
        slot, line = view.slots[seat], view.lines[seat]
        if view.phase == OVER or turn >= drafted:
            if slot != NOTHING or line != NOTHING:
                return False
        elif min(slot, line) < 0 or not ((lines_for(rules, view, seat, slot) >> line) & 1):
            return False
        else:
            taken |= 1 << slot
    return view.phase == OVER or count(taken) == drafted


@inline
def _is_possible(rules: Rules, view: State, seat: int) -> bool:
    """The round, the goals and the observer's unsettled marks fit the phase."""
    over = False
    for other in range(SEATS):
        over |= sets_among(rules, view.goals[other]) >= rules.sets_to_end
    fresh = view.fresh[seat]
    if view.round >= rules.rounds or fresh & ~open_spaces(rules, view, seat) or count(fresh) > 3:
        return False
    if view.phase == OVER:
        return not fresh and (over or ends_game(rules, view, 0))
    if over or (view.phase == REROLL and view.seat != active_seat(rules, view)):
        return False
    if view.phase == EXTRA:
        this_side = FRONT << (SIDE * view.sides[seat])
        plain = open_spaces(rules, view, seat) & this_side & ~rules.bubbles
        fits = not ((view.reach | fresh) & ~plain) and not (view.reach & fresh)
        return fits and view.reach != 0 and 1 <= count(fresh) <= 3 - view.xs
    return not fresh or (view.phase == MARK and not ((view.waiting >> seat) & 1))
