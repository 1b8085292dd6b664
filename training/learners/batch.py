"""One minibatch of a rollout, with the network's outputs for it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ...formats.errors import InputError
from ...game.arrays import Ints
from ...networks.policy.network import MASKED_LOGIT, to_device
from .rollout import Rollout, as_numpy


class WithOutputs:
    """A base for batches that hold a network's extra outputs."""

    outputs: dict[str, Tensor]

    @property
    def features(self) -> Tensor:
        """The network's output `features` (n, `network.feature_size`), with gradients."""
        if "features" not in self.outputs:
            raise InputError(
                "batch.features: this network gives none. Use `cells` or `relational`, or return "
                '`logits, values, {"features": hidden}` from your own'
            )
        return self.outputs["features"]


class Batch(WithOutputs):
    """A minibatch of n steps of a rollout, as tensors on the learner's device.

    Attributes:
        logits: The network's logits (n, 88), with gradients. An illegal action has -1e9.
        values: Its value (n,) for the seat that moved, with gradients.
        outputs: The dict that it returned after those two, if any.
        rollout: The rollout that the steps come from.
        rows: The steps' indices (n,) into the rollout's flattened arrays, as a NumPy array.
    """

    old_log_probs: Tensor  # PPO adds these three.
    advantages: Tensor
    returns: Tensor

    def __init__(
        self, rollout: Rollout, rows: Ints, inputs: Sequence[Tensor], results: Sequence[Any]
    ) -> None:
        self.rollout, self.rows, self._inputs = rollout, rows, inputs
        self.logits, self.values = results[0], results[1][:, 0]
        self.outputs = results[2] if len(results) > 2 else {}

    @cached_property
    def actions(self) -> Tensor:
        """The actions (n,) taken."""
        return self.take(self.rollout.actions)

    @cached_property
    def log_probs(self) -> Tensor:
        """Log-probabilities (n, 88), with gradients. An illegal action has about -1e9."""
        return self.logits.log_softmax(1)

    @cached_property
    def probs(self) -> Tensor:
        """Probabilities (n, 88), with gradients. Far faster than `log_probs.exp()`."""
        return self.logits.softmax(1)

    @cached_property
    def action_mask(self) -> Tensor:
        """The legal actions, as booleans (n, 88)."""
        return self.logits != MASKED_LOGIT

    def run(self, network: Any) -> tuple[Tensor, Tensor]:
        """Return the log-probabilities (n, 88) and values (n,) of a copy of the network."""
        logits, values, *_ = network(*self._inputs)
        return logits.log_softmax(1), values[:, 0]

    def take(self, array: Any) -> Tensor:
        """Return this batch's entries of an array or a tensor of (steps, games, ...)."""
        array = array if torch.is_tensor(array) else as_numpy(array)
        if tuple(array.shape[:2]) != (wanted := self.rollout.states.shape):
            raise InputError(
                f"batch.take needs an array whose shape starts with the rollout's {wanted}, steps "
                f"first, not {tuple(array.shape)}"
            )
        flat, device = array.reshape(-1, *array.shape[2:]), self.logits.device
        if torch.is_tensor(flat):
            entries = flat[to_device(torch.from_numpy(self.rows), flat.device)]
        else:
            entries = torch.from_numpy(flat[self.rows])
        return to_device(entries.float() if entries.dtype == torch.float64 else entries, device)
