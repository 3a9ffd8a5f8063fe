"""Vectors of LANES float64 values for use inside kernels, with `+`, `-`, `*` and the functions below.

Left to itself the compiler vectorises a recurrence only through memory, and only when the loop has just the right
shape. An explicit vector stays in registers and compiles faster. LLVM splits it to suit the processor; it is several
registers wide so that their dependency chains overlap. Any operand may be a plain number, which fills every lane.
Nothing checks bounds.

Each function's Python body only says what it means; kernels use the instructions defined further down.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from fidspark.kernels.jit import cpu_features

# Four registers to a vector on x86; any more and the recurrences spill to memory. No result depends on the number.
LANES = 32 if "+avx512f" in cpu_features() else 16
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def scratch(vectors: int) -> np.ndarray:
    """Room for that many vectors, starting on a cache line: a load that straddles two costs double."""
    room = np.empty(vectors * LANES + _CACHE_LINE // 8)
    start = -room.ctypes.data % _CACHE_LINE // 8
    return room[start : start + vectors * LANES]


def load(array: np.ndarray, start: int) -> Any:
    return array[start : start + LANES].copy()


def store(array: np.ndarray, start: int, vector: Any) -> None:
    array[start : start + LANES] = vector


def spread(number: float) -> Any:
    return np.full(LANES, float(number))


def where_less(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return np.where(a < b, then, otherwise)


def least(a: Any, b: Any) -> Any:
    return np.where(a < b, a, b)


def magnitude(a: Any) -> Any:
    return np.abs(a)


def root(a: Any) -> Any:
    return np.sqrt(a)


def plus_square(a: Any, b: Any) -> Any:
    """a + b * b, in one instruction where the processor has it."""
    return a + b * b


def bits_less(a: Any, b: Any) -> int:
    """An integer whose bit i says whether a < b in lane i."""
    return sum(1 << int(lane) for lane in np.flatnonzero(a < b))


def count_bits(bits: int) -> int:
    return int(bits).bit_count()


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("fidspark.vector")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _vector:
        return value
    number = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(function: Any, typer: Callable[..., Any], emit: Callable[..., Any], *forms: tuple[Any, ...]) -> None:
    """Teach numba a function of vectors: `typer` gives its result type and `emit` its instructions."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(arguments, signature.args, strict=True)
        return emit(builder, *[_as_vector(context, builder, value, numba_type) for value, numba_type in operands])

    type_callable(function)(lambda context: typer)
    for form in forms or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *form)(lower)


def _call(builder: Any, name: str, *operands: Any) -> Any:
    shape = ir.FunctionType(_VECTOR, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, operands)


def _emit_where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _emit_bits_less(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES)), ir.IntType(64))


_define(spread, lambda number: _vector, lambda builder, number: number)
_define(where_less, lambda a, b, then, otherwise: _vector, _emit_where_less)
_define(least, lambda a, b: _vector, lambda builder, a, b: _emit_where_less(builder, a, b, a, b))
_define(magnitude, lambda a: _vector, lambda builder, a: _call(builder, "fabs", a))
_define(root, lambda a: _vector, lambda builder, a: _call(builder, "sqrt", a))
_define(plus_square, lambda a, b: _vector, lambda builder, a, b: _call(builder, "fmuladd", b, b, a))
_define(bits_less, lambda a, b: types.int64, _emit_bits_less)
for _operator, _emit in [
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
]:
    _define(
        _operator,
        lambda a, b: _vector if _vector in (a, b) else None,
        _emit,
        (_VectorType, _VectorType),
        (_VectorType, types.Number),
        (types.Number, _VectorType),
    )


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and (array.dtype, array.ndim, array.layout) == (types.float64, 1, "C")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    start = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer())


type_callable(load)(lambda context: lambda array, start: _vector if _is_flat(array) else None)
type_callable(store)(lambda context: lambda array, start, vector: types.none if _is_flat(array) else None)


@lower_builtin(load, types.Array, types.Integer)
def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=8)


@lower_builtin(store, types.Array, types.Integer, types.Any)
def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = _as_vector(context, builder, arguments[2], signature.args[2])
    builder.store(vector, _address(context, builder, signature, arguments), align=8)
    return context.get_dummy_value()


type_callable(count_bits)(lambda context: lambda bits: types.int64 if bits == types.int64 else None)
lower_builtin(count_bits, types.int64)(lambda context, builder, signature, arguments: builder.ctpop(arguments[0]))
