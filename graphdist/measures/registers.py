"""Two vector operations for numba kernels, written as LLVM code because its vectoriser finds neither.

LLVM maps the vectors to whatever registers the machine has. Arrays are flat, of float32 or float64, and no index is
checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# A run is four AVX-512 registers, enough to hide the latency of their sums. A tile's rows are one cache line each.
RUN_BYTES, TILE_BYTES = 256, 64
# Float32 sums drift when their terms are alike, as in a clique, so only this many are added before going to float64.
_SHORT_SUM = 8


@intrinsic
def combine_runs(_: Any, panel: Any, ends: Any, weights: Any, first: Any, last: Any, out: Any, at: Any) -> Any:
    """The run at out[at] becomes the sum, over links first..last, of the link's weight times run `ends[link]`."""
    lanes = RUN_BYTES * 8 // panel.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        panel_at, ends_at, weights_at, out_at = (_data(context, builder, signature, arguments, k) for k in (0, 1, 2, 5))
        first, last, at = arguments[3], arguments[4], arguments[6]
        index = first.type
        run, wide = ir.VectorType(context.get_data_type(panel.dtype), lanes), ir.VectorType(ir.DoubleType(), lanes)
        total, short = cgutils.alloca_once(builder, wide), cgutils.alloca_once(builder, run)
        builder.store(wide(None), total)
        step = index(_SHORT_SUM if run != wide else 1 << 40)
        with cgutils.for_range_slice(builder, first, last, step) as (start, _):
            stop = builder.add(start, step)
            stop = builder.select(builder.icmp_signed("<", stop, last), stop, last)
            builder.store(run(None), short)
            with cgutils.for_range_slice(builder, start, stop, index(1)) as (link, _):
                end = builder.zext(builder.load(builder.gep(ends_at, [link])), index)
                values = _load(builder, panel_at, builder.mul(end, index(lanes)), run)
                weight = builder.insert_element(run(None), builder.load(builder.gep(weights_at, [link])), index(0))
                term = builder.fmul(values, _shuffle(builder, weight, weight, [0] * lanes), flags=["contract"])
                builder.store(builder.fadd(builder.load(short), term, flags=["contract"]), short)
            widened = builder.load(short) if run == wide else builder.fpext(builder.load(short), wide)
            builder.store(builder.fadd(builder.load(total), widened), total)
        _store(builder, builder.load(total) if run == wide else builder.fptrunc(builder.load(total), run), out_at, at)

    return types.void(panel, ends, weights, types.int64, types.int64, out, types.int64), generate


@intrinsic
def transpose_tile(_: Any, source: Any, at: Any, stride: Any, out: Any, out_at: Any, out_stride: Any) -> Any:
    """Copy the square tile at source[at], transposed, to out[out_at]."""
    side = TILE_BYTES * 8 // source.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def row_at(position: int, row: int) -> Any:
            at, stride = arguments[position + 1 : position + 3]
            return builder.add(at, builder.mul(stride, stride.type(row)))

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


def _data(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    return context.make_array(signature.args[position])(context, builder, arguments[position]).data


def _load(builder: Any, data: Any, at: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [at]), vector.as_pointer()), align=4, typ=vector)


def _store(builder: Any, values: Any, data: Any, at: Any) -> None:
    builder.store(values, builder.bitcast(builder.gep(data, [at]), values.type.as_pointer()), align=4)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))
