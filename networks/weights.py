"""A network's weights as NumPy arrays, in the form that checkpoints store."""

from typing import Any, NamedTuple

import numpy as np

from ..formats.errors import brief
from ..game.arrays import Numbers


class Weights(NamedTuple):
    """One of our networks: which kind, the arguments that give its size, and its arrays."""

    kind: str
    shape: dict[str, Any]
    arrays: dict[str, Numbers]
    any_sheet: bool = False  # whether the network reads the whole sheet, and so can play any

    @classmethod
    def of(cls, kind: str, shape: dict[str, Any], network: Any) -> "Weights":
        """A copy of a torch module's current weights."""
        tensors = network.state_dict().items()
        return cls(
            kind,
            shape,
            {name: t.detach().cpu().numpy().copy() for name, t in tensors},
            network.any_sheet,
        )

    def are_finite(self) -> bool:
        """A user's network may hold infinities on purpose, as in an attention mask."""
        is_users, arrays = ":" in self.kind, self.arrays.values()
        return not any((np.isnan(a) if is_users else ~np.isfinite(a)).any() for a in arrays)

    def __str__(self) -> str:
        """Such as `'values', width=256`."""
        return ", ".join([brief(self.kind), *(f"{key}={size}" for key, size in self.shape.items())])
