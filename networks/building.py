"""Build a network from a config or from stored weights."""

import importlib
from collections.abc import Mapping
from typing import Any

import torch

from ..formats.documents import Document
from ..formats.errors import InputError
from ..formats.schema import validate
from ..game.observations.versions import chosen_version
from ..game.setup import GameSetup
from .kinds import MAX_LAYERS, MAX_WIDTH, Kind, kind_for, needed_version
from .policy.modules import ShippedNetwork
from .policy.network import PolicyNetwork
from .torch_scope import torch_scope
from .weights import Weights


def build_network(
    name: str,
    setup: GameSetup,
    layers: Any = (),
    seed: int = 0,
    seat_values: bool = False,
    version: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> PolicyNetwork:
    """Return a new policy network.

    Args:
        name: The config's `settings.network`, one of `POLICY_NAMES` or `module:attribute`.
        setup: The sheets and the number of players that it will learn from.
        layers: The widths of the hidden layers, for the kinds sized by `layers`.
        seed: The seed of the first weights.
        seat_values: Whether it gives a value for every seat, and not only for the mover. A user's
            network always does.
        version: The version of the observations. A network that needs version 1 gets it anyway.
        settings: The config's `settings.network_settings`, for the kinds that take them.
    """
    version = max(chosen_version(setup, version), needed_version(name))
    arguments = {"layers": layers, "network_settings": settings or {}, "seat_values": seat_values}
    return _build_policy(kind_for(name, version), setup, arguments | {"version": version}, seed)


def build_value_network(inputs: str, setup: GameSetup, width: int, seed: int = 0) -> Any:
    """Return a new value network for the config's `settings.inputs`: `patterns` or `graph`."""
    kind = kind_for(inputs)
    with torch_scope(seed):
        return torch_class(kind)(setup, *[width] * (kind.sized_by == "width"))


def restore_network(
    weights: Weights, setup: GameSetup, source: str, seed: int = 0
) -> PolicyNetwork:
    """Return a policy network on the CPU, in evaluation mode, with a copy of stored weights.

    `source` names the weights in errors. `seed` affects only what the weights do not overwrite.
    """
    try:
        network = _build_policy(weights.facts, setup, weights.arguments, seed)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    load_weights(network, weights, source)
    return network.eval()


def load_weights(network: Any, weights: Weights, source: str) -> None:
    """Copy stored weights into a policy or value network, or raise if they do not fit it."""
    own = network.weights()
    wanted, given = ({name: a.shape for name, a in w.arrays.items()} for w in (own, weights))
    if wanted != given or own.kind != weights.kind:
        raise InputError(f"{source}: its weights ({weights}) do not fit the network ({own})")
    network.load_state_dict({name: torch.from_numpy(a) for name, a in weights.arrays.items()})


def _build_policy(kind: Kind, setup: GameSetup, arguments: Mapping[str, Any], seed: int) -> Any:
    """Build a policy network from its `Weights.arguments`, which may come from a damaged file."""
    settings, values = (
        arguments.get("network_settings", {}),
        setup.players if arguments.get("seat_values") else 1,
    )
    if not isinstance(settings, Mapping):
        raise InputError("network_settings must be lines of `key: value`")
    network_class = torch_class(kind)
    with torch_scope(seed):
        if kind.is_users:
            return network_class(setup, kind.name, settings, int(arguments.get("version") == 1))
        if kind.sized_by == "layers":
            return network_class(setup, _checked_layers(arguments.get("layers")), values)
        checked = validate(network_class.Settings, Document(dict(settings), "network_settings"))
        return ShippedNetwork(kind.name, network_class, setup, checked.model_dump(), values)


def _checked_layers(layers: Any) -> tuple[int, ...]:
    widths = tuple(layers) if isinstance(layers, list | tuple) else ()
    valid = all(type(width) is int and 1 <= width <= MAX_WIDTH for width in widths)
    if not (valid and 1 <= len(widths) <= MAX_LAYERS):
        raise InputError(f"layers must be 1 to {MAX_LAYERS} widths from 1 to {MAX_WIDTH}")
    return widths


def torch_class(kind: Kind) -> Any:
    """Import and return the PyTorch class of a kind of network."""
    module, name = kind.torch_class.split(":")
    return getattr(importlib.import_module(f".{module}", __package__), name)
