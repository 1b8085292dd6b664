"""A network's weights as NumPy arrays, in the form that checkpoints store."""

from typing import Any, NamedTuple

import numpy as np

from ..formats.errors import InputError, brief
from ..game.arrays import Numbers
from .kinds import Kind, kind_named


class Weights(NamedTuple):
    """Everything needed to rebuild a trained network.

    Attributes:
        kind: The name of a kind in `kinds.KINDS`, or `module:attribute` for a user's network.
        arguments: The arguments that the network was built with, such as its `layers`.
        arrays: The network's `state_dict`, as NumPy arrays.
    """

    kind: str
    arguments: dict[str, Any]
    arrays: dict[str, Numbers]

    @classmethod
    def of(cls, kind: str, arguments: dict[str, Any], network: Any) -> "Weights":
        """Return a copy of a PyTorch module's current weights."""
        tensors = network.state_dict().items()
        return cls(kind, arguments, {name: _copied(kind, name, tensor) for name, tensor in tensors})

    @property
    def facts(self) -> Kind:
        """The network's row in the table of kinds."""
        return kind_named(self.kind)

    @property
    def any_sheet(self) -> bool:
        """Whether the network reads the whole sheet, and so can play sheets that it never saw."""
        known = self.facts.any_sheet
        return self.arguments.get("version") == 1 if known is None else known

    @property
    def size_settings(self) -> dict[str, Any]:
        """The settings that make a learner build a network of this size, for the key `init`."""
        return {k: v for k, v in self.arguments.items() if k in (self.facts.sized_by, "inputs")}

    def are_finite(self) -> bool:
        """Return False if training has diverged.

        A user's network may hold infinities on purpose, as in an attention mask, so there only NaN
        counts.
        """
        is_users, arrays = self.facts.is_users, self.arrays.values()
        return not any((np.isnan(a) if is_users else ~np.isfinite(a)).any() for a in arrays)

    def __str__(self) -> str:
        """Describe the network for a message, as in `'values', width=256`."""
        return ", ".join(
            [brief(self.kind), *(f"{key}={size}" for key, size in self.arguments.items())]
        )


def _copied(kind: str, name: str, tensor: Any) -> Numbers:
    """Copy a tensor to NumPy. A narrow float type becomes float32, which loses nothing."""
    import torch

    if not torch.is_tensor(tensor) or tensor.layout != torch.strided or tensor.is_complex():
        raise InputError(
            f"the network {kind} cannot be saved: '{name}' in its state_dict is not a dense "
            "tensor of real numbers"
        )
    tensor = tensor.detach().cpu()
    if tensor.is_floating_point() and tensor.itemsize < 4:
        tensor = tensor.float()
    return tensor.numpy().copy()
