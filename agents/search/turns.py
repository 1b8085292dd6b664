"""Stage 1 of the round search: list every turn that a seat could take with any dice.

A *turn* is a first mark and the extra marks that follow it. Its *afterstate* is the set of spaces
that it marks, as a board of bits. Many turns give the same afterstate.
"""

import numpy as np

from ...game.arrays import Ints, Struct, field
from ...game.compiled import inline, kernel, lowest
from ...game.compiled_sheets import Rules
from ...game.rules import marked_with, open_spaces, reach_after
from ...game.sheets.geometry import FRONT, SIDE
from ...game.state import MAX_MARKS, State

assert MAX_MARKS == 3, "list_turns needs one nested loop for each mark of a turn"

NO_MARK = SIDE  # The first space of a pass, which marks nothing.
MAX_TURNS = 1024  # 25 first spaces, each with up to 1 + 8 + 28 ways to use its Xs.


class Turns(Struct):
    """A list of turns and a list of their afterstates.

    Attributes:
        count: The number of turns.
        turns: For each turn, its first space, the number of Xs it uses, and its afterstate's index.
        afterstate_count: The number of afterstates.
        afterstates: The board of new marks of each afterstate. A few may be listed twice.
        seen: A hash table from an afterstate to its index, which finds most of the repeats.
    """

    count: int = field(np.int64)
    turns: Ints = field(np.int16, MAX_TURNS, 3)
    afterstate_count: int = field(np.int64)
    afterstates: Ints = field(np.int64, MAX_TURNS)
    seen: Ints = field(np.uint16, MAX_TURNS)


TURNS = Turns.dtype


@kernel
def list_turns(rules: Rules, state: State, seat: int, midway: bool, out: Turns) -> None:
    """List every way for `seat` to mark with up to two Xs. The first turn listed is the pass.

    If `midway` is true, the seat has made its first mark, and the ways to finish its turn are
    listed instead. Each turn follows the turn that it extends, and turns that pop a bubble come
    last. That order lets a network reuse its work.
    """
    offset, free = SIDE * state.sides[seat], open_spaces(rules, state, seat)
    done, reach = (state.fresh[seat], state.reach) if midway else (0, 0)
    xs = (state.xs if midway else MAX_MARKS) - 1
    choices = reach if midway else free & (FRONT << offset)
    out.afterstate_count = out.count = out.seen[:] = 0
    _add(out, done, NO_MARK, 0)
    while choices:
        first = lowest(choices & ~rules.bubbles or choices)
        choices &= ~(1 << first)
        one = done | (marked_with(rules, first) & ~state.marks[seat])
        _add(out, one, first - offset, 0)
        seconds = reach_after(rules, reach, first, not midway) & free & ~one if xs else 0
        while seconds:
            second = lowest(seconds)
            seconds &= seconds - 1
            two = one | (1 << second)
            _add(out, two, first - offset, 1)
            thirds = reach_after(rules, seconds, second, False) & free & ~two if xs == 2 else 0
            while thirds:
                _add(out, two | (thirds & -thirds), first - offset, 2)
                thirds &= thirds - 1


@inline
def _add(out: Turns, afterstate: int, space: int, xs: int) -> None:
    """Append a turn to `out`, and its afterstate unless the hash table already has it."""
    slot = ((afterstate * 0x2545F4914F6CDD1D) >> 53) & (MAX_TURNS - 1)
    index = out.seen[slot]
    if index >= out.afterstate_count or out.afterstates[index] != afterstate:
        index = out.seen[slot] = out.afterstate_count
        out.afterstates[index] = afterstate
        out.afterstate_count += 1
    turn = out.turns[out.count]
    turn[0], turn[1], turn[2] = space, xs, index
    out.count += 1
