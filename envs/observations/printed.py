"""The parts of an observation that show the sheet, and so stay the same for a whole game."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Bits, Ints
from ..game.compiled_sheets import RulesPool
from ..game.setting import Setting
from ..game.state import SEATS, WITH_X
from ..sheets.geometry import LINES, SIDE, SPACES
from ..sheets.model import MAX_ICONS
from .parts import ALL_PARTS, NUMBER_BITS, SIZES


def printed(setting: Setting) -> Bits:
    """For each sheet, an observation with only these parts filled in: (sheets, size)."""
    return printed_as(setting, setting.version)


@lru_cache(maxsize=32)
def printed_as(setting: Setting, version: int) -> Bits:
    pool = setting.pool
    observations = np.zeros((len(pool), SIZES[version]), np.int8)
    for name, values in (_layout(pool) | (_rest(pool) if version else {})).items():
        observations[:, ALL_PARTS[name].slice] = values.reshape(len(pool), -1)
    observations.flags.writeable = False
    return observations


def _layout(pool: RulesPool) -> dict[str, Any]:
    return {
        "seated": np.arange(SEATS) < pool["players"][:, None],
        **{name: _bits(pool[name], SPACES) for name in ("spaces", "bubbles", "hives")},
        "icons": _bits(pool["set_boards"], SPACES),
        "line_numbers": _bits(pool["lines_for"][..., 1:], LINES).swapaxes(2, 3),
    }


def _rest(pool: RulesPool) -> dict[str, Any]:
    points = ("large", "small", "star", "hive")
    return {
        **{f"{name}_points": _bits(pool[name], NUMBER_BITS) for name in points},
        "faces": pool["faces"][..., None] % WITH_X == np.arange(WITH_X),
        "face_xs": pool["faces"] >= WITH_X,
        "shapes": _bits(pool["placements"][..., 0], SIDE),
        "chain": pool["chain"],
        "sets_to_end": pool["sets_to_end"][:, None] == np.arange(1, MAX_ICONS + 1),
        "round_limit": _bits(pool["rounds"], NUMBER_BITS),
    }


def _bits(numbers: Ints, length: int) -> Ints:
    """The lowest bits of each number, along a new last axis."""
    octets = np.ascontiguousarray(numbers[..., None], "<i8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=length, bitorder="little")
