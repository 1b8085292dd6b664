"""Convert games in progress to and from the plain arrays that a checkpoint stores.

Compiled code does not check array bounds, so every state that is read from a file is checked here.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..formats.errors import InputError
from .arrays import Ints
from .observations.decoding import decode
from .observations.encoding import observe
from .setup import GameSetup
from .sheets.geometry import LINES
from .state import DRAFT, EXTRA, MAX_MARKS, NOTHING, STATE, WITH_X, States

POSITION_BYTES = STATE.itemsize - 8  # A position is a state without its last field, `sheet`.
_CHUNK = 4096  # States checked at a time, to limit memory.


def store_states(states: States) -> dict[str, Ints]:
    """Return `{"states": each position's bytes, "sheets": its sheet's index}`."""
    octets = np.ascontiguousarray(states)[..., None].view(np.uint8)
    return {"states": octets[..., :POSITION_BYTES].copy(), "sheets": states["sheet"].copy()}


def unpack_states(stored: Mapping[str, Ints]) -> States:
    """Return the states that `store_states` stored, as a flat array and without any checks."""
    positions = np.frombuffer(stored["states"].tobytes(), np.uint8).reshape(-1, POSITION_BYTES)
    states = np.pad(positions, ((0, 0), (0, 8))).view(STATE)[:, 0]
    states["sheet"] = np.ravel(stored["sheets"])
    return states


def restore_states(setup: GameSetup, stored: Mapping[str, Ints]) -> States:
    """Return the stored states, or raise if one is not a possible unfinished game of `setup`."""
    states, players = unpack_states(stored), setup.players
    sheets = states["sheet"].clip(0, len(setup.sheet_rules) - 1)
    ranges: dict[str, Any] = {
        "sheet": (sheets, sheets),
        "seat": (0, players - 1),
        "phase": (DRAFT, EXTRA),
        "round": (0, setup.sheet_rules["rounds"][sheets] - 1),
        "sides": (0, 1),
        "slots": (NOTHING, players + 1),
        "lines": (NOTHING, LINES - 1),
        "dice": (0, 2 * WITH_X - 1),
        "xs": (0, MAX_MARKS - 1),
        "waiting": (0, 2**players - 1),
        "throw": (NOTHING, NOTHING),
    }
    wrong = {name: states[name] != states[name].clip(*ends) for name, ends in ranges.items()}
    outside = ~setup.sheet_rules["spaces"][sheets]
    wrong |= {name: states[name].T & outside for name in ("marks", "fresh", "reach")}
    if name := next((name for name, faults in wrong.items() if faults.any()), None):
        raise InputError(f"a stored game has an impossible '{name}'")
    for first in range(0, len(states), _CHUNK):
        decode(setup, observe(setup, states[first : first + _CHUNK])[0])
    return states
