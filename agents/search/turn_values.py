"""Stage 2 of the round search: value the turns with a value function, and keep the best.

A seat's *turn values* are a (26, 3) array: for each first space (or `NO_MARK`) and each number of
Xs, the value of the best turn. They don't depend on the dice, so they are cached for the round.
"""

import threading

import numpy as np

from ...game.arrays import Floats, Records
from ...game.compiled import inline, kernel, local, mix, spliced
from ...game.compiled_sheets import Rules
from ...game.state import MAX_MARKS, SEATS, State
from ...networks.value import ValueFunction
from ..solver.solution import Solution
from .points import Points
from .turns import MAX_TURNS, NO_MARK, TURNS, list_turns

SHAPE = (NO_MARK + 1, MAX_MARKS)
_VALUES = np.dtype([("values", np.float64, MAX_TURNS)])
_ENTRY = np.dtype([("key", np.int64), ("values", np.float64, SHAPE)])
_ENTRIES = 16_384
_threads = threading.local()

Cache = Records  # Its records have the dtype `_ENTRY`.

# The compile cache notices an edit only in an imported module, so the value functions that live
# outside `networks.value` must be named here.
AnyValues = ValueFunction | Points | Solution


def thread_cache() -> Cache:
    """This thread's cache of turn values. It serves every value function and sheet."""
    if not hasattr(_threads, "cache"):
        _threads.cache = np.zeros(_ENTRIES, _ENTRY)
    return _threads.cache


@kernel
def value_turns(
    rules: Rules, value: AnyValues, state: State, seat: int, midway: bool, out: Floats
) -> None:
    """Work out the seat's turn values. A space that it cannot mark gets minus infinity."""
    turns, values = local(TURNS), local(_VALUES).values
    list_turns(rules, state, seat, midway, turns)
    value.value_afterstates(rules, state, seat, turns.afterstates[: turns.afterstate_count], values)
    out[:] = -np.inf
    for index in range(turns.count):
        space, xs, afterstate = turns.turns[index]
        out[space, xs] = max(out[space, xs], values[afterstate])
    for space in range(NO_MARK + 1):  # extra marks are optional
        for xs in range(1, MAX_MARKS):
            out[space, xs] = max(out[space, xs - 1], out[space, xs])


@spliced
def cached_turn_values(
    rules: Rules, value: ValueFunction, cache: Cache, state: State, seat: int, out: Floats
) -> None:
    """`value_turns` for the start of a turn, from the cache if it is there."""
    key = position_key(rules, value, state, seat)
    entry = cache[key % _ENTRIES]
    if entry.key == key:
        _copy(entry.values, out)
    else:
        value_turns(rules, value, state, seat, False, out)
        _copy(out, entry.values)
        entry.key = key


@inline
def position_key(rules: Rules, value: ValueFunction, state: State, seat: int) -> int:
    """A hash of all that a seat's turn values depend on."""
    key = mix(mix(value.identity, state.sheet), SEATS * state.round + seat)
    for other in range(rules.players):
        key = mix(key, 2 * state.marks[other] + state.sides[other])
        key = mix(key, state.firsts[other])
    return key


@inline
def _copy(values: Floats, into: Floats) -> None:
    for space in range(NO_MARK + 1):
        for xs in range(MAX_MARKS):
            into[space, xs] = values[space, xs]
