"""Building a network of a given kind, and loading stored weights into it."""

import importlib
from typing import Any

import torch

from ..formats.errors import InputError, one_of
from ..formats.users_code import names_code
from ..game.observations.versions import chosen_version
from ..game.setup import GameSetup
from .policy.network import PolicyNetwork
from .policy.users import UserNetwork
from .torch_scope import seeded
from .weights import Weights

MAX_LAYERS, MAX_WIDTH = 8, 2048
NETWORKS = ("spaces", "plain")  # as configs name them. Each has a kind for each version
_KINDS = {
    "spaces": "spaces.SpaceNetwork",
    "plain": "plain.PlainNetwork",
    "spaces-v1": "spaces_v1.SpaceNetworkV1",
    "plain-v1": "plain.PlainNetworkV1",
}


def build_network(
    kind: str,
    setup: GameSetup,
    layers: Any,
    seed: int = 0,
    seat_values: bool = False,
    version: int | None = None,
) -> PolicyNetwork:
    """A new network, initialised from `seed`. For version 1, it plays any sheet.

    It gives a value for the mover, or with `seat_values` for every seat, as a user's always does.
    """
    version = chosen_version(setup, version)
    if names_code(kind):
        with seeded(seed):
            return UserNetwork(kind, setup, version)
    sizes = layers if isinstance(layers, list | tuple) else ()
    valid = all(type(size) is int and 1 <= size <= MAX_WIDTH for size in sizes)
    if not (valid and 1 <= len(sizes) <= MAX_LAYERS):
        raise InputError(f"layers must be 1 to {MAX_LAYERS} widths from 1 to {MAX_WIDTH}")
    kind = f"{kind}-v1" if kind in NETWORKS and version == 1 else kind
    module, name = _KINDS[one_of("kind of network", kind, _KINDS)].split(".")
    network = getattr(importlib.import_module(f".policy.{module}", __package__), name)
    with seeded(seed):
        return network(setup, sizes, setup.players if seat_values else 1)


def load_weights(network: Any, weights: Weights, source: str) -> None:
    """Copy stored weights into one of our networks, if they fit it."""
    own = network.weights()
    wanted, given = ({name: a.shape for name, a in w.arrays.items()} for w in (own, weights))
    if wanted != given or own.kind != weights.kind:
        raise InputError(f"{source}: its weights ({weights}) do not fit the network ({own})")
    network.load_state_dict({name: torch.tensor(a) for name, a in weights.arrays.items()})
