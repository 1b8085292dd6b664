"""The optimiser SOAP (Vyas et al. 2024, arXiv:2409.11321).

SOAP runs Adam in the eigenbasis of each weight matrix's gradients. Adam scales the step of each
weight separately, but inputs that tend to be on together give their weights correlated gradients.
SOAP removes that correlation, so it learns more from each minibatch.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

_MAX_SIDE = 800  # Rotating a longer axis would cost more time than it saves.


class Soap(torch.optim.Optimizer):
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
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._update(weights, self.defaults | group)
        return loss

    @torch.no_grad()
    def _update(self, weights: Any, group: dict[str, Any]) -> None:
        state = self.state[weights] = self.state[weights] or _start(weights, group["stacks"])
        gradient = weights.grad.reshape(state["mean"].shape)
        direction = _direction(gradient, state, group)
        rate = group["lr"] * min(state["step"] / group["warm_up"], 1)
        weights.sub_(direction.reshape(weights.shape), alpha=rate)


def _start(weights: Tensor, stacks: bool) -> dict[str, Any]:
    """Return the first state for one parameter.

    `products` and `bases` hold a square matrix for each axis that is rotated. `mean` and `squares`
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
        "mean": torch.zeros_like(weights),
        "squares": torch.zeros_like(weights),
        "products": {axis: torch.zeros_like(basis) for axis, basis in bases.items()},
        "bases": bases,
    }


def _direction(gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> Tensor:
    """Add a gradient to the running means, and return the step for a learning rate of 1."""
    momentum, decay = group["betas"]
    for axis, products in state["products"].items():
        rows = gradient if axis == -2 else gradient.mT
        products.lerp_(rows @ rows.mT, 1 - decay)
    if state["step"] % group["refresh"] == 0:
        _refresh_bases(state)
    state["step"] += 1
    rotated = _rotate(gradient, state["bases"])
    mean = state["mean"].lerp_(rotated, 1 - momentum)
    squares = state["squares"].lerp_(rotated.square(), 1 - decay)
    unbiased = (1 - decay ** state["step"]) ** 0.5 / (1 - momentum ** state["step"])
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
