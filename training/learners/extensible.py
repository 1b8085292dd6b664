"""`Extensible` makes `PPO` and `DQN` safe to subclass, by checking hooks and saving attributes."""

import copy
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ...formats.errors import InputError, brief
from ...formats.users_code import run_users_code
from .attributes import restore_attributes, store_attributes
from .learner import Metrics, is_built_in
from .rollout import Rollout
from .stepping import SteppingLearner


class Extensible(SteppingLearner):
    """A user's subclass of this learner may override `loss` and `after_rollout`.

    The attributes that a subclass adds are saved with the run, and restored when it resumes.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for parent in filter(is_built_in, cls.__mro__):
            if not issubclass(cls.Settings, vars(parent).get("Settings", object)):
                raise InputError(
                    f"{cls.__name__}.Settings must extend the settings of {parent.__name__}: "
                    f"write `class Settings({parent.__name__}.Settings):`"
                )

    def loss(self, batch: Any) -> tuple[Tensor, Metrics]:
        """Return the loss of one minibatch, and the metrics to log."""
        raise NotImplementedError

    def after_rollout(self, rollout: Any) -> Metrics | None:
        """Look at a new rollout before the learner trains on it. By default, this does nothing.

        Args:
            rollout: The steps that were just played, as arrays of (steps, games).

        Returns:
            A dict of numbers to log, or `None`.

        Example:
            ```python
            from echt_spitze.training import PPO, train


            class CountsPasses(PPO):
                def after_rollout(self, rollout):
                    return {"passes": (rollout.actions == 87).mean()}


            train("ppo-plain", {"algorithm": CountsPasses, "env.sheet": "mini", "steps": 1})
            ```
        """
        return None

    def copy_network(self) -> Any:
        """Return a copy of the network that gets no gradients, such as a target or a teacher.

        Returns:
            A `torch.nn.Module` in evaluation mode, which `batch.run` takes.

        Example:
            ```python
            from echt_spitze.training import PPO, train


            class Anchored(PPO):
                def __init__(self, task):
                    super().__init__(task)
                    self.anchor = self.copy_network()

                def loss(self, batch):
                    loss, metrics = super().loss(batch)
                    anchor_log_probs, _ = batch.run(self.anchor)
                    kl = (batch.probs * (batch.log_probs - anchor_log_probs)).sum(1).mean()
                    return loss + 0.01 * kl, metrics


            train("ppo-plain", {"algorithm": Anchored, "env.sheet": "mini", "steps": 1})
            ```
        """
        return copy.deepcopy(self.network).requires_grad_(False).eval()

    def call_after_rollout(self, rollout: Rollout) -> dict[str, float]:
        """Call `after_rollout`, and return its metrics after checking them."""
        metrics = self._call("after_rollout", rollout)
        return {} if metrics is None else self._numbers("after_rollout", metrics)

    def minimise_loss(self, batch: Any, max_norm: float) -> dict[str, float]:
        """Take one gradient step on `self.loss(batch)`, and return its metrics."""
        result, name = self._call("loss", batch), f"{type(self).__name__}.loss"
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise InputError(
                f"{name} must return two things, a scalar tensor and a dict of metrics, but it "
                f"returned {_described(result)}. With nothing to log, write `return loss, {{}}`"
            )
        loss, metrics = result
        if not isinstance(loss, Tensor) or loss.ndim:
            raise InputError(
                f"{name} must return the loss as a scalar tensor, but it returned "
                f"{_described(loss)}" + (". Is `.mean()` missing?" if torch.is_tensor(loss) else "")
            )
        if not loss.requires_grad:
            raise InputError(
                f"{name} returned a loss that has no gradient, so nothing would be learnt. Compute "
                "it from the batch's tensors, without `.detach()`, `.item()` or NumPy"
            )
        numbers = self._numbers("loss", metrics)
        self.descend(loss, max_norm)
        return numbers

    def state_dict(self) -> dict[str, Any]:
        """Return everything that a run needs in order to resume exactly.

        This includes the attributes that a subclass adds, if they are numbers, text, arrays,
        tensors, NumPy generators, objects with a `state_dict` such as modules and optimisers, or
        lists, tuples, sets, deques and dicts of those. To save anything else, extend this method
        and `load_state_dict`.
        """
        state = super().state_dict()
        if added := self._added_attributes():
            saves_the_rest = not is_built_in(type(self).state_dict)
            state["attributes"] = store_attributes(self, added, quiet=saves_the_rest)
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        restore_attributes(self, state.get("attributes", {}))

    def _added_attributes(self) -> list[str]:
        """Return the names of the attributes that none of our own classes declares."""
        classes = filter(is_built_in, type(self).__mro__)
        declared = {name for cls in classes for name in cls.__annotations__}
        return [name for name in vars(self) if name not in declared]

    def _call(self, hook: str, argument: Any) -> Any:
        """Call a hook. If a user wrote it, an error is marked as coming from their code."""
        method = getattr(self, hook)
        if is_built_in(type(self)):
            return method(argument)
        return run_users_code(f"{type(self).__name__}.{hook}", method, argument)

    def _numbers(self, hook: str, metrics: Any) -> dict[str, float]:
        """Turn the metrics that a hook returned into floats, or say what is wrong with them."""
        must = f"{type(self).__name__}.{hook} must return its metrics as a dict of numbers"
        if not isinstance(metrics, Mapping):
            raise InputError(f"{must}, but it returned {_described(metrics)}")
        if "steps" in metrics:
            raise InputError(f"{must} without 'steps', under which the learner counts its steps")
        numbers = {}
        for name, value in metrics.items():
            try:
                numbers[name] = float(value.item() if torch.is_tensor(value) else value)
            except (TypeError, ValueError, RuntimeError):
                raise InputError(f"{must}, but {brief(name)} is {_described(value)}") from None
        return numbers


def _described(value: Any) -> str:
    """Describe a value for a message, by its shape if it has one."""
    shape = getattr(value, "shape", None)
    kind = "a tensor" if torch.is_tensor(value) else "an array"
    return brief(value) if shape is None else f"{kind} of shape {tuple(shape)}"
