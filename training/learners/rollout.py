"""A rollout records what a learner played between two updates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...agents.solver.agent import OptimalAgent
from ...game.arrays import Bits, Bools, Floats, Ints
from ...game.observations.encoding import observe
from ...game.observations.parts import SIZES
from ...game.setup import GameSetup
from ...game.state import States


def stack_steps(steps: Sequence[Sequence[Any]]) -> list[Any]:
    """Turn a list of steps, each a tuple of arrays, into one array for each place in the tuple.

    The arrays are joined as raw bytes, because NumPy is slow at copying states field by field.
    """
    return [
        np.stack([array.view(f"V{array.itemsize}") for array in column]).view(column[0].dtype)
        for column in zip(*steps, strict=True)
    ]


@dataclass(eq=False, repr=False)
class Rollout:
    """A rollout holds the last `horizon` steps of each of the learner's games, as NumPy arrays.

    Every array starts with the axes (steps, games). When a game ends, a new one takes its column.

    Attributes:
        actions: The action that the learner took.
        rewards: Every seat's reward from this action up to the learner's next decision in that
            game, with a last axis of seats. Points are counted in tens, and a win as 1.
        ended: Whether the game ended before the learner's next decision.
    """

    _setup: GameSetup
    _version: int
    states: States  # These are the game's own compact records, from before each action.
    actions: Ints
    rewards: Floats
    ended: Bools

    @cached_property
    def sheets(self) -> Ints:
        """The index, in the learner's pool, of the sheet that each step was played on."""
        return self.states["sheet"].astype(np.int64)

    @cached_property
    def seats(self) -> Ints:
        """The seat that made each move."""
        return self.states["seat"].astype(np.int64)

    @property
    def observations(self) -> Bits:
        """What the moving seat observed before each move, as int8 (steps, games, size)."""
        return self._observed[0]

    @property
    def action_mask(self) -> Bools:
        """Which actions were legal at each step, as booleans (steps, games, 88)."""
        return self._observed[1].view(np.bool_)

    @cached_property
    def regrets(self) -> Floats:
        """The exact number of points that each move is expected to lose against the best move.

        This needs solo games on sheets that the solver takes. It solves each sheet once.
        """
        regrets = OptimalAgent(self._setup).shortfalls(self.states.ravel(), self.actions.ravel())
        return regrets.reshape(self.actions.shape)

    @cached_property
    def _observed(self) -> list[Any]:
        """Encode the observations and masks. Few callers need them, so this waits until asked."""
        arrays = observe(self._setup, self.states.ravel(), size=SIZES[self._version])
        return [array.reshape(*self.states.shape, -1) for array in arrays]
