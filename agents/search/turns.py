"""What each way to mark is worth to a seat in this round: the half of the search without dice.

A seat's *table* gives, for each space and each number of Xs, the worth of the best turn that
starts there. It depends only on the position at the start of the round, so it is remembered.
"""

import threading
from typing import Any

import numpy as np

from ...envs.compiled import inline, kernel, lowest, mix, spliced
from ...envs.game.rules import marked_with, open_spaces, reach_after
from ...envs.game.state import ACTIONS, DICE, SEATS, STATE, WITH_X, Array, Rules, State
from ...envs.sheets.geometry import LINES, SIDE
from ..value.learnt import PATH, Judge, judge_all

NO_MARK = SIDE  # a table's entry for passing
TABLE = (SIDE + 1, 3)
MAX_TURNS = 1024  # 25 spaces, each with 1 + 8 + 28 ways to use its Xs
MEMORY = 16_384

# The search's working memory. Kernels allocate nothing, so each thread has one of these.
SCRATCH = np.dtype(
    [
        ("path", PATH),
        ("freshes", np.int64, MAX_TURNS),  # the different afterstates
        ("worths", np.float64, MAX_TURNS),
        ("seen", np.int16, MAX_TURNS),  # hash of an afterstate -> perhaps its index
        ("turns", np.int16, (MAX_TURNS, 3)),  # first space, Xs used, afterstate
        ("afterstate_count", np.int64),
        ("turn_count", np.int64),
        ("tables", np.float64, (SEATS, *TABLE)),
        ("memory_keys", np.int64, MEMORY),
        ("memory", np.float64, (MEMORY, *TABLE)),
        # The rest is for `search`. Its leading indices are: seat, line, X on the own die.
        ("with_face", np.float64, (SEATS, LINES, 2, 2 * WITH_X)),
        ("with_reroll", np.float64, (SEATS, LINES, 2, DICE * DICE)),
        ("ready", np.int64, (SEATS, LINES, 2)),  # bits of what those two hold so far
        ("pick_chance", np.float64, (1 << DICE, DICE)),  # dice left, slot -> how likely
        ("pick_line", np.int64, (1 << DICE, DICE)),
        ("answers", np.float64, (3, 2)),  # two players: the value and own value after each die
        ("pairs", np.float64, (3, 6, 3, 6)),  # solo: own slot and face, common slot and face
        ("values", np.float64, ACTIONS),
        ("own_values", np.float64, ACTIONS),
        ("trial", STATE),
        ("replay", STATE),
    ],
    align=True,
)
Scratch = Any
_local = threading.local()


def scratch() -> Array:
    """This thread's SCRATCH record, in an array."""
    if not hasattr(_local, "scratch"):
        _local.scratch = np.zeros(1, SCRATCH)
    return _local.scratch


@inline
def _add_turn(work: Scratch, fresh: int, space: int, xs: int) -> None:
    slot = fresh * 0x2545F4914F6CDD1D >> 53 & MAX_TURNS - 1
    index = work.seen[slot]
    if index >= work.afterstate_count or work.freshes[index] != fresh:
        index = work.seen[slot] = work.afterstate_count
        work.freshes[index] = fresh
        work.afterstate_count += 1
    turn = work.turns[work.turn_count]
    turn[0], turn[1], turn[2] = space, xs, index
    work.turn_count += 1


@kernel
def _list_turns(rules: Rules, work: Scratch, state: State, seat: int, midway: bool) -> None:
    """List every way to mark with up to two Xs; or, `midway`, every way to finish the turn."""
    offset, free = SIDE * state.sides[seat], open_spaces(rules, state, seat)
    done, reach, xs = (state.fresh[seat], state.reach, state.xs - 1) if midway else (0, 0, 2)
    choices = reach if midway else free & (1 << SIDE) - 1 << offset
    work.afterstate_count = work.turn_count = 0
    _add_turn(work, done, NO_MARK, 0)
    while choices:
        first = lowest(choices & ~rules.bubbles or choices)  # those that turn the sheet go last
        choices &= ~(1 << first)
        one = done | marked_with(rules, first) & ~state.marks[seat]
        _add_turn(work, one, first - offset, 0)
        seconds = reach_after(rules, reach, first, not midway) & free & ~one if xs else 0
        while seconds:
            second = lowest(seconds)
            seconds &= seconds - 1
            two = one | 1 << second
            _add_turn(work, two, first - offset, 1)
            thirds = reach_after(rules, seconds, second, False) & free & ~two if xs == 2 else 0
            while thirds:
                _add_turn(work, two | thirds & -thirds, first - offset, 2)
                thirds &= thirds - 1


@kernel
def fill_table(
    rules: Rules, judge: Judge, work: Scratch, state: State, seat: int, midway: bool
) -> None:
    """Work out the seat's table. A space that it cannot mark is worth minus infinity."""
    _list_turns(rules, work, state, seat, midway)
    freshes = work.freshes[: work.afterstate_count]
    judge_all(rules, judge, work.path, state, seat, freshes, work.worths)
    table = work.tables[seat]
    table[:] = -np.inf
    for index in range(work.turn_count):
        space, xs, afterstate = work.turns[index]
        table[space, xs] = max(table[space, xs], work.worths[afterstate])
    for space in range(SIDE + 1):  # extra marks are optional
        table[space, 1] = max(table[space, 0], table[space, 1])
        table[space, 2] = max(table[space, 1], table[space, 2])
    work.ready[seat] = 0


@spliced
def load_table(rules: Rules, judge: Judge, work: Scratch, state: State, seat: int) -> None:
    """`fill_table` for the start of a turn, from memory if it is there."""
    key = mix(judge.identity, SEATS * state.round + seat)
    for other in range(rules.players):
        key = mix(key, 2 * state.marks[other] + state.sides[other])
        key = mix(key, state.firsts[other])
    slot = key % MEMORY
    if work.memory_keys[slot] == key:
        _copy(work.memory[slot], work.tables[seat])
        work.ready[seat] = 0
    else:
        fill_table(rules, judge, work, state, seat, False)
        _copy(work.tables[seat], work.memory[slot])
        work.memory_keys[slot] = key


@inline
def _copy(table: Array, into: Array) -> None:
    for space in range(SIDE + 1):
        for xs in range(3):
            into[space, xs] = table[space, xs]
