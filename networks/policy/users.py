"""The adapter that turns a user's own PyTorch module into a `PolicyNetwork`."""

from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from ...formats.errors import InputError, brief
from ...formats.users_code import import_code, run_users_code
from ...game.observations.encoding import observe
from ...game.observations.parts import SIZES
from ...game.setup import GameSetup
from ...game.state import ACTIONS, States
from ..torch_scope import torch_scope
from .network import MASKED_LOGIT, PolicyNetwork

_COMPILED = "_orig_mod."  # `torch.compile` puts this into the name of each weight that it wraps.


class UserNetwork(PolicyNetwork):
    """Runs a user's module, applies the action mask, and checks the shapes of its results.

    The weights are saved under the names that they have without `torch.compile`, so a checkpoint
    loads whether the module is compiled or not.
    """

    def __init__(
        self, setup: GameSetup, name: str, settings: Mapping[str, Any], version: int
    ) -> None:
        super().__init__(setup.players)
        self.kind, self.setup, self.observation_size = name, setup, SIZES[version]
        self.shape = {"network_settings": dict(settings), "version": version}
        self.seed = torch.initial_seed()
        self.module = import_code(name)(self.observation_size, setup.players, **settings)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{name} must give a torch.nn.Module, not {brief(self.module)}")
        self.eval()
        with torch.no_grad():  # This finds a wrong shape now, and gives lazy layers their weights.
            self(torch.zeros(5, self.observation_size), torch.ones(5, ACTIONS, dtype=torch.bool))
        if not any(weight.requires_grad for weight in self.parameters()):
            raise InputError(f"the network {name} has no weights to train")

    def prepare(self, setup: GameSetup, states: States) -> tuple[Tensor, ...]:
        observations, masks = self.tensors(*observe(setup, states, size=self.observation_size))
        return observations, masks.bool()

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        observations, legal = prepared
        out = run_users_code(self.kind, self.module, observations.float())
        parts = out if isinstance(out, tuple | list) else [out]
        shapes = [tuple(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts]
        if shapes != (wanted := [(len(legal), ACTIONS), (len(legal), self.values)]):
            raise InputError(
                f"the network {self.kind} must return (logits, values) with the shapes "
                f"{wanted[0]} and {wanted[1]} for {len(legal)} observations, not "
                + " and ".join(map(str, shapes))
            )
        return torch.where(legal, out[0].float(), MASKED_LOGIT), out[1].float()

    def state_dict(self) -> dict[str, Any]:  # type: ignore[override]
        return _uncompiled(super().state_dict())

    def load_state_dict(self, state: Mapping[str, Any]) -> Any:  # type: ignore[override]
        own = super().state_dict()
        names = dict(zip(_uncompiled(own), own, strict=True))
        return super().load_state_dict({names.get(n, n): t for n, t in _uncompiled(state).items()})

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Build the module again, because PyTorch cannot deep-copy every module correctly.

        The copy of a TorchScript module, for example, stays attached to the original's gradients.
        """
        shape: dict[str, Any] = self.shape
        with torch_scope(self.seed):
            twin = type(self)(self.setup, self.kind, shape["network_settings"], shape["version"])
        twin.to(next(self.parameters()).device).load_state_dict(self.state_dict())
        for theirs, ours in zip(twin.parameters(), self.parameters(), strict=True):
            theirs.requires_grad_(ours.requires_grad)
        return twin.train(self.training)


def _uncompiled(state: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace(_COMPILED, ""): tensor for name, tensor in state.items()}
