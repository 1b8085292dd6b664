"""Paths that users type."""

import os
from pathlib import Path


def user_path(name: str | os.PathLike[str]) -> Path:
    """Return a path with a leading `~` expanded."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's method raises on an unknown user)


def exists(path: str | Path) -> bool:
    """Return whether `path` exists, and False for an overlong name."""
    return os.path.exists(path)  # noqa: PTH110 (Path's method raises on an overlong name)
