"""This module generates sheets, in one *family* for each shipped sheet.

A family keeps the size, the dice and the ending of its shipped sheet, and varies the layout and the
points. A released family must never change, so no edit here may affect a random draw.
"""

import hashlib
import random
from collections.abc import Sequence
from math import comb
from typing import NamedTuple, TypeVar

from . import geometry
from .model import HIVE, PLAIN, Icon, Shape, Sheet, Side

NUMBERED, VALID, TEST = "", "valid", "test"  # A family is divided into these three splits.
HELD_OUT = 100  # The validation split and the test split each have this many sheets.

T = TypeVar("T")
Span = tuple[int, int]  # A span includes both of its ends.


class Family(NamedTuple):
    """A `Family` holds the ranges from which the values of its sheets are drawn."""

    set_size: Span
    bubbles: Span  # This counts the bubbles of all sets together.
    per_icon: Span  # A set's large bonus lies in this span, times the size of the set.
    star: Span
    hives: Span = (0, 0)
    hive: Span = (0, 0)  # A beehive gives this many points.


FAMILIES = {
    "level1": Family(set_size=(2, 5), bubbles=(16, 20), per_icon=(2, 4), star=(3, 7)),
    "level2": Family((2, 5), (15, 19), (2, 4), (5, 9), hives=(4, 6), hive=(0, 2)),
    "level3": Family((2, 5), (16, 20), (2, 4), (2, 4)),
    "mini": Family((1, 3), (5, 7), (2, 4), (2, 4)),
}
_SHAPE_CELLS = 4, 6
_SHAPE_EXTENT = 4  # A shape spans at most this many rows and columns.


class _Draws:
    """This generator uses only `random()`, whose results stay the same in all Python versions."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        return low + int(self._random() * (high - low + 1))

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def bonuses(self, low: int, high: int) -> tuple[int, int]:
        """Draw a large bonus, and a small bonus that is one third to two thirds of it."""
        large = self.between(low, high)
        return large, self.between(-(-large // 3), max(2 * large // 3, 1))


def generate(base: Sheet, family_name: str, split: str, number: int) -> Sheet:
    """Generate one sheet of the family of `base`. It is valid by construction."""
    name = f"{family_name}@{split}{number}"
    family, draws = FAMILIES[family_name], _Draws(name)
    front, back = _bubble_cells(family_name, base.size**2, split, number)
    sizes: list[int] = []
    while sum(sizes) != len(front + back):
        sizes = [draws.between(*family.set_size) for _ in base.icons]
    free = draws.shuffled([cell for cell in range(base.size**2) if cell not in front + back])
    count = draws.between(*family.hives)
    bubbles = _spaces(front, back, base.size)
    hives = _spaces(free[:count:2], free[1:count:2], base.size)
    keys = [f"({key})" for key, size in zip(base.icons, sizes, strict=True) for _ in range(size)]
    tokens = dict(zip(draws.shuffled(bubbles), keys, strict=True)) | dict.fromkeys(hives, HIVE)
    icons = {}
    for (key, icon), size in zip(base.icons.items(), sizes, strict=True):
        large, small = draws.bonuses(*(size * end for end in family.per_icon))
        icons[key] = Icon.model_construct(name=icon.name, large=large, small=small)
    changes = {
        "name": name,
        "front": _side(tokens, 0, base.size),
        "back": _side(tokens, 1, base.size),
        "icons": icons,
        "shapes": _shapes(draws, len(base.shapes), base.size),
        "star": draws.between(*family.star),
        "hive": draws.between(*family.hive),
    }
    return base.model_copy(update=changes)


def bubble_board(size: int, family_name: str, split: str, number: int) -> int:
    """Return a generated sheet's bubbles as a board, far faster than `generate` would."""
    return geometry.board_of(_spaces(*_bubble_cells(family_name, size**2, split, number), size))


def _bubble_cells(name: str, cells: int, split: str, number: int) -> tuple[list[int], list[int]]:
    """Return the cells that have a bubble on the front, and the cells that have one on the back.

    All possible layouts of bubbles are put in one scrambled order. The test and validation sheets
    take the first layouts, and the numbered sheets cycle through the rest. So no two splits share a
    layout, and no layout repeats until all have been used.

    The front has half the bubbles, rounded up. Each bubble turns the sheet over, so a player could
    not pop them all if they were divided in any other way.
    """
    fewest, most = FAMILIES[name].bubbles
    counts = most - fewest + 1
    place, extra = divmod(number + HELD_OUT * (split == VALID), counts)
    on_back, on_front = (fewest + extra) // 2, (fewest + extra + 1) // 2
    fronts, backs = comb(cells, on_front), comb(cells - on_front, on_back)
    if not split:
        reserved = 2 * HELD_OUT // counts + 1
        place = reserved + place % (fronts * backs - reserved)
    one, other = divmod(place, backs)
    for turn in range(2):  # This Feistel network scrambles the pairs one to one.
        one = (one + _hash(name, extra, turn, "front", other)) % fronts
        other = (other + _hash(name, extra, turn, "back", one)) % backs
    front = _combination(list(range(cells)), on_front, one)
    return front, _combination([cell for cell in range(cells) if cell not in front], on_back, other)


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(" ".join(map(str, parts)).encode()).digest(), "big")


def _combination(items: list[int], count: int, rank: int) -> list[int]:
    """Return the way to choose `count` of `items` that has index `rank` in lexicographic order."""
    chosen: list[int] = []
    for index, item in enumerate(items):
        if len(chosen) == count:
            break
        with_item = comb(len(items) - index - 1, count - len(chosen) - 1)
        if rank < with_item:
            chosen.append(item)
        else:
            rank -= with_item
    return chosen


def _spaces(front: list[int], back: list[int], size: int) -> list[int]:
    """Return the numbers of the spaces at these cells. All cells are counted from the front."""
    spaces = [geometry.space_at(0, *divmod(cell, size)) for cell in front + back]
    return spaces[: len(front)] + [geometry.behind(space, size) for space in spaces[len(front) :]]


def _side(tokens: dict[int, str], side: int, size: int) -> Side:
    rows = ((geometry.space_at(side, r, c) for c in range(size)) for r in range(size))
    return Side.model_construct(grid=tuple(tuple(tokens.get(s, PLAIN) for s in r) for r in rows))


def _shapes(draws: _Draws, count: int, size: int) -> dict[str, Shape]:
    """Draw `count` shapes, of which no two are rotations or reflections of each other."""
    shapes: dict[tuple[int, ...], Shape] = {}
    while len(shapes) < count:
        cells = _polyomino(draws, draws.between(*_SHAPE_CELLS))
        height, width = (max(axis) + 1 for axis in zip(*cells, strict=True))
        if max(height, width) <= _SHAPE_EXTENT:
            grid = tuple(tuple(".#"[(r, c) in cells] for c in range(width)) for r in range(height))
            large, small = draws.bonuses(len(cells) - 2, len(cells) + 2)
            shape = Shape.model_construct(grid=grid, large=large, small=small)
            shapes.setdefault(geometry.placements(cells, size), shape)
    return {f"shape {number}": shape for number, shape in enumerate(shapes.values(), 1)}


def _polyomino(draws: _Draws, size: int) -> frozenset[geometry.Cell]:
    """Grow a random connected shape of `size` cells, and move it to the top left corner."""
    cells = {(0, 0)}
    while len(cells) < size:
        edge = sorted({near for cell in cells for near in geometry.adjacent(cell, False)} - cells)
        cells.add(edge[draws.between(0, len(edge) - 1)])
    top, left = map(min, zip(*cells, strict=True))
    return frozenset((row - top, column - left) for row, column in cells)
