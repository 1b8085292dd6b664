"""Share a network's work on one batch between cores.

The batch is split into shards, and each shard gets a forward and a backward pass of its own on a
Python thread. PyTorch's own threads would split every single operation instead. That gains less on
small networks, and those threads spin while they wait, which wastes the time of a busy machine.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ....game.state import States
from ....game.threads import executor

Item = TypeVar("Item")
Result = TypeVar("Result")

_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


class Shards:
    """Split a batch into shards, and run a network on them.

    Only our own networks on a CPU are split, and only while no subclass has changed their layers or
    added hooks.
    """

    def __init__(self, network: Any, threads: int) -> None:
        self._threads, self._layers = threads, list(network.modules())

    def forward(self, network: Any, inputs: Sequence[Tensor]) -> Any:
        """Return `network(*inputs)`, with the usual gradients."""
        if (count := self._count(network, len(inputs[0]))) == 1:
            return network(*inputs)
        shards = list(zip(*(each.tensor_split(count) for each in inputs), strict=True))
        results = _side_by_side(lambda shard: network(*shard), shards)
        weights = (each for each in network.parameters() if each.requires_grad)
        outputs, names = zip(*map(flattened, results), strict=True)
        joined = _Joined.apply(outputs, lambda: flattened(network(*inputs))[0], *weights)
        return unflattened(joined, names[0])

    def map(self, network: Any, work: Callable[[States], Result], states: States) -> list[Result]:
        """Return `work(shard)` for each shard of `states`. `work` may run the network."""
        count = self._count(network, len(states))
        return _side_by_side(work, np.array_split(states, count)) if count > 1 else [work(states)]

    def join(
        self, network: Any, work: Callable[[States], Sequence[Tensor]], states: States
    ) -> Sequence[Tensor]:
        """Return `work(states)`, for a function that returns tensors with a row for each state."""
        first, *others = self.map(network, work, states)
        return [torch.cat(parts) for parts in zip(first, *others, strict=True)] if others else first

    def _count(self, network: Any, rows: int) -> int:
        fewest = getattr(network, "fewest_rows_for_a_thread", None)
        count = min(self._threads, rows // fewest) if fewest else 1
        return (
            count
            if count > 1 and next(network.parameters()).is_cpu and self.is_unchanged(network)
            else 1
        )

    def is_unchanged(self, network: Any) -> bool:
        """Return whether a network still has its original layers, and no hooks."""
        # PyTorch has no public way to ask whether there are hooks.
        return (
            list(network.modules()) == self._layers
            and not any(getattr(layer, name) for layer in self._layers for name in _HOOKS)
            and not any(each._backward_hooks for each in network.parameters())
        )


def flattened(results: Sequence[Any]) -> tuple[list[Tensor], list[str]]:
    """Return a network's results as a list, and the names of its further outputs."""
    outputs = results[2] if len(results) > 2 else {}
    return [*results[:2], *outputs.values()], [*outputs]


def unflattened(tensors: Sequence[Tensor], names: list[str]) -> tuple[Any, ...]:
    return *tensors[:2], dict(zip(names, tensors[2:], strict=True))


def _side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Call `work` on each item in a thread of its own, and return the results in order.

    The calling thread takes the first item. The others record gradients only if it does.
    """
    workers = executor(len(items) - 1, _use_one_torch_thread)
    in_callers_mode = torch.set_grad_enabled(torch.is_grad_enabled())(work)
    others = [workers.submit(in_callers_mode, item) for item in items[1:]]
    return [work(items[0]), *(other.result() for other in others)]


class _Joined(torch.autograd.Function):
    """Join the shards' outputs, and run their backward passes side by side."""

    @staticmethod
    def forward(
        context: Any, outputs: list[Sequence[Tensor]], whole: Callable[[], Any], *weights: Tensor
    ) -> Any:
        context.outputs, context.whole, context.weights = outputs, whole, weights
        context.set_materialize_grads(False)
        return tuple(torch.cat(shards) for shards in zip(*outputs, strict=True))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        def grad(outputs: Sequence[Tensor], shard: int = 0, shards: int = 1) -> Sequence[Tensor]:
            used = [
                (output, gradient.tensor_split(shards)[shard])
                for output, gradient in zip(outputs, gradients, strict=True)
                if gradient is not None and output.requires_grad  # A frozen head has none.
            ]
            ends = [pair[0] for pair in used]
            shares: list[Tensor] | None = [pair[1] for pair in used]
            if not torch.is_grad_enabled():  # Explicit shares would make PyTorch import SymPy.
                with torch.enable_grad():
                    ends, shares = [(end * share).sum() for end, share in used], None
            # The graphs are retained, because a subclass's loss may take gradients of its own.
            options = {"retain_graph": True, "create_graph": torch.is_grad_enabled()}
            return torch.autograd.grad(
                ends, context.weights, shares, **options, materialize_grads=True
            )

        if torch.is_grad_enabled():  # A second derivative needs one graph for the whole batch.
            return None, None, *grad(context.whole())
        count = len(context.outputs)
        found = _side_by_side(
            lambda shard: grad(context.outputs[shard], shard, count), range(count)
        )
        return None, None, *(sum(others, first) for first, *others in zip(*found, strict=True))


def _use_one_torch_thread() -> None:
    """Keep PyTorch from starting threads of its own inside a shard."""
    torch.get_num_threads()  # A thread's first call resets its number, so it must come before ours.
    torch.set_num_threads(1)
