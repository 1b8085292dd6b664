"""Call `kernels.serve` from a compiled JAX program.

On a CPU, XLA calls it directly through its foreign function interface (FFI). The records below
mirror the start of the structs in jaxlib's `xla/ffi/api/c_api.h`, whose layout is fixed within a
major version. From any other device, the arrays travel to the host in a Python callback.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import jax
import numba
import numpy as np
from numba.extending import intrinsic
from numba.np.arrayobj import np_cfarray

from ...game.arrays import Ints, Struct, field
from ...game.compiled import inline, kernel, overlay, spliced
from ...game.compiled_sheets import Rules
from ...game.state import ACTIONS
from .kernels import WORDS, serve

_TARGET = "echt_spitze_serve"
_FFI_MAJOR, _FFI_MINOR = 0, 3
_METADATA = 1  # The kind of extension with which XLA asks a handler for its version.


class _CallFrame(Struct):
    size: int = field(np.int64)
    extension: int = field(np.int64)
    before_arguments: Ints = field(np.int64, 7)
    arguments: int = field(np.int64)
    before_results: Ints = field(np.int64, 4)
    results: int = field(np.int64)


class _Extension(Struct):
    size: int = field(np.int64)
    kind: int = field(np.int32)
    next: int = field(np.int64)
    metadata: int = field(np.int64)


class _Metadata(Struct):
    before_version: Ints = field(np.int64, 3)
    major: int = field(np.int32)
    minor: int = field(np.int32)
    traits: int = field(np.uint32)


class _Buffer(Struct):
    before_data: Ints = field(np.int64, 3)
    data: int = field(np.int64)
    rank: int = field(np.int64)
    dimensions: int = field(np.int64)


_FRAME, _EXTENSION, _VERSION = _CallFrame.dtype, _Extension.dtype, _Metadata.dtype
_BUFFER, _RULES = _Buffer.dtype, Rules.dtype


@partial(jax.jit, static_argnames="players")
def answer(rules: jax.Array, blanks: jax.Array, request: jax.Array, players: int) -> Any:
    """Return the game, observation, mask, rewards and turn that answer one request.

    `rules` has the bytes of each sheet's `Rules` in a row, and `blanks` its blank observation.
    """
    _register()
    shapes = [
        jax.ShapeDtypeStruct((WORDS,), np.int32),
        jax.ShapeDtypeStruct(blanks.shape[1:], np.bool_),
        jax.ShapeDtypeStruct((ACTIONS,), np.bool_),
        jax.ShapeDtypeStruct((players,), np.float32),
        jax.ShapeDtypeStruct((2,), np.int32),
    ]
    # With "expand_dims", `vmap` makes one call for all games, and does not repeat the sheets.
    direct = jax.ffi.ffi_call(_TARGET, shapes, vmap_method="expand_dims")
    callback = partial(
        jax.pure_callback, partial(_call_from_python, shapes), shapes, vmap_method="expand_dims"
    )
    return jax.lax.platform_dependent(rules, blanks, request, cpu=direct, default=callback)


def _call_from_python(shapes: Sequence[Any], *arguments: Any) -> list[Any]:
    rules, blanks, requests = (np.asarray(each).reshape(-1, each.shape[-1]) for each in arguments)
    results = [np.empty((len(requests), *shape.shape), shape.dtype) for shape in shapes]
    numbers = (each.view(np.int8) if each.dtype == bool else each for each in results)
    serve(rules.view(_RULES)[:, 0], blanks, requests, *numbers)
    return [each.reshape(*arguments[-1].shape[:-1], each.shape[1]) for each in results]


@cache
def _register() -> Any:
    """Give XLA the handler. It is returned so that the cache keeps its machine code alive."""
    handler = numba.cfunc("int64(int64)")(lambda frame: _handle(frame))
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler.ctypes), platform="cpu")
    return handler


@kernel
def _handle(address: int) -> int:
    """Answer XLA's call, and return a null pointer, which means that there was no error."""
    frame = _record(address, _FRAME)
    if frame.extension and _record(frame.extension, _EXTENSION).kind == _METADATA:
        version = _record(_record(frame.extension, _EXTENSION).metadata, _VERSION)
        version.major, version.minor, version.traits = _FFI_MAJOR, _FFI_MINOR, 0
        return 0
    rules, sheets, _ = _buffer(frame.arguments, 0)
    serve(
        _array(rules, (sheets,), _RULES),
        _matrix(frame.arguments, 1, np.int8),
        _matrix(frame.arguments, 2, np.int32),
        _matrix(frame.results, 0, np.int32),
        _matrix(frame.results, 1, np.int8),
        _matrix(frame.results, 2, np.int8),
        _matrix(frame.results, 3, np.float32),
        _matrix(frame.results, 4, np.int32),
    )
    return 0


@spliced
def _matrix(buffers: int, index: int, dtype: Any) -> Any:
    data, rows, columns = _buffer(buffers, index)
    return _array(data, (rows, columns), dtype)


@kernel
def _buffer(buffers: int, index: int) -> tuple[int, int, int]:
    """Return the address, rows and columns of one buffer of a list. All leading axes are rows."""
    buffer = _record(_array(buffers, (index + 1,), np.int64)[index], _BUFFER)
    shape, rows = _array(buffer.dimensions, (buffer.rank,), np.int64), 1
    for length in shape[:-1]:
        rows *= length
    return buffer.data, rows, shape[-1]


@inline
def _record(address: int, dtype: Any) -> Any:
    return overlay(_array(address, (1,), np.uint8), dtype)


@intrinsic
def _array(_: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """Return the contiguous array at an address. Kernels cannot call Numba's own `carray`."""
    kind = numba.types.Array(dtype.dtype, len(shape), "C")

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = builder.inttoptr(args[0], context.get_value_type(numba.types.voidptr))
        signature = kind(numba.types.voidptr, shape, dtype)
        return np_cfarray(context, builder, signature, [pointer, *args[1:]])

    return kind(address, shape, dtype), build
