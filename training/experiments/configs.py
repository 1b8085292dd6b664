"""Read the training configs that a benchmark or a search names, and change their keys.

An error in a changed config points to the line that the user typed.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ...agents.loading import AGENT_NAMES
from ...formats.documents import Document, Place
from ...formats.errors import InputError
from ...formats.names import ShippedNames
from ...formats.schema import Model, Whole
from ...formats.shared_code import require_unpatched
from ...formats.users_code import names_code
from ...game.sheets.names import SHEET_NAMES
from ..config.files import config_names, read_training_config
from ..config.names import OPPONENT_NAMES, resolve_name
from ..config.overrides import is_from_file, override, prefer_the_callers_budget
from ..config.resolving import ResolvedConfig
from .identity import dotted

# The keys whose values may be paths, each with its kind of shipped names.
PATH_KEYS = {
    "init": AGENT_NAMES,
    "opponent": OPPONENT_NAMES,
    "checks.opponent": AGENT_NAMES,
    "env.sheet": SHEET_NAMES,
    "checks.sheet": SHEET_NAMES,
}

Workers = Annotated[
    Annotated[Whole, Field(ge=1, le=256)] | None,
    Field(description="The number of local processes, by default one for each core."),
]


class Where(Model):
    """The keys that say where an experiment's jobs run."""

    workers: Workers = None
    scheduler: str | None = Field(
        default=None,
        description="The address of a Dask scheduler. Only the caller may set it, not a file.",
    )


def refuse_scheduler_in_file(document: Document) -> None:
    if is_from_file(document, "scheduler"):
        raise document.error(
            ("scheduler",),
            "a scheduler can run code on this machine, so a file may not name one; "
            "add scheduler=tcp://... to the command",
        )


def without_root(value: Any) -> Any:
    """Return the last two parts of an absolute path, for a label. Anything else is unchanged."""
    if isinstance(value, list):
        return [*map(without_root, value)]
    is_absolute = isinstance(value, str) and PurePath(value).is_absolute()
    return "/".join(PurePath(value).parts[1:][-2:]) if is_absolute else value


class Change(NamedTuple):
    """A new value for a dotted key, and the place where the user typed it."""

    key: str
    value: Any
    place: Place

    def is_inside(self, keys: Iterable[str]) -> bool:
        """Return whether the key is one of `keys`, or lies in a section that is one of them."""
        return any(f"{self.key}.".startswith(f"{key}.") for key in keys)


@dataclass(frozen=True)
class UncheckedConfig:
    """A loaded training config. Its paths may be relative to `folder`."""

    document: Document
    folder: Path | None
    code: Collection[str]

    @property
    def keys(self) -> set[str]:
        """The dotted keys that have a value."""
        return {key for key, value in dotted(self.document.data).items() if value is not None}

    @property
    def users_keys(self) -> set[str]:
        """The `keys` that the user set, as opposed to a shipped config."""
        origin = self.document.origin
        return {key for key in self.keys if not origin(tuple(key.split("."))).is_supplied}

    def resolve(self, overrides: Mapping[str, Any]) -> ResolvedConfig:
        """Check a copy of the config with `overrides` applied."""
        override(document := deepcopy(self.document), overrides)
        resolved = ResolvedConfig(document, self.folder, self.code)
        require_unpatched(resolved.learner)
        return resolved


@dataclass(frozen=True)
class ConfigReader:
    """A reader of the configs and paths that `document` names, relative to `folder`."""

    document: Document
    folder: Path | None
    code: Collection[str]

    def base(self, name: str, place: Place) -> UncheckedConfig:
        """Read a shipped config or a file. The name of a user's algorithm gets the defaults."""
        name = self.resolved_name(name, config_names(), place)
        try:
            document, folder = read_training_config(
                {"algorithm": name} if names_code(name) else name
            )
        except InputError as error:
            raise self.document.error(place, str(error)) from None
        return UncheckedConfig(document, folder, self.code)

    def changes(self, section: dict[str, Any], place: Place, prefix: str = "") -> Iterator[Change]:
        """Yield a change for each value in `section`, whose keys may be nested or dotted."""
        for key, value in section.items():
            if isinstance(value, dict) and prefix + key not in PATH_KEYS:
                yield from self.changes(value, (*place, key), f"{prefix}{key}.")
            else:
                yield Change(prefix + key, value, (*place, key))

    def changed(self, base: UncheckedConfig, changes: Collection[Change]) -> UncheckedConfig:
        """Return a copy of `base` with the changes made."""
        document = deepcopy(base.document)
        for key, value, place in changes:
            names = PATH_KEYS.get(key)
            resolved = self.resolved_name(value, names, place) if names else value
            override(document, {key: resolved}, self.document.origin(place))
        prefer_the_callers_budget(document)
        return UncheckedConfig(document, base.folder, self.code)

    def resolved_name(self, name: Any, names: ShippedNames, place: Place) -> Any:
        """Resolve the name at `place` so that it means the same from any folder."""
        return resolve_name(name, names, self.document.origin(place), self.folder, self.code)
