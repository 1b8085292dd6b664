"""Check that a network, once saved and loaded, is the network that was trained."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..formats.errors import InputError
from ..game.actions import random_actions
from ..game.games import Games
from ..game.setup import GameSetup
from ..game.state import States
from .building import restore_network
from .policy.modules import UserNetwork
from .policy.network import Inputs, PolicyNetwork, evaluating
from .torch_scope import torch_scope

_GAMES = 8
_BOOKKEEPING = frozenset(vars(nn.Module()))  # The attributes that every module has.


def check_round_trip(network: Any) -> None:
    """Refuse a user's network that a checkpoint would not bring back once it is trained.

    A copy stands in for the trained network: its weights are disturbed, and it has run in training
    mode. It is loaded into a network from another seed, which must then give the same outputs.
    """
    if not isinstance(network, UserNetwork):
        return
    network.weights()  # Raises if a checkpoint cannot hold an entry of the state_dict.
    with torch_scope(0), torch.no_grad():
        trained = copy.deepcopy(network).cpu()
        for weights in trained.parameters():
            if weights.requires_grad:  # A last layer of zeros would hide everything before it.
                weights.add_(0.1 * torch.randn(weights.shape))
        trained(*trained.prepare(network.setup, _positions(network.setup)))
    loaded: Any = restore_network(
        trained.weights(), network.setup, "a saved copy", network.seed ^ 1
    )
    if not _agree(trained, loaded, network.setup):
        lost = ", ".join(f"'{name}'" for name in _lost_attributes(trained.module, loaded.module))
        raise InputError(
            f"the network {network.kind} would not survive saving"
            + (f": its state_dict lacks {lost}" if lost else "")
            + ". Keep layers in an nn.ModuleList, register tensors as parameters or buffers, and "
            "draw random numbers only from the global generators, which a run's seed fixes"
        )


def plays_as_saved(network: PolicyNetwork, setup: GameSetup) -> bool:
    """Return whether a checkpoint of `network` gives its outputs, hooks and new layers included."""
    try:
        loaded = restore_network(network.weights(), setup, "a saved copy")
    except InputError:
        return False
    return _agree(network, loaded.to(next(network.parameters()).device), setup)


def loose_attributes(module: nn.Module) -> dict[str, Any]:
    """Return, by dotted name, the attributes and buffers that a module's `state_dict` lacks."""
    saved, found = module.state_dict(), dict[str, Any]()
    for path, layer in module.named_modules():
        own = vars(layer) | dict(layer.named_buffers(recurse=False))
        found |= {f"{path}.{n}".lstrip("."): v for n, v in own.items() if n not in _BOOKKEEPING}
    return {name: value for name, value in found.items() if name not in saved}


def _lost_attributes(trained: nn.Module, loaded: nn.Module) -> list[str]:
    theirs = loose_attributes(loaded)
    ours = loose_attributes(trained).items()
    return [name for name, value in ours if _numbers(value) != _numbers(theirs.get(name))]


def _numbers(value: Any) -> Any:
    """Return the numbers inside a value, as nested lists."""
    value = value.state_dict() if isinstance(value, nn.Module) else value
    if isinstance(value, dict | list | tuple):
        return [_numbers(each) for each in (value.values() if isinstance(value, dict) else value)]
    if isinstance(value, Tensor | np.ndarray):
        return value.tolist()
    return value if isinstance(value, int | float) else None


def _agree(first: PolicyNetwork, second: PolicyNetwork, setup: GameSetup) -> bool:
    ours, theirs = (
        _outputs(each, each.prepare(setup, _positions(setup))) for each in (first, second)
    )
    return ours.shape == theirs.shape and torch.allclose(ours, theirs, 1e-4, 1e-6, equal_nan=True)


def _outputs(network: nn.Module, inputs: Inputs) -> Tensor:
    with torch_scope(0, str(inputs[0].device)), evaluating(network), torch.no_grad():
        return torch.cat(network(*inputs)[:2], 1)


def _positions(setup: GameSetup) -> States:
    """Return a few positions in different phases, from random play."""
    games, keys = Games(setup, np.arange(_GAMES)), np.arange(_GAMES)
    for move in range(1, _GAMES):
        rows = np.intersect1d(games.running(), games.rows[move:])
        games.play(rows, random_actions(setup, games.states.take(rows), keys))
    return games.states.take(games.running())
