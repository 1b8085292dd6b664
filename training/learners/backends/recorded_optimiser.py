"""Clip the gradient and step the optimiser, as one CUDA graph."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import get_total_norm

from ....envs.gpu.graphs import Recorded
from ....networks.policy.network import to_device
from ..optimisers import Adam
from ..soap import Soap


class RecordedOptimiser:
    """Step SOAP or fused Adam by a graph, and any other optimiser as usual. Nothing waits.

    The numbers that change from step to step reach the graph as a tensor: the largest norm, and
    then Adam's rate for each group, or SOAP's for each weight.
    """

    def __init__(self, enabled: bool) -> None:
        self._enabled, self._recorded = enabled, Recorded("the optimiser", self._work, enabled)

    def step(self, optimiser: Any, max_norm: float) -> None:
        groups = optimiser.param_groups
        trained = [each for group in groups for each in group["params"] if each.grad is not None]
        gradients = [each.grad for each in trained]
        if not trained:
            return
        if (rates := self._rates(optimiser, trained)) is None:
            _clip(gradients, max_norm)
            optimiser.step()
            return
        self._optimiser, self._trained = optimiser, trained
        numbers = to_device(torch.tensor([max_norm, *rates]), trained[0].device)
        fixed = repr([{k: v for k, v in g.items() if k not in ("params", "lr")} for g in groups])
        state = [*trained, *_tensors_in({id(each): optimiser.state[each] for each in trained})]
        self._recorded(numbers, *gradients, key=fixed, state=state)

    def _rates(self, optimiser: Any, trained: list[Tensor]) -> list[float] | None:
        """Return this step's rates, or None if the step needs Python."""
        has_hooks = optimiser._optimizer_step_pre_hooks or optimiser._optimizer_step_post_hooks
        if has_hooks or "step" in vars(optimiser):  # A scheduler wraps `step`, and so may a user.
            return None
        if not (self._enabled and all(optimiser.state.get(each) for each in trained)):
            return None
        if type(optimiser) is Soap:
            return optimiser.count_step()
        groups = optimiser.param_groups
        is_fused = type(optimiser) in (Adam, torch.optim.Adam) and all(
            group["fused"] for group in groups
        )
        return [float(group["lr"]) for group in groups] if is_fused else None

    def _work(self, numbers: Tensor, *gradients: Tensor) -> list[Tensor]:
        optimiser, (max_norm, *rates) = self._optimiser, numbers.unbind()
        _clip([*gradients], max_norm)
        for weights, gradient in zip(self._trained, gradients, strict=True):
            weights.grad = gradient
        if type(optimiser) is Soap:
            optimiser.step_at(rates)
        else:
            usual = optimiser.param_groups
            pairs = zip(usual, rates, strict=True)
            optimiser.param_groups = [group | {"lr": lr, "capturable": True} for group, lr in pairs]
            optimiser._warned_capturable_if_run_uncaptured = True  # The warm-up is not captured.
            try:
                optimiser.step()
            finally:
                optimiser.param_groups = usual
        return []


def _clip(gradients: list[Tensor], max_norm: Tensor | float) -> None:
    torch._foreach_mul_(gradients, (max_norm / (get_total_norm(gradients) + 1e-6)).clamp(max=1))


def _tensors_in(state: Mapping[Any, Any]) -> Iterator[Tensor]:
    for value in state.values():
        if isinstance(value, Mapping):
            yield from _tensors_in(value)
        elif torch.is_tensor(value):
            yield value
