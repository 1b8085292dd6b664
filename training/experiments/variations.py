"""A benchmark or a search names a training config and changes some of its keys.

This module makes those changes so that an error points to the line that the user typed.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.loading import AGENT_NAMES
from ...formats.documents import Document, Place
from ...formats.errors import InputError
from ...formats.names import ShippedNames
from ...formats.users_code import names_code
from ...game.sheets.names import SHEET_NAMES
from ..config.files import config_names, read_training_config
from ..config.names import OPPONENT_NAMES, resolve_name
from ..config.overrides import override, prefer_the_callers_budget
from ..config.resolving import ResolvedConfig
from .identity import dotted

# The values of these keys may be paths, and each key has its own kind of shipped names.
_NAMES = {
    "init": AGENT_NAMES,
    "opponent": OPPONENT_NAMES,
    "checks.opponent": AGENT_NAMES,
    "env.sheet": SHEET_NAMES,
    "checks.sheet": SHEET_NAMES,
}


class Change(NamedTuple):
    """A change gives a dotted key a new value. `place` says where the user typed the change."""

    key: str
    value: Any
    place: Place

    def is_inside(self, keys: Iterable[str]) -> bool:
        """Return whether the key is one of `keys`, or lies in a section that is one of them."""
        return any(f"{self.key}.".startswith(f"{key}.") for key in keys)


@dataclass(frozen=True)
class BaseConfig:
    """Holds a training config that has been read, but not checked yet."""

    document: Document
    folder: Path | None  # Paths in the config may be relative to this folder.
    code: Collection[str]

    @property
    def keys(self) -> set[str]:
        """Return the dotted keys to which the config gives a value."""
        return {key for key, value in dotted(self.document.data).items() if value is not None}

    @property
    def users_keys(self) -> set[str]:
        """Return those of `keys` whose values come from the user, and not from a shipped config."""
        origin = self.document.origin
        return {key for key in self.keys if not origin(tuple(key.split("."))).is_supplied}

    def resolve(self, overrides: Mapping[str, Any]) -> ResolvedConfig:
        """Check the config with `overrides` applied. The config itself is left as it is."""
        override(document := deepcopy(self.document), overrides)
        return ResolvedConfig(document, self.folder, self.code)


@dataclass(frozen=True)
class Variations:
    """Reads the training configs that the document of a benchmark or a search describes."""

    document: Document
    folder: Path | None  # Paths in the document may be relative to this folder.
    code: Collection[str]

    def base(self, name: str, place: Place) -> BaseConfig:
        """Read a shipped config or a file. The name of a user's algorithm gets the defaults."""
        name = self.resolved_name(name, config_names(), place)
        try:
            document, folder = read_training_config(
                {"algorithm": name} if names_code(name) else name
            )
        except InputError as error:
            raise self.document.error(place, str(error)) from None
        return BaseConfig(document, folder, self.code)

    def changes(self, section: dict[str, Any], place: Place, prefix: str = "") -> Iterator[Change]:
        """Yield a change for each value in `section`, whose keys may be nested or dotted."""
        for key, value in section.items():
            if isinstance(value, dict) and prefix + key not in _NAMES:
                yield from self.changes(value, (*place, key), f"{prefix}{key}.")
            else:
                yield Change(prefix + key, value, (*place, key))

    def changed(self, base: BaseConfig, changes: Collection[Change]) -> BaseConfig:
        """Return a copy of `base` with the changes made."""
        document = deepcopy(base.document)
        for key, value, place in changes:
            resolved = self.resolved_name(value, _NAMES[key], place) if key in _NAMES else value
            override(document, {key: resolved}, self.document.origin(place))
        prefer_the_callers_budget(document)
        return BaseConfig(document, base.folder, self.code)

    def resolved_name(self, name: Any, names: ShippedNames, place: Place) -> Any:
        """Return the name at `place` in a form that has only one meaning, from any folder."""
        return resolve_name(name, names, self.document.origin(place), self.folder, self.code)
