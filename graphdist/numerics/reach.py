"""Similarities that end after a few hops: how far they reach, and their rows in blocks of bounded size."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import TooLargeError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Up to this many nodes a few hops reach most of a graph, and a dense matrix is the quicker form.
DENSE_NODES = 2048
# The most non-zero entries of a sparse matrix that is held whole.
MOST_ENTRIES = 100_000_000
_BLOCK_ENTRIES = 1 << 22
_SAMPLED_ROWS = 32


def nodes_within(n: int, directed: bool, edges: float, hops: int) -> float:
    """Estimate how many nodes a node reaches if the edges lie at random. Hubs raise this, and lattices lower it."""
    degree = (1 if directed else 2) * edges / max(n, 1)
    reached = 1.0
    for _ in range(hops):
        reached = min(n, 1 + degree * reached)
    return reached


def walk_counts(step: csr_array, hops: int, worth: NDArray[Any] | None = None) -> NDArray[np.float64]:
    """Count the walks of at most this length from each node, each once or weighted by `worth` of its last node."""
    pattern = type(step)((np.ones(step.nnz), step.indices, step.indptr), shape=step.shape)
    total = start = np.ones(step.shape[0]) if worth is None else worth
    for _ in range(hops):
        total = np.minimum(start + pattern @ total, 1e100)
    return total


def unit_rows(nodes: NDArray[Any], n: int) -> csr_array:
    """Return these rows of the n×n identity matrix."""
    from scipy.sparse import csr_array

    starts = np.arange(len(nodes) + 1, dtype=np.int32)
    return csr_array((np.ones(len(nodes)), nodes.astype(np.int32), starts), shape=(len(nodes), n))


class RowBlocks:
    """Some or all rows of an n×n matrix. If they hold too many entries, they are refused before they are formed."""

    def __init__(
        self,
        block: Callable[[NDArray[Any]], Any],
        bounds: NDArray[Any],
        nodes: NDArray[Any] | None,
        most: float,
        name: str,
    ) -> None:
        """`block` gives the rows of some nodes, and no node's row has more non-zero entries than its bound."""
        self._block = block
        self._nodes = np.arange(len(bounds)) if nodes is None else nodes
        self._bounds = np.clip(bounds[self._nodes], 1, len(bounds))
        if self._bounds.sum() > most and (entries := self._estimate_entries()) > most:
            raise TooLargeError(
                f"{name} would reach about {entries:.2g} pairs of nodes, past its limit of {most:.2g}; "
                "lower hops, or keep fewer edges with --threshold or --density"
            )

    def blocks(self) -> Iterator[tuple[NDArray[Any], csr_array]]:
        """Yield blocks of nodes with their rows, in order."""
        from scipy.sparse import csr_array

        cuts = np.flatnonzero(np.diff(np.cumsum(self._bounds) // _BLOCK_ENTRIES)) + 1
        return ((nodes, csr_array(self._block(nodes))) for nodes in np.split(self._nodes, cuts))

    def whole(self) -> csr_array:
        from scipy.sparse import vstack

        matrix = vstack([rows for _, rows in self.blocks()], format="csr")
        matrix.sort_indices()
        return matrix

    def _estimate_entries(self) -> float:
        """Estimate the entries from rows sampled in proportion to their bounds, so that full ones are not missed."""
        from scipy.sparse import csr_array

        running = np.cumsum(self._bounds)
        sampled = np.searchsorted(running, (np.arange(_SAMPLED_ROWS) + 0.5) / _SAMPLED_ROWS * running[-1])
        filled = [csr_array(self._block(self._nodes[[row]])).nnz / self._bounds[row] for row in sampled]
        return float(running[-1] * np.mean(filled))
