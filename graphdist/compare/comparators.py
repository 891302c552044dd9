"""The four comparisons. Each owns how rows are prepared, which kernel sums them, its node terms and its last step.

A kernel is imported when it is needed, because numba takes half a second to start.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.rows import add_to_diagonal, unit_rows
from graphdist.compare.squared import squared_totals
from graphdist.compare.tile import DenseStack, PairList, Pairs, SparseStack, Tile, panels

_WIDEST_SPARSE_TERM = 8


class Comparator:
    """A way to compare two matrices: a term for each node's pair of rows, summed, and then a last step."""

    # True if the sum has a term for each entry, so that half of a symmetric matrix is enough.
    entrywise: ClassVar[bool] = False
    # True if `prepared_rows` only subtracts the empty graph's rows.
    keeps_rows: ClassVar[bool] = True
    # What the diagonal is multiplied by, so that twice the lower triangle's sum is that of the whole matrix.
    diagonal_scale: ClassVar[float] = 1.0
    # A term is `scale` times a norm of differences, or times its square.
    squared: ClassVar[bool] = True
    scale: ClassVar[float] = 1.0
    # Rough nanoseconds for one value of one pair, without numba.
    numpy_ns: ClassVar[float] = 0.03

    def width(self, width: int, empty_diagonal: float) -> int:
        """Return the width of the prepared rows of a matrix of this width."""
        return width

    def prepared_rows(self, matrix: Any, empty_diagonal: float) -> Any:
        """Return the rows to compare, minus those of the empty graph. The matrix may be overwritten."""
        return add_to_diagonal(matrix, -empty_diagonal) if empty_diagonal else matrix

    def term_width(self, width: int) -> int:
        """Return how many consecutive values make one term, in prepared rows of this width."""
        return 1

    def takes_sparse(self, width: int) -> bool:
        """Tell whether prepared rows of this width can be compared as sparse cells."""
        return self.term_width(width) <= _WIDEST_SPARSE_TERM

    def totals(
        self,
        dense: Sequence[DenseStack],
        sparse: Sequence[SparseStack],
        pairs: Pairs,
        digests: NDArray[Any],
        width: int,
        small: bool = False,
    ) -> NDArray[np.float64]:
        """Sum the terms of some cells for each pair. `small` work on dense cells is done without numba."""
        if isinstance(pairs, PairList):
            from graphdist.compare.listed import listed_totals

            totals = listed_totals(dense, sparse, pairs, self.squared, self.term_width(width))
        elif sparse:
            from graphdist.compare.sparse import sparse_totals

            dense_totals = partial(self._dense_totals, tile=pairs, digests=digests, width=width)
            totals = sparse_totals(sparse, pairs, dense_totals, self.squared, self.term_width(width))
            if dense:
                totals += dense_totals(dense)
        elif small and not self.squared:
            totals = _norm_totals_in_numpy(dense, pairs, self.term_width(width))
        else:
            totals = self._dense_totals(dense, pairs, digests, width)
        if self.scale != 1:
            totals *= self.scale
        return totals

    def nearest_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, keep: int
    ) -> tuple[PairList, NDArray[np.float64]] | None:
        """Compute the totals of some pairs that include each graph's `keep` smallest, if that is quicker than all."""
        from graphdist.compare.screen import nearest_totals

        found = nearest_totals(stacks, tile, keep) if self.squared else None
        return found and (found[0], self.scale * found[1])

    def node_terms(self, difference: Any) -> NDArray[np.float64]:
        """Return each node's term, given the difference between two graphs' prepared rows."""
        return self.scale * (difference * difference).sum(axis=1)

    def finish(self, total: NDArray[np.float64]) -> NDArray[np.float64]:
        """Turn sums into distances."""
        return total

    def _dense_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any], width: int
    ) -> NDArray[np.float64]:
        return squared_totals(stacks, tile, digests)


class L1(Comparator):
    """The sum of the absolute differences."""

    entrywise = True
    diagonal_scale = 0.5
    squared = False
    numpy_ns = 0.7

    def node_terms(self, difference: Any) -> NDArray[np.float64]:
        return abs(difference).sum(axis=1)

    def _dense_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any], width: int
    ) -> NDArray[np.float64]:
        from graphdist.compare.l1 import l1_totals

        return l1_totals(stacks, tile)


class RootOfSquares(Comparator):
    """The Frobenius norm of the difference. Its sums and node terms are squares."""

    entrywise = True
    diagonal_scale = 0.5**0.5

    def finish(self, total: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.sqrt(total)


class RowNorms(Comparator):
    """The sum over nodes of the Euclidean distance between their rows."""

    squared = False
    numpy_ns = 2.0

    def term_width(self, width: int) -> int:
        return width

    def node_terms(self, difference: Any) -> NDArray[np.float64]:
        return np.sqrt(super().node_terms(difference))

    def _dense_totals(
        self, stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any], width: int
    ) -> NDArray[np.float64]:
        from graphdist.compare.row_norms import row_norm_totals

        return row_norm_totals(stacks, tile, width)


class Cosine(Comparator):
    """The sum over nodes of 1 − cos, computed as half the squared distance between unit rows."""

    scale = 0.5
    keeps_rows = False

    def width(self, width: int, empty_diagonal: float) -> int:
        return width if empty_diagonal else width + 1

    def prepared_rows(self, matrix: Any, empty_diagonal: float) -> Any:
        return unit_rows(matrix, empty_diagonal)


def _norm_totals_in_numpy(stacks: Sequence[DenseStack], tile: Tile, term_width: int) -> NDArray[np.float64]:
    totals, ones = np.zeros(tile.shape), np.ones(term_width)
    for panel in panels(stacks, np.float64, step=term_width):
        for row in range(tile.rows):
            skipped = 0 if tile.columns else row + 1
            terms = panel[tile.second][skipped:] - panel[row]
            if term_width == 1:
                np.abs(terms, out=terms)
            else:
                squares = np.square(terms, out=terms).reshape(-1, term_width) @ ones
                terms = np.sqrt(squares).reshape(len(terms), panel.shape[1] // term_width)
            totals[row, skipped:] += terms.sum(axis=1)
    return totals


COMPARATORS = {"l1": L1(), "frobenius": RootOfSquares(), "euclidean": RowNorms(), "cosine": Cosine()}
