"""The optimiser SOAP (Vyas et al. 2024, arXiv:2409.11321).

SOAP runs Adam in the eigenbasis of each weight matrix's gradients. Adam scales the step of each
weight separately, but inputs that tend to be on together give their weights correlated gradients.
SOAP removes that correlation, so it learns more from each minibatch.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from .optimisers import Optimiser

_MAX_SIDE = 800  # Rotating a longer axis would cost more time than it saves.


class Soap(Optimiser):
    """SOAP, as a PyTorch optimiser. It takes the learning rates that Adam does.

    An axis that is longer than 800 is left as Adam would treat it.

    Args:
        params: The tensors to train, or parameter groups.
        lr: The learning rate.
        betas: The decay of the gradient's running mean, and of its squares and products.
        refresh: Steps between updates of the eigenbases.
        warm_up: Steps over which the learning rate rises, because the first bases are poor.
        stacks: Whether a tensor with more than two axes is a stack of matrices. By default it is
            a convolution, whose matrix is its outputs by all its inputs.

    Example:
        ```python
        import torch
        from echt_spitze.training import Soap

        layer = torch.nn.Conv2d(3, 8, 3)
        optimiser = Soap(layer.parameters(), lr=3e-3)
        layer(torch.randn(4, 3, 5, 5)).square().mean().backward()
        optimiser.step()
        ```
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 3e-3,
        betas: tuple[float, float] = (0.9, 0.99),
        refresh: int = 20,
        warm_up: int = 30,
        stacks: bool = False,
    ) -> None:
        if lr < 0 or not all(0 <= beta < 1 for beta in betas) or min(refresh, warm_up) < 1:
            raise ValueError("Soap needs lr >= 0, betas from 0 to below 1, and steps of at least 1")
        options = {"betas": betas, "refresh": refresh, "warm_up": warm_up, "stacks": stacks}
        super().__init__(params, {"lr": lr} | options)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Take one step, after calling `closure` if it is given, and return that call's loss."""
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for weights, group in self._trained():
                state = self.state[weights] or _start(weights, group["stacks"])
                self.state[weights], is_due = state, state["step"] % group["refresh"] == 0
                direction, (unbiased, rate) = (
                    _direction(weights, state, group, is_due),
                    _count(state, group),
                )
                weights.sub_(direction.mul_(unbiased), alpha=rate)
        return loss

    def count_step(self) -> list[float] | None:
        """Count a step that `step_at` will take, and return each weight's rate for it.

        Together they let a CUDA graph hold the step. None means that new bases are due: call
        `step`.
        """
        pairs = [(self.state[weights], group) for weights, group in self._trained()]
        if any(state["step"] % group["refresh"] == 0 for state, group in pairs):
            return None
        return [math.prod(_count(state, group)) for state, group in pairs]

    @torch.no_grad()
    def step_at(self, rates: Sequence[Tensor]) -> None:
        """Take the step that `count_step` counted, with its rates as tensors."""
        for (weights, group), rate in zip(self._trained(), rates, strict=True):
            weights.addcmul_(_direction(weights, self.state[weights], group, False), rate, value=-1)

    def _trained(self) -> Iterator[tuple[Tensor, dict[str, Any]]]:
        for group in self.param_groups:
            options = self.defaults | group
            yield from ((each, options) for each in group["params"] if each.grad is not None)


def _start(weights: Tensor, stacks: bool) -> dict[str, Any]:
    """Return the first state for one parameter.

    `products` and `bases` hold a square matrix for each rotated axis. `mean` and `squares`
    are Adam's running means, in the rotated coordinates.
    """
    if weights.ndim > 2 and not stacks:
        weights = weights.flatten(1)
    axes = [axis for axis in (-2, -1) if weights.ndim > 1 and 1 < weights.shape[axis] <= _MAX_SIDE]
    bases = {
        axis: torch.eye(weights.shape[axis]).to(weights).repeat(*weights.shape[:-2], 1, 1)
        for axis in axes
    }
    return {
        "step": 0,
        "mean": weights.new_zeros(weights.shape),
        "squares": weights.new_zeros(weights.shape),
        "products": {axis: torch.zeros_like(basis) for axis, basis in bases.items()},
        "bases": bases,
    }


def _count(state: dict[str, Any], group: dict[str, Any]) -> tuple[float, float]:
    """Count a step, and return Adam's bias correction and the learning rate after its warm-up."""
    (momentum, decay), state["step"] = group["betas"], state["step"] + 1
    unbiased = (1 - decay ** state["step"]) ** 0.5 / (1 - momentum ** state["step"])
    return unbiased, group["lr"] * min(state["step"] / group["warm_up"], 1)


def _direction(weights: Any, state: dict[str, Any], group: dict[str, Any], refresh: bool) -> Tensor:
    """Add a gradient to the running means, and return the direction of the step."""
    (momentum, decay), gradient = group["betas"], weights.grad.reshape(state["mean"].shape)
    for axis, products in state["products"].items():
        rows = gradient if axis == -2 else gradient.mT
        products.lerp_(rows @ rows.mT, 1 - decay)
    if refresh:
        _refresh_bases(state)
    rotated = _rotate(gradient, state["bases"])
    mean = state["mean"].lerp_(rotated, 1 - momentum)
    squares = state["squares"].lerp_(rotated.square(), 1 - decay)
    scaled = mean / squares.sqrt().add_(1e-8)
    return _rotate(scaled, state["bases"], back=True).reshape(weights.shape)


def _rotate(matrix: Tensor, bases: dict[int, Tensor], back: bool = False) -> Tensor:
    """Express a matrix in the coordinates of the bases, or with `back` undo that."""
    for axis, basis in bases.items():
        turn = basis.mT if back else basis
        matrix = turn.mT @ matrix if axis == -2 else matrix @ turn
    return matrix


def _refresh_bases(state: dict[str, Any]) -> None:
    """Improve the bases by one step of power iteration, with the strongest directions first.

    The state changes in place, because a CUDA graph may hold it.
    """
    bases = state["bases"]
    mean = _rotate(state["mean"], bases, back=True)
    for axis, basis in bases.items():
        stretched = state["products"][axis] @ basis
        order = (stretched * basis).sum(-2).argsort(descending=True, stable=True)
        ordered = stretched.take_along_dim(order.unsqueeze(-2), -1).float()  # QR lacks bfloat16.
        basis.copy_(torch.linalg.qr(ordered).Q)
        order = order.unsqueeze(-1 if axis == -2 else -2)
        state["squares"].copy_(state["squares"].take_along_dim(order, axis))
    state["mean"].copy_(_rotate(mean, bases))
