"""The dense inverse of D − W, for a diagonal D that dominates a sparse W, in a third of the usual arithmetic.

The inverse S of the leading block grows by a border of rows and columns at a time. With B the border's rows of W and C
its columns, the new corner is Q = (its own block − B·S·C)⁻¹, the new rows are Q·B·S, and the rest gains S·C times
those. B and C are sparse, so only that last product is dense work, and for a symmetric matrix only half of it is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.numerics.jit import kernel
from graphdist.numerics.simd import STRIP_BYTES
from graphdist.numerics.sparse_product import BLOCK, add_product, combine_rows, fill_panel, new_panel, padded, scatter

_LANES = STRIP_BYTES // 8
# A dense product does about three times as many multiplications in the same time.
_DENSE_BORDER = 0.3


def bordered_inverse(diagonal: NDArray[np.float64], graph: Graph, scale: float) -> NDArray[np.float64]:
    """Return (diag(diagonal) − scale·A)⁻¹ in the corner of a padded matrix; if undirected, only its lower triangle."""
    inverse = padded(graph.n, graph.n, np.float64, zeroed=False)
    # The padding is isolated nodes.
    whole_diagonal = np.ones(len(inverse))
    whole_diagonal[: graph.n] = diagonal
    rows = _rows(len(inverse), graph.sources, graph.targets, scale * graph.values)
    columns = rows
    if graph.directed:
        order = np.argsort(graph.targets, kind="stable")
        columns = _rows(len(inverse), graph.targets[order], graph.sources[order], rows[3][order])
    scratch = tuple(padded(BLOCK, graph.n, np.float64, zeroed=False) for _ in range(3))
    _grow(whole_diagonal, rows, columns, not graph.directed, inverse, scratch, padded(BLOCK, BLOCK, np.float64))
    return inverse


@kernel()
def roots(inverse: Any, n: int, whole: bool) -> Any:
    """Take the entrywise roots of the n×n corner, in float32. Unless `whole`, the upper triangle is zero."""
    out = np.empty((n, n), np.float32)
    for row in range(n):
        source, target, filled = inverse[row], out[row], n if whole else row + 1
        for column in range(np.uint64(filled)):
            target[column] = np.sqrt(np.abs(source[column]))
        target[filled:] = 0
    return out


def _rows(size: int, sources: NDArray[Any], targets: NDArray[Any], weights: NDArray[np.float64]) -> Any:
    """Return where each row's links start, where they reach its own block, and the links' ends and weights."""
    ends = targets.astype(np.uint32)
    starts = np.searchsorted(sources.astype(np.uint32), np.arange(size + 1, dtype=np.uint32))
    return starts, _splits(starts, ends), ends, weights


@kernel()
def _splits(starts: Any, ends: Any) -> Any:
    splits = starts[:-1].copy()
    for row in range(len(splits)):
        while splits[row] < starts[row + 1] and ends[splits[row]] < row // BLOCK * BLOCK:
            splits[row] += 1
    return splits


@kernel()
def _grow(diagonal: Any, rows: Any, columns: Any, symmetric: bool, inverse: Any, scratch: Any, corner: Any) -> None:
    rows_solved, columns_solved, spread = scratch  # B·S, (S·C)ᵀ, and room for a dense border
    if symmetric:
        columns_solved = rows_solved
    panel = new_panel(len(inverse), inverse)
    for start in range(0, len(inverse), BLOCK):
        stop = start + BLOCK
        _border_times(rows, start, inverse, start, -1 if symmetric else 0, panel, spread, rows_solved)
        if not symmetric:
            _border_times(columns, start, inverse, start, start, panel, spread, columns_solved)
        _border_times(rows, start, columns_solved, BLOCK, start, panel, spread, corner)
        _subtract_from_own_block(diagonal, rows, start, symmetric, corner)
        _invert_block(corner)
        border = inverse[start:stop]
        for row in range(BLOCK):
            border[row, :start] = 0
            for column in range(BLOCK):
                border[row, np.uint64(start + column)] = corner[row, np.uint64(column)]
        if not symmetric:
            inverse[:start, start:stop] = 0
        for column in range(0, start if symmetric else stop, _LANES):
            if column < start:
                fill_panel(panel, rows_solved, column, 0, BLOCK)
                add_product(corner, (corner.shape[1], 1), panel, BLOCK, border, 0, BLOCK, column)
            fill_panel(panel, border, column, 0, BLOCK)
            first = column if symmetric else 0
            add_product(columns_solved, (1, columns_solved.shape[1]), panel, BLOCK, inverse, first, start, column)


@kernel()
def _border_times(
    links: Any, start: int, factor: Any, width: int, transposed_rows: int, panel: Any, spread: Any, out: Any
) -> None:
    """Set `out` to the border's links to earlier nodes times a factor of `start` rows and `width` columns.

    The first `transposed_rows` rows of the factor are read from its transpose. With -1, the factor is symmetric, and
    what lies above its diagonal is read that way.
    """
    starts, splits, ends, weights = links
    firsts, lasts = starts[start : start + BLOCK], splits[start : start + BLOCK]
    is_dense = lasts.sum() - firsts.sum() > _DENSE_BORDER * BLOCK * start
    if is_dense:
        spread[:, :start] = out[:, :width] = 0
        scatter(firsts, lasts, ends, weights, spread)
    for column in range(0, width, _LANES):
        fill_panel(panel, factor, column, column if transposed_rows < 0 else transposed_rows, start)
        if is_dense:
            add_product(spread, (spread.shape[1], 1), panel, start, out, 0, BLOCK, column)
        else:
            combine_rows(firsts, lasts, ends, weights, panel, 0, out, column)


@kernel()
def _subtract_from_own_block(diagonal: Any, links: Any, start: int, symmetric: bool, corner: Any) -> None:
    starts, splits, ends, weights = links
    for row in range(BLOCK):
        for link in range(splits[start + row], starts[start + row + 1]):
            column = ends[link] - start
            if column >= BLOCK:
                break
            corner[row, column] += weights[link]
            if symmetric and column != row:
                corner[column, row] += weights[link]
    for row in range(BLOCK):
        for column in range(BLOCK):
            corner[row, column] = -corner[row, column]
        corner[row, row] += diagonal[start + row]


@kernel(fastmath={"contract"})
def _invert_block(block: Any) -> None:
    """Invert in place by Gauss-Jordan elimination. A dominant diagonal needs no pivoting."""
    pivot_row = np.empty(BLOCK)
    for pivot in range(BLOCK):
        scale, block[pivot, pivot] = 1 / block[pivot, pivot], 1
        for column in range(BLOCK):
            pivot_row[column] = scale * block[pivot, column]
        for row in range(BLOCK):
            factor = block[row, pivot]
            for column in range(BLOCK):
                block[row, column] -= factor * pivot_row[column]
            block[row, pivot] = -factor * scale
        for column in range(BLOCK):
            block[pivot, column] = pivot_row[column]
