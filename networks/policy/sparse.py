"""Linear layers that skip work on a CPU: the inputs that are 0, or the outputs that are masked."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...game.arrays import Bits, Floats, Ints
from ...game.compiled import kernel, vectorised
from ...game.compiled.vectors import LANES, load, store
from .network import MASKED_LOGIT


class SparseLinear(nn.Module):
    """For inputs that are zeros and ones, and mostly zeros."""

    def __init__(self, inputs: int, outputs: int, std: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(std * torch.randn(inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return sparse_linear(inputs, self.weight, self.bias)


def sparse_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`inputs @ weight + bias`, for int8 (batch, n) and float32 (n, width)."""
    if not weight.is_cpu or len(bias) % LANES:
        return torch.addmm(bias, inputs.float(), weight)
    return _SparseLinear.apply(inputs, weight, bias)


def masked_logits(layer: nn.Linear, hidden: Tensor, legal: Tensor) -> Tensor:
    """`layer(hidden)` where an action is legal, and `MASKED_LOGIT` elsewhere."""
    if not hidden.is_cpu:
        return torch.where(legal, layer(hidden), MASKED_LOGIT)
    return _MaskedLogits.apply(hidden, layer.weight, layer.bias, legal)


class _SparseLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        strips = weight.unflatten(1, (-1, LANES)).transpose(0, 1)  # each small enough for the cache
        ones, out = _list_ones(inputs), torch.empty(len(inputs), len(bias))
        context.ones, context.shape = ones, strips.shape
        _gather_rows(*ones, _array(strips), _vectors(bias), _vectors(out))
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        of_strips, of_bias = torch.zeros(context.shape), torch.zeros(gradients[0].shape[1])
        starts, columns = context.ones
        _scatter_rows(starts, columns, _vectors(gradients[0]), of_strips.numpy(), _vectors(of_bias))
        return None, of_strips.transpose(0, 1).flatten(1), of_bias


class _MaskedLogits(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, hidden: Tensor, weight: Tensor, bias: Tensor, legal: Tensor
    ) -> Tensor:
        context.arguments = arguments = *_list_ones(legal), _array(hidden), _array(weight)
        logits = torch.full(legal.shape, MASKED_LOGIT)
        _dot_rows(*arguments, _array(bias), logits.numpy())
        return logits

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        starts, columns, hidden, weight = context.arguments
        out = torch.zeros(hidden.shape), torch.zeros(weight.shape), torch.zeros(len(weight))
        _undo_dots(starts, columns, hidden, weight, _array(gradients[0]), *map(_array, out))
        return *out, None


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().contiguous().numpy()


def _vectors(tensor: Tensor) -> Floats:
    return _array(tensor).reshape(-1, LANES)


def _list_ones(flags: Tensor) -> tuple[Ints, Ints]:
    """Row `r` has its ones in `columns[starts[r] : starts[r + 1]]`."""
    bits = flags.numpy().view(np.int8)
    starts, columns = (
        np.zeros(len(bits) + 1, np.int64),
        np.empty(np.count_nonzero(bits) + 1, np.int32),
    )
    _find_ones(bits, starts, columns)
    return starts, columns


@kernel
def _find_ones(bits: Bits, starts: Ints, columns: Ints) -> None:
    """It writes every column and keeps those of the ones, which is faster than to branch."""
    found = np.uint64(0)  # Numba checks signed indices for being negative
    for row in range(len(bits)):
        for column in range(bits.shape[1]):
            columns[found] = column
            found += np.uint64(bits[row, column] != 0)
        starts[row + 1] = found


@kernel
def _gather_rows(starts: Ints, columns: Ints, weight: Floats, bias: Floats, out: Floats) -> None:
    """`weight` is in strips, and the other matrices are in vectors."""
    for index, strip in enumerate(weight):
        for sample in range(len(starts) - 1):
            total = load(bias, index)
            for row in columns[starts[sample] : starts[sample + 1]]:
                total = total + load(strip, row)
            store(out, len(weight) * sample + index, total)


@kernel
def _scatter_rows(
    starts: Ints, columns: Ints, gradients: Floats, of_weight: Floats, of_bias: Floats
) -> None:
    for index, strip in enumerate(of_weight):
        for sample in range(len(starts) - 1):
            gradient = load(gradients, len(of_weight) * sample + index)
            store(of_bias, index, load(of_bias, index) + gradient)
            for row in columns[starts[sample] : starts[sample + 1]]:
                store(strip, row, load(strip, row) + gradient)


@vectorised
def _dot_rows(
    starts: Ints, columns: Ints, hidden: Floats, weight: Floats, bias: Floats, out: Floats
) -> None:
    for sample in range(len(hidden)):
        for row in columns[starts[sample] : starts[sample + 1]]:
            total = bias[row]
            for unit in range(hidden.shape[1]):
                total += hidden[sample, unit] * weight[row, unit]
            out[sample, row] = total


@vectorised
def _undo_dots(
    starts: Ints,
    columns: Ints,
    hidden: Floats,
    weight: Floats,
    gradients: Floats,
    of_hidden: Floats,
    of_weight: Floats,
    of_bias: Floats,
) -> None:
    for sample in range(len(hidden)):
        for row in columns[starts[sample] : starts[sample + 1]]:
            gradient = gradients[sample, row]
            of_bias[row] += gradient
            for unit in range(hidden.shape[1]):
                of_hidden[sample, unit] += gradient * weight[row, unit]
                of_weight[row, unit] += gradient * hidden[sample, unit]
