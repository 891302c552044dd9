"""The dense inverse of a sparse positive definite matrix, in a third of the usual arithmetic.

The inverse of the leading block grows by a border of rows at a time. The border is sparse, so of each step's products
only one symmetric update is dense work.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.jit import kernel
from graphdist.graphs.graph import Graph
from graphdist.measures.blas import gemm
from graphdist.measures.linalg import invert_positive_definite, symmetric_product
from graphdist.measures.sparse_product import BLOCK, padded, times_symmetric, times_transposed

_BORDER = 2 * BLOCK


def lower_inverse(diagonal: NDArray[np.float64], graph: Graph, scale: float) -> NDArray[np.float64]:
    """The lower triangle of (diag(diagonal) + scale·A)⁻¹ for an undirected graph; the rest is meaningless."""
    n = graph.n
    ends, weights = graph.targets.astype(np.uint32), scale * graph.values
    firsts, splits, lasts = _row_bounds(n, graph.sources.astype(np.uint32), ends)
    inverse, solved = padded(n, n, np.float64), padded(_BORDER, n, np.float64)
    for start in range(0, n, _BORDER):
        stop = min(start + _BORDER, n)
        rows, size = slice(start, stop), stop - start
        border = (firsts[rows], splits[rows], ends, weights)
        pivot = padded(size, size, np.float64)
        times_symmetric(*border, inverse, start, solved)
        times_transposed(*border, solved, start, pivot)
        _complete_pivot(splits[rows], lasts[rows], ends, weights, diagonal[rows], start, pivot)
        inverse[rows, rows] = invert_positive_definite(pivot[:size, :size])
        if start:
            gemm(inverse[rows, rows], solved[:size, :start], inverse[rows, :start], alpha=-1)
            symmetric_product(solved[:size, :start].T, inverse[rows, :start], inverse[:start, :start], -1, 1)
    return inverse[:n, :n]


@kernel()
def _row_bounds(n: int, sources: Any, ends: Any) -> tuple[Any, Any, Any]:
    """Where each row's edges start, where they reach its own border, and where they stop."""
    counts, earlier = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for edge in range(len(sources)):
        counts[sources[edge]] += 1
        earlier[sources[edge]] += ends[edge] < sources[edge] // _BORDER * _BORDER
    lasts = np.cumsum(counts)
    return lasts - counts, lasts - counts + earlier, lasts


@kernel()
def _complete_pivot(firsts: Any, lasts: Any, ends: Any, weights: Any, diagonal: Any, start: int, pivot: Any) -> None:
    """From the lower triangle of B·S·Bᵀ to the whole Schur complement, the matrix's own block minus that."""
    for row in range(len(firsts)):
        pivot[row, : row + 1] *= -1
        pivot[row, row] += diagonal[row]
        for edge in range(firsts[row], lasts[row]):
            pivot[row, ends[edge] - start] += weights[edge]
        for column in range(row):
            pivot[column, row] = pivot[row, column]
