"""Vectors of float64, with which the solver values eight positions at once.

Only kernels can call these functions. LLVM maps them to the vector instructions of any processor.
Where a function takes an array, it uses the array's first `LANES` numbers, which must be adjacent
in memory. The networks' vectors in `game.compiled.vectors` hold float32, which would not give a
score of several hundred points to four decimal places.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8

Lanes = Any  # A vector exists only inside kernels, so it has no Python type.
_IR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _IR))


def _address(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.bitcast(context.make_array(kind)(context, builder, array).data, _IR.as_pointer())


@intrinsic
def load(_: Any, array: Any) -> Any:
    """Return the first numbers of `array` as a vector."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0]), align=8)

    return _LANES(array), build


@intrinsic
def store(_: Any, array: Any, vector: Any) -> Any:
    """Write `vector` over the first numbers of `array`."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[1], _address(context, builder, array, args[0]), align=8)

    return types.void(array, _LANES), build


@intrinsic
def zeros(_: Any) -> Any:
    """Return a vector of zeros."""
    return _LANES(), lambda *_: ir.Constant(_IR, None)


@intrinsic
def add(_: Any, one: Any, other: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, args: builder.fadd(*args)


@intrinsic
def maximum(_: Any, one: Any, other: Any) -> Any:
    """Return the larger of two vectors' numbers in each lane. None of them may be NaN."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = ir.FunctionType(_IR, [_IR, _IR])
        larger = cgutils.get_or_insert_function(builder.module, kind, f"llvm.maxnum.v{LANES}f64")
        return builder.call(larger, args, fastmath=("nnan", "nsz"))

    return _LANES(_LANES, _LANES), build


@intrinsic
def scaled(_: Any, vector: Any, factor: Any) -> Any:
    """Return a vector multiplied by a number."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        factors = ir.Constant(_IR, None)
        for lane in range(LANES):
            factors = builder.insert_element(factors, args[1], ir.IntType(32)(lane))
        return builder.fmul(args[0], factors)

    return _LANES(_LANES, types.float64), build
