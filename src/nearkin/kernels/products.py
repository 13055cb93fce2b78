"""Sums of products of bytes, in each instruction set. A 32-bit lane takes four bytes from each side."""

from typing import Any

from llvmlite import ir

from nearkin.kernels.instructions import IN_USE
from nearkin.kernels.vector_type import call, joined, pieces, primitive


def _as_lanes(builder: Any, vector: Any, bits: int) -> Any:
    lanes = vector.type.count * vector.type.element.width // bits
    return builder.bitcast(vector, ir.VectorType(ir.IntType(bits), lanes))


def _by_register(builder: Any, name: str, bits: int, *vectors: Any) -> Any:
    """Apply an instruction, whose result has lanes of this many bits, to one register's worth at a time."""
    result = ir.VectorType(ir.IntType(bits), 8 * IN_USE.register_bytes // bits)
    split = [
        pieces(builder, vector, 8 * IN_USE.register_bytes // vector.type.element.width) for vector in vectors
    ]
    return joined(builder, [call(builder, name, result, *parts) for parts in zip(*split, strict=True)])


def _signed_halves(builder: Any, vector: Any) -> tuple[Any, Any]:
    half = vector.type(vector.type.element.width // 2)
    return builder.ashr(builder.shl(vector, half), half), builder.ashr(vector, half)


def _pair_products(builder: Any, unsigned: Any, signed: Any) -> Any:
    """Two products, added, in each 16-bit lane."""
    if IN_USE.name == "avx2":
        return _by_register(builder, "llvm.x86.avx2.pmadd.ub.sw", 16, unsigned, signed)
    pairs, (low, high) = (
        _as_lanes(builder, unsigned, 16),
        _signed_halves(builder, _as_lanes(builder, signed, 16)),
    )
    lows = builder.mul(builder.and_(pairs, pairs.type(255)), low)
    return builder.add(lows, builder.mul(builder.lshr(pairs, pairs.type(8)), high))


@primitive
def add_products(_: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Add four products to each lane.

    With no dot instruction, a lane is two 16-bit sums of two products each. They may wrap around on
    the way, but each must end within 16 bits, and `widened` then adds them.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if IN_USE.has_dot:
            return _by_register(builder, f"llvm.x86.avx512.vpdpbusd.{8 * IN_USE.register_bytes}", 32, *values)
        halves = builder.add(_as_lanes(builder, values[0], 16), _pair_products(builder, *values[1:]))
        return _as_lanes(builder, halves, 32)

    return sums(sums, unsigned, signed), generate


@primitive
def widened(_: Any, sums: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if IN_USE.has_dot:
            return values[0]
        if IN_USE.name == "avx2":
            halves = _as_lanes(builder, values[0], 16)
            return _by_register(builder, "llvm.x86.avx2.pmadd.wd", 32, halves, halves.type(1))
        return builder.add(*_signed_halves(builder, values[0]))

    return sums(sums), generate
