"""The optimiser SOAP (Vyas et al. 2024, arXiv:2409.11321).

SOAP runs Adam in the eigenbasis of each weight matrix's gradients. Adam scales the step of each
weight separately, but inputs that tend to be on together give their weights correlated gradients.
SOAP removes that correlation, so it learns more from each minibatch.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9  # The running mean of the gradient decays by this at each step.
_DECAY = 0.99  # The running means of the gradient's squares and products decay by this.
_REFRESH = 20  # The bases are updated once in this many steps.
_WARM_UP = 30  # The learning rate rises over this many steps, because the first bases are poor.
_MAX_SIDE = 800  # A longer axis is not rotated, because that would cost more time than it saves.


class Soap(torch.optim.Optimizer):
    """This is SOAP as a PyTorch optimiser. It treats a larger tensor as a stack of matrices."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    state = self.state[weights] = self.state[weights] or _start(weights)
                    direction = _direction(weights.grad, state)
                    weights.sub_(direction, alpha=group["lr"] * min(state["step"] / _WARM_UP, 1))


def _start(weights: Tensor) -> dict[str, Any]:
    """Return the optimiser's first state for one parameter.

    `products` and `bases` hold a square matrix for each axis that is rotated. `mean` and `squares`
    are Adam's two running means, in the rotated coordinates.
    """
    axes = [axis for axis in (-2, -1) if weights.ndim > 1 and 1 < weights.shape[axis] <= _MAX_SIDE]
    bases = {
        axis: torch.eye(weights.shape[axis]).to(weights).repeat(*weights.shape[:-2], 1, 1)
        for axis in axes
    }
    return {
        "step": 0,
        "mean": torch.zeros_like(weights),
        "squares": torch.zeros_like(weights),
        "products": {axis: torch.zeros_like(basis) for axis, basis in bases.items()},
        "bases": bases,
    }


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    """Add a gradient to the running means, and return the step for a learning rate of 1."""
    for axis, products in state["products"].items():
        rows = gradient if axis == -2 else gradient.mT
        products.lerp_(rows @ rows.mT, 1 - _DECAY)
    if state["step"] % _REFRESH == 0:
        _refresh_bases(state)
    state["step"] += 1
    rotated = _rotate(gradient, state["bases"])
    mean = state["mean"].lerp_(rotated, 1 - _MOMENTUM)
    squares = state["squares"].lerp_(rotated.square(), 1 - _DECAY)
    unbiased = (1 - _DECAY ** state["step"]) ** 0.5 / (1 - _MOMENTUM ** state["step"])
    return _rotate(mean / squares.sqrt().add_(1e-8), state["bases"], back=True).mul_(unbiased)


def _rotate(matrix: Tensor, bases: dict[int, Tensor], back: bool = False) -> Tensor:
    """Express a matrix in the coordinates of the bases, or with `back` undo that."""
    for axis, basis in bases.items():
        turn = basis.mT if back else basis
        matrix = turn.mT @ matrix if axis == -2 else matrix @ turn
    return matrix


def _refresh_bases(state: dict[str, Any]) -> None:
    """Improve the bases by one step of power iteration, with the strongest directions first."""
    bases = state["bases"]
    mean = _rotate(state["mean"], bases, back=True)
    for axis, basis in bases.items():
        stretched = state["products"][axis] @ basis
        order = (stretched * basis).sum(-2).argsort(descending=True, stable=True)
        ordered = stretched.take_along_dim(order.unsqueeze(-2), -1).float()  # QR lacks bfloat16.
        # Rounding depends on the memory layout, so we use the layout that a resumed run has.
        bases[axis] = torch.linalg.qr(ordered).Q.to(basis.dtype).contiguous()
        order = order.unsqueeze(-1 if axis == -2 else -2)
        state["squares"] = state["squares"].take_along_dim(order, axis)
    state["mean"] = _rotate(mean, bases)
