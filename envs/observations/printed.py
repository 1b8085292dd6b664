"""The parts of an observation that show the sheet, and so stay the same for a whole game."""

from functools import lru_cache

import numpy as np

from ..arrays import Bits, Ints
from ..game.setting import Setting
from ..sheets.geometry import LINES, SPACES
from .parts import OBSERVATION_PARTS, SIZE


@lru_cache(maxsize=16)
def printed(setting: Setting) -> Bits:
    """For each sheet, an observation with only these parts filled in: (sheets, size)."""
    pool = setting.pool
    observations = np.zeros((len(pool), SIZE), np.int8)
    parts = {
        "seated": np.arange(4) < pool["players"][:, None],
        **{name: _bits(pool[name], SPACES) for name in ("spaces", "bubbles", "hives")},
        "icons": _bits(pool["set_boards"], SPACES),
        "line_numbers": _bits(pool["lines_for"][..., 1:], LINES).swapaxes(2, 3),
    }
    for name, values in parts.items():
        observations[:, OBSERVATION_PARTS[name].slice] = values.reshape(len(pool), -1)
    observations.flags.writeable = False
    return observations


def _bits(numbers: Ints, length: int) -> Ints:
    """The lowest bits of each number, along a new last axis."""
    octets = np.ascontiguousarray(numbers[..., None], "<i8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=length, bitorder="little")
