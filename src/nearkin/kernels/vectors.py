"""Operations on vectors in registers. Those that work lane by lane take scalars too.

Each function here runs at compile time: it gets its arguments' types, and returns a signature and the
code to emit. Kernels call it without the first argument.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types

from nearkin.kernels.vector_type import (
    INDEX,
    Vector,
    as_word,
    call,
    coerce,
    common,
    compare,
    element,
    is_float,
    lanewise,
    llvm_type,
    pieces,
    primitive,
    shuffle,
)


@primitive
def filled(_: Any, value: Any, lanes: Any) -> Any:
    result = Vector(types.unliteral(value), lanes.literal_value)
    return result(value, lanes), lambda context, builder, _, values: coerce(
        context, builder, values[0], value, result
    )


@primitive
def lane_numbers(_: Any, lanes: Any) -> Any:
    result = Vector(types.int32, lanes.literal_value)
    return result(lanes), lambda *_: llvm_type(result)(list(range(result.lanes)))


@primitive
def first(_: Any, count: Any, lanes: Any) -> Any:
    """A mask of the first `count` lanes, for a count that fits in 32 bits."""
    numbers = Vector(types.int32, lanes.literal_value)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        limit = coerce(context, builder, values[0], count, numbers)
        return builder.icmp_signed("<", llvm_type(numbers)(list(range(numbers.lanes))), limit)

    return Vector(types.boolean, numbers.lanes)(count, lanes), generate


@primitive
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Each lane as another NumPy type. Floats are cut towards zero, and wide integers lose their top."""
    source, target = vector.dtype, dtype.instance_type
    result = Vector(target, vector.lanes)
    if is_float(source) != is_float(target):
        operation = "fptosi" if is_float(source) else "sitofp" if source.signed else "uitofp"
    elif source.bitwidth > target.bitwidth:
        operation = "fptrunc" if is_float(source) else "trunc"
    else:
        operation = "fpext" if is_float(source) else "sext" if source.signed else "zext"
    return result(vector, dtype), lambda _, builder, __, values: getattr(builder, operation)(
        values[0], llvm_type(result)
    )


@primitive
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits, as lanes of another NumPy type."""
    result = Vector(dtype.instance_type, vector.lanes * vector.dtype.bitwidth // dtype.instance_type.bitwidth)
    return result(vector, dtype), lambda _, builder, __, values: builder.bitcast(values[0], llvm_type(result))


@primitive
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    result = common(yes, no)
    if isinstance(mask, Vector):
        result = Vector(element(result), mask.lanes)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        choices = (
            coerce(context, builder, values[1], yes, result),
            coerce(context, builder, values[2], no, result),
        )
        return builder.select(values[0], *choices)

    return result(mask, yes, no), generate


@primitive
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The lesser; b if either is NaN."""
    return lanewise(
        lambda builder, x, y: builder.select(compare(builder, "<", common(a, b), x, y), x, y), a, b
    )


@primitive
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The greater; b if either is NaN."""
    return lanewise(
        lambda builder, x, y: builder.select(compare(builder, ">", common(a, b), x, y), x, y), a, b
    )


@primitive
def absolute(_: Any, a: Any) -> Any:
    return lanewise(lambda builder, x: call(builder, "llvm.fabs", x.type, x), a)


@primitive
def square_root(_: Any, a: Any) -> Any:
    return lanewise(lambda builder, x: call(builder, "llvm.sqrt", x.type, x), a)


@primitive
def rounded(_: Any, a: Any) -> Any:
    return lanewise(lambda builder, x: call(builder, "llvm.rint", x.type, x), a)


@primitive
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, fused if the CPU can: for bounds, never for a distance that is returned."""
    return lanewise(lambda builder, x, y, z: call(builder, "llvm.fmuladd", x.type, x, y, z), a, b, c)


def _reduction(vector: Any, emit: Any) -> Any:
    """Combine the lanes by halves."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        value = values[0]
        while (half := value.type.count // 2) >= 1:
            value = emit(builder, *(shuffle(builder, value, value, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(value, INDEX(0))

    return vector.dtype(vector), generate


@primitive
def smallest(_: Any, vector: Any) -> Any:
    return _reduction(vector, lambda builder, x, y: builder.select(compare(builder, "<", vector, x, y), x, y))


@primitive
def smallest_in(_: Any, vector: Any, least: Any) -> Any:
    """Lower the lanes of a shorter vector by each piece of a longer one in turn, passing over NaN."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def lower(lanes: Any, piece: Any) -> Any:
            return builder.select(compare(builder, "<", least, piece, lanes), piece, lanes)

        return reduce(lower, pieces(builder, values[0], least.lanes), values[1])

    return least(vector, least), generate


@primitive
def largest(_: Any, vector: Any) -> Any:
    return _reduction(vector, lambda builder, x, y: builder.select(compare(builder, ">", vector, x, y), x, y))


@primitive
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, in no stated order."""
    return _reduction(vector, lambda builder, x, y: (builder.fadd if is_float(vector) else builder.add)(x, y))


@primitive
def add_in_order(_: Any, start: Any, vector: Any) -> Any:
    """((start + lane 0) + lane 1) + …"""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return call(builder, "llvm.vector.reduce.fadd", values[0].type, *values)

    return vector.dtype(vector.dtype, vector), generate


@primitive
def ascending(_: Any, vector: Any) -> Any:
    """The lanes of an integer vector in order, by a bitonic network."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        value, lanes = values[0], range(vector.lanes)
        for level in range(vector.lanes.bit_length() - 1):
            for pattern in [(2 << level) - 1, *(1 << lower for lower in reversed(range(level)))]:
                partner = shuffle(builder, value, value, (lane ^ pattern for lane in lanes))
                lesser, greater = (
                    call(builder, name, value.type, value, partner) for name in ("llvm.smin", "llvm.smax")
                )
                value = shuffle(
                    builder, lesser, greater, (lane + len(lanes) * (lane > lane ^ pattern) for lane in lanes)
                )
        return value

    return vector(vector), generate


@primitive
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""
    return types.int64(mask), lambda _, builder, __, values: as_word(builder, values[0])


@primitive
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@primitive
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of an integer that is not zero."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


@primitive
def is_a(_: Any, value: Any, kind: Any) -> Any:
    """`isinstance` for named tuples. It is settled while compiling, so the branch not taken costs nothing."""
    return types.boolean(value, kind), lambda *_: ir.IntType(1)(value.instance_class is kind.instance_class)
