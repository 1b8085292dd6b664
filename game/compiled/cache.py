"""Keeps compiled kernels on disk. A stale or damaged entry is never used."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import ", re.MULTILINE)


def cache_for(function: Callable[..., Any]) -> Any:
    """Numba's cache, in a folder named after all the source that the function can reach."""
    if (root := _cache_root()) is None:
        return NullCache()
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(root / _stamp(Path(function.__code__.co_filename)))
    try:
        return _Cache(function)
    finally:
        numba.config.CACHE_DIR = usual


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """None makes Numba compile again, and save over the bad entry."""
        try:
            found = super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save different signatures at once can pick the same file name.
        return found if found and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # with a full disk, the next start compiles again
            super().save_overload(sig, data)


@cache
def _cache_root() -> Path | None:
    """The first writable of Numba's chosen folder, the user's cache and the package's own."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for folder in filter(
        None, (numba.config.CACHE_DIR, home, Path(__file__).parent / "__pycache__")
    ):
        root = Path(folder, "echt-spitze")
        try:
            root.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root).close()
        except OSError:
            continue
        return root
    return None


@cache
def _stamp(source: Path) -> str:
    """Hash a module with all that it imports from this project. Numba watches one file only.

    An import from a package counts as an import of every module in that folder.
    """
    files, digest = [source], hashlib.sha256()
    for file in files:
        text = file.read_text(encoding="utf-8")
        digest.update(text.encode())
        for dots, module in _RELATIVE_IMPORT.findall(text):
            target = file.parents[len(dots) - 1].joinpath(*module.split("."))
            found = sorted(target.glob("*.py")) if target.is_dir() else [target.with_suffix(".py")]
            files += [each for each in found if each not in files]
    return digest.hexdigest()[:16]
