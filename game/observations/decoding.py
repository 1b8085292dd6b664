"""Turn observations back into game states, and refuse impossible ones."""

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
    MAX_MARKS,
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
    """Return the array inside an observation dict, a `GameBatch` step, or a list of them."""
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
    """Return observations as an int8 array of shape (games, size), or raise `InputError`.

    The argument may be anything that `stacked` accepts, in version 0 or version 1.
    """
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


def decode(setup: GameSetup, observations: Any, allow_idle: bool = False) -> tuple[States, Ints]:
    """Return the state that each observation shows, and the seat that observed it.

    Each state is a view, which lacks the secret marks of the other seats. `observations` may be
    anything that `checked_bits` accepts.

    The Parallel environment also has steps in which an observer knows that nobody has a decision
    left. They are accepted only if `allow_idle` is True, and their mover is NOTHING.
    """
    given = checked_bits(observations)
    views, seats = np.zeros(len(given), STATE), np.zeros(len(given), np.int64)
    views["sheet"] = places_in(setup, given)
    possible = _decode_all(setup.sheet_rules, given, views, seats)
    possible &= allow_idle or not (views["seat"] == NOTHING).any()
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
    """Return `length` entries of `part` as one integer, whose lowest bit is the entry `first`."""
    bits = 0
    for index in range(length):
        bits |= part[first + index] << index
    return bits


@inline
def _index(part: Bits, first: int, length: int) -> int:
    """Return the index that a one-hot range of `part` encodes, or NOTHING if it is all zeros."""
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
    """Read the round, the phase and the dice, and return False if they contradict the rules."""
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
        if mover == NOTHING and not view.waiting:
            view.seat = NOTHING
            return True
        if mover == NOTHING:
            ask_next(rules, view)
        elif view.phase == EXTRA:
            view.reach = _bits(record.targets, 0, SPACES)
            view.xs = 1 + record.xs_left[1]
        return ((view.waiting >> view.seat) & 1) != 0
    return True


@inline
def _placements_are_legal(rules: Rules, view: State) -> bool:
    """Return True if each die shows one of its faces, and the drafts so far were legal."""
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
    """Return True if the round, the goals and the observer's fresh marks agree with the phase."""
    over = False
    for other in range(SEATS):
        over |= sets_among(rules, view.goals[other]) >= rules.sets_to_end
    fresh = view.fresh[seat]
    too_many = count(fresh) > MAX_MARKS
    if view.round >= rules.rounds or fresh & ~open_spaces(rules, view, seat) or too_many:
        return False
    if view.phase == OVER:
        return not fresh and (over or ends_game(rules, view, 0))
    if over or (view.phase == REROLL and view.seat != active_seat(rules, view)):
        return False
    if view.phase == EXTRA:
        this_side = FRONT << (SIDE * view.sides[seat])
        plain = open_spaces(rules, view, seat) & this_side & ~rules.bubbles
        fits = not ((view.reach | fresh) & ~plain) and not (view.reach & fresh)
        return fits and view.reach != 0 and 1 <= count(fresh) <= MAX_MARKS - view.xs
    return not fresh or (view.phase == MARK and not ((view.waiting >> seat) & 1))
