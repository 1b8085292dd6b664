"""What learners and `PolicyAgent` expect of a policy network."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from ...formats.errors import InputError
from ...game.arrays import Numbers
from ...game.observations.decoding import decode
from ...game.observations.encoding import observe
from ...game.observations.parts import SIZE
from ...game.setup import GameSetup
from ...game.sheets.geometry import WIDTH
from ...game.sheets.model import MAX_ICONS
from ...game.state import OVER, States
from ..weights import Weights

# The logit of an illegal action. Finite, so that gradients are finite too. A diverging network's
# legal logits can fall below it, so mask with -inf when choosing an action.
MASKED_LOGIT = -1e9

Inputs = tuple[Tensor, ...]


class PolicyNetwork(nn.Module):
    """Logits and values, from what the mover can observe.

    Attributes:
        kind: The network's name in checkpoints and in the table of kinds.
        fewest_rows_for_a_thread: The smallest shard of a batch that pays for a thread, or None if
            batches are never split.
        valued_seats: How many seats get a value, starting with the mover: 1 or all.
        arguments: The arguments that build the network again, which a checkpoint stores.
    """

    kind: str
    fewest_rows_for_a_thread: int | None = None

    def __init__(self, values: int, **arguments: Any) -> None:
        super().__init__()
        self.valued_seats = values
        self.arguments = arguments | ({"seat_values": True} if values > 1 else {})

    def prepare(self, setup: GameSetup, states: States) -> Inputs:
        """Return the inputs of `forward` for states that await a move.

        No weights are involved, and each input has the batch as its first axis, so a learner
        shuffles the same inputs in every epoch.
        """
        raise NotImplementedError

    def read(self, setup: GameSetup, observations: Tensor, legal: Tensor) -> Inputs:
        """Return the inputs of `forward` for observations and their boolean action masks."""
        views, seats = decode(setup, observations.cpu().numpy())
        if ((views["seat"] != seats) | (views["phase"] == OVER)).any():
            raise InputError(f"the network {self.kind} reads only the observations of a mover")
        return self.prepare(setup, views)

    def forward(self, *inputs: Tensor) -> tuple[Any, ...]:
        """Return masked logits (n, 88), values (n, valued_seats), and perhaps a dict of tensors."""
        raise NotImplementedError

    def weights(self) -> Weights:
        """Return a copy of the weights, as a checkpoint stores them."""
        return Weights.of(self.kind, dict(self.arguments), self)

    def tensors(self, *arrays: Numbers) -> Inputs:
        """Return arrays as tensors on the network's device."""
        device = next(self.parameters()).device
        return tuple(to_device(torch.from_numpy(array), device) for array in arrays)


class ObservationNetwork(PolicyNetwork):
    """A policy network that reads observations, and so knows no more than a user's network.

    Attributes:
        capturable: Whether a CUDA graph may hold it, `inputs_for` included.
    """

    observation_size = SIZE
    capturable = True

    def prepare(self, setup: GameSetup, states: States) -> Inputs:
        observations, masks = self.tensors(*observe(setup, states, size=self.observation_size))
        return self.inputs_for(observations, masks.bool(), extent(setup))

    def read(self, setup: GameSetup, observations: Tensor, legal: Tensor) -> Inputs:
        return self.inputs_for(observations, legal, (WIDTH, MAX_ICONS))

    def inputs_for(self, observations: Tensor, legal: Tensor, extent: tuple[int, int]) -> Inputs:
        """Return the inputs of `forward`. No sheet has a larger size or more sets than `extent`."""
        raise NotImplementedError


@lru_cache(maxsize=32)
def extent(setup: GameSetup) -> tuple[int, int]:
    """Return the largest size, and the largest number of sets, among a setup's sheets."""
    sheets = setup.sheet_rules
    first_row = int(sheets["spaces"].max()) % (1 << WIDTH)
    return first_row.bit_length(), int(sheets["sets"].max())


def to_device(tensor: Tensor, device: torch.device | str) -> Tensor:
    """Move a tensor to a device. A copy to a GPU goes through pinned memory, and is not awaited."""
    if tensor.is_cpu and torch.device(device).type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Put a network in evaluation mode for a block. Layers that were in that mode stay in it."""
    was_training = network.training
    frozen = [layer for layer in network.modules() if not layer.training]
    network.eval()
    try:
        yield
    finally:
        network.train()
        network.training = was_training
        for layer in frozen:
            layer.training = False
