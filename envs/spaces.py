"""The Gymnasium spaces of observations and actions."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from ..formats.errors import InputError, brief
from ..game.arrays import Bits
from ..game.state import ACTIONS


class MaskedSampling(gymnasium.Space):
    """An action space whose `sample()` keeps to the current action mask of its environment.

    The examples and checks of many libraries call `sample()` without a mask. A pickled or
    copied space leaves its environment behind, to keep it out of saved models. It then samples from
    all actions, as it does before the first reset.
    """

    current_mask: Callable[[], Bits | None] | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        is_unmasked = mask is None and probability is None
        if is_unmasked and self.current_mask and (legal := self.current_mask()) is not None:
            return self._sample_among(legal)
        return super().sample(mask, probability)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"current_mask": None}

    def _sample_among(self, legal: Bits) -> Any:
        raise NotImplementedError


class LegalActions(MaskedSampling, gymnasium.spaces.Discrete):
    """The action space of one seat in one game, which equals `Discrete(88)`."""

    def __init__(self) -> None:
        super().__init__(ACTIONS)

    def _sample_among(self, legal: Bits) -> Any:
        """Draw what `sample(legal)` would, without its slow checks of the mask."""
        actions = legal.nonzero()[0]
        return actions[self.np_random.integers(len(actions))] if len(actions) else self.start


class LegalActionBatch(MaskedSampling, gymnasium.spaces.MultiDiscrete):
    """The action space of a vector environment, which has one action for each game."""

    def __init__(self, games: int) -> None:
        super().__init__(np.full(games, ACTIONS))

    def _sample_among(self, legal: Bits) -> Any:
        counts = legal.cumsum(axis=1, dtype=np.int8)
        return (counts > self.np_random.integers(counts[:, -1:])).argmax(axis=1)


def binary_space(size: int, dtype: Any = np.int8) -> gymnasium.spaces.Box:
    """Return the space of arrays with `size` zeros and ones."""
    return gymnasium.spaces.Box(0, 1, (size,), dtype)


def masked_observation_space(
    size: int, dtype: Any = np.int8, mask_dtype: Any = np.int8
) -> gymnasium.spaces.Dict:
    """Return the space of dicts that hold an `observation` and its `action_mask`."""
    return gymnasium.spaces.Dict(
        observation=binary_space(size, dtype), action_mask=binary_space(ACTIONS, mask_dtype)
    )


def number_type(name: str, given: Any, default: type) -> np.dtype:
    """Check the NumPy type that a caller gave as the argument `name`. None means `default`."""
    try:
        dtype = np.dtype(default if given is None else given)
    except TypeError:
        dtype = np.dtype(object)
    if dtype.kind not in "biuf":
        raise InputError(f"{name} must be a NumPy type such as np.float32, not {brief(given)}")
    return dtype
