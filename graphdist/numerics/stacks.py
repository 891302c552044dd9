"""Small graphs as stacks of matrices. One at a time, their threads would spend more on the GIL than on arithmetic."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph

STACKED_NODES = 100
_CELLS_IN_CACHE = 1 << 17


def adjacency_stacks(
    graphs: Sequence[Graph], n: int, cells: int = _CELLS_IN_CACHE
) -> Iterator[tuple[Sequence[Graph], NDArray[np.float64]]]:
    """Yield a few graphs of n nodes at a time, with their adjacency matrices as one array, which is then used again."""
    step = max(1, cells // n**2)
    room = np.empty((min(step, len(graphs)), n, n))
    for start in range(0, len(graphs), step):
        some = graphs[start : start + step]
        stack = room[: len(some)]
        stack[:] = 0
        for graph, matrix in zip(some, stack, strict=True):
            graph.fill(matrix)
        yield some, stack


def diagonals(stack: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a writable view of the diagonal of a matrix, or of each matrix of a stack."""
    return np.einsum("...ii->...i", stack)


def lower_triangles(stack: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each matrix's lower triangle, with its diagonal, as a row."""
    return stack.reshape(len(stack), -1).take(_lower_places(stack.shape[1]), axis=1, mode="wrap")


@lru_cache(maxsize=2)
def _lower_places(n: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.tri(n, dtype=bool))


def normalised(stack: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
    """Scale the entries to sum to 1 along this axis, except where they sum to 0."""
    sums = stack.sum(axis=axis, keepdims=True)
    return stack / np.where(sums > 0, sums, 1)
