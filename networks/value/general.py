"""The value function of `general`, and of `td` on a pool. See `graph` for the network."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...formats.errors import InputError
from ...game.arrays import Floats, Ints, Numbers, Records
from ...game.compiled_sheets import Rules
from ...game.setup import GameSetup
from ...game.state import State
from .graph.compiled import SHAPES, Parameters, forward


class General(NamedTuple):
    """The weights of a `GeneralNetwork` as a `ValueFunction`."""

    identity: int
    parameters: Records  # One `Parameters`.
    takes_safe_wins: bool  # Whether the agent ends the game when it has a `safe_lead`.

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        forward(rules, self.parameters[0], self.takes_safe_wins, state, seat, afterstates, out)


def general_values(
    setup: GameSetup, arrays: Mapping[str, Numbers], takes_safe_wins: bool, source: str
) -> General:
    """Check a `GeneralNetwork`'s arrays, which the kernel trusts, and return its value function.

    The network fits every setup, so `setup` is not used.
    """
    if {name: array.shape for name, array in arrays.items()} != SHAPES:
        raise InputError(f"{source}: its weights do not fit the general value network")
    memory = np.zeros(Parameters.dtype.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64  # Vectors load twice as fast from the start of a cache line.
    parameters = memory[start : start + Parameters.dtype.itemsize].view(Parameters.dtype)
    for name, array in arrays.items():
        parameters[name] = array
    return General(secrets.randbits(62), parameters, takes_safe_wins)
