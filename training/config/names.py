"""Decide whether each name in a config means a shipped thing, a path or code.

Afterwards every shipped name has the prefix `echt-spitze:`, so nothing later looks for it on disk.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...agents.loading import AGENT_NAMES, split_simulations
from ...formats.documents import Document, Origin
from ...formats.errors import InputError
from ...formats.names import ShippedNames, shipped, without_prefix
from ...formats.paths import exists
from ...formats.users_code import AllowedCode, require_named
from ...game.sheets.names import SHEET_NAMES
from .model import SELF_PLAY, Config

OPPONENT_NAMES = replace(
    AGENT_NAMES, kind="opponent", has=lambda name: name in SELF_PLAY or AGENT_NAMES.has(name)
)


def resolve_names(
    config: Config, document: Document, folder: Path | None, code: AllowedCode
) -> Config:
    """Return `config` with its sheets and agents resolved, and with `checks.opponent` filled in.

    `document` is what the config was read from, and `folder` is the folder of its file.
    """

    def resolved(value: Any, names: ShippedNames, *place: str) -> Any:
        is_default = document.get(place) is None
        origin = Origin("default", is_supplied=True) if is_default else document.origin(place)
        return resolve_name(value, names, origin, folder, code)

    names = resolved(config.opponents, OPPONENT_NAMES, "opponent")
    names = [bare if (bare := without_prefix(name)) in SELF_PLAY else name for name in names]
    opponent = names[0] if (is_one := isinstance(config.opponent, str)) else names
    has_fixed_opponent = is_one and opponent not in SELF_PLAY and config.env.players > 1
    checks = {
        "sheet": resolved(config.checks.sheet, SHEET_NAMES, "checks", "sheet"),
        "opponent": resolved(config.checks.opponent, AGENT_NAMES, "checks", "opponent")
        or (opponent if has_fixed_opponent else shipped("greedy")),
    }
    env = {"sheet": resolved(config.env.sheet, SHEET_NAMES, "env", "sheet")}
    return config.model_copy(
        update={
            "init": resolved(config.init, AGENT_NAMES, "init"),
            "opponent": opponent,
            "env": config.env.model_copy(update=env),
            "checks": config.checks.model_copy(update=checks),
        }
    )


def resolve_name(
    value: Any, names: ShippedNames, origin: Origin, folder: Path | None, code: AllowedCode
) -> Any:
    """Return a name, or a list of names, in a form that has only one meaning.

    A shipped name gets its prefix, and is refused if the user typed it and it could also mean a
    path. If the name comes from a file, a relative path is looked for in that file's `folder`
    first, and code must be allowed by `code`. Values that are not text are returned unchanged.
    """
    if isinstance(value, list):
        return [resolve_name(item, names, origin, folder, code) for item in value]
    if not isinstance(value, str) or not (name := value.strip()):
        return value
    beside = folder if origin.is_file else None
    try:
        if (origin.is_supplied and names.has(name)) or names.find(name, beside):
            return shipped(name)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    require_allowed(name, origin, code)
    if beside and exists(split_simulations(beside / name)[0]):
        return str((beside / name).absolute())
    return name


def require_allowed(name: Any, origin: Origin, code: AllowedCode) -> None:
    """Refuse a `module:attribute` that comes from a file, unless the caller has allowed it."""
    if isinstance(name, str) and origin.is_file:
        require_named(name.strip(), code, str(origin))
