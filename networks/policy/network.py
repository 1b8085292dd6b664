"""What the learners and `PolicyAgent` ask of a network."""

import torch
from torch import Tensor, nn

from ...game.arrays import Numbers
from ...game.setup import GameSetup
from ...game.state import States
from ..weights import Weights

MASKED_LOGIT = (
    -1e9
)  # the logit of an illegal action: finite, so that entropies and gradients are too


class PolicyNetwork(nn.Module):
    """Built as `Network(setup, layers, values)`. It reads only what the mover can observe.

    `values` is how many seats it gives a value for, counted from the mover: 1, or all.
    """

    kind: str  # its name in checkpoints
    any_sheet = False

    def __init__(self, setup: GameSetup, layers: tuple[int, ...], values: int) -> None:
        super().__init__()
        self.layers, self.values = tuple(layers), values

    def prepare(self, setup: GameSetup, states: States) -> tuple[Tensor, ...]:
        """All the work that involves no weights, for states that await a move.

        Each result has the batch as its first dimension, so a learner can store and shuffle them.
        """
        raise NotImplementedError

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, 88), which are `MASKED_LOGIT` where masked, and values (batch, values)."""
        raise NotImplementedError

    def weights(self) -> Weights:
        seats = {"seat_values": True} if self.values > 1 else {}
        return Weights.of(self.kind, {"layers": list(self.layers)} | seats, self)

    def tensors(self, *arrays: Numbers) -> tuple[Tensor, ...]:
        """These arrays on the network's device."""
        device = next(self.parameters()).device
        return tuple(torch.from_numpy(array).to(device) for array in arrays)
