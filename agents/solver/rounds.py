"""Compute the values of one round's positions from those of the next round.

A position's *value* is the expected final score if play is perfect from there on.
"""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints, Struct, field
from ...game.compiled import count, inline, kernel, local
from ...game.compiled_sheets import Rules
from ...game.rules import start
from ...game.scoring import completed, score
from ...game.state import MAX_MARKS, STATE
from ..search.turns import MAX_TURNS, NO_MARK, TURNS, Turns, list_turns
from .dice import SCRATCH, Scratch, average_over_rolls, raise_to
from .lanes import LANES, load, store
from .numbering import Block, Numbering, packed, rank_of, strip_starts, unpacked


class Table(NamedTuple):
    """One round's values, and the index at which each strip begins."""

    starts: Ints
    values: Floats


def empty_table(numbering: Numbering, round_: int) -> Table:
    """Return a table of zeros with a place for each position of a round.

    The table is padded at its end, because a vector instruction may read past the last position.
    """
    starts = strip_starts(numbering, round_)
    return Table(starts, np.zeros(starts[-1] + LANES))


class _Successors(Struct):
    """Where the turns of one strip lead in the next round's table.

    Attributes:
        places: An entry for each afterstate. If the afterstate pops a bubble, this is the first
            strip of the block that it reaches. Otherwise it is the start of the strip it reaches.
        rank: The place within a strip at which every pop arrives.
        gathered: Room for the values that one pop reaches from several positions.
    """

    places: Ints = field(np.int64, MAX_TURNS)
    rank: int = field(np.int64)
    gathered: Floats = field(np.float64, LANES)


_SUCCESSORS = _Successors.dtype


@kernel
def value_strips(
    rules: Rules,
    numbering: Numbering,
    round_: int,
    table: Table,
    later: Table,
    first: int,
    end: int,
) -> None:
    """Fill in the strips from `first` up to `end` in the table of `round_`.

    `later` is the next round's table. It is not read if `round_` comes after the game's last.
    """
    state, turns, successors = local(STATE), local(TURNS), local(_SUCCESSORS)
    scratch = local(SCRATCH)
    start(rules, state)
    for strip in range(first, end):
        values = table.values[table.starts[strip] : table.starts[strip + 1]]
        if not len(values):
            continue
        block = numbering.blocks[numbering.owners[strip]]
        marks = block.popped | unpacked(strip - block.first_strip, block.facing)
        order = numbering.orders[1 << count(block.hidden) :][: len(values)]
        if block.is_over or round_ == rules.rounds:
            _score_strip(rules, block, marks, order, values)
            continue
        state.marks[0], state.sides[0] = marks, block.side
        list_turns(rules, state, 0, False, turns)
        _find_successors(rules, numbering, later, block, marks, turns, successors)
        for offset in range(0, len(values), LANES):
            _value_turns(rules, later, block, turns, successors, order, offset, scratch)
            average_over_rolls(rules, block.side, scratch)
            for lane in range(min(LANES, len(values) - offset)):
                values[offset + lane] = scratch.mean[lane]


@inline
def _score_strip(rules: Rules, block: Block, marks: int, order: Ints, values: Floats) -> None:
    """Give each position of a strip its final score. A solo player wins every large bonus."""
    for index in range(len(values)):
        board = marks | unpacked(order[index], block.hidden)
        goals = completed(rules, board, 0)
        values[index] = score(rules, board, goals, goals)


@inline
def _find_successors(
    rules: Rules,
    numbering: Numbering,
    later: Table,
    block: Block,
    marks: int,
    turns: Turns,
    out: _Successors,
) -> None:
    """Fill in `out` for the strip whose popped and facing spaces are `marks`."""
    out.rank = rank_of(numbering, marks, block.facing)
    for index in range(turns.afterstate_count):
        after = marks | turns.afterstates[index]
        if turns.afterstates[index] & rules.bubbles:
            out.places[index] = numbering.blocks[packed(after, numbering.bubbles)].first_strip
        else:
            out.places[index] = later.starts[block.first_strip + packed(after, block.facing)]


@inline
def _value_turns(
    rules: Rules,
    later: Table,
    block: Block,
    turns: Turns,
    successors: _Successors,
    order: Ints,
    offset: int,
    scratch: Scratch,
) -> None:
    """Fill in `scratch.turns` for the positions of a strip from `offset` on.

    A turn without a pop leaves the hidden side alone, so its values lie next to each other. A pop
    swaps the sides: the hidden marks, less the space behind the bubble, now choose the strip.
    """
    passing = load(later.values[successors.places[0] + offset :])
    for space in range(NO_MARK + 1):
        for xs in range(MAX_MARKS):
            store(scratch.turns[space, xs], passing)
    for index in range(1, turns.count):
        space, needed, afterstate = turns.turns[index]
        fresh, place = turns.afterstates[afterstate], successors.places[afterstate]
        if fresh & rules.bubbles:
            below = (1 << count(block.hidden & ((fresh & block.hidden) - 1))) - 1
            for lane in range(LANES):
                bits = order[min(offset + lane, len(order) - 1)]
                strip = place + ((bits & below) | ((bits >> 1) & ~below))
                successors.gathered[lane] = later.values[later.starts[strip] + successors.rank]
            values = load(successors.gathered)
        else:
            values = load(later.values[place + offset :])
        for xs in range(needed, MAX_MARKS):  # Extra marks are optional.
            raise_to(scratch.turns[space, xs], values)
