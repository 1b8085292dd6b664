"""A linear layer for inputs that are zeros and ones, and mostly zeros."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...envs.arrays import Floats, Ints
from ...envs.compiled import lowest, vectorised


class SparseLinear(nn.Module):
    """On a CPU it adds up the weights of the inputs that are 1, and never touches the others."""

    def __init__(self, inputs: int, outputs: int, std: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(std * torch.randn(inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return sparse_product(inputs, self.weight) + self.bias


def sparse_product(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs @ weight`, for int8 (batch, n) and float32 (n, width)."""
    if weight.device.type != "cpu":
        return inputs.float() @ weight
    return _SparseProduct.apply(inputs, weight)


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        context.words, context.shape = _as_words(inputs), weight.shape
        out = weight.new_zeros(len(inputs), weight.shape[1])
        _gather_rows(context.words, weight.detach().contiguous().numpy(), out.numpy())
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        of_weight = gradients[0].new_zeros(context.shape)
        _scatter_rows(context.words, gradients[0].contiguous().numpy(), of_weight.numpy())
        return None, of_weight


def _as_words(inputs: Tensor) -> Ints:
    """Each row's inputs as the bits of 64-bit words."""
    octets = np.packbits(inputs.numpy(), axis=1, bitorder="little")
    padded = np.zeros((len(octets), -(-octets.shape[1] // 8) * 8), np.uint8)
    padded[:, : octets.shape[1]] = octets
    return padded.view("<i8")


@vectorised
def _gather_rows(words: Ints, weight: Floats, out: Floats) -> None:
    for sample in range(len(words)):
        for word, bits in enumerate(words[sample]):
            while bits:
                row = 64 * word + lowest(bits)
                for unit in range(out.shape[1]):
                    out[sample, unit] += weight[row, unit]
                bits &= bits - 1


@vectorised
def _scatter_rows(words: Ints, gradients: Floats, of_weight: Floats) -> None:
    for sample in range(len(words)):
        for word, bits in enumerate(words[sample]):
            while bits:
                row = 64 * word + lowest(bits)
                for unit in range(gradients.shape[1]):
                    of_weight[row, unit] += gradients[sample, unit]
                bits &= bits - 1
