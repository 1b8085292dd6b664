"""Keep compiled kernels on disk, and never load a stale or damaged one."""

import hashlib
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
from numba.core.caching import FunctionCache, NullCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

_NAME = "echt-spitze"
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import ", re.MULTILINE)


def cache_for(function: Callable[..., Any]) -> Any:
    """Return a Numba cache for `function`.

    The cache's folder is named after a hash of all the source files that the function can reach,
    so an edit to any of them makes Numba compile the function again.
    """
    if (root := _cache_root()) is None:
        return NullCache()
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(root / _stamp(Path(function.__code__.co_filename)))
    try:
        return _Cache(function)
    finally:
        numba.config.CACHE_DIR = usual


class _Cache(FunctionCache):
    """A cache that treats a damaged file or a full disk as a reason to compile, not as an error."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the stored machine code, or None to make Numba compile it and store it again."""
        # Numba's own method would import its whole compiler and SciPy. Loading needs neither.
        rtsys.initialize(target_context)
        try:
            found = self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise any exception.
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save different signatures at once can pick the same file name.
        return found if found and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # If the disk is full, the next start compiles again.
            super().save_overload(sig, data)


@cache
def _cache_root() -> Path | None:
    """Return this machine's folder in the cache, or None if nothing can be written there."""
    chosen = numba.config.CACHE_DIR
    base = Path(chosen, _NAME) if chosen else platformdirs.user_cache_path(_NAME, appauthor=False)
    root = base / _compiler_name()
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


def _compiler_name() -> str:
    """Return a folder name that differs between processors and between versions of the compiler.

    The machines of a cluster often share a home folder. If they also shared cache files, one could
    load instructions that its processor does not have, and it would crash at every start.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()  # The system, model and features.
    digest = hashlib.sha256(repr((processor, llvmlite.__version__)).encode()).hexdigest()
    return f"numba-{numba.__version__}-{digest[:12]}"


@cache
def _stamp(source: Path) -> str:
    """Return a hash of a module and of every module of this project that it imports.

    Numba itself notices only edits to the file that defines a function.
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
