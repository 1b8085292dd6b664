"""Map each reachable solo position to an index in a table of values.

A *position* is the set of marked spaces at the start of a round. Each round has its own table, in
which the positions are sorted in three steps:

1. A *block* holds the positions with the same popped bubbles. Every pop turns the sheet, so a
   block also fixes the side that the player faces. Most sets of bubbles have no block, because
   pops must alternate between the sides.
2. Within a block, a *strip* holds the positions with the same marks on the side that the player
   faces. All positions of a strip allow the same turns, so they can be valued together.
3. Within a strip, positions differ in their marks on the hidden side, and those with fewer marks
   come first. A round's table keeps only the start of each strip: the positions whose marks could
   have been made in the rounds before.
"""

from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np

from ...game.arrays import Ints, Records, Struct, field
from ...game.compiled import count, inline, kernel, lowest
from ...game.compiled_sheets import Rules
from ...game.rules import marked_with, side_after
from ...game.scoring import completed, sets_among
from ...game.sheets.geometry import FRONT, SIDE
from ...game.state import MAX_MARKS, NOTHING

MAX_SIZE = 4  # The most rows that the solver takes.
_CELLS = MAX_SIZE**2

# Entry [n, k] is the number of ways to mark at most k of n spaces.
_WAYS = np.cumsum([[comb(n, k) for k in range(_CELLS + 1)] for n in range(_CELLS + 1)], axis=1)


class Block(Struct):
    """The positions that share one set of popped bubbles."""

    popped: int = field(np.int64)  # The board of those bubbles and the spaces behind them.
    facing: int = field(np.int64)  # The board of the plain spaces left on the player's side.
    hidden: int = field(np.int64)  # The board of the plain spaces left on the other side.
    first_strip: int = field(np.int32)
    pops: int = field(np.int8)
    side: int = field(np.int8)
    is_over: int = field(np.int8)  # 1 if the popped icons end the game.
    is_reached: int = field(np.int8)  # 0 if no game pops exactly these bubbles.


class Numbering(NamedTuple):
    """The tables that convert a sheet's positions to indices, and back.

    Attributes:
        bubbles: The board of the bubbles. Of two bubbles that lie back to back and so pop
            together, it has only the front one.
        blocks: A `Block` for each subset of `bubbles`, at the index that `packed` gives.
        owners: The index of the block to which each strip belongs.
        orders: From index `2**n` on, every way to mark n spaces as n bits, fewest marks first.
        ranks: The inverse of `orders`. Entry `2**n + bits` is the place of `bits` in that order.
    """

    bubbles: int
    blocks: Records
    owners: Ints
    orders: Ints
    ranks: Ints


def numbering_of(rules: Rules) -> Numbering:
    """Return the numbering of solo positions under `rules`."""
    bubbles = int(rules["bubbles"])
    for space in range(SIDE):
        bubbles &= ~(int(rules["behind"][space]) * ((bubbles >> space) & 1))
    blocks = np.zeros(1 << bubbles.bit_count(), Block.dtype)
    _describe_blocks(rules, bubbles, blocks)
    strips = blocks["is_reached"].astype(np.int64) << np.bitwise_count(blocks["facing"])
    blocks["first_strip"] = np.cumsum(strips) - strips
    owners = np.arange(len(blocks), dtype=np.uint16).repeat(strips)
    return Numbering(bubbles, blocks, owners, *_orders_and_ranks())


def strip_starts(numbering: Numbering, round_: int) -> Ints:
    """Return the index at which each strip begins in a round's table, and then the table's size."""
    starts = np.zeros(len(numbering.owners) + 1, np.int64)
    _fill_starts(numbering, round_, starts)
    return starts


@inline
def index_of(numbering: Numbering, starts: Ints, marks: int) -> int:
    """Return a position's index in the table with these `starts`, or NOTHING if it has none."""
    block = numbering.blocks[packed(marks, numbering.bubbles)]
    if not block.is_reached:
        return NOTHING
    strip = block.first_strip + packed(marks, block.facing)
    index = starts[strip] + rank_of(numbering, marks, block.hidden)
    return index if index < starts[strip + 1] else NOTHING


@inline
def rank_of(numbering: Numbering, marks: int, hidden: int) -> int:
    """Return the place of a position within its strip, given the spaces `hidden` of its block."""
    return numbering.ranks[(1 << count(hidden)) + packed(marks, hidden)]


@inline
def packed(marks: int, spaces: int) -> int:
    """Return a number whose bit i says whether `marks` has the i-th space of the board `spaces`."""
    bits, marks = 0, marks & spaces
    while marks:
        bits |= 1 << count(spaces & ((marks & -marks) - 1))
        marks &= marks - 1
    return bits


@inline
def unpacked(bits: int, spaces: int) -> int:
    """Return the board of marks for which `packed` gives `bits`."""
    marks = 0
    while bits:
        marks |= (spaces & -spaces) * (bits & 1)
        spaces, bits = spaces & (spaces - 1), bits >> 1
    return marks


@kernel
def _describe_blocks(rules: Rules, bubbles: int, blocks: Records) -> None:
    """Fill in every block that a game can reach. A pop always leads to a higher index."""
    blocks[0].is_reached = 1
    for index in range(len(blocks)):
        block = blocks[index]
        if not block.is_reached:
            continue
        left, side = rules.spaces & ~block.popped, FRONT << (SIDE * block.side)
        block.facing = left & ~rules.bubbles & side
        block.hidden = left & ~rules.bubbles & ~side if block.pops else 0
        block.is_over = sets_among(rules, completed(rules, block.popped, 0)) >= rules.sets_to_end
        choices = 0 if block.is_over or block.pops == rules.rounds else left & rules.bubbles & side
        while choices:
            fresh, choices = marked_with(rules, lowest(choices)), choices & (choices - 1)
            later = blocks[packed(block.popped | fresh, bubbles)]
            later.popped, later.pops, later.is_reached = block.popped | fresh, block.pops + 1, 1
            later.side = side_after(rules, block.side, fresh)


@kernel
def _fill_starts(numbering: Numbering, round_: int, starts: Ints) -> None:
    """Give each strip room for as many hidden marks as the rounds before `round_` leave time for.

    A pop takes a whole round, and any other round makes at most `MAX_MARKS` marks on one side.
    """
    for strip in range(len(numbering.owners)):
        block = numbering.blocks[numbering.owners[strip]]
        facing_marks = count(strip - block.first_strip)
        spare = round_ - block.pops - (facing_marks + MAX_MARKS - 1) // MAX_MARKS
        length = _WAYS[count(block.hidden), min(MAX_MARKS * spare, _CELLS)] if spare >= 0 else 0
        starts[strip + 1] = starts[strip] + length


@cache
def _orders_and_ranks() -> tuple[Ints, Ints]:
    orders, ranks = np.zeros((2, 2 << _CELLS), np.uint16)
    for size in (1 << spaces for spaces in range(_CELLS + 1)):
        order = np.argsort(np.bitwise_count(np.arange(size)), kind="stable")
        orders[size : 2 * size], ranks[size + order] = order, np.arange(size)
    return orders, ranks
