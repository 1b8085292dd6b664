"""The one bridge between PyTorch's autograd and the layers that our kernels compute on a CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..game.arrays import Floats

Backward = Callable[[Tensor], tuple[Tensor, ...]]


def compiled_layer(layer: Callable[..., tuple[Tensor, Backward]], *inputs: Tensor) -> Tensor:
    """Return the output of a layer that computes its own gradients.

    `layer(*inputs)` returns the output, and a function from the output's gradient to the gradient
    of each input.
    """
    return _CompiledLayer.apply(layer, *inputs)


def as_array(tensor: Tensor) -> Floats:
    """Return a CPU tensor as an array for a kernel. A contiguous tensor shares its memory."""
    return tensor.detach().contiguous().numpy()


class _CompiledLayer(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layer: Any, *inputs: Tensor) -> Tensor:
        output, context.input_gradients = layer(*inputs)
        return output

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *context.input_gradients(gradients[0])
