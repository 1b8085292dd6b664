"""The check that a user's network, once saved and loaded, is the network that was trained."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..formats.errors import InputError
from ..game.games import Games
from .building import restore_network
from .policy.users import UserNetwork
from .torch_scope import torch_scope

_GAMES = 8
_BOOKKEEPING = frozenset(vars(nn.Module()))  # PyTorch gives every module these attributes.


def check_round_trip(network: Any) -> None:
    """Raise an `InputError` if a checkpoint would not bring this network back as it is.

    A copy of the network stands in for a trained one: its weights are disturbed, and it has run
    in training mode. The copy is saved and loaded into a network that was built from another
    seed, and the two must then give equal outputs. The network itself is not changed. Our own
    networks pass without a check.
    """
    if not isinstance(network, UserNetwork):
        return
    network.weights()  # This names any entry of the state_dict that a checkpoint cannot hold.
    with torch_scope(0), torch.no_grad():
        trained = copy.deepcopy(network).cpu()
        inputs = trained.prepare(network.setup, Games(network.setup, np.arange(_GAMES)).states)
        for weights in trained.parameters():
            if weights.requires_grad:  # A last layer of zeros would hide everything before it.
                weights.add_(0.1 * torch.randn(weights.shape))
        trained.train()(*inputs)
        trained.eval()
    loaded = restore_network(trained.weights(), network.setup, "a saved copy", network.seed ^ 1)
    assert isinstance(loaded, UserNetwork)
    before, after = _outputs(trained, inputs), _outputs(loaded, inputs)
    if torch.allclose(before, after, rtol=1e-4, atol=1e-6, equal_nan=True):
        return
    if lost := ", ".join(f"'{name}'" for name in _lost_attributes(trained.module, loaded.module)):
        raise InputError(
            f"the network {network.kind} would not survive saving: its state_dict lacks {lost}. "
            "Keep layers in an nn.ModuleList, and register tensors as parameters or buffers"
        )
    raise InputError(
        f"the network {network.kind} does not repeat its outputs after saving and loading. Keep "
        "all that it depends on in its state_dict, and draw random numbers only from PyTorch's "
        "global generator, which a run's seed fixes"
    )


def _outputs(network: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
    with torch_scope(0), torch.no_grad():
        return torch.cat(network(*inputs), 1)


def _lost_attributes(trained: nn.Module, loaded: nn.Module) -> Iterator[str]:
    """Yield the names of the plain attributes and buffers in which two modules differ."""
    for (path, ours), theirs in zip(trained.named_modules(), loaded.modules(), strict=False):
        others = vars(theirs) | dict(theirs.named_buffers(recurse=False))
        for name, value in (vars(ours) | dict(ours.named_buffers(recurse=False))).items():
            if name not in _BOOKKEEPING and _differ(value, others.get(name)):
                yield f"{path}.{name}".lstrip(".")


def _differ(first: Any, second: Any) -> bool:
    """Return True if two values hold different numbers. Objects of other types count as equal."""
    if type(first) is not type(second):
        return True
    if isinstance(first, nn.Module):
        return _differ(first.state_dict(), second.state_dict())
    if isinstance(first, Mapping):
        return _differ(list(first.values()), list(second.values()))
    if isinstance(first, list | tuple):
        return len(first) != len(second) or any(map(_differ, first, second))
    if isinstance(first, Tensor | np.ndarray):
        return first.tolist() != second.tolist()
    return isinstance(first, int | float) and first != second
