"""Tell shipped names from the names of a user's files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError, brief
from .paths import exists

PREFIX = "echt-spitze:"


def shipped(name: str) -> str:
    """Return the form of `name` that means the shipped item, whatever files exist.

    Use it for every name that this package supplies as a default or reads from a stored file.
    """
    return PREFIX + without_prefix(name)


def without_prefix(name: str) -> str:
    """Return `name` as reports show it and as files store it."""
    return name.removeprefix(PREFIX)


@dataclass(frozen=True)
class ShippedNames:
    """The names of one kind of shipped item, such as agents or sheets.

    Attributes:
        kind: The kind's name in messages, such as "agent".
        has: Returns whether a name without the prefix is one of these names.
        is_same_kind: Returns whether an existing path holds such an item. For example, a folder
            can be an agent, but it is never a config.
    """

    kind: str
    has: Callable[[str], bool]
    is_same_kind: Callable[[Path], bool] = Path.is_file

    def find(self, name: object, folder: Path | None = None) -> str | None:
        """Return the shipped name without its prefix, or None if `name` means something else.

        Only text can be a shipped name, so a `Path` always gives None. A name without the prefix
        is refused if it could also mean a path of the same kind, in the current folder or in
        `folder`, the folder of the file that the name was typed in.
        """
        if not isinstance(name, str):
            return None
        bare = without_prefix(name)
        if bare != name:
            if not self.has(bare):
                raise InputError(f"{brief(name)}: no shipped {self.kind} is called {brief(bare)}")
            return bare
        if not self.has(name):
            return None
        for path in [folder / name, Path(name)] if folder else [Path(name)]:
            if exists(path) and self.is_same_kind(path):
                raise InputError(
                    f"{brief(name)} could mean the shipped {self.kind} or your {path.absolute()}; "
                    f"write ./{name} for yours, or {shipped(name)} for the shipped one"
                )
        return name
