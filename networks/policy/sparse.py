"""Linear layers that are fast on a CPU, as they skip zero inputs or masked outputs."""

import numpy as np
import torch
from torch import Tensor, nn

from ...game.arrays import Bits, Floats, Ints
from ...game.compiled import kernel, vectorised
from ...game.compiled.vectors import LANES, load, store
from ..compiled_layers import Backward, as_array, compiled_layer
from .network import MASKED_LOGIT


class SparseLinear(nn.Module):
    """A linear layer for inputs that are zeros and ones, and mostly zeros."""

    def __init__(self, inputs: int, outputs: int, std: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(std * torch.randn(inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return sparse_linear(inputs, self.weight, self.bias)


def sparse_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Return `inputs @ weight + bias`, for int8 inputs (batch, n) and weights (n, width)."""
    if not weight.is_cpu or len(bias) % LANES:
        return torch.addmm(bias, inputs.float(), weight)
    ones = _list_ones(inputs)

    def forward(weight: Tensor, bias: Tensor) -> tuple[Tensor, Backward]:
        out = torch.empty(len(inputs), len(bias))
        _gather_rows(*ones, as_array(_strips(weight)), _vectors(bias), _vectors(out))
        return out, backward

    def backward(gradient: Tensor) -> tuple[Tensor, Tensor]:
        of_strips = torch.zeros(len(bias) // LANES, len(weight), LANES)
        of_bias = torch.zeros(len(bias))
        _scatter_rows(*ones, _vectors(gradient), of_strips.numpy(), _vectors(of_bias))
        if weight.is_contiguous():
            return of_strips.transpose(0, 1).flatten(1), of_bias
        return _transposed(of_strips).flatten(0, 1).T, of_bias  # In the layout of `weight`.

    return compiled_layer(forward, weight, bias)


def masked_logits(layer: nn.Linear, hidden: Tensor, legal: Tensor) -> Tensor:
    """Return `layer(hidden)` where an action is legal, and `MASKED_LOGIT` elsewhere."""
    if not hidden.is_cpu:
        return torch.where(legal, layer(hidden).float(), MASKED_LOGIT)
    inputs = hidden, layer.weight, layer.bias
    arguments = *_list_ones(legal), as_array(hidden), as_array(layer.weight)

    def backward(gradient: Tensor) -> tuple[Tensor, ...]:
        gradients = tuple(torch.zeros(each.shape) for each in inputs)
        _undo_dots(*arguments, as_array(gradient), *map(as_array, gradients))
        return gradients

    def forward(*_: Tensor) -> tuple[Tensor, Backward]:
        logits = torch.full(legal.shape, MASKED_LOGIT)
        _dot_rows(*arguments, as_array(layer.bias), logits.numpy())
        return logits, backward

    return compiled_layer(forward, *inputs)


def _strips(weight: Tensor) -> Tensor:
    """Cut a matrix (n, width) into strips (width / LANES, n, LANES) that each fit in the cache."""
    if weight.is_contiguous():
        return weight.unflatten(1, (-1, LANES)).transpose(0, 1)
    return _transposed(weight.T.unflatten(0, (-1, LANES)))


def _transposed(matrices: Tensor) -> Tensor:
    """Return `matrices.mT.contiguous()`, which PyTorch computes several times more slowly."""
    out = torch.empty(matrices.mT.shape)
    _transpose_each(as_array(matrices), out.numpy())
    return out


@kernel
def _transpose_each(matrices: Floats, out: Floats) -> None:
    _, rows, columns = matrices.shape
    for index in range(len(matrices)):
        for first in range(0, rows, LANES):
            block = matrices[index, first : first + LANES]
            for column in range(columns):
                target = out[index, column, first : first + LANES]
                for row in range(len(block)):
                    target[row] = block[row, column]


def _vectors(tensor: Tensor) -> Floats:
    return as_array(tensor).reshape(-1, LANES)


def _list_ones(flags: Tensor) -> tuple[Ints, Ints]:
    """Return `starts` and `columns`. Row r has its ones in `columns[starts[r] : starts[r + 1]]`."""
    bits = flags.numpy().view(np.int8)
    starts, columns = (
        np.zeros(len(bits) + 1, np.int64),
        np.empty(np.count_nonzero(bits) + 1, np.int32),
    )
    _find_ones(bits, starts, columns)
    return starts, columns


@kernel
def _find_ones(bits: Bits, starts: Ints, columns: Ints) -> None:
    """List the ones, without a branch: writing every column and keeping some is faster."""
    found = np.uint64(0)  # An unsigned index spares Numba's check for a negative one.
    for row in range(len(bits)):
        for column in range(bits.shape[1]):
            columns[found] = column
            found += np.uint64(bits[row, column] != 0)
        starts[row + 1] = found


@kernel
def _gather_rows(starts: Ints, columns: Ints, weight: Floats, bias: Floats, out: Floats) -> None:
    """Sum each sample's rows. `weight` is cut into strips, and the others into vectors."""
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
    """Add up the gradients of the weights and the bias of `_gather_rows`."""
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
    """Compute only the listed outputs of a linear layer."""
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
    """Add up the gradients of the inputs, the weights and the bias of `_dot_rows`."""
    for sample in range(len(hidden)):
        for row in columns[starts[sample] : starts[sample + 1]]:
            gradient = gradients[sample, row]
            of_bias[row] += gradient
            for unit in range(hidden.shape[1]):
                of_hidden[sample, unit] += gradient * weight[row, unit]
                of_weight[row, unit] += gradient * hidden[sample, unit]
