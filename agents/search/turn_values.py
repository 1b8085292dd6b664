"""Stage 2 of the round search: ask a value function what each turn is worth.

A seat's *turn values*, of shape (26, 3), are the value of the best turn for each first space (or
`NO_MARK` for a pass) and each number of Xs. They do not depend on the dice, so they are cached for
the rest of the round.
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

Cache = Records  # Records of dtype `_ENTRY`.

# The compile cache notices an edit only in an imported module, so the value functions that live
# outside `networks.value` must be named here.
AnyValues = ValueFunction | Points | Solution


def thread_cache() -> Cache:
    """Return this thread's cache of turn values, which serves every value function and sheet."""
    if not hasattr(_threads, "cache"):
        _threads.cache = np.zeros(_ENTRIES, _ENTRY)
    return _threads.cache


@kernel
def value_turns(
    rules: Rules, value: AnyValues, state: State, seat: int, midway: bool, out: Floats
) -> None:
    """Write the turn values of `seat` to `out`. A space that it cannot mark gets minus infinity.

    If `midway` is true, the seat has made its first mark, and only its extra marks are valued.
    """
    turns, values = local(TURNS), local(_VALUES).values
    list_turns(rules, state, seat, midway, turns)
    value.value_afterstates(rules, state, seat, turns.afterstates[: turns.afterstate_count], values)
    out[:] = -np.inf
    for index in range(turns.count):
        space, xs, afterstate = turns.turns[index]
        out[space, xs] = max(out[space, xs], values[afterstate])
    for space in range(NO_MARK + 1):  # Extra marks are optional, so more Xs are never worse.
        for xs in range(1, MAX_MARKS):
            out[space, xs] = max(out[space, xs - 1], out[space, xs])


@spliced
def cached_turn_values(
    rules: Rules, value: ValueFunction, cache: Cache, state: State, seat: int, out: Floats
) -> None:
    """Write the turn values at the start of a turn to `out`, from the cache if they are there."""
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
    """Return a hash of everything on which a seat's turn values depend."""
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
