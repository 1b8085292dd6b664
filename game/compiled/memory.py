"""Records that a kernel makes for itself. Only kernels can call these."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def _on_stack(context: Any, builder: Any, record: Any) -> Any:
    """`cgutils.alloca_once` would also zero it, which takes LLVM many seconds to compile."""
    with builder.goto_entry_block():
        address = builder.alloca(context.get_data_type(record))
    address.align = 64
    return address


@intrinsic
def local(_: Any, dtype: Any) -> Any:
    """An uninitialised record of this dtype, on the stack: it lasts until the kernel returns."""
    record = dtype.dtype
    return record(dtype), lambda context, builder, *_: _on_stack(context, builder, record)


@intrinsic
def copied(_: Any, record: Any) -> Any:
    """A `local` copy of a record."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _on_stack(context, builder, record)
        cgutils.raw_memcpy(builder, address, args[0], ir.IntType(64)(record.size), 1)
        return address

    return record(record), build


@intrinsic
def overlay(_: Any, array: Any, dtype: Any) -> Any:
    """The first bytes of a contiguous array, seen as a record of this dtype."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(dtype.dtype))

    return dtype.dtype(array, dtype), build
