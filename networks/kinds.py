"""The table of network kinds, the only place that interprets a kind's name.

A checkpoint names the kind of its network, and a config asks for one. Importing this module does
not import PyTorch, because the agents that play by a compiled value function do not need it.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..formats.errors import one_of
from ..formats.users_code import find_code, names_code
from ..game.arrays import Numbers
from ..game.setup import GameSetup
from .value import ValueFunction
from .value.general import general_values
from .value.learnt import learnt_values

MAX_LAYERS, MAX_WIDTH = 8, 2048  # Limits on the `layers` of a policy network.

# The arguments are the setup, the arrays, whether to take safe wins, and a name for errors.
ValueFunctionMaker = Callable[[GameSetup, Mapping[str, Numbers], bool, str], ValueFunction]


class Kind(NamedTuple):
    """The facts about one kind of network.

    Attributes:
        name: The kind's name in checkpoints.
        config_name: The value of `settings.network` (for `td`, `settings.inputs`) that asks for it.
        torch_class: The class that builds it, as `module:Class` within this package.
        sized_by: The learner's setting that gives its size, or None if its size is fixed. Our
            classes check `network_settings` with their model `Settings`.
        any_sheet: Whether it reads the whole sheet, and so can play unseen sheets. None for a
            user's network, which can if it was built for version 1 observations.
        for_this_game: Whether the game's rules are built into it. None (unknown) for a user's
            network.
        any_players: Whether its weights fit every number of players.
        value_function: For a value network, the function that turns its arrays into the compiled
            form that the round search plays with. A network without one plays by its logits.
    """

    name: str
    config_name: str
    torch_class: str
    sized_by: str | None
    any_sheet: bool | None
    for_this_game: bool | None
    any_players: bool = False
    value_function: ValueFunctionMaker | None = None

    @property
    def is_users(self) -> bool:
        """Whether the network is a user's own code, which `name` gives as `module:attribute`."""
        return names_code(self.name)


_TABLE = (
    Kind("spaces", "spaces", "policy.spaces:SpaceNetwork", "layers", False, True),
    Kind("spaces-v1", "spaces", "policy.spaces_v1:SpaceNetworkV1", "layers", True, True),
    Kind("plain", "plain", "policy.plain:PlainNetwork", "layers", False, False),
    Kind("plain-v1", "plain", "policy.plain:PlainNetworkV1", "layers", True, False),
    Kind(
        "cells",
        "cells",
        "policy.cells:Cells",
        sized_by="network_settings",
        any_sheet=True,
        for_this_game=False,
    ),
    Kind(
        "relational",
        "relational",
        "policy.relational:Relational",
        sized_by="network_settings",
        any_sheet=True,
        for_this_game=False,
    ),
    Kind(
        "values",
        "patterns",
        "value.network:ValueNetwork",
        sized_by="width",
        any_sheet=False,
        for_this_game=True,
        value_function=learnt_values,
    ),
    Kind(
        "general",
        "graph",
        "value.graph.network:GeneralNetwork",
        sized_by=None,
        any_sheet=True,
        for_this_game=True,
        any_players=True,
        value_function=general_values,
    ),
)
KINDS = {kind.name: kind for kind in _TABLE}
POLICY_NAMES = tuple(dict.fromkeys(kind.config_name for kind in _TABLE if not kind.value_function))


def kind_named(name: str) -> Kind:
    """Return the kind that a checkpoint names, without importing a user's code."""
    if names_code(name):
        return Kind(name, name, "policy.modules:UserNetwork", "network_settings", None, None)
    return KINDS[one_of("kind of network", name, KINDS)]


def kind_for(config_name: str, version: int = 1) -> Kind:
    """Return the kind that a config asks for, when the observations have this version.

    Where two kinds share a config name, version 0 gets the one that plays a single sheet.
    """
    if names_code(config_name):
        return kind_named(config_name)
    one_of("network", config_name, dict.fromkeys(kind.config_name for kind in _TABLE))
    kinds = [kind for kind in _TABLE if kind.config_name == config_name]
    return next((kind for kind in kinds if kind.any_sheet == bool(version)), kinds[0])


def needed_version(config_name: str) -> int:
    """Return the lowest version of the observations that a policy network can learn from.

    Imports a user's network, which asks for version 1 with the attribute `observation_version = 1`.
    """
    kind = kind_for(config_name, version=0)
    if kind.is_users:
        return int(getattr(find_code(config_name), "observation_version", 0) == 1)
    return int(bool(kind.any_sheet))
