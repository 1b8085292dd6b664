"""What the learners and `PolicyAgent` ask of a network."""

import torch
from torch import Tensor, nn

from ...envs.arrays import Numbers
from ...envs.game.setting import Setting
from ...envs.game.state import States
from ..checkpoint import Weights

ILLEGAL = -1e9  # the logit of an illegal action: finite, so that entropies and gradients are too


class PolicyNetwork(nn.Module):
    """Built as `Network(setting, layers, values)`. It reads only what the mover can observe.

    `values` is how many seats it gives a value for, counted from the mover: 1, or all.
    """

    kind: str  # its name in checkpoints

    def __init__(self, setting: Setting, layers: tuple[int, ...], values: int) -> None:
        super().__init__()
        self.layers, self.values = tuple(layers), values

    def prepare(self, setting: Setting, states: States) -> tuple[Tensor, ...]:
        """All the work that involves no weights, for states that await a move.

        Each result has the batch as its first dimension, so a learner can store and shuffle them.
        """
        raise NotImplementedError

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, 88), which are `ILLEGAL` where masked, and values (batch, values)."""
        raise NotImplementedError

    def weights(self) -> Weights:
        seats = {"seat_values": True} if self.values > 1 else {}
        return Weights.of(self.kind, {"layers": list(self.layers)} | seats, self)

    def tensors(self, *arrays: Numbers) -> tuple[Tensor, ...]:
        """These arrays on the network's device."""
        device = next(self.parameters()).device
        return tuple(torch.from_numpy(array).to(device) for array in arrays)
