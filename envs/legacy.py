"""Loads environments that release 0.1.0 pickled."""

from typing import Any

import numpy as np

from ..formats.moved import moved
from .games import Games
from .openings import Opening
from .stored_states import unpack_states

moved(
    __package__,
    {
        "errors.InputError": ".formats.errors.InputError",
        "observation.Part": "observations.parts.Part",
        "setting.Setting": "game.setting.Setting",
        "table.Table": "legacy.Table",
        **{f"sheet.{n}": f"sheets.model.{n}" for n in ("Goal", "Icon", "Shape", "Sheet", "Side")},
    },
)


class Table:
    """Turns into `Games` as it is unpickled."""

    def __setstate__(self, old: dict[str, Any]) -> None:
        games = Games(old["setting"], old["deals"], [Opening(old["script"])] * len(old["deals"]))
        games.states = unpack_states(old)
        self.__class__, self.__dict__ = Games, vars(games)  # type: ignore[assignment]


def upgraded(attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a pickled `EchtSpitzeEnv` or `GameBatch`, as they are named today."""
    if "_table" in attributes:
        games = attributes["_games"] = attributes.pop("_table")
        if games is not None:
            games.origin = unpack_states({"states": attributes.pop("_start", np.zeros(0))})
    return attributes
