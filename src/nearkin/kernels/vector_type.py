"""A SIMD vector as a Numba type, with arithmetic and comparisons. LLVM fits it to the CPU's registers."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Emit = Callable[..., Any]
"""Takes an LLVM builder and the arguments' values, and returns the result's value."""

INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


def llvm_type(kind: Any) -> Any:
    if isinstance(kind, Vector):
        return ir.VectorType(llvm_type(kind.dtype), kind.lanes)
    if isinstance(kind, types.Float):
        return ir.FloatType() if kind.bitwidth == 32 else ir.DoubleType()
    return ir.IntType(1 if isinstance(kind, types.Boolean) else kind.bitwidth)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, llvm_type(kind))


def primitive(define: Callable[..., Any]) -> Any:
    """Numba's `intrinsic`, with constants such as a lane count visible as literal types."""
    return intrinsic(prefer_literal=True)(define)


def element(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, Vector) else kind


def is_float(kind: Any) -> bool:
    return isinstance(element(kind), types.Float)


def common(*kinds: Any) -> Any:
    """Scalars take the type of the vector beside them or, with no vector, of the first of them."""
    return next((kind for kind in kinds if isinstance(kind, Vector)), types.unliteral(kinds[0]))


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    chosen = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(chosen))(chosen))


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INDEX(0))
    return shuffle(builder, one, one, [0] * lanes)


def coerce(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(given, Vector):
        return value
    scalar = context.cast(builder, value, given, element(wanted))
    return broadcast(builder, scalar, wanted.lanes) if isinstance(wanted, Vector) else scalar


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call an LLVM intrinsic. LLVM corrects a suffix that does not spell the types in its own way."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    suffix = (
        "" if name.startswith(("llvm.x86", "llvm.aarch64")) else "." + "".join(filter(str.isalnum, str(kind)))
    )
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name + suffix), arguments)


def pieces(builder: Any, vector: Any, lanes: int) -> list[Any]:
    return [
        shuffle(builder, vector, vector, range(at, at + lanes)) for at in range(0, vector.type.count, lanes)
    ]


def joined(builder: Any, parts: list[Any]) -> Any:
    """The reverse of `pieces`, for a power of two of them."""
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [shuffle(builder, a, b, lanes) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def as_word(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


def lanewise(emit: Emit, *kinds: Any) -> tuple[Any, Emit]:
    """The signature and code of an operation whose arguments and result all have one type."""
    result = common(*kinds)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, *(coerce(context, builder, *pair, result) for pair in zip(values, kinds, strict=True))
        )

    return result(*kinds), generate


def compare(builder: Any, symbol: str, kind: Any, a: Any, b: Any) -> Any:
    if is_float(kind):
        return builder.fcmp_ordered(symbol, a, b)
    return (builder.icmp_signed if element(kind).signed else builder.icmp_unsigned)(symbol, a, b)


def _define_operator(function: Any, for_floats: str, for_integers: str = "") -> None:
    """With one name, it is a comparison's symbol; with two, they are the LLVM builder's methods."""

    @type_callable(function)
    def _(context: Any) -> Any:
        def result(a: Any, b: Any) -> Vector | None:
            kind = common(a, b)
            if not isinstance(kind, Vector):
                return None
            return kind if for_integers else Vector(types.boolean, kind.lanes)

        return result

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = common(*signature.args)
        a, b = (coerce(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True))
        if not for_integers:
            return compare(builder, for_floats, kind, a, b)
        return getattr(builder, for_floats if is_float(kind) else for_integers)(a, b)

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(generate)


for _function, *_names in (
    (operator.add, "fadd", "add"),
    (operator.iadd, "fadd", "add"),
    (operator.sub, "fsub", "sub"),
    (operator.mul, "fmul", "mul"),
    (operator.truediv, "fdiv", "sdiv"),
    (operator.and_, "and_", "and_"),
    (operator.or_, "or_", "or_"),
    (operator.xor, "xor", "xor"),
    (operator.rshift, "lshr", "lshr"),
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
    (operator.eq, "=="),
    (operator.ne, "!="),
):
    _define_operator(_function, *_names)
