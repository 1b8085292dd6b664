"""Check and average the numbers that a learner logs."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch

from ...formats.errors import InputError, brief

Metrics = dict[str, Any]  # Numbers, or tensors that hold one number, by name.


class Diverged(InputError):
    """A number in training that is infinite, NaN or too large to use."""


class Log:
    """The metrics of one batch. Tensors stay on their device until the batch ends.

    `owner` names the learner in errors.
    """

    def __init__(self, owner: str) -> None:
        self._owner, self._values = owner, defaultdict[str, list[Any]](list)

    def add(self, metrics: Any) -> None:
        must = f"{self._owner} must give its metrics as a dict of numbers"
        if not isinstance(metrics, Mapping):
            raise InputError(f"{must}, not {described(metrics)}")
        if "steps" in metrics:
            raise InputError(f"{must} without 'steps', under which the learner counts its steps")
        for name, value in metrics.items():
            try:
                is_tensor = torch.is_tensor(value)
                number = (
                    value.detach().reshape(()).clone()
                    if is_tensor
                    else float(math.nan if value is None else value)
                )
            except (TypeError, ValueError, RuntimeError):
                raise InputError(f"{must}, but {brief(name)} is {described(value)}") from None
            self._values[name].append(number)

    def means(self) -> dict[str, float]:
        """Return the mean of each metric's finite values, and omit a metric that has none."""
        means = {}
        for name, values in self._values.items():
            numbers = [each for each in values if not torch.is_tensor(each)]
            if tensors := [each for each in values if torch.is_tensor(each)]:
                numbers += torch.stack([each.to(tensors[0].device) for each in tensors]).tolist()
            if finite := [*filter(math.isfinite, numbers)]:
                means[name] = sum(finite) / len(finite)
        return means


def described(value: Any) -> str:
    """Describe a value for a message, by its shape if it has one."""
    shape = getattr(value, "shape", None)
    kind = "a tensor" if torch.is_tensor(value) else "an array"
    return brief(value) if shape is None else f"{kind} of shape {tuple(shape)}"
