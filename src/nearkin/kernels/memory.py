"""Moving vectors to and from C-contiguous arrays. A place is an index, or a tuple of them.

Nothing here checks bounds: an unmasked access touches all its lanes, so arrays carry spare room at the end.
"""

from itertools import chain
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.vector_type import INDEX, Vector, call, llvm_type, pieces, primitive


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The address of `array[place]`, for a primitive whose first two arguments are those."""
    array, place = signature.args[:2]
    if isinstance(place, types.BaseTuple):
        given = zip(cgutils.unpack_tuple(builder, values[1]), place, strict=True)
    else:
        given = zip([values[1]], [place], strict=True)
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in given]
    return cgutils.get_item_pointer(
        context, builder, array, context.make_array(array)(context, builder, values[0]), indices
    )


def _pointer_to(kind: Any, builder: Any, address: Any) -> Any:
    return builder.bitcast(address, kind.as_pointer())


@primitive
def load(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    result = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(_pointer_to(llvm_type(result), builder, address), align=1)

    return result(array, place, lanes), generate


@primitive
def load_masked(_: Any, array: Any, place: Any, mask: Any, dtype: Any) -> Any:
    """Read the masked lanes as `dtype`, whatever the array's own type. The others are zero, and untouched."""
    result = Vector(dtype.instance_type, mask.lanes)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = llvm_type(result)
        pointer = _pointer_to(kind, builder, _address(context, builder, signature, values))
        return call(builder, "llvm.masked.load", kind, pointer, values[2], kind(None))

    return result(array, place, mask, dtype), generate


@primitive
def store(_: Any, array: Any, place: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], _pointer_to(values[2].type, builder, address), align=1)

    return types.void(array, place, vector), generate


@primitive
def store_masked(_: Any, array: Any, place: Any, vector: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _pointer_to(values[2].type, builder, _address(context, builder, signature, values))
        call(builder, "llvm.masked.store", ir.VoidType(), values[2], pointer, values[3])

    return types.void(array, place, vector, mask), generate


@primitive
def store_bits(_: Any, array: Any, place: Any, mask: Any) -> Any:
    """Write a mask with one bit for each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        word = builder.bitcast(values[2], ir.IntType(mask.lanes))
        builder.store(
            word, _pointer_to(word.type, builder, _address(context, builder, signature, values)), align=1
        )

    return types.void(array, place, mask), generate


@primitive
def append(_: Any, array: Any, count: Any, vector: Any, chosen: Any) -> Any:
    """Write the lanes whose bits are set in `chosen` after the first `count` values; return the new count.

    As many places as the vector has lanes may be overwritten.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, word = _address(context, builder, signature, values), values[3].type
        lanes = {16: 1, 32: 256 // vector.dtype.bitwidth, 64: 512 // vector.dtype.bitwidth}[
            IN_USE.register_bytes
        ]
        lanes = min(lanes, vector.lanes)
        added = word(0)
        for number, part in enumerate(pieces(builder, values[2], lanes)):
            own = builder.and_(builder.lshr(values[3], word(number * lanes)), word(2**lanes - 1))
            pointer = _pointer_to(part.type, builder, builder.gep(start, [added]))
            builder.store(part if lanes == 1 else _moved_to_front(builder, part, own), pointer, align=1)
            added = builder.add(added, builder.ctpop(own))
        return builder.add(values[1], added)

    return types.int64(array, types.int64, vector, types.int64), generate


def _moved_to_front(builder: Any, vector: Any, chosen: Any) -> Any:
    """AVX-512 has an instruction for this; AVX2 looks up a shuffle of eight 32-bit words."""
    lanes = vector.type.count
    if IN_USE.register_bytes == 64:
        mask = builder.bitcast(builder.trunc(chosen, ir.IntType(lanes)), ir.VectorType(ir.IntType(1), lanes))
        return call(
            builder, "llvm.experimental.vector.compress", vector.type, vector, mask, vector.type(ir.Undefined)
        )
    words, order = ir.VectorType(INDEX, 8), ir.VectorType(ir.IntType(8), 8)
    name = f"nearkin.orders.{lanes}"
    if (table := builder.module.globals.get(name)) is None:
        orders = [
            sorted(range(8), key=lambda word: ~bits >> (word * lanes // 8) & 1) for bits in range(2**lanes)
        ]
        table = cgutils.global_constant(
            builder, name, cgutils.make_bytearray(bytes(chain(*orders))), "linkonce_odr"
        )
    picks = builder.load(builder.gep(_pointer_to(order, builder, table), [chosen]), align=1)
    moved = call(
        builder, "llvm.x86.avx2.permd", words, builder.bitcast(vector, words), builder.zext(picks, words)
    )
    return builder.bitcast(moved, vector.type)


@primitive
def load_spaced(_: Any, array: Any, place: Any, count: Any, lanes: Any) -> Any:
    """An evenly spaced sample of the `count` values that start at the place."""
    result = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, span, sample = (
            _address(context, builder, signature, values),
            values[2],
            llvm_type(result)(None),
        )
        for number in range(result.lanes):
            offset = builder.udiv(builder.mul(span, span.type(2 * number + 1)), span.type(2 * result.lanes))
            sample = builder.insert_element(sample, builder.load(builder.gep(start, [offset])), INDEX(number))
        return sample

    return result(array, place, types.int64, lanes), generate


@primitive
def prefetch(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        read, keep, data = INDEX(0), INDEX(3), INDEX(1)
        call(builder, "llvm.prefetch", ir.VoidType(), address, read, keep, data)

    return types.void(array, place), generate
