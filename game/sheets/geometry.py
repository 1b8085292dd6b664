"""The numbering and geometry of a sheet's spaces.

A set of spaces is called a *board*. It is stored in one integer, with these bits for the spaces:

         front               back
     0  1  2  3  4      25 26 27 28 29
     5  6  7  8  9      30 31 32 33 34
    10 11 12 13 14      35 36 37 38 39
    15 16 17 18 19      40 41 42 43 44
    20 21 22 23 24      45 46 47 48 49

A smaller sheet uses the top left of each side. Lines 0-4 are the rows, and 5-9 the columns.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import product

WIDTH = 5
SIDE = WIDTH * WIDTH
SPACES = 2 * SIDE
LINES = 2 * WIDTH
FRONT = (1 << SIDE) - 1  # Every space of the front, as a board.

Cell = tuple[int, int]


def space_at(side: int, row: int, column: int) -> int:
    return SIDE * side + WIDTH * row + column


def position_of(space: int) -> tuple[int, int, int]:
    """Return the side, the row and the column of a space, each counted from 0."""
    return space // SIDE, space % SIDE // WIDTH, space % WIDTH


def behind(space: int, size: int) -> int:
    """Return the space directly behind `space`. The sheet turns like a page of a book."""
    side, row, column = position_of(space)
    return space_at(1 - side, row, size - 1 - column)


def board_of(spaces: Iterable[int]) -> int:
    return sum(1 << space for space in set(spaces))


def spaces_in(board: int) -> list[int]:
    return [space for space in range(SPACES) if (board >> space) & 1]


@cache
def line_board(side: int, line: int, size: int) -> int:
    """Return the spaces of a row or column as a board, or 0 if the sheet lacks that line."""
    axis, index = divmod(line, WIDTH)
    cells = [(other, index) if axis else (index, other) for other in range(size)]
    return board_of(space_at(side, *cell) for cell in cells) if index < size else 0


def adjacent(cell: Cell, diagonals: bool) -> Iterator[Cell]:
    for down, right in product((-1, 0, 1), repeat=2):
        if (down or right) and (diagonals or not (down and right)):
            yield cell[0] + down, cell[1] + right


def connected(cells: frozenset[Cell]) -> bool:
    reached = [min(cells)]
    for cell in reached:
        reached += [near for near in adjacent(cell, False) if near in cells and near not in reached]
    return len(reached) == len(cells)


@lru_cache(maxsize=4096)
def placements(cells: frozenset[Cell], size: int) -> tuple[int, ...]:
    """Return every board that a shape covers in any rotation or reflection, the front's first."""
    boards = set()
    for swap, down, right in product((False, True), (1, -1), (1, -1)):
        turned = [(down * c, right * r) if swap else (down * r, right * c) for r, c in cells]
        rows, columns = zip(*turned, strict=True)
        tops = range(-min(rows), size - max(rows))
        lefts = range(-min(columns), size - max(columns))
        for side, top, left in product(range(2), tops, lefts):
            boards.add(board_of(space_at(side, top + r, left + c) for r, c in turned))
    return tuple(sorted(boards))
