"""Encode what is printed on a sheet, which never changes during a game."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Bits, Ints
from ..compiled_sheets import SheetRules
from ..setup import GameSetup
from ..sheets.geometry import LINES, SIDE, SPACES
from ..sheets.model import MAX_ICONS
from ..state import SEATS, WITH_X
from .parts import ALL_PARTS, NUMBER_BITS, SIZE


@lru_cache(maxsize=32)
def printed(setup: GameSetup, size: int = SIZE) -> Bits:
    """Return an observation of each blank sheet, as a read-only array of shape (sheets, size).

    Only the parts that describe the sheet are filled in. `encode` writes the rest into a copy.
    """
    sheet_rules = setup.sheet_rules
    whole = np.zeros((len(sheet_rules), SIZE), np.int8)
    for name, values in (_grids(sheet_rules) | _points_and_dice(sheet_rules)).items():
        whole[:, ALL_PARTS[name].slice] = values.reshape(len(sheet_rules), -1)
    observations = np.ascontiguousarray(whole[:, :size])
    observations.flags.writeable = False
    return observations


def _grids(sheet_rules: SheetRules) -> dict[str, Any]:
    return {
        "seated": np.arange(SEATS) < sheet_rules["players"][:, None],
        **{name: _bits(sheet_rules[name], SPACES) for name in ("spaces", "bubbles", "hives")},
        "icons": _bits(sheet_rules["set_boards"], SPACES),
        "line_numbers": _bits(sheet_rules["lines_for"][..., 1:], LINES).swapaxes(2, 3),
    }


def _points_and_dice(sheet_rules: SheetRules) -> dict[str, Any]:
    points = ("large", "small", "star", "hive")
    return {
        **{f"{name}_points": _bits(sheet_rules[name], NUMBER_BITS) for name in points},
        "faces": sheet_rules["faces"][..., None] % WITH_X == np.arange(WITH_X),
        "face_xs": sheet_rules["faces"] >= WITH_X,
        "shapes": _bits(sheet_rules["placements"][..., 0], SIDE),
        "chain": sheet_rules["chain"],
        "sets_to_end": sheet_rules["sets_to_end"][:, None] == np.arange(1, MAX_ICONS + 1),
        "round_limit": _bits(sheet_rules["rounds"], NUMBER_BITS),
    }


def _bits(numbers: Ints, length: int) -> Ints:
    """Return the lowest `length` bits of each number, along a new last axis."""
    octets = np.ascontiguousarray(numbers[..., None], "<i8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=length, bitorder="little")
