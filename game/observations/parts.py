"""The layout of an observation. docs/environment.md explains each part.

Seats count from the observer: index 0 is the observer, and 1 the next in turn.
"""

from math import prod
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..sheets.geometry import WIDTH
from ..sheets.model import FACES, MAX_ICONS, MAX_SHAPES
from ..state import DICE, GOALS, OVER, SEATS, WITH_X

PLANE = (2, WIDTH, WIDTH)
NUMBER_BITS = 7  # of a round or of points, in binary with the lowest bit first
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
    "round": (NUMBER_BITS,),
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
_PRINTED_IN_V1 = {
    "large_points": (GOALS, NUMBER_BITS),
    "small_points": (GOALS, NUMBER_BITS),
    "star_points": (NUMBER_BITS,),
    "hive_points": (NUMBER_BITS,),
    "faces": (DICE, FACES, WITH_X),
    "face_xs": (DICE, FACES),
    "shapes": (MAX_SHAPES, WIDTH, WIDTH),
    "chain": (1,),
    "sets_to_end": (MAX_ICONS,),
    "round_limit": (NUMBER_BITS,),
}


class Part(NamedTuple):
    """Where a named part lies in the observation, and the shape that it has."""

    slice: slice
    shape: tuple[int, ...]

    def of(self, observation: Any) -> Any:
        """This part of an array or tensor of observations, in its shape."""
        return observation[..., self.slice].reshape(*observation.shape[:-1], *self.shape)


def _lay_out(shapes: dict[str, tuple[int, ...]]) -> MappingProxyType[str, Part]:
    parts, start = {}, 0
    for name, shape in shapes.items():
        parts[name] = Part(slice(start, start + prod(shape)), shape)
        start += prod(shape)
    return MappingProxyType(parts)


OBSERVATION_PARTS = _lay_out(_CHANGING | _PRINTED)  # version 0
ALL_PARTS = _lay_out(_CHANGING | _PRINTED | _PRINTED_IN_V1)
SIZES = tuple([*parts.values()][-1].slice.stop for parts in (OBSERVATION_PARTS, ALL_PARTS))
SIZE = SIZES[-1]  # the length of a whole observation
CHANGING = OBSERVATION_PARTS["seated"].slice.start  # all from here on is constant in a game

# The changing parts as a record, which kernels lay over an observation. Each field is flat.
CHANGING_RECORD = np.dtype([(name, np.int8, (prod(shape),)) for name, shape in _CHANGING.items()])


def part_ends(first: str, last: str) -> list[int]:
    """Where each part from `first` to `last` ends, counted from the start of `first`."""
    start, stop = ALL_PARTS[first].slice.start, ALL_PARTS[last].slice.stop
    ends = [part.slice.stop for part in ALL_PARTS.values()]
    return [end - start for end in ends if start < end <= stop]
