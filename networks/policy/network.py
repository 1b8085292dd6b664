"""The interface that the learners and `PolicyAgent` expect of a policy network."""

from typing import Any

import torch
from torch import Tensor, nn

from ...game.arrays import Numbers
from ...game.setup import GameSetup
from ...game.state import States
from ..weights import Weights

# An illegal action gets this logit. It is finite, so that entropies and gradients are finite too.
MASKED_LOGIT = -1e9


class PolicyNetwork(nn.Module):
    """A network that gives a logit for each action and values, from what the mover can observe.

    Attributes:
        kind: The network's name in checkpoints and in the table of kinds.
        fewest_rows_for_a_thread: A learner may split a batch between threads, if each gets at least
            this many rows. With fewer, waiting for Python's lock costs more than the threads save.
            None means that batches are never split.
        values: How many seats it gives a value for, starting with the mover. This is 1 or all.
        shape: The arguments that a checkpoint must store in order to build the network again.
    """

    kind: str
    fewest_rows_for_a_thread: int | None = None

    def __init__(self, values: int, **shape: Any) -> None:
        super().__init__()
        self.values = values
        self.shape = shape | ({"seat_values": True} if values > 1 else {})

    def prepare(self, setup: GameSetup, states: States) -> tuple[Tensor, ...]:
        """Return the inputs of `forward` for states that await a move.

        This does all the work that involves no weights. Each input has the batch as its first
        dimension, so a learner can store and shuffle the inputs and use them in every epoch.
        """
        raise NotImplementedError

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits (batch, 88) and values (batch, values). An illegal action is masked."""
        raise NotImplementedError

    def weights(self) -> Weights:
        """Return a copy of the current weights, in the form that a checkpoint stores."""
        return Weights.of(self.kind, dict(self.shape), self)

    def tensors(self, *arrays: Numbers) -> tuple[Tensor, ...]:
        """Return these arrays as tensors on the network's device."""
        device = next(self.parameters()).device
        return tuple(torch.from_numpy(array).to(device) for array in arrays)
