"""A vector of 32 floats for kernels, which stays in the processor's registers.

Vectors support `a + b`, `a - b` and `number * a`, which LLVM maps to the vector instructions of
any processor. An ordinary Numba loop over so few numbers would spend most of its time starting and
ending. Only kernels can call these functions.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32

Vector = Any  # A vector exists only in compiled code, so it has no Python type.
_IR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_IR, None)
_FUSED = ("contract",)  # Lets a product and a sum become one instruction.


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


_VECTOR = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _IR))


def _address(context: Any, builder: Any, rows: Any, args: Any) -> Any:
    data = context.make_array(rows)(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _IR.as_pointer()), [args[1]])


@intrinsic
def load(_: Any, rows: Any, index: Any) -> Any:
    """Return row `index` of a contiguous float32 array of shape (rows, LANES) as a vector."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, rows, args), align=4)

    return _VECTOR(rows, types.int64), build


@intrinsic
def store(_: Any, rows: Any, index: Any, vector: Any) -> Any:
    """Write a vector into row `index` of a contiguous float32 array of shape (rows, LANES)."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, rows, args), align=4)

    return types.void(rows, types.int64, _VECTOR), build


@intrinsic
def zeros(_: Any) -> Any:
    return _VECTOR(), lambda *_: _ZEROS


@intrinsic
def relu(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[0], _ZEROS)

    return _VECTOR(_VECTOR), build


@intrinsic
def dot(_: Any, one: Any, other: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = ir.FunctionType(_IR.element, [_IR.element, _IR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        total = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(total, [_IR.element(0), builder.fmul(*args)], fastmath=("reassoc",))

    return types.float32(_VECTOR, _VECTOR), build


def _add(context: Any, builder: Any, _: Any, args: Any) -> Any:
    return builder.fadd(*args, flags=_FUSED)


def _subtract(context: Any, builder: Any, _: Any, args: Any) -> Any:
    return builder.fsub(*args, flags=_FUSED)


def _scale(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    number = context.cast(builder, args[0], signature.args[0], types.float32)
    first = builder.insert_element(_ZEROS, number, ir.IntType(32)(0))
    every_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    return builder.fmul(builder.shuffle_vector(first, first, every_lane), args[1], flags=_FUSED)


def _type_operator(_: Any) -> Any:
    return lambda left, right: _VECTOR if right == _VECTOR else None


for _symbol, _left, _build in (
    (operator.add, _VectorType, _add),
    (operator.sub, _VectorType, _subtract),
    (operator.mul, types.Number, _scale),
):
    type_callable(_symbol)(_type_operator)
    lower_builtin(_symbol, _left, _VectorType)(_build)
