"""The weighted Jaccard distance between edge sets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.measures.adjacency import AdjacencyMeasure
from graphdist.measures.measure import Frame, Matrix, Treatment


@dataclass(frozen=True)
class Jaccard(AdjacencyMeasure):
    """The share of the two graphs' edge weight that they do not have in common.

    1 − Σ min / Σ max over the edges, and 0 for two empty graphs. With L the L1 distance and T1, T2 the totals of the
    two matrices, this is 2L / (T1 + T2 + L).
    """

    comparison = "l1"
    treatment = Treatment(direction="kept", weights="kept", loops="an edge like any other", disconnected="no effect")
    takes_signs = False
    embeds_in_place = False

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        has_no_loops = isinstance(graph, DenseGraph) and not graph.diagonal.any()
        if graph.directed or has_no_loops or not (loops := graph.sources == graph.targets).any():
            return graph
        # Every other undirected edge fills two cells.
        return graph.with_weights(graph.values * (1 + loops))

    def scalars(self, graph: Graph) -> tuple[float, ...]:
        weights = graph.cells if isinstance(graph, DenseGraph) else graph.weights
        total = graph.edges if weights is None else np.abs(weights).sum(dtype=np.float64)
        return (float(total if graph.directed else 2 * total),)

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        union = (first[0] + second[0] + total) / 2
        return np.minimum(total / np.where(union > 0, union, 1), 1)
