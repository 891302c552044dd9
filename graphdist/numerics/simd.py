"""Vector operations for numba kernels, written as LLVM code because its vectoriser finds none of them.

LLVM maps the vectors to whatever registers the machine has. Arrays are flat, of float32 or float64, and no index is
checked.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from graphdist.numerics.jit import intrinsic

# A strip is four AVX-512 registers, enough to hide the latency of their sums. A tile's rows are one cache line each.
STRIP_BYTES, TILE_BYTES = 256, 64
# Float32 sums drift when their terms are alike, as in a clique, so only this many are added before going to float64.
_SHORT_SUM, _SHORT_DENSE_SUM = 8, 32
PRODUCT_ROWS = 4


@intrinsic
def combine_strips(_: Any, panel: Any, ends: Any, weights: Any, first: Any, last: Any, out: Any, at: Any) -> Any:
    """Set the strip at out[at] to the sum, over links first..last, of the link's weight times strip `ends[link]`."""
    lanes = STRIP_BYTES * 8 // panel.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        panel_at, ends_at, weights_at, out_at = (_data(context, builder, signature, arguments, k) for k in (0, 1, 2, 5))
        first, last, at = arguments[3], arguments[4], arguments[6]
        index = first.type
        strip = ir.VectorType(context.get_data_type(panel.dtype), lanes)
        with _summing(builder, [strip(None)], first, last, _SHORT_SUM) as (link, [total]):
            end = builder.zext(builder.load(builder.gep(ends_at, [link])), index)
            values = _load(builder, panel_at, builder.mul(end, index(lanes)), strip)
            _accumulate(builder, total, builder.load(builder.gep(weights_at, [link])), values)
        _store(builder, builder.load(total), out_at, at)

    return types.void(panel, ends, weights, types.int64, types.int64, out, types.int64), generate


@intrinsic
def add_strip_products(
    _: Any, left: Any, left_at: Any, steps: Any, panel: Any, depth: Any, out: Any, at: Any, stride: Any
) -> Any:
    """Add a dense product, PRODUCT_ROWS × depth by depth strips, to the strips at out[at] and in the rows below.

    Entry (row, k) of the left factor is left[left_at + row·steps[0] + k·steps[1]].
    """
    lanes = STRIP_BYTES * 8 // panel.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left_data, panel_data, out_data = (_data(context, builder, signature, arguments, k) for k in (0, 3, 5))
        left_at, depth, at, stride = (arguments[k] for k in (1, 4, 6, 7))
        (row_step, depth_step), index = cgutils.unpack_tuple(builder, arguments[2]), depth.type
        # The sums must fit the registers, so without AVX-512 a strip is done in quarters.
        width = lanes if "+avx512f" in context.codegen().magic_tuple()[2] else lanes // 4
        piece = ir.VectorType(context.get_data_type(panel.dtype), width)
        for lane in range(0, lanes, width):
            places = [_offset(builder, builder.add(at, index(lane)), stride, index(row)) for row in range(PRODUCT_ROWS)]
            before = [_load(builder, out_data, place, piece) for place in places]
            with _summing(builder, before, index(0), depth, _SHORT_DENSE_SUM) as (k, sums):
                values = _load(builder, panel_data, _offset(builder, index(lane), index(lanes), k), piece)
                column = _offset(builder, left_at, depth_step, k)
                for row, total in enumerate(sums):
                    factor = builder.load(builder.gep(left_data, [_offset(builder, column, row_step, index(row))]))
                    _accumulate(builder, total, factor, values)
            for total, place in zip(sums, places, strict=True):
                _store(builder, builder.load(total), out_data, place)

    whole = types.int64
    return types.void(left, whole, types.UniTuple(whole, 2), panel, whole, out, whole, whole), generate


@intrinsic
def transpose_tile(_: Any, source: Any, at: Any, stride: Any, out: Any, out_at: Any, out_stride: Any) -> Any:
    """Copy the square tile at source[at], transposed, to out[out_at]."""
    side = TILE_BYTES * 8 // source.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def row_at(position: int, row: int) -> Any:
            at, stride = arguments[position + 1 : position + 3]
            return _offset(builder, at, stride, stride.type(row))

        source_at, out_at = (_data(context, builder, signature, arguments, k) for k in (0, 3))
        line = ir.VectorType(context.get_data_type(source.dtype), side)
        rows = [_load(builder, source_at, row_at(0, row), line) for row in range(side)]
        # Riffling the two halves log2(side) times transposes.
        riffle = [lane // 2 + side * (lane % 2) for lane in range(2 * side)]
        for _ in range(side.bit_length() - 1):
            pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
            rows = [_shuffle(builder, *pair, lanes) for pair in pairs for lanes in (riffle[:side], riffle[side:])]
        for row, values in enumerate(rows):
            _store(builder, values, out_at, row_at(3, row))

    return types.void(source, types.int64, types.int64, out, types.int64, types.int64), generate


@contextmanager
def _summing(builder: Any, initial: list[Any], first: Any, last: Any, short: int) -> Iterator[tuple[Any, list[Any]]]:
    """Emit a loop over first..last whose body adds to vector sums, which hold the totals afterwards."""
    vector, index = initial[0].type, first.type
    wide = ir.VectorType(ir.DoubleType(), vector.count)
    if vector == wide:
        sums = [cgutils.alloca_once_value(builder, values) for values in initial]
        with cgutils.for_range_slice(builder, first, last, index(1)) as (step, _):
            yield step, sums
        return
    sums = [cgutils.alloca_once(builder, vector) for _ in initial]
    totals = [cgutils.alloca_once_value(builder, builder.fpext(values, wide)) for values in initial]
    with cgutils.for_range_slice(builder, first, last, index(short)) as (start, _):
        stop = builder.add(start, index(short))
        stop = builder.select(builder.icmp_signed("<", stop, last), stop, last)
        for part in sums:
            builder.store(vector(None), part)
        with cgutils.for_range_slice(builder, start, stop, index(1)) as (step, _):
            yield step, sums
        for part, total in zip(sums, totals, strict=True):
            builder.store(builder.fadd(builder.load(total), builder.fpext(builder.load(part), wide)), total)
    for part, total in zip(sums, totals, strict=True):
        builder.store(builder.fptrunc(builder.load(total), vector), part)


def _data(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    return context.make_array(signature.args[position])(context, builder, arguments[position]).data


def _offset(builder: Any, start: Any, step: Any, count: Any) -> Any:
    return builder.add(start, builder.mul(step, count))


def _accumulate(builder: Any, total: Any, factor: Any, values: Any) -> None:
    single = builder.insert_element(values.type(None), factor, ir.IntType(32)(0))
    term = builder.fmul(values, _shuffle(builder, single, single, [0] * values.type.count), flags=["contract"])
    builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)


def _load(builder: Any, data: Any, at: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [at]), vector.as_pointer()), align=4, typ=vector)


def _store(builder: Any, values: Any, data: Any, at: Any) -> None:
    builder.store(values, builder.bitcast(builder.gep(data, [at]), values.type.as_pointer()), align=4)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))
