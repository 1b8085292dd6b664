"""Find the sheets that a checkpoint has trained on, by their rules and not their names."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from ..game.arrays import Bools
from ..game.sheets.loading import Sheets
from ..game.sheets.model import HIVE, Sheet
from ..game.sheets.names import Generated, shipped_sheet
from ..game.sheets.pool import Pool


def seen_among(trained_on: Iterable[Sheets], sheets: Sheets) -> Bools:
    """Return, for each of `sheets`, whether a sheet of `trained_on` has the same rules."""
    asked, parts = Pool.of(sheets), {part for each in trained_on for part in Pool.of(each).parts}
    seen = np.zeros(len(asked), np.bool_)
    ranges = [part for part in parts if isinstance(part, Generated)]
    places = defaultdict(list)  # The indices in `asked`, by their sheets' rules.
    for place in range(len(asked) if parts else 0):
        seen[place] = _is_named_in(*asked.origin(place), ranges)
        if not seen[place]:
            places[_rules(asked[place])].append(place)
    layouts = frozenset(rules[0] for rules in places)
    for part in parts:
        alike = [part] if isinstance(part, Sheet) else map(part.sheet, _with_layouts(part, layouts))
        for sheet in alike:
            seen[places.get(_rules(sheet), [])] = True
    return seen


def _is_named_in(part: Sheet | Generated, offset: int, ranges: list[Generated]) -> bool:
    """Return True for a generated sheet that lies in one of the ranges, without generating it."""
    return isinstance(part, Generated) and any(
        (part.family, part.split) == (other.family, other.split)
        and part.numbers[offset] in other.numbers
        for other in ranges
    )


@lru_cache(maxsize=16)  # Every evaluation asks again, and a range can have thousands of sheets.
def _with_layouts(part: Generated, layouts: frozenset[tuple[int, int]]) -> list[int]:
    """Return the offsets of the sheets in `part` with these layouts, without generating any."""
    size = shipped_sheet(part.family).size
    offsets = range(len(part.numbers) if any(size == layout[0] for layout in layouts) else 0)
    return [offset for offset in offsets if (size, part.bubble_board(offset)) in layouts]


def _rules(sheet: Sheet) -> tuple[Any, ...]:
    """Return all that affects play on a sheet, starting with its layout: its size and bubbles."""
    return (
        (sheet.size, sheet.board("(")),
        sheet.board(HIVE),
        tuple(side.numbers(axis) for side in sheet.sides for axis in range(2)),
        tuple((goal.boards, goal.large, goal.small) for goal in sheet.goals),
        (sheet.dice, sheet.star, sheet.hive, sheet.extras),
        (sheet.sets_to_end, sheet.round_limit, sheet.solo_rounds),
    )
