"""The dense kind of graph: a well-filled weighted matrix, held as float32 cells and not as a list of edges."""

from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike, DTypeLike, NDArray

from graphdist.graphs.cells import cell_count, cell_places, diagonal_places, has_edge, listed_cells, side_of, square
from graphdist.graphs.graph import Graph

# Graphs with fewer edges gain nothing from float32, and are never rounded.
LEAST_DENSE_EDGES = 256
# An edge takes 12 bytes, and a cell 4.
_LEAST_FILL = 1 / 3
# Weights that differ by less than this share of their size would lose their differences to rounding.
_LEAST_SPREAD = 1 / 8


class DenseGraph(Graph):
    """The adjacency matrix among the nodes 0..side-1, as flat float32 `cells` that are only ever read.

    The edge list of a Graph is built on first use, so quick code should ask for the cells or for the matrix.
    """

    cells: NDArray[np.float32]
    side: int

    def __init__(self, n: int, directed: bool, cells: NDArray[np.float32], edges: int | None = None) -> None:
        vars(self).update(n=n, directed=directed, cells=cells, side=side_of(cells, directed))
        if edges is not None:
            vars(self).update(edges=edges)

    def __repr__(self) -> str:
        return f"DenseGraph(n={self.n}, directed={self.directed}, cells={self.cells!r})"

    @cached_property
    def _listed(self) -> Graph:
        return Graph.from_keys(self.n, *listed_cells(self.cells, self.directed), directed=self.directed)

    @property
    def keys(self) -> NDArray[Any]:
        return self._listed.keys

    @property
    def weights(self) -> NDArray[np.float64] | None:
        return self._listed.weights

    @cached_property
    def edges(self) -> int:
        return int(np.count_nonzero(self.cells != 0))

    @cached_property
    def has_negative(self) -> bool:
        return bool(self.cells.min(initial=0) < 0)

    @property
    def diagonal(self) -> NDArray[np.float32]:
        return self.cells[diagonal_places(self.side, self.directed)]

    @cached_property
    def _digest(self) -> str:
        return cell_digest(self.cells)

    def digest(self) -> str:
        return self._digest

    def active_nodes(self) -> NDArray[Any]:
        return np.flatnonzero(has_edge(self.cells[None], self.directed, np.array([self.edges])))

    def with_nodes(self, n: int) -> DenseGraph:
        return DenseGraph(n, self.directed, self.cells, self.edges)

    def without_loops(self) -> DenseGraph:
        if not self.diagonal.any():
            return self
        cells = self.cells.copy()
        cells[diagonal_places(self.side, self.directed)] = 0
        return DenseGraph(self.n, self.directed, cells)

    def sign_parts(self) -> tuple[Graph, Graph]:
        if not self.has_negative:
            return self, Graph.empty(self.n, self.directed)
        positive = np.maximum(self.cells, np.zeros_like(self.cells))  # NumPy is slower with a scalar
        return DenseGraph(self.n, self.directed, positive), DenseGraph(self.n, self.directed, positive - self.cells)

    def strengths(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        matrix = self.dense(np.float32)
        leaving = matrix.sum(axis=1, dtype=np.float64)
        return leaving, matrix.sum(axis=0, dtype=np.float64) if self.directed else leaving

    def dense(self, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        if self.side == self.n:
            return square(self.cells, self.directed).astype(dtype, copy=self.directed)
        return super().dense(dtype)

    def fill(self, matrix: NDArray[Any]) -> NDArray[Any]:
        """Write all cells, the zeros too, into an n×n matrix."""
        matrix[: self.side, : self.side] = square(self.cells, self.directed)
        return matrix

    def all_cells(self) -> NDArray[np.float32]:
        """Return the cells among all n nodes, with no copy if the last node has an edge."""
        if self.side == self.n:
            return self.cells
        if self.directed:
            return self.dense(np.float32).ravel()
        return np.pad(self.cells, (0, cell_count(self.n, directed=False) - len(self.cells)))


def all_cells(graph: Graph) -> NDArray[np.float32]:
    """Return the cells of a graph of either kind among all its n nodes. They must not be written to."""
    return graph.all_cells() if isinstance(graph, DenseGraph) else _scattered(graph, graph.n, graph.values)


def cell_digest(cells: NDArray[np.float32]) -> str:
    return xxhash.xxh3_128_hexdigest(cells.data)


def compact(graph: Graph) -> Graph:
    """Return the form in which a graph is stored and hashed, which depends on its content alone.

    The weights of a well-filled graph are rounded to float32, whatever the order of its nodes. It becomes a
    DenseGraph, unless too many nodes with no edge lie between the others.
    """
    if isinstance(graph, DenseGraph) or graph.weights is None or graph.edges < LEAST_DENSE_EDGES:
        return graph
    proper = graph.sources != graph.targets
    edges, active = int(np.count_nonzero(proper)), graph.active_nodes()
    if not is_well_filled(edges, len(active), graph.directed):
        return graph
    weights = single_precision(graph.weights)
    if weights is None or not is_well_spread(weights if edges == graph.edges else weights[proper]):
        return graph
    side = int(active[-1]) + 1
    if not is_well_filled(edges, side, graph.directed):
        return graph.with_weights(weights.astype(np.float64))
    return DenseGraph(graph.n, graph.directed, _scattered(graph, side, weights), graph.edges)


def is_well_filled(edges: float, nodes: int, directed: bool) -> bool:
    """Say whether so many edges, loops aside, fill enough of the matrix among so many nodes."""
    return bool((edges if directed else 2 * edges) >= max(2 * LEAST_DENSE_EDGES, _LEAST_FILL * nodes * nodes))


def is_well_spread(weights: NDArray[np.float32]) -> bool:
    """Say whether, in each row, the weights that are not zero differ by enough to keep their differences in float32."""
    signed = (weights.min(axis=-1) < 0) & (weights.max(axis=-1) > 0)
    if signed.all():
        return True
    # The bits of floats of one sign sort by size, and those of 0, less one, wrap round to the end.
    bits = weights.view(np.uint32)
    smallest, largest = np.abs(np.array([(bits - 1).min(axis=-1) + 1, bits.max(axis=-1)], np.uint32).view(np.float32))
    return bool((signed | (smallest <= (1 - _LEAST_SPREAD) * largest)).all())


def single_precision(values: ArrayLike) -> NDArray[np.float32] | None:
    """Return the values as contiguous float32, or None if some are too large or too small for it."""
    try:
        with np.errstate(over="raise", under="raise"):
            return np.ascontiguousarray(values, np.float32)
    except FloatingPointError:
        return None


def _scattered(graph: Graph, side: int, weights: NDArray[Any]) -> NDArray[np.float32]:
    cells = np.zeros(cell_count(side, graph.directed), np.float32)
    cells[cell_places(graph.sources, graph.targets, side, graph.directed)] = weights
    return cells
