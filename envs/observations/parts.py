"""The layout of an observation. docs/environment.md explains each part.

Seats count from the observer: index 0 is the observer, and 1 the next in turn.
"""

from math import prod
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..game.state import DICE, GOALS, OVER, SEATS, WITH_X
from ..sheets.geometry import WIDTH
from ..sheets.model import MAX_ICONS

PLANE = (2, WIDTH, WIDTH)
ROUND_BITS = 7
ROUNDS_LEFT = 20
PHASES = OVER + 1

_CHANGING = {
    "marks": (SEATS, *PLANE),
    "fresh": PLANE,
    "blocked": PLANE,
    "targets": PLANE,
    "sides": (SEATS, 2),
    "large": (SEATS, GOALS),
    "small": (SEATS, GOALS),
    "numbers": (DICE, WITH_X),
    "xs": (DICE,),
    "on_table": (DICE,),
    "drafted": (SEATS, DICE),
    "lines": (SEATS, 2, WIDTH),
    "seat": (SEATS,),
    "active": (SEATS,),
    "to_move": (SEATS,),
    "phase": (PHASES,),
    "waiting": (1,),
    "xs_left": (2,),
    "round": (ROUND_BITS,),
    "rounds_left": (ROUNDS_LEFT,),
}
_PRINTED = {
    "seated": (SEATS,),
    "spaces": PLANE,
    "bubbles": PLANE,
    "hives": PLANE,
    "icons": (MAX_ICONS, *PLANE),
    "line_numbers": (2, 2, WIDTH, WIDTH),
}


class Part(NamedTuple):
    """Where a named part lies in the observation, and the shape that it has."""

    slice: slice
    shape: tuple[int, ...]

    def of(self, observation: Any) -> Any:
        """This part of an array or tensor of observations, in its shape."""
        return observation[..., self.slice].reshape(*observation.shape[:-1], *self.shape)


def _lay_out() -> dict[str, Part]:
    parts, start = {}, 0
    for name, shape in (_CHANGING | _PRINTED).items():
        parts[name] = Part(slice(start, start + prod(shape)), shape)
        start += prod(shape)
    return parts


OBSERVATION_PARTS = MappingProxyType(_lay_out())
SIZE = OBSERVATION_PARTS["line_numbers"].slice.stop
CHANGING = OBSERVATION_PARTS["seated"].slice.start  # all from here on is constant in a game

# The changing parts as a record, which kernels lay over an observation. Each field is flat.
CHANGING_RECORD = np.dtype([(name, np.int8, (prod(shape),)) for name, shape in _CHANGING.items()])
