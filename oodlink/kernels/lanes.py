"""SIMD vectors of floats for numba kernels, where numba's own vectoriser falls short.

LLVM fits a vector of any length to the processor's registers. `+`, `*` and `/` take a vector,
and another or a number. The rows of arrays must be contiguous, and no bounds are checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FUSING = ("contract",)


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(*args)


@intrinsic
def prefetch(typing_context: Any, array: Any, place: Any) -> Any:
    """Start to fetch `array.flat[place]` into the cache. Any place is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address, number = (
            builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t),
            ir.IntType(32),
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        # For reading, into every level of the cache, as data.
        builder.call(function, [address, number(0), number(3), number(1)])

    return types.void(array, types.int64), generate


@intrinsic(prefer_literal=True)
def load(typing_context: Any, array: Any, row: Any, column: Any, count: Any) -> Any:
    """`array[row, column : column + count]`, where `count` is a constant."""
    kind = Vector(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, kind, args), align=4)

    return kind(array, types.int64, types.int64, count), generate


@intrinsic
def store(typing_context: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, array, vector, args), align=4)

    signature = types.void(array, types.int64, types.int64, vector)
    return (signature, generate) if array.dtype == vector.dtype else None


@intrinsic(prefer_literal=True)
def filled(typing_context: Any, value: Any, count: Any) -> Any:
    kind = Vector(types.unliteral(value), count.literal_value)
    return kind(value, count), lambda context, builder, _, args: _spread(
        context, builder, args[0], value, kind
    )


@intrinsic
def widened(typing_context: Any, vector: Any) -> Any:
    """Convert a vector to float64."""
    kind = Vector(types.float64, vector.count)
    return kind(vector), lambda context, builder, _, args: builder.fpext(
        args[0], context.get_value_type(kind)
    )


@intrinsic
def folded(typing_context: Any, vector: Any) -> Any:
    """Add a vector's halves together until eight elements are left. Their sum is unchanged."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (value,) = args
        while (half := value.type.count // 2) >= 8:
            places = ir.VectorType(ir.IntType(32), half)
            halves = (places(list(range(start, start + half))) for start in (0, half))
            parts = [builder.shuffle_vector(value, value, lanes) for lanes in halves]
            value = builder.fadd(*parts, flags=_FUSING)
        return value

    return Vector(vector.dtype, 8)(vector), generate


@intrinsic
def unless_above(typing_context: Any, limit: Any, test: Any, vector: Any) -> Any:
    """Choose `limit` where `test <= limit`, and `vector` elsewhere.

    With `vector` as `test`, this is a maximum that keeps NaN.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        limits = _spread(context, builder, args[0], limit, vector)
        return builder.select(builder.fcmp_ordered("<=", args[1], limits), limits, args[2])

    return vector(limit, test, vector), generate


def _address(context: Any, builder: Any, array: Any, kind: Vector, args: Any) -> Any:
    whole = context.make_array(array)(context, builder, args[0])
    first = cgutils.get_item_pointer(context, builder, array, whole, args[1:3])
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    number, empty = (
        context.cast(builder, value, given, kind.dtype),
        context.get_value_type(kind)(None),
    )
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            other = _spread(context, builder, args[1], right, left)
            return getattr(builder, instruction)(args[0], other, flags=_FUSING)

        return left(left, right), generate

    def implement(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: apply(left, right)) if isinstance(left, Vector) else None

    for each in operators:
        overload(each, inline="always")(implement)


_define("fadd", operator.add, operator.iadd)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
