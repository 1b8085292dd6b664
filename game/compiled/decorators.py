"""Decorators that compile a function into a Numba kernel."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from .cache import cache_for

F = TypeVar("F", bound=Callable[..., Any])

OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Let the compiler reorder sums to use vector instructions. NaNs still propagate.
_REORDER = {"reassoc", "contract", "nsz"}

if numba.config.DISABLE_JIT:
    warnings.warn("echt-spitze runs only compiled, so NUMBA_DISABLE_JIT is ignored", stacklevel=1)
    numba.config.DISABLE_JIT = 0


def kernel(function: F) -> F:
    """Compile a function on first use, and keep the result on disk where that is possible."""
    return _compile(function)


def vectorised(function: F) -> F:
    """Compile a function as `kernel` does, but let it add floats in any order, which is faster."""
    return _compile(function, fastmath=_REORDER)


def inline(function: F) -> F:
    """Compile a small function into each kernel that calls it. Python can call it too."""
    return _compile(function, forceinline=True)


def spliced(function: F) -> F:
    """Have Numba paste a function into its caller before compiling that caller.

    Use this for a large function with one caller. It shortens compiling, because the functions
    that it calls are then optimised once, not twice.
    """
    return _compile(function, inline="always")


def _compile(function: F, **options: Any) -> F:
    compiled = numba.njit(**OPTIONS, **options)(function)
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, names: template(tuple(map(_widened, args)), names)
    compiled._cache = cache_for(function)
    return cast(F, compiled)


def _widened(argument: Any) -> Any:
    """Widen an integer argument's type to int64, for calls between kernels.

    Otherwise Numba would compile the called kernel again for each integer width and constant.
    """
    plain = numba.types.unliteral(argument)
    return numba.int64 if isinstance(plain, numba.types.Integer) else plain
