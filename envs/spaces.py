"""The Gymnasium spaces of observations and actions."""

from typing import Any

import gymnasium
import numpy as np

from ..formats.errors import InputError, brief
from ..game.arrays import Bits
from ..game.state import ACTIONS


class LegalActions(gymnasium.spaces.Discrete):
    """`Discrete(88)`, whose `sample()` keeps to the mask that its environment last gave it.

    PettingZoo's own Parallel examples and checks sample without a mask.
    """

    mask: Bits | None = None

    def __init__(self) -> None:
        super().__init__(ACTIONS)

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return super().sample(
            self.mask if mask is None and probability is None else mask, probability
        )


def binary_space(size: int, dtype: Any = np.int8) -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(0, 1, (size,), dtype)


def masked_observation_space(
    size: int, dtype: Any = np.int8, mask_dtype: Any = np.int8
) -> gymnasium.spaces.Dict:
    return gymnasium.spaces.Dict(
        observation=binary_space(size, dtype), action_mask=binary_space(ACTIONS, mask_dtype)
    )


def number_type(name: str, given: Any) -> np.dtype:
    """The NumPy type that a caller asks for zeros and ones in. None is int8."""
    try:
        dtype = np.dtype(np.int8 if given is None else given)
    except TypeError:
        dtype = np.dtype(object)
    if dtype.kind not in "biuf":
        raise InputError(f"{name} must be a NumPy type such as np.float32, not {brief(given)}")
    return dtype
