"""The four comparisons. Each owns how rows are prepared, which kernel sums them, its node terms and its last step.

A kernel is imported when it is needed, because numba takes half a second to start.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.rows import add_to_diagonal, unit_rows
from graphdist.compare.squared import squared_totals
from graphdist.compare.tile import DenseStack, SparseStack, Tile


class Comparator:
    """A way to compare two matrices: a term for each node's pair of rows, summed, and then a last step."""

    # True if the sum has a term for each entry, so that half of a symmetric matrix is enough.
    entrywise: ClassVar[bool] = False
    # What the diagonal is multiplied by, so that twice the lower triangle's sum is that of the whole matrix.
    diagonal_scale: ClassVar[float] = 1.0
    has_sparse_kernel: ClassVar[bool] = True

    def width(self, width: int, empty_diagonal: float) -> int:
        """Return the width of the prepared rows of a matrix of this width."""
        return width

    def prepared_rows(self, matrix: Any, empty_diagonal: float) -> Any:
        """Return the rows to compare, minus those of the empty graph. The matrix may be overwritten."""
        return add_to_diagonal(matrix, -empty_diagonal) if empty_diagonal else matrix

    def dense_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any], width: int
    ) -> NDArray[np.float64]:
        """Sum the terms of dense cells for each pair of a tile."""
        return squared_totals(stacks, tile, digests)

    def sparse_totals(self, stacks: Sequence[SparseStack], tile: Tile, digests: NDArray[Any]) -> NDArray[np.float64]:
        """Sum the terms of sparse cells for each pair of a tile."""
        from graphdist.compare.sparse import sparse_totals

        return sparse_totals(stacks, tile, digests, squared=True)

    def node_terms(self, difference: Any) -> NDArray[np.float64]:
        """Return each node's term, given the difference between two graphs' prepared rows."""
        return (difference * difference).sum(axis=1)

    def finish(self, total: NDArray[np.float64]) -> NDArray[np.float64]:
        """Turn sums into distances."""
        return total


class L1(Comparator):
    """The sum of the absolute differences."""

    entrywise = True
    diagonal_scale = 0.5

    def dense_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any], width: int
    ) -> NDArray[np.float64]:
        from graphdist.compare.l1 import l1_totals

        return l1_totals(stacks, tile)

    def sparse_totals(self, stacks: Sequence[SparseStack], tile: Tile, digests: NDArray[Any]) -> NDArray[np.float64]:
        from graphdist.compare.sparse import sparse_totals

        return sparse_totals(stacks, tile, digests, squared=False)

    def node_terms(self, difference: Any) -> NDArray[np.float64]:
        return abs(difference).sum(axis=1)


class RootOfSquares(Comparator):
    """The Frobenius norm of the difference. Its sums and node terms are squares."""

    entrywise = True
    diagonal_scale = 0.5**0.5

    def finish(self, total: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.sqrt(total)


class RowNorms(Comparator):
    """The sum over nodes of the Euclidean distance between their rows."""

    has_sparse_kernel = False

    def dense_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any], width: int
    ) -> NDArray[np.float64]:
        from graphdist.compare.row_norms import row_norm_totals

        return row_norm_totals(stacks, tile, width)

    def node_terms(self, difference: Any) -> NDArray[np.float64]:
        return np.sqrt(super().node_terms(difference))


class Cosine(Comparator):
    """The sum over nodes of 1 − cos, computed as half the squared distance between unit rows."""

    def width(self, width: int, empty_diagonal: float) -> int:
        return width if empty_diagonal else width + 1

    def prepared_rows(self, matrix: Any, empty_diagonal: float) -> Any:
        return unit_rows(matrix, empty_diagonal)

    def dense_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any], width: int
    ) -> NDArray[np.float64]:
        return super().dense_totals(stacks, tile, digests, width) / 2

    def sparse_totals(self, stacks: Sequence[SparseStack], tile: Tile, digests: NDArray[Any]) -> NDArray[np.float64]:
        return super().sparse_totals(stacks, tile, digests) / 2

    def node_terms(self, difference: Any) -> NDArray[np.float64]:
        return super().node_terms(difference) / 2


COMPARATORS = {"l1": L1(), "frobenius": RootOfSquares(), "euclidean": RowNorms(), "cosine": Cosine()}
