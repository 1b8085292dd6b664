"""NumPy records without allocation. Only kernels can call these functions."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def _on_stack(context: Any, builder: Any, record: Any) -> Any:
    """Reserve stack space for a record, and return its address.

    Numba's `cgutils.alloca_once` would also fill the space with zeros, which takes LLVM many
    seconds to compile for a large record.
    """
    with builder.goto_entry_block():
        address = builder.alloca(context.get_data_type(record))
    address.align = 64
    return address


@intrinsic
def local(_: Any, dtype: Any) -> Any:
    """Return an uninitialised record of `dtype`, on the stack until the kernel returns."""
    record = dtype.dtype
    return record(dtype), lambda context, builder, *_: _on_stack(context, builder, record)


@intrinsic
def copied(_: Any, record: Any) -> Any:
    """Return a copy of `record`, on the stack until the kernel returns."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _on_stack(context, builder, record)
        cgutils.raw_memcpy(builder, address, args[0], ir.IntType(64)(record.size), 1)
        return address

    return record(record), build


@intrinsic
def overlay(_: Any, array: Any, dtype: Any) -> Any:
    """Return a record of `dtype` that shares its memory with the start of a contiguous array."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(dtype.dtype))

    return dtype.dtype(array, dtype), build
