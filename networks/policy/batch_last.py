"""Faster CPU versions of two PyTorch operations, for tensors whose last axis is the batch."""

from typing import Any

import torch
from torch import Tensor

from ...game.arrays import Bits, Numbers
from ...game.compiled import kernel


def batch_last(small: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Move the first axis of a uint8 tensor to the end, and convert the tensor to `dtype`."""
    if not small.is_cpu:
        return small.movedim(0, -1).to(dtype)
    rows = small.flatten(1).numpy()
    out = torch.empty(rows.shape[::-1], dtype=dtype)
    _transpose(rows, out.numpy())
    return out.unflatten(0, small.shape[1:])


@kernel
def _transpose(rows: Bits, out: Numbers) -> None:
    for column in range(rows.shape[1]):
        for row in range(len(rows)):
            out[column, row] = rows[row, column]


def highest(values: Tensor, *dims: int) -> Tensor:
    """Return `values.amax(dims)`, with a gradient that does not convert booleans to floats."""
    return _Highest.apply(values, dims).squeeze(dims) if values.requires_grad else values.amax(dims)


class _Highest(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, dims: tuple[int, ...]) -> Tensor:
        context.dims, top = dims, values.amax(dims, keepdim=True)
        context.save_for_backward(values, top)
        return top

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        values, top = context.saved_tensors
        is_top = torch.eq(values, top, out=torch.empty_like(values))
        return is_top.mul_(gradients[0] / is_top.sum(context.dims, keepdim=True)), None
