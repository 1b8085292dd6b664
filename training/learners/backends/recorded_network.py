"""A network's passes as CUDA graphs: one for acting, and two for a gradient step."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call

from ....agents.contracts import GpuOptions
from ....envs.gpu import driver
from ....envs.gpu.graphs import MAX_GRAPHS, Recorded, copy_into, record
from ....formats.errors import InputError
from ....networks.kinds import kind_named
from .shards import flattened

Weights = dict[str, Tensor]


class RecordedNetwork:
    """Run a network in the precision that the config asks for, recorded and compiled if it may be.

    It may be if it is ours or says `capturable`, and `is_unchanged` finds no hook or new layer.
    """

    def __init__(
        self,
        network: Any,
        device: str,
        options: GpuOptions,
        extent: tuple[int, int],
        is_unchanged: Callable[[Any], bool],
    ) -> None:
        self._network, self._options, self._is_unchanged = network, options, is_unchanged
        narrow = options.bfloat16 and driver.has_bfloat16(device)
        kind = torch.device(device).type if narrow else "cpu"
        self._autocast = partial(torch.autocast, kind, torch.bfloat16, narrow, cache_enabled=False)
        compiled: Any = partial(torch.compile, dynamic=False) if options.compile else lambda f: f
        self._extent, self._compiled_run = extent, compiled(self._run_with)
        self._acting = Recorded(
            "the network", partial(compiled(self._look), network), options.graphs
        )
        self._passes: dict[Hashable, _Passes] = {}

    def for_acting(self, network: Any) -> Callable[[Tensor, Tensor], list[Tensor]]:
        """Return a function from observations and masks to logits, movers' values and inputs."""
        if not self._may_record(network):
            return partial(self._look, network)
        return partial(self._acting, key=_identity(network), state=[*network.buffers()])

    def train(self, network: Any, inputs: Sequence[Tensor]) -> tuple[Sequence[Tensor], list[str]]:
        """Return the network's outputs with their gradients, and the names of its further ones."""
        if not self._may_record(network):
            with self._autocast():
                outputs, names = flattened(network(*inputs))
            return [_widened(each) for each in outputs], names
        weights = {name: each for name, each in network.named_parameters() if each.requires_grad}
        key = _identity(network), *(each.shape for each in inputs)
        has_room = key in self._passes or len(self._passes) < MAX_GRAPHS * self._options.graphs
        if not (has_room and weights and torch.is_grad_enabled()):
            return self._compiled_run(weights, inputs)
        if key not in self._passes:
            self._passes[key] = _Passes(self._compiled_run, weights, inputs, [*network.buffers()])
        passes, again = self._passes[key], partial(self._run_again, weights, inputs)
        return _Replayed.apply(passes, inputs, again, *weights.values()), passes.names

    def _may_record(self, network: Any) -> bool:
        return network is self._network and network.capturable and self._is_unchanged(network)

    def _look(self, network: Any, observations: Tensor, masks: Tensor) -> list[Tensor]:
        inputs = network.inputs_for(observations, masks.bool(), self._extent)
        # The next step overwrites the observations, and a rollout keeps the inputs.
        inputs = [each.clone() if each is observations else each for each in inputs]
        with self._autocast():
            logits, values, *_ = network(*inputs)
        return [logits.float(), values[:, 0].float(), *inputs]

    def _run_again(self, weights: Weights, inputs: Sequence[Tensor]) -> list[Tensor]:
        if kind_named(self._network.kind).is_users:  # Its noise or its statistics could differ.
            raise InputError(
                "a recorded network gives gradients only for its latest batch, once, and not of "
                f"the second order. Remove `capturable` from {self._network.kind}"
            )
        return self._run_with(weights, inputs)[0]

    def _run_with(
        self, weights: Weights, inputs: Sequence[Tensor]
    ) -> tuple[list[Tensor], list[str]]:
        with self._autocast():
            outputs, names = flattened(functional_call(self._network, weights, tuple(inputs)))
        return [_widened(each) for each in outputs], names


class _Passes:
    """The graphs of a forward pass and of its backward pass, with the tensors that they hold.

    Attributes:
        latest: The forward pass whose activations the graphs hold, until its backward pass.
    """

    def __init__(
        self, run: Any, weights: Weights, inputs: Sequence[Tensor], buffers: list[Tensor]
    ) -> None:
        self.inputs, self.seeds = [each.clone() for each in inputs], dict[int, Tensor]()
        self.latest: object = None

        def forward() -> None:
            # New leaves keep the recording apart from any autograd graph still alive.
            self._leaves = {name: each.detach().requires_grad_() for name, each in weights.items()}
            self.outputs, self.names = run(self._leaves, self.inputs)

        def backward() -> None:
            ends = {n: each for n, each in enumerate(self.outputs) if each.requires_grad}
            self.seeds = self.seeds or {n: torch.rand_like(each) for n, each in ends.items()}
            self.gradients = _gradients(self.outputs, self.seeds, [*self._leaves.values()])

        def results() -> list[Tensor]:
            found = [each.flatten() for each in self.gradients if each is not None]
            return [*self.outputs, torch.cat(found)]

        state = [*self.inputs, *buffers]
        self.forward, self.backward = record("the network", [forward, backward], results, state)


class _Replayed(torch.autograd.Function):
    """Replay the graphs. A backward pass that they cannot serve runs the network again."""

    @staticmethod
    def forward(
        context: Any, passes: _Passes, inputs: Sequence[Tensor], again: Any, *weights: Tensor
    ) -> Any:
        copy_into(passes.inputs, inputs)
        passes.forward()
        context.passes, context.again, context.weights = passes, again, weights
        context.token = passes.latest = object()
        outputs = tuple(each.detach().clone() for each in passes.outputs)
        context.mark_non_differentiable(
            *(o for n, o in enumerate(outputs) if n not in passes.seeds)
        )
        return outputs

    @staticmethod
    def backward(context: Any, *given: Tensor) -> tuple[Tensor | None, ...]:
        passes, is_second_order = context.passes, torch.is_grad_enabled()
        seeds = {index: given[index] for index in passes.seeds}
        if is_second_order or passes.latest is not context.token:
            with torch.enable_grad():
                found = _gradients(context.again(), seeds, context.weights, is_second_order)
            return None, None, None, *found
        copy_into([*passes.seeds.values()], [*seeds.values()])
        passes.backward()
        passes.latest = None
        copies = iter(torch._foreach_mul([g for g in passes.gradients if g is not None], 1))
        return None, None, None, *(g if g is None else next(copies) for g in passes.gradients)


def _gradients(
    outputs: Sequence[Tensor],
    seeds: dict[int, Tensor],
    weights: Sequence[Tensor],
    again: bool = False,
) -> Sequence[Tensor | None]:
    ends = [outputs[index] for index in seeds]
    return torch.autograd.grad(
        ends, weights, [*seeds.values()], create_graph=again, allow_unused=True
    )


def _identity(network: Any) -> Hashable:
    """Return what a recording of a network depends on, apart from its weights' values."""
    weights = ((each.data_ptr(), each.requires_grad) for each in network.parameters())
    return *weights, *(layer.training for layer in network.modules())


def _widened(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype == torch.bfloat16 else tensor
