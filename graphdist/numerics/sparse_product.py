"""Products of a sparse and a dense matrix: SimRank's iteration W·S·Wᵀ, and the parts of DeltaCon's inverse.

The dense factor is copied into a narrow panel that stays in the cache, and each row of the product is summed in
registers. The copy also transposes, so a symmetric matrix only ever needs its lower triangle.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphdist.numerics.jit import kernel
from graphdist.numerics.simd import (
    PRODUCT_ROWS,
    STRIP_BYTES,
    TILE_BYTES,
    add_strip_products,
    combine_strips,
    transpose_tile,
)

BLOCK = 64


def padded(rows: int, columns: int, dtype: DTypeLike, zeroed: bool = True) -> NDArray[Any]:
    """Allocate a matrix in whole blocks, as the kernels here need it. The padding that they read must be finite.

    Rows start on cache lines, and one spare line keeps them from being a power of two apart.
    """
    line = TILE_BYTES // np.dtype(dtype).itemsize
    shape = (whole_blocks(rows), whole_blocks(columns) + line)
    return aligned(shape[0] * shape[1], dtype, zeroed).reshape(shape)


def aligned(size: int, dtype: DTypeLike, zeroed: bool = True) -> NDArray[Any]:
    """Allocate a flat array that starts on a cache line."""
    memory = (np.zeros if zeroed else np.empty)(size + TILE_BYTES, dtype)
    return memory[-memory.ctypes.data % TILE_BYTES // memory.itemsize :][:size]


def whole_blocks(count: int) -> int:
    return -(-count // BLOCK) * BLOCK


@kernel()
def scatter(firsts: Any, lasts: Any, ends: Any, weights: Any, out: Any) -> None:
    """Add W to `out`, where row r of W is the links firsts[r]..lasts[r]."""
    for row in range(len(firsts)):
        for link in range(firsts[row], lasts[row]):
            out[row, ends[link]] += weights[link]


@kernel()
def times_symmetric(
    firsts: Any, lasts: Any, ends: Any, weights: Any, symmetric: Any, size: int, lower_only: bool, out: Any
) -> None:
    """Set out = W·S, where S has `size` rows, a multiple of BLOCK.

    S is read from its lower triangle and its diagonal blocks; with `lower_only`, just those of `out` are written.
    """
    lanes, panel = STRIP_BYTES // out.itemsize, new_panel(size, out)
    for column in range(0, size, lanes):
        fill_panel(panel, symmetric, column, column, size)
        combine_rows(firsts, lasts, ends, weights, panel, column // BLOCK * BLOCK if lower_only else 0, out, column)


@kernel()
def times_transposed(firsts: Any, lasts: Any, ends: Any, weights: Any, factor: Any, size: int, out: Any) -> None:
    """Set the lower triangle and the diagonal blocks of out = W·factorᵀ, where `factor` has `size` columns."""
    lanes, panel = STRIP_BYTES // out.itemsize, new_panel(size, out)
    for column in range(0, len(firsts), lanes):
        fill_panel(panel, factor, column, size, size)
        combine_rows(firsts, lasts, ends, weights, panel, column // BLOCK * BLOCK, out, column)


@kernel()
def dense_times(left: Any, n: int, factor: Any, transposed: bool, out: Any) -> None:
    """Do what `times_symmetric` or `times_transposed` does, for a W that is given as a padded n×n matrix."""
    size, lanes, panel = len(out), STRIP_BYTES // out.itemsize, new_panel(len(out), out)
    out[:] = 0
    for column in range(0, size, lanes):
        fill_panel(panel, factor, column, size if transposed else column, size)
        first = column // BLOCK * BLOCK if transposed else 0
        add_product(left, (left.shape[1], 1), panel, n, out, first, n, column)


@kernel()
def mirror_blocks(matrix: Any) -> None:
    """Fill what lies above the diagonal blocks of a padded square matrix from what lies below them."""
    side, stride, flat = TILE_BYTES // matrix.itemsize, matrix.shape[1], matrix.reshape(-1)
    for row in range(BLOCK, len(matrix), side):
        for column in range(0, row // BLOCK * BLOCK, side):
            transpose_tile(flat, row * stride + column, stride, flat, column * stride + row, stride)


@kernel()
def new_panel(rows: int, like: Any) -> Any:
    memory = np.empty((rows * STRIP_BYTES + TILE_BYTES) // like.itemsize, like.dtype)
    return memory[-np.int64(memory.ctypes.data) % TILE_BYTES // like.itemsize :]


@kernel()
def fill_panel(panel: Any, matrix: Any, column: int, transposed_rows: int, rows: int) -> None:
    """Copy a strip of columns to the panel: the first rows from the matrix's transpose, the rest from the matrix."""
    lanes, side = STRIP_BYTES // matrix.itemsize, TILE_BYTES // matrix.itemsize
    stride, flat = matrix.shape[1], matrix.reshape(-1)
    for lane in range(0, lanes, side):
        for row in range(0, transposed_rows, side):
            transpose_tile(flat, (column + lane) * stride + row, stride, panel, row * lanes + lane, lanes)
    for row in range(transposed_rows, rows):
        for lane in range(lanes):
            panel[np.uint64(row * lanes + lane)] = flat[np.uint64(row * stride + column + lane)]


@kernel()
def combine_rows(
    firsts: Any, lasts: Any, ends: Any, weights: Any, panel: Any, first_row: int, out: Any, column: int
) -> None:
    stride, flat = out.shape[1], out.reshape(-1)
    for row in range(first_row, len(firsts)):
        combine_strips(panel, ends, weights, firsts[row], lasts[row], flat, row * stride + column)


@kernel()
def add_product(left: Any, steps: Any, panel: Any, depth: int, out: Any, first: int, last: int, column: int) -> None:
    """Add left·panel to a strip of columns, in rows first..last. `steps` are left's row and column strides."""
    stride, flat_left, flat_out = out.shape[1], left.reshape(-1), out.reshape(-1)
    for row in range(first, last, PRODUCT_ROWS):
        add_strip_products(flat_left, row * steps[0], steps, panel, depth, flat_out, row * stride + column, stride)
