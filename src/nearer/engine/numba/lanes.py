"""A row of float32 coordinates as one SIMD value.

LLVM does not vectorise a loop over two to sixteen coordinates whose length it cannot see.
These few operations hand it whole rows instead. They are plain LLVM vectors, which it lowers
to whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from nearer.runtime.jit import FAST_MATH

_FLAGS = sorted(FAST_MATH)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        self.vector = ir.VectorType(ir.FloatType(), width)
        super().__init__(f"Lanes{width}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Callable[..., Any]:
        return lambda left, right: left if isinstance(left, Lanes) and left == right else None

    @lower_builtin(operation, Lanes, Lanes)
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return getattr(builder, instruction)(*operands, flags=_FLAGS)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Pointer to the lanes that start at (array, offset), for a contiguous float32 array."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), signature.args[2].vector.as_pointer())


@intrinsic(prefer_literal=True)
def zeros(typing: Any, width: Any) -> Any:
    """Lanes of zeros. The width must be a literal."""
    lanes = Lanes(width.literal_value)
    return lanes(width), lambda *_: ir.Constant(lanes.vector, None)


@intrinsic
def load(typing: Any, array: Any, offset: Any, like: Any) -> Any:
    """As many values as `like` has, from `offset` on. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return like(array, types.intp, like), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, values: Any) -> Any:
    """Write `values` from `offset` on. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, values), generate


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any, like: Any) -> Any:
    """Start fetching what `load` will want, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        settings = [cgutils.int32_t(each) for each in (0, 3, 1)]  # to read, into every cache, data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"),
            [address, *settings],
        )

    return types.void(array, types.intp, like), generate


@intrinsic
def repeat(typing: Any, value: Any, like: Any) -> Any:
    """One value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(arguments[1], arguments[0], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), like.width), None)
        return builder.shuffle_vector(first, first, everywhere)

    return like(types.float32, like), generate


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum across the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = ir.FloatType()
        reduce = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(scalar, [scalar, values.vector]),
            f"llvm.vector.reduce.fadd.v{values.width}f32",
        )
        return builder.call(reduce, [scalar(-0.0), arguments[0]], fastmath=_FLAGS)

    return types.float32(values), generate
