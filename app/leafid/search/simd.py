"""Two steps that numba cannot express: integer dot products at the processor's full width, and prefetching.

Left to itself, LLVM takes eight 16-bit products at a time, and a scan takes two to five times as long. Both
steps are plain LLVM code, which compiles for any processor. They can only be called from other numba code.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
"""The values that are multiplied in one step."""
CACHE_LINE_BYTES = 64
ROWS_AHEAD = 4
"""How early a scan asks for a row of several hundred bytes."""

_INT32 = ir.IntType(32)
_PRODUCTS, _SUMS = ir.VectorType(_INT32, LANES), ir.VectorType(_INT32, LANES // 2)
Lowering = tuple[Any, Callable[..., Any]]
"""A signature in numba's types, and the function that writes the code."""


def _compiled_in(definition: Callable[..., Lowering]) -> Callable[..., Any]:
    """Callers leave out the first parameter, which numba gives."""
    return intrinsic(definition)


@_compiled_in
def dots(typing: Any, vector: Any, others: Any) -> Lowering:
    """The dot products of a vector with a tuple of others, as a tuple of int32.

    All are contiguous int8 or int16. The first one's length counts, and is a multiple of LANES.
    """
    result = types.UniTuple(types.int32, len(others))

    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        values = [arguments[0], *cgutils.unpack_tuple(builder, arguments[1])]
        own, *theirs = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip([vector, *others], values, strict=True)
        )
        totals = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in theirs]
        with _steps(builder, own.nitems, LANES) as (start, _):
            left = _load(builder, own, start)
            for total, other in zip(totals, theirs, strict=True):
                pairs = _pair_sums(builder, builder.mul(left, _load(builder, other, start)))
                builder.store(builder.add(builder.load(total), pairs), total)
        add_up = _declared(builder, f"llvm.vector.reduce.add.v{_SUMS.count}i32", _INT32, [_SUMS])
        sums = [builder.call(add_up, [builder.load(total)]) for total in totals]
        return context.make_tuple(builder, result, sums)

    return result(vector, others), lower


@_compiled_in
def prefetch(typing: Any, vector: Any) -> Lowering:
    """Begin to bring a contiguous vector into the cache."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        array = context.make_array(vector)(context, builder, arguments[0])
        first = builder.bitcast(array.data, cgutils.voidptr_t)
        hint = _declared(builder, "llvm.prefetch.p0", ir.VoidType(), [first.type, *[_INT32] * 3])
        to_read, to_keep, as_data = _INT32(0), _INT32(3), _INT32(1)
        with _steps(builder, builder.mul(array.nitems, array.itemsize), CACHE_LINE_BYTES) as (at, _):
            builder.call(hint, [builder.gep(first, [at]), to_read, to_keep, as_data])
        return context.get_dummy_value()

    return types.void(vector), lower


def _steps(builder: Any, stop: Any, step: int) -> Any:
    return cgutils.for_range_slice(builder, stop.type(0), stop, stop.type(step))


def _declared(builder: Any, name: str, result: Any, parameters: Sequence[Any]) -> Any:
    return cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, parameters), name)


def _load(builder: Any, array: Any, start: Any) -> Any:
    stored = ir.VectorType(array.data.type.pointee, LANES)
    address = builder.bitcast(builder.gep(array.data, [start]), stored.as_pointer())
    return builder.sext(builder.load(address, align=1), _PRODUCTS)


def _pair_sums(builder: Any, products: Any) -> Any:
    """With the multiplication before it, this is one instruction on x86."""
    even, odd = (_SUMS(list(range(first, LANES, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, lanes) for lanes in (even, odd)))
