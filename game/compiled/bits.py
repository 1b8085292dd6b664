"""Kernels that treat an integer as a set of bits, and hash integers."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from .decorators import inline


@intrinsic
def _ctpop(_: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic(prefer_literal=True)
def spread(_: Any, array: Any, start: Any, bits: Any, length: Any) -> Any:
    """Write the lowest `length` bits of `bits` into `array` from index `start`, one bit an entry.

    It uses vector instructions instead of a loop. `length` must be a constant, and the array must
    be contiguous int8.
    """
    total = length.literal_value
    width = min(32, 1 << (total.bit_length() - 1))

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
    """Return the number of bits that are set."""
    return _ctpop(bits)


@inline
def lowest(bits: int) -> int:
    """Return the position of the lowest bit that is set."""
    return _ctpop((bits & -bits) - 1)


@inline
def nth(bits: int, n: int) -> int:
    """Return the position of the `n`th set bit, counting from 0, by a branch-free binary search."""
    position = 0
    for step in range(5, -1, -1):
        below = count((bits >> position) & ((1 << (1 << step)) - 1))
        is_above = n >= below
        position += is_above << step
        n -= is_above * below
    return position


@inline
def mix(key: int, salt: int) -> int:
    """Hash two integers to a non-negative one, with the SplitMix64 finaliser."""
    x = np.uint64(key) + (np.uint64(salt) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]
