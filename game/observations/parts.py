"""The layout of an observation. docs/environment.md explains each part.

Seats are counted from the observer: index 0 is the observer, and index 1 is the next player.
"""

from math import prod
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..sheets.geometry import WIDTH
from ..sheets.model import FACES, MAX_ICONS, MAX_SHAPES
from ..state import DICE, GOALS, MAX_MARKS, OVER, SEATS, WITH_X

PLANE = (2, WIDTH, WIDTH)
NUMBER_BITS = 7  # Rounds and points are written in binary, with the lowest bit first.
ROUNDS_LEFT = 20
PHASES = OVER + 1

# The parts that change during a game.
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
    "xs_left": (MAX_MARKS - 1,),
    "round": (NUMBER_BITS,),
    "rounds_left": (ROUNDS_LEFT,),
}
# The grids printed on the sheet.
_PRINTED = {
    "seated": (SEATS,),
    "spaces": PLANE,
    "bubbles": PLANE,
    "hives": PLANE,
    "icons": (MAX_ICONS, *PLANE),
    "line_numbers": (2, 2, WIDTH, WIDTH),
}
# The sheet's points, dice and ending. Version 0 stops before them.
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
    """The place and shape of one named part of the flat observation.

    Attributes:
        slice: The part's entries in the observation.
        shape: The part's shape when it is not flattened.
    """

    slice: slice
    shape: tuple[int, ...]

    def of(self, observation: Any) -> Any:
        """Return this part of an observation, or of a batch of them, in the part's own shape.

        Args:
            observation: A NumPy array or a tensor whose last axis is the observation.

        Returns:
            An array or tensor with the same leading axes, followed by the axes of `shape`.

        Example:
            ```python
            from echt_spitze.envs import OBSERVATION_PARTS, GameBatch

            step = GameBatch(8).reset(seed=0)
            marks = OBSERVATION_PARTS["marks"].of(step.observation)
            assert marks.shape == (8, 4, 2, 5, 5)
            ```
        """
        return observation[..., self.slice].reshape(*observation.shape[:-1], *self.shape)


def _lay_out(shapes: dict[str, tuple[int, ...]]) -> MappingProxyType[str, Part]:
    parts, start = {}, 0
    for name, shape in shapes.items():
        parts[name] = Part(slice(start, start + prod(shape)), shape)
        start += prod(shape)
    return MappingProxyType(parts)


OBSERVATION_PARTS = _lay_out(_CHANGING | _PRINTED)  # Version 0 has only these parts.
ALL_PARTS = _lay_out(_CHANGING | _PRINTED | _PRINTED_IN_V1)
SIZES = tuple([*parts.values()][-1].slice.stop for parts in (OBSERVATION_PARTS, ALL_PARTS))
SIZE = SIZES[-1]  # The length of a whole observation, which is version 1.
CHANGING = OBSERVATION_PARTS["seated"].slice.start  # Later entries never change during a game.

# The changing parts as a record with flat fields, for compiled code.
CHANGING_RECORD = np.dtype([(name, np.int8, (prod(shape),)) for name, shape in _CHANGING.items()])


def part_ends(first: str, last: str) -> list[int]:
    """Return where each part from `first` to `last` ends, counted from the start of `first`."""
    start, stop = ALL_PARTS[first].slice.start, ALL_PARTS[last].slice.stop
    ends = [part.slice.stop for part in ALL_PARTS.values()]
    return [end - start for end in ends if start < end <= stop]
