"""Generate sheets, in one *family* for each shipped sheet.

A family keeps the size, the dice and the ending of its shipped sheet, and varies the layout and the
points. A released family must never change, so no edit here may affect a random draw.
"""

import hashlib
import random
from collections.abc import Sequence
from functools import cache
from math import comb
from typing import Any, NamedTuple, TypeVar

from . import geometry
from .model import HIVE, PLAIN, Icon, Shape, Sheet, Side

NUMBERED, VALID, TEST = "", "valid", "test"  # The splits of a family.
HELD_OUT = 100  # Sheets in each of the validation and test splits.

T = TypeVar("T")
Cells = frozenset[geometry.Cell]
Span = tuple[int, int]  # Both ends are included.


class Family(NamedTuple):
    """The ranges from which a family's sheets draw their values."""

    set_size: Span
    bubbles: Span  # Over all sets.
    per_icon: Span  # A set's large bonus, divided by its size.
    star: Span
    hives: Span = (0, 0)
    hive: Span = (0, 0)  # The points of a beehive.


FAMILIES = {
    "level1": Family(set_size=(2, 5), bubbles=(16, 20), per_icon=(2, 4), star=(3, 7)),
    "level2": Family((2, 5), (15, 19), (2, 4), (5, 9), hives=(4, 6), hive=(0, 2)),
    "level3": Family((2, 5), (16, 20), (2, 4), (2, 4)),
    "mini": Family((1, 3), (5, 7), (2, 4), (2, 4)),
}
_SHAPE_CELLS = 4, 6
_SHAPE_EXTENT = 4  # The most rows or columns that a shape spans.
_ONE_CELL = frozenset({(0, 0)})
_BLANK_SIDE = Side.model_construct(grid=())


class _Draws:
    """Random draws by `random()` alone, whose results stay the same in all Python versions."""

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
    taken, (fewest, most) = {*front, *back}, family.set_size
    while sum(sizes) != len(taken):
        sizes = [draws.between(fewest, most) for _ in base.icons]
    free = draws.shuffled([cell for cell in range(base.size**2) if cell not in taken])
    count = draws.between(*family.hives)
    bubbles = _spaces(front, back, base.size)
    hives = _spaces(free[:count:2], free[1:count:2], base.size)
    keys, icons = [], {}
    for key, size in zip(base.icons, sizes, strict=True):
        keys += [f"({key})"] * size
    tokens = [PLAIN] * geometry.SPACES
    for space, token in zip(draws.shuffled(bubbles) + hives, keys + [HIVE] * count, strict=True):
        tokens[space] = token
    low, high = family.per_icon
    for (key, icon), size in zip(base.icons.items(), sizes, strict=True):
        icons[key] = _icon(icon.name, *draws.bonuses(size * low, size * high))
    changes = {
        "name": name,
        "front": _side(tokens[: geometry.SIDE], base.size),
        "back": _side(tokens[geometry.SIDE :], base.size),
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
    for turn in range(2):  # A Feistel network scrambles the pairs one to one.
        one = (one + _hash(name, extra, turn, "front", other)) % fronts
        other = (other + _hash(name, extra, turn, "back", one)) % backs
    front = _combination(list(range(cells)), on_front, one)
    return front, _combination([cell for cell in range(cells) if cell not in front], on_back, other)


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(" ".join(map(str, parts)).encode()).digest(), "big")


def _combination(items: list[int], count: int, rank: int) -> list[int]:
    """Return the way to choose `count` of `items` that has index `rank` in lexicographic order."""
    chosen: list[int] = []
    later = len(items)
    for item in items:
        if not count:
            break
        later -= 1
        if rank < (with_item := comb(later, count - 1)):
            chosen.append(item)
            count -= 1
        else:
            rank -= with_item
    return chosen


def _spaces(front: list[int], back: list[int], size: int) -> list[int]:
    """Return the numbers of the spaces at these cells. All cells are counted from the front."""
    on_front, on_back = _spaces_of_cells(size)
    return [on_front[cell] for cell in front] + [on_back[cell] for cell in back]


def _side(tokens: list[str], size: int) -> Side:
    starts = range(0, geometry.WIDTH * size, geometry.WIDTH)
    grid = tuple([tuple(tokens[start : start + size]) for start in starts])
    return _BLANK_SIDE.model_copy(update={"grid": grid})


def _shapes(draws: _Draws, count: int, size: int) -> dict[str, Shape]:
    """Draw `count` shapes, of which no two are rotations or reflections of each other."""
    shapes: dict[tuple[int, ...], Shape] = {}
    while len(shapes) < count:
        cells = _ONE_CELL
        for _ in range(draws.between(*_SHAPE_CELLS) - 1):
            larger = _grown(cells)
            cells = larger[draws.between(0, len(larger) - 1)]
        if grid := _drawing(cells):
            shape = _shape(grid, *draws.bonuses(len(cells) - 2, len(cells) + 2))
            shapes.setdefault(geometry.placements(cells, size), shape)
    return {f"shape {number}": shape for number, shape in enumerate(shapes.values(), 1)}


# Cached, because the sheets of a pool are made of the same few parts.


@cache
def _spaces_of_cells(size: int) -> tuple[list[int], list[int]]:
    front = [geometry.space_at(0, *divmod(cell, size)) for cell in range(size**2)]
    return front, [geometry.behind(space, size) for space in front]


@cache
def _icon(name: str, large: int, small: int) -> Icon:
    return Icon.model_construct(name=name, large=large, small=small)


@cache
def _shape(grid: Any, large: int, small: int) -> Shape:
    return Shape.model_construct(grid=grid, large=large, small=small)


@cache
def _grown(cells: Cells) -> list[Cells]:
    """Return the shape with each neighbouring cell added in turn, moved to the top left corner."""
    edge = sorted({near for cell in cells for near in geometry.adjacent(cell, False)} - cells)
    return [
        frozenset((r - min(row, 0), c - min(column, 0)) for r, c in (*cells, (row, column)))
        for row, column in edge
    ]


@cache
def _drawing(cells: Cells) -> tuple[tuple[str, ...], ...] | None:
    """Return a shape's grid, or None if it spans too many rows or columns."""
    height, width = (max(axis) + 1 for axis in zip(*cells, strict=True))
    grid = tuple(tuple(".#"[(r, c) in cells] for c in range(width)) for r in range(height))
    return grid if max(height, width) <= _SHAPE_EXTENT else None
