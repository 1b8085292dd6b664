"""Turn a plain PyTorch module on observations, ours or a user's, into a `PolicyNetwork`."""

from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from ...formats.errors import InputError, brief
from ...formats.users_code import import_code, run_users_code
from ...game.observations.parts import SIZE, SIZES
from ...game.setup import GameSetup
from ...game.state import ACTIONS, States
from ..torch_scope import torch_scope
from .network import MASKED_LOGIT, Inputs, ObservationNetwork, evaluating


class ModuleNetwork(ObservationNetwork):
    """A module with the action mask applied to its logits. Other attributes are the module's.

    Attributes:
        unsaved_prefix: Text that the weights' names have in PyTorch, but not in a checkpoint.
    """

    module: Any
    unsaved_prefix: str

    def forward(self, *inputs: Tensor) -> tuple[Any, ...]:
        logits, values, *outputs = self._run(inputs[:-1])
        return torch.where(inputs[-1], logits.float(), MASKED_LOGIT), values.float(), *outputs

    def _run(self, inputs: Inputs) -> Any:
        return self.module(*inputs)

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name == "module" or name.startswith("_"):
                raise
            return getattr(self.module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        module = vars(self).get("_modules", {}).get("module")
        is_ours = name in vars(self) or name.startswith("_") or name in ("module", "capturable")
        if not is_ours and module is not None and hasattr(module, name):
            setattr(module, name, value)
        else:
            super().__setattr__(name, value)

    def state_dict(self, **options: Any) -> Any:
        state = super().state_dict(**options)
        return state if "destination" in options else self._renamed(state)  # A parent passes one.

    def load_state_dict(self, state: Mapping[str, Any], strict: bool = True) -> Any:  # type: ignore[override]
        own = super().state_dict()
        names = dict(zip(self._renamed(own), own, strict=True))
        loaded = {names.get(name, name): tensor for name, tensor in self._renamed(state).items()}
        return super().load_state_dict(loaded, strict)

    def _renamed(self, state: Mapping[str, Any]) -> dict[str, Any]:
        return {name.replace(self.unsaved_prefix, ""): tensor for name, tensor in state.items()}


class ShippedNetwork(ModuleNetwork):
    """One of our public modules. Its inputs are cropped to the largest sheet that is played."""

    unsaved_prefix = "module."

    def __init__(
        self, kind: str, module_class: Any, setup: GameSetup, settings: dict[str, Any], values: int
    ) -> None:
        super().__init__(values, network_settings=settings)
        self.kind, self.fewest_rows_for_a_thread = kind, module_class.fewest_rows_for_a_thread
        self.module = module_class(SIZE, setup.players, **settings, values=values)

    def prepare(self, setup: GameSetup, states: States) -> Inputs:
        with torch.inference_mode():  # Makes the many small operations cheaper.
            inputs = super().prepare(setup, states)
        return tuple(each.clone() for each in inputs)  # Autograd accepts only copies.

    def inputs_for(self, observations: Tensor, legal: Tensor, extent: tuple[int, int]) -> Inputs:
        return *self.module.precompute(observations, *extent), legal


class UserNetwork(ModuleNetwork):
    """A user's module, with its results checked."""

    unsaved_prefix = "_orig_mod."  # A checkpoint loads with or without `torch.compile`.

    def __init__(
        self, setup: GameSetup, name: str, settings: Mapping[str, Any], version: int
    ) -> None:
        super().__init__(setup.players)
        self.kind, self.setup, self.observation_size = name, setup, SIZES[version]
        self.arguments = {"network_settings": dict(settings), "version": version}
        self.seed = torch.initial_seed()
        self.module = import_code(name)(self.observation_size, setup.players, **settings)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{name} must give a torch.nn.Module, not {brief(self.module)}")
        self.capturable = bool(getattr(self.module, "capturable", False))
        self._precomputes = _forward_takes_precomputed(type(self.module))
        blank = torch.zeros(5, self.observation_size), torch.ones(5, ACTIONS, dtype=torch.bool)
        with evaluating(self), torch.no_grad():  # Find a wrong shape now, and build lazy layers.
            self(*self.read(setup, *blank))
        if not any(weight.requires_grad for weight in self.parameters()):
            raise InputError(f"the network {name} has no weights to train")

    def inputs_for(self, observations: Tensor, legal: Tensor, extent: tuple[int, int]) -> Inputs:
        if not self._precomputes:
            return observations, legal
        made = run_users_code(self.kind, self.module.precompute, observations.float())
        inputs = made if isinstance(made, tuple | list) else [made]
        if not all(_has_rows(each, len(legal)) and not each.requires_grad for each in inputs):
            raise InputError(
                f"{self.kind}.precompute must return tensors with a row for each observation, and "
                "must use no weights, because its results are kept while the weights change"
            )
        return *inputs, legal

    def _run(self, inputs: Inputs) -> Any:
        given, rows = inputs if self._precomputes else [inputs[0].float()], len(inputs[0])
        out = run_users_code(self.kind, self.module, *given)
        parts = list(out) if isinstance(out, tuple | list) else [out]
        outputs = parts.pop() if len(parts) == 3 and isinstance(parts[2], Mapping) else {}
        shapes = [tuple(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts]
        if shapes != (wanted := [(rows, ACTIONS), (rows, self.valued_seats)]):
            raise InputError(
                f"the network {self.kind} must return (logits, values) with the shapes "
                f"{wanted[0]} and {wanted[1]} for {rows} observations, and then perhaps a dict of "
                "tensors, not " + " and ".join(map(str, shapes))
            )
        return *parts, dict(outputs)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Build the module again, because PyTorch cannot deep-copy every module correctly.

        The copy of a TorchScript module, for example, stays attached to the original's gradients.
        """
        arguments: dict[str, Any] = self.arguments
        with torch_scope(self.seed):
            twin = type(self)(
                self.setup, self.kind, arguments["network_settings"], arguments["version"]
            )
        twin.to(next(self.parameters()).device).load_state_dict(self.state_dict())
        for theirs, ours in zip(twin.parameters(), self.parameters(), strict=True):
            theirs.requires_grad_(ours.requires_grad)
        for new, layer in zip(twin.modules(), self.modules(), strict=False):
            new.training = layer.training
        return twin


def _forward_takes_precomputed(module_class: type) -> bool:
    """Return whether a module has `precompute`, and no later subclass overrides `forward` alone."""
    for parent in module_class.__mro__:
        if "precompute" in vars(parent) or "forward" in vars(parent):
            return "precompute" in vars(parent)
    return False


def _has_rows(value: Any, rows: int) -> bool:
    return isinstance(value, Tensor) and value.shape[:1] == (rows,)
