"""Correlation distance, as used in connectome fingerprinting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.measures.adjacency import AdjacencyMeasure
from graphdist.measures.measure import Cost, Frame, Matrix, Treatment
from graphdist.numerics.standard import standardised

# Centring fills every cell, so it is done only past this density. Below it the mean is too small to cancel digits.
_WELL_FILLED = 0.25


@dataclass(frozen=True)
class Correlation(AdjacencyMeasure):
    """How differently two graphs spread their weight over the node pairs, whatever its scale and offset.

    1 − the Pearson correlation of the off-diagonal cells: 0 if both graphs are constant, and 1 if one is. It is half
    the squared distance between the centred, unit-length matrices. A sparse graph is only scaled, and its mean is
    taken out of that distance afterwards, so that time and memory follow the edges.
    """

    treatment = Treatment(
        direction="kept", weights="with signs, up to scale and offset", loops="ignored", disconnected="no effect"
    )

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def cost(self, frame: Frame, edges: float) -> Cost:
        pairs = _pairs(frame.n, frame.directed)
        kept = pairs if edges > _WELL_FILLED * pairs else edges
        return Cost(super().cost(frame, kept).entries, 80 * kept)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        graph = graph.without_loops()
        if _is_full_matrix(graph) and (standard_graph := standardised(graph)):
            return standard_graph
        mean, spread = _moments(graph)
        if not spread:
            return graph.select(np.zeros(graph.edges, bool))
        if not _is_well_filled(graph):
            return graph.with_weights(graph.values / spread)
        standard = (graph.dense() - mean) / spread
        np.fill_diagonal(standard, 0)
        return standard

    def scalars(self, graph: Graph) -> tuple[float, ...]:
        """Return 1 if the graph is constant and 0 if not, and the mean that `embed` has left in its cells."""
        graph = graph.without_loops()
        if _is_full_matrix(graph):
            return 0.0, 0.0
        mean, spread = _moments(graph)
        return float(not spread), mean / spread if spread and not _is_well_filled(graph) else 0.0

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        if first[1].any() or second[1].any():
            total -= frame.n * (frame.n - 1) * (first[1] - second[1]) ** 2
        total /= 2
        np.clip(total, 0, 2, out=total)
        if not (first[0].any() or second[0].any()):
            return total
        constant = first[0] + second[0]
        return np.where(constant > 0, 2 - constant, total)

    def node_terms(self, first: Sequence[Any], second: Sequence[Any]) -> NDArray[np.float64]:
        # A sparse graph is embedded with its mean left in, so the mean is subtracted here as it is in `finish`.
        sums = (first[0] - second[0]).astype(np.float64).sum(axis=1)
        others = max(len(sums) - 1, 1)
        mean = sums.mean() / others
        return np.maximum(super().node_terms(first, second) - 2 * mean * sums + others * mean**2, 0)


def _pairs(n: int, directed: bool) -> int:
    return n * (n - 1) // (1 if directed else 2)


def _is_well_filled(graph: Graph) -> bool:
    return graph.edges > _WELL_FILLED * _pairs(graph.n, graph.directed)


def _is_full_matrix(graph: Graph) -> TypeGuard[DenseGraph]:
    """Tell whether a graph is held as cells and is centred. It is then not constant, as such graphs stay edge lists."""
    return isinstance(graph, DenseGraph) and _is_well_filled(graph)


def _moments(graph: Graph) -> tuple[float, float]:
    """Return the off-diagonal cells' mean and their length once centred, which is exactly 0 if they are constant."""
    values, pairs = graph.values, _pairs(graph.n, graph.directed)
    if not graph.edges or (graph.edges == pairs and values.min() == values.max()):
        return 0.0, 0.0
    mean = float(values.sum() / pairs)
    scale = float(np.abs(values).max())  # keeps the squares within range
    squares = np.square((values - mean) / scale).sum() + (pairs - graph.edges) * (mean / scale) ** 2
    return mean, scale * float(np.sqrt(squares if graph.directed else 2 * squares))
