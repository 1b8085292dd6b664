"""Numba for this project: decorators, a cache that is never stale, and bit tricks.

Kernels are serial, release the GIL, check no bounds and allocate nothing: callers pass in every
array. That lets them run without reference counting, which would dominate their time.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_REORDER = {"reassoc", "contract", "nsz"}  # lets sums use vector instructions; NaNs still spread
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import ", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile a function on first use, and keep the result on disk where that is possible."""
    return _compile(function)


def vectorised(function: F) -> F:
    """Like `kernel`, for loops over floats whose sums may be taken in any order."""
    return _compile(function, fastmath=_REORDER)


def inline(function: F) -> F:
    """Compile a small function into each kernel that calls it. Python can call it too."""
    return _compile(function, forceinline=True)


def spliced(function: F) -> F:
    """Paste a function into its caller before compiling, which saves a pass over all it calls."""
    return _compile(function, inline="always")


def _compile(function: F, **options: Any) -> F:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, names: template(tuple(map(_widened, args)), names)
    if (root := _cache_root()) is not None:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(root / _stamp(Path(function.__code__.co_filename)))
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = usual
    return cast(F, compiled)


def _widened(argument: Any) -> Any:
    """Calls between kernels pass int64. Numba would compile anew for each width and constant."""
    plain = numba.types.unliteral(argument)
    return numba.int64 if isinstance(plain, numba.types.Integer) else plain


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


@intrinsic
def _ctpop(_: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic(prefer_literal=True)
def spread(_: Any, array: Any, start: Any, bits: Any, length: Any) -> Any:
    """`array[start + i] = bits >> i & 1` for each `i` below a constant `length`, without a loop.

    The array must be contiguous int8.
    """
    total = length.literal_value
    width = min(32, 1 << total.bit_length() - 1)

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        for offset in (*range(0, total - width, width), total - width):
            some = builder.trunc(builder.lshr(args[2], args[2].type(offset)), ir.IntType(width))
            flags = builder.bitcast(some, ir.VectorType(ir.IntType(1), width))
            flags = builder.zext(flags, ir.VectorType(ir.IntType(8), width))
            address = builder.gep(data, [builder.add(args[1], args[1].type(offset))])
            builder.store(flags, builder.bitcast(address, flags.type.as_pointer()), align=1)

    return numba.void(array, numba.int64, numba.int64, length), build


@inline
def count(bits: int) -> int:
    """How many bits are set."""
    return _ctpop(bits)


@inline
def lowest(bits: int) -> int:
    """The position of the lowest set bit."""
    return _ctpop((bits & -bits) - 1)


@inline
def nth(bits: int, n: int) -> int:
    """The position of set bit number `n`, counted from 0."""
    for _ in range(n):
        bits &= bits - 1
    return lowest(bits)


@inline
def mix(key: int, salt: int) -> int:
    """Hash two integers to a non-negative one, with the SplitMix64 finaliser."""
    x = np.uint64(key) + (np.uint64(salt) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ x >> np.uint64(31)) >> np.uint64(1))  # type: ignore[return-value]
