"""Sixteen floats as one Numba value.

The compiler does not vectorise a loop over one pixel's few channels, so the network kernels say
it themselves. LLVM splits the vectors on processors with narrower registers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
FLOATS, WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


def _operation(result: Any, generate: Any, *kinds: Any) -> Any:
    return result(*kinds), lambda context, builder, _, values: generate(context, builder, *values)


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, _stored_as(context, kind).as_pointer())


def _stored_as(context: Any, kind: Any) -> Any:
    return ir.VectorType(context.get_data_type(kind.dtype), LANES)


def _words(value: int) -> Any:
    return ir.Constant(WORDS, [value] * LANES)


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Read a contiguous array from flat index `start`: float32, uint8, or bfloat16 as int16."""

    def generate(context: Any, builder: Any, *place: Any) -> Any:
        raw = builder.load(_address(context, builder, array, *place), align=1)
        if array.dtype == types.int16:
            return builder.bitcast(builder.shl(builder.zext(raw, WORDS), _words(16)), FLOATS)
        return builder.uitofp(raw, FLOATS) if array.dtype == types.uint8 else raw

    return _operation(Lanes(), generate, array, types.intp)


@intrinsic
def store(typing: Any, array: Any, start: Any, values: Any) -> Any:
    """The reverse of `load`. bfloat16 is rounded to the nearest, ties to even."""

    def generate(context: Any, builder: Any, target: Any, index: Any, floats: Any) -> None:
        if array.dtype == types.int16:
            bits = builder.bitcast(floats, WORDS)
            odd = builder.and_(builder.lshr(bits, _words(16)), _words(1))
            rounded = builder.lshr(builder.add(builder.add(bits, _words(0x7FFF)), odd), _words(16))
            floats = builder.trunc(rounded, _stored_as(context, array))
        elif array.dtype == types.uint8:
            floats = builder.fptoui(floats, _stored_as(context, array))
        builder.store(floats, _address(context, builder, array, target, index), align=1)

    return _operation(types.void, generate, array, types.intp, values)


@intrinsic
def every(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, number: Any) -> Any:
        first = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _words(0))

    return _operation(Lanes(), generate, types.float32)


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(FLOATS, [FLOATS] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(fused, operands)

    return _operation(Lanes(), generate, a, b, c)


def _choice(comparison: str) -> Any:
    def generate(context: Any, builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, a, b), then, otherwise)

    return _operation(Lanes(), generate, *[Lanes()] * 4)


@intrinsic
def if_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _choice(">")


@intrinsic
def if_equal(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _choice("==")


@intrinsic
def nonzero_bits(typing: Any, values: Any) -> Any:
    """An integer whose bit n says whether lane n is not zero."""

    def generate(context: Any, builder: Any, floats: Any) -> Any:
        flags = builder.fcmp_unordered("!=", floats, FLOATS(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return _operation(types.int64, generate, values)
