"""The handler that XLA calls through its foreign function interface (FFI).

The records mirror the start of the structs in jaxlib's `include/xla/ffi/api/c_api.h`. Their layout
is fixed within a major version, and XLA refuses a handler that reports another.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numba.np.arrayobj import np_cfarray

from ...game.arrays import Ints, Struct, field
from ...game.compiled import inline, kernel, overlay, spliced
from ...game.compiled_sheets import Rules
from .kernels import advance, observe

ADVANCE, OBSERVE = range(2)  # The kernels that a call may ask for.
_MAJOR, _MINOR = 0, 3
_ASKS_FOR_METADATA = 1


class _CallFrame(Struct):
    size: int = field(np.int64)
    extension: int = field(np.int64)
    before_arguments: Ints = field(np.int64, 7)
    arguments: int = field(np.int64)  # The address of a list of addresses, as are the next two.
    before_results: Ints = field(np.int64, 4)
    results: int = field(np.int64)
    before_attributes: Ints = field(np.int64, 5)
    attributes: int = field(np.int64)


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


class _ArrayAttribute(Struct):
    before_data: Ints = field(np.int64, 2)
    data: int = field(np.int64)


_FRAME, _EXTENSION, _METADATA = _CallFrame.dtype, _Extension.dtype, _Metadata.dtype
_BUFFER, _ATTRIBUTE, _RULES = _Buffer.dtype, _ArrayAttribute.dtype, Rules.dtype


@kernel
def handle(address: int) -> int:
    """Answer the call that `Host.directly` makes. Return 0 for success."""
    frame = _record(address, _FRAME)
    if frame.extension and _record(frame.extension, _EXTENSION).kind == _ASKS_FOR_METADATA:
        metadata = _record(_record(frame.extension, _EXTENSION).metadata, _METADATA)
        metadata.major, metadata.minor, metadata.traits = _MAJOR, _MINOR, 0
        return 0
    attribute = _record(_item(frame.attributes, 0), _ATTRIBUTE)
    operation, rules, blanks, sheets, size, reward = _array(attribute.data, (6,), np.int64)
    if operation == ADVANCE:
        advance(
            _array(rules, (sheets,), _RULES),
            reward,
            _matrix(frame.arguments, 0, np.int32),
            _matrix(frame.arguments, 1, np.int32),
            _matrix(frame.arguments, 2, np.uint32),
            _matrix(frame.results, 0, np.int32),
            _matrix(frame.results, 1, np.int8),
            _matrix(frame.results, 2, np.float32),
            _matrix(frame.results, 3, np.int32),
        )
    else:
        observe(
            _array(rules, (sheets,), _RULES),
            _array(blanks, (sheets, size), np.int8),
            _matrix(frame.arguments, 0, np.int32),
            _matrix(frame.arguments, 1, np.int32),
            _matrix(frame.results, 0, np.int8),
        )
    return 0


@spliced
def _matrix(buffers: int, index: int, dtype: Any) -> Any:
    """Return one of a list of buffers as an array, with the axes of `vmap` joined into rows."""
    buffer = _record(_item(buffers, index), _BUFFER)
    shape, rows = _array(buffer.dimensions, (buffer.rank,), np.int64), 1
    for length in shape[:-1]:
        rows *= length
    return _array(buffer.data, (rows, shape[-1]), dtype)


@inline
def _item(addresses: int, index: int) -> int:
    return _array(addresses, (index + 1,), np.int64)[index]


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
