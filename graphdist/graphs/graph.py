"""A graph on a node index, in the one canonical form that is stored, hashed and embedded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike, DTypeLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NARROW_NODES = 1 << 16
_NO_KEYS = np.empty(0, np.uint32)


def edge_keys(sources: ArrayLike, targets: ArrayLike, wide: bool) -> NDArray[Any]:
    """Return one sortable integer per edge: the source in the high half, the target in the low half."""
    keys: NDArray[Any] = np.array(sources, dtype=np.uint64 if wide else np.uint32)
    keys <<= 32 if wide else 16
    return np.bitwise_or(keys, np.asarray(targets), out=keys, dtype=keys.dtype, casting="unsafe")


def key_ends(keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the sources and targets of contiguous edge keys, as views."""
    halves = keys.view(np.uint16 if keys.itemsize == 4 else np.uint32)
    return halves[1::2], halves[::2]


def present(columns: Sequence[NDArray[Any]], size: int) -> NDArray[np.bool_]:
    """Mark the numbers below `size` that occur. A sample often shows that all do, and spares the full pass."""
    seen = np.zeros(size, np.bool_)
    stride = len(columns[0]) // (12 * size + 1)
    for step in (stride, 1) if stride > 1 else (1,):
        for column in columns:
            seen[column[::step].astype(np.intp)] = True
        if step > 1 and seen.all():
            break
    return seen


def distinct_ends(keys: NDArray[Any], n: int) -> NDArray[Any]:
    """Return the nodes, out of n, that some edge keys touch, in order."""
    if n <= 128 * len(keys) + 4096:
        return present(key_ends(keys), n).nonzero()[0]
    ends = np.sort(keys.view(np.uint16 if keys.itemsize == 4 else np.uint32))
    return ends[np.diff(ends, prepend=-1) != 0]


def edge_digest(edges: int, keys: memoryview, weights: memoryview | None) -> str:
    if weights is None:
        return xxhash.xxh3_128_hexdigest(keys, seed=2 * edges + 1)
    content = xxhash.xxh3_128(keys, seed=2 * edges)
    content.update(weights)
    return content.hexdigest()


@dataclass(frozen=True, eq=False)
class Graph:
    """Edges among the nodes 0..n-1.

    `keys` is strictly increasing, and 32 bits wide unless an edge touches a node past 65,535. An undirected edge is
    held once, with source ≥ target. No weight is zero, and `weights` is None when all are 1. So equal graphs have
    equal bytes, whatever `n` is.
    """

    n: int
    directed: bool
    keys: NDArray[Any]
    weights: NDArray[np.float64] | None = None

    @classmethod
    def empty(cls, n: int, directed: bool) -> Graph:
        return Graph(n, directed, _NO_KEYS)

    @classmethod
    def from_edges(
        cls, n: int, sources: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None, *, directed: bool
    ) -> Graph:
        """Build from distinct edges in any order; an undirected edge may be given either way round."""
        sources, targets = np.asarray(sources), np.asarray(targets)
        if not directed:
            sources, targets = np.maximum(sources, targets), np.minimum(sources, targets)
        keys = edge_keys(sources, targets, wide=n > NARROW_NODES)
        if weights is None:
            keys.sort()
            return cls.from_keys(n, keys, None, directed=directed)
        order = np.argsort(keys)
        return cls.from_keys(n, keys[order], np.asarray(weights, np.float64)[order], directed=directed)

    @classmethod
    def from_keys(cls, n: int, keys: NDArray[Any], weights: NDArray[np.float64] | None, *, directed: bool) -> Graph:
        """Build from strictly increasing keys, already folded if the graph is undirected."""
        if weights is not None:
            if not weights.all():
                keys, weights = keys[weights != 0], weights[weights != 0]
            if (weights == 1).all():
                weights = None
        if keys.itemsize == 8 and keys.view(np.uint32).max(initial=0) < NARROW_NODES:
            keys = edge_keys(*key_ends(keys), wide=False)
        return Graph(n, directed, keys, weights)

    @classmethod
    def from_dense(cls, matrix: NDArray[Any], *, directed: bool) -> Graph:
        """Build from an adjacency matrix; only the lower triangle of an undirected one is read."""
        sources, targets = np.nonzero(matrix if directed else np.tril(matrix))
        keys = edge_keys(sources, targets, wide=len(matrix) > NARROW_NODES)
        return cls.from_keys(len(matrix), keys, matrix[sources, targets].astype(np.float64), directed=directed)

    @property
    def edges(self) -> int:
        return len(self.keys)

    @property
    def sources(self) -> NDArray[Any]:
        return key_ends(self.keys)[0]

    @property
    def targets(self) -> NDArray[Any]:
        return key_ends(self.keys)[1]

    def ends(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the sources and targets as `intp`, with which NumPy indexes several times as fast."""
        sources, targets = key_ends(self.keys)
        return sources.astype(np.intp), targets.astype(np.intp)

    @property
    def values(self) -> NDArray[np.float64]:
        """The weights, as an array even when all are 1."""
        return np.ones(self.edges) if self.weights is None else self.weights

    @property
    def has_negative(self) -> bool:
        return self.weights is not None and bool(self.weights.min(initial=0) < 0)

    def active_nodes(self) -> NDArray[Any]:
        """Return the nodes that have an edge, in order."""
        return distinct_ends(self.keys, self.n)

    def with_nodes(self, n: int) -> Graph:
        """Return the same edges on an index that has grown to n nodes."""
        return Graph(n, self.directed, self.keys, self.weights)

    def renumbered(self, numbers: NDArray[Any], n: int) -> Graph:
        """Move node i to `numbers[i]` on an index of n nodes. The nodes that have edges must keep their order."""
        keys = edge_keys(numbers.take(self.sources), numbers.take(self.targets), wide=n > NARROW_NODES)
        return Graph.from_keys(n, keys, self.weights, directed=self.directed)

    def digest(self) -> str:
        """Hash the edges. Isolated nodes do not count, so the digest stays valid when the node index grows."""
        return edge_digest(self.edges, self.keys.data, None if self.weights is None else self.weights.data)

    def select(self, kept: NDArray[np.bool_]) -> Graph:
        """Return the graph of the marked edges."""
        weights = None if self.weights is None else self.weights[kept]
        return Graph.from_keys(self.n, self.keys[kept], weights, directed=self.directed)

    def with_weights(self, weights: NDArray[np.float64] | None) -> Graph:
        return Graph.from_keys(self.n, self.keys, weights, directed=self.directed)

    def without_loops(self) -> Graph:
        proper = self.sources != self.targets
        return self if proper.all() else self.select(proper)

    def sign_parts(self) -> tuple[Graph, Graph]:
        """Split into the positive edges, and the negative edges with their signs removed."""
        if not self.has_negative:
            return self, Graph.empty(self.n, self.directed)
        return self.with_weights(np.maximum(self.values, 0)), self.with_weights(np.maximum(-self.values, 0))

    def strengths(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the row sums and the column sums of the adjacency matrix: out-strength and in-strength."""
        sources, targets = self.ends()
        leaving = np.bincount(sources, self.weights, self.n).astype(np.float64, copy=False)
        entering = np.bincount(targets, self.weights, self.n).astype(np.float64, copy=False)
        if self.directed:
            return leaving, entering
        both = leaving + entering
        if len(loops := (sources == targets).nonzero()[0]):
            both[sources[loops]] -= 1 if self.weights is None else self.weights[loops]
        return both, both

    def dense(self, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """Return the adjacency matrix: an undirected edge fills both cells, a loop fills one."""
        return self.fill(np.zeros((self.n, self.n), dtype))

    def fill(self, matrix: NDArray[Any]) -> NDArray[Any]:
        """Write the edges into a contiguous n×n matrix."""
        sources, targets = self.ends()
        values = 1 if self.weights is None else self.weights
        matrix.ravel()[sources * self.n + targets] = values
        if not self.directed:
            matrix.ravel()[targets * self.n + sources] = values
        return matrix

    def sparse(self) -> csr_array:
        """Return the adjacency matrix in CSR form, with sorted indices."""
        from scipy.sparse import csr_array

        sources, targets, values = self.sources.astype(np.int32), self.targets.astype(np.int32), self.values
        if not self.directed:
            proper = sources != targets
            sources, targets = np.r_[sources, targets[proper]], np.r_[targets, sources[proper]]
            values = np.r_[values, values[proper]]
        return csr_array((values, (sources, targets)), shape=(self.n, self.n))
