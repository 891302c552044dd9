"""A graph as lists of links that compiled kernels can follow, random walks on them, and PageRank."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.pagerank import DAMPING

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Over-relaxation halves PageRank's sweeps, but is sure to converge only on an undirected graph.
_RELAXATION = 1.3
_RANK_TOLERANCE = 1e-10
# Past this share of all pairs, whole rows are quicker to follow than lists of links.
_DENSE = 0.4


class Links(NamedTuple):
    """A square CSR matrix with sorted rows: node i links to ends[starts[i]:starts[i + 1]].

    The indices are unsigned because numba checks every signed one for wrapping around.
    """

    starts: NDArray[np.uint64]
    ends: NDArray[np.uint32]
    weights: NDArray[np.float64]

    @property
    def n(self) -> int:
        return len(self.starts) - 1

    def reversed(self) -> Links:
        return Links(*_transposed(*self))

    def sparse(self) -> csr_array:
        from scipy.sparse import csr_array

        starts = self.starts.astype(np.int32 if len(self.ends) < 2**31 else np.int64)
        return csr_array((self.weights, self.ends.view(np.int32), starts), shape=(self.n, self.n))

    def dense(self) -> NDArray[np.float64]:
        return _filled(*self, np.zeros((self.n, self.n)))


def links_of(graph: Graph) -> Links:
    """List the rows of a graph's adjacency matrix."""
    sources, targets = graph.sources.astype(np.uint32), graph.targets.astype(np.uint32)
    return Links(*listed_links(graph.n, sources, targets, np.array(graph.values), not graph.directed))


def walk_along(links: Links) -> Links:
    """Normalise the rows, so that each link's weight is the probability that a walker takes it."""
    return links._replace(weights=_shares(links.starts, links.weights))


def pagerank(walk: Links, directed: bool) -> NDArray[np.float64]:
    """Compute PageRank from the row-normalised links."""
    if len(walk.ends) > _DENSE * walk.n**2:
        return _dense_pagerank(walk.dense())
    visits = _visits(*walk, 1.0 if directed else _RELAXATION)
    return visits / visits.sum()


@kernel(fastmath=REORDER_SUMS)
def _dense_pagerank(walk: Any) -> Any:
    """Compute PageRank by power iteration, which needs few steps where walks mix quickly."""
    n = len(walk)
    rank, change = np.full(n, 1 / n), 1.0
    while change > _RANK_TOLERANCE:
        moved = np.zeros(n)
        for node in range(n):
            sent = DAMPING * rank[node]
            for end in range(n):
                moved[end] += sent * walk[node, end]
        moved += (1 - moved.sum()) / n
        rank, change = moved, np.abs(1 - rank / moved).max()
    return rank


@kernel()
def listed_links(n: int, sources: Any, targets: Any, values: Any, both_ways: bool) -> tuple[Any, Any, Any]:
    counts = np.zeros(n + 1, np.int64)
    for edge in range(len(sources)):
        counts[sources[edge] + 1] += 1
        if both_ways and sources[edge] != targets[edge]:
            counts[targets[edge] + 1] += 1
    starts = np.cumsum(counts).astype(np.uint64)
    ends, weights, free = np.empty(starts[n], np.uint32), np.empty(starts[n]), starts.copy()
    for edge in range(len(sources)):
        source, target = sources[edge], targets[edge]
        ends[free[source]], weights[free[source]] = target, values[edge]
        free[source] += np.uint64(1)
        if both_ways and source != target:
            ends[free[target]], weights[free[target]] = source, values[edge]
            free[target] += np.uint64(1)
    return starts, ends, weights


@kernel()
def _transposed(starts: Any, ends: Any, weights: Any) -> tuple[Any, Any, Any]:
    origins = np.empty_like(ends)
    for node in range(len(starts) - 1):
        origins[starts[node] : starts[node + 1]] = node
    return listed_links(len(starts) - 1, ends, origins, weights, False)


@kernel()
def _filled(starts: Any, ends: Any, weights: Any, matrix: Any) -> Any:
    for node in range(len(matrix)):
        for link in range(starts[node], starts[node + 1]):
            matrix[node, ends[link]] = weights[link]
    return matrix


@kernel(fastmath=REORDER_SUMS)
def _shares(starts: Any, weights: Any) -> Any:
    shares = np.empty_like(weights)
    for node in range(len(starts) - 1):
        strength = 0.0
        for link in range(starts[node], starts[node + 1]):
            strength += weights[link]
        for link in range(starts[node], starts[node + 1]):
            shares[link] = weights[link] / strength
    return shares


@kernel()
def _visits(starts: Any, ends: Any, shares: Any, relaxation: float) -> Any:
    """Solve x = 1 + damping·Wᵀx by pushing each node's residual along its links.

    The inverse has no negative entry, so residuals under the tolerance bound every node's relative error by it.
    """
    visits, residuals = np.zeros(len(starts) - 1), np.ones(len(starts) - 1)
    unsettled = True
    while unsettled:
        unsettled = False
        for node in range(len(visits)):
            if abs(residuals[node]) > _RANK_TOLERANCE:
                unsettled = True
                step = relaxation * residuals[node]
                visits[node] += step
                residuals[node] -= step
                step *= DAMPING
                for link in range(starts[node], starts[node + 1]):
                    residuals[ends[link]] += step * shares[link]
    return visits
