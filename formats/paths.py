"""This module handles the paths that users type."""

import os
from pathlib import Path


def user_path(name: str | os.PathLike[str]) -> Path:
    """Return the path that a user gave, with a leading `~` expanded."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's method raises on an unknown user)


def exists(path: str | Path) -> bool:
    """Return whether `path` exists. A name that is too long for a path gives False."""
    return os.path.exists(path)  # noqa: PTH110 (Path's method raises on an overlong name)
