"""Games in progress that come back from a file. Kernels check no bounds, so this does."""

import numpy as np

from ..formats.errors import InputError
from .game.setting import Setting
from .game.state import DRAFT, EXTRA, NOTHING, STATE, WITH_X, Array
from .observations.decoding import decode
from .observations.encoding import observe
from .sheets.geometry import LINES

_CHUNK = 4096  # observations held at once


def stored_states(setting: Setting, data: Array) -> Array:
    """Read bytes as STATE records, each of which must be waiting for a move."""
    states, players = np.frombuffer(data.tobytes(), STATE).copy(), setting.players
    ranges = {
        "seat": (0, players - 1),
        "phase": (DRAFT, EXTRA),
        "round": (0, setting.rules["rounds"][0] - 1),
        "sides": (0, 1),
        "slots": (NOTHING, players + 1),
        "lines": (NOTHING, LINES - 1),
        "dice": (0, 2 * WITH_X - 1),
        "xs": (0, 2),
        "waiting": (0, 2**players - 1),
        "throw": (NOTHING, NOTHING),
    }
    wrong = {name: states[name] != states[name].clip(*ends) for name, ends in ranges.items()}
    wrong |= {name: states[name] & ~setting.rules["spaces"] for name in ("marks", "fresh", "reach")}
    if name := next((name for name, faults in wrong.items() if faults.any()), None):
        raise InputError(f"a stored game has an impossible '{name}'")
    for first in range(0, len(states), _CHUNK):
        decode(setting, observe(setting, states[first : first + _CHUNK])[0])
    return states
