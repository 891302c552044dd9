"""The Hamming distance between edge sets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.measures.adjacency import AdjacencyMeasure
from graphdist.measures.measure import Frame, Matrix, Treatment


@dataclass(frozen=True)
class Hamming(AdjacencyMeasure):
    """The share of node pairs that are joined in only one of the two graphs.

    The count of off-diagonal cells in which just one graph has an edge, over n(n − 1); 0 when n is 1.
    """

    comparison = "l1"
    embeds_in_place = False
    treatment = Treatment(direction="kept", weights="ignored, signs too", loops="ignored", disconnected="no effect")

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        if isinstance(graph, DenseGraph):
            return DenseGraph(graph.n, graph.directed, (graph.without_loops().cells != 0).astype(np.float32))
        return graph.with_weights(None).without_loops()

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        return total / max(frame.n * (frame.n - 1), 1)
