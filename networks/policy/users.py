"""A user's own PyTorch module, named as `module:attribute`, as a `PolicyNetwork`."""

import torch
from torch import Tensor, nn

from ...formats.errors import InputError, brief
from ...formats.users_code import import_code, run_users_code
from ...game.observations.encoding import observe
from ...game.observations.parts import SIZES
from ...game.setup import GameSetup
from ...game.state import ACTIONS, States
from ..weights import Weights
from .network import MASKED_LOGIT, PolicyNetwork


class UserNetwork(PolicyNetwork):
    """Applies the mask, and checks the shapes of what the module gives."""

    def __init__(self, name: str, setup: GameSetup, version: int) -> None:
        super().__init__(setup, (), setup.players)
        self.kind, size = name, SIZES[version]
        self.any_sheet = version == 1
        self.module = import_code(name)(size, setup.players)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{name} must give a torch.nn.Module, not {brief(self.module)}")
        self.eval()
        with torch.no_grad():  # so that a wrong shape is found now, and lazy layers get weights
            self(torch.zeros(5, size), torch.ones(5, ACTIONS, dtype=torch.bool))
        if not any(weight.requires_grad for weight in self.parameters()):
            raise InputError(f"the network {name} has no weights to train")

    def prepare(self, setup: GameSetup, states: States) -> tuple[Tensor, ...]:
        observations, masks = self.tensors(*observe(setup, states, size=SIZES[self.any_sheet]))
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

    def weights(self) -> Weights:
        return Weights.of(self.kind, {}, self)
