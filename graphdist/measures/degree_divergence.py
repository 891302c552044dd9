"""The divergence between degree distributions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Frame
from graphdist.measures.pair_measure import PairMeasure, Prepared
from graphdist.measures.unweighted import UNWEIGHTED, unweighted
from graphdist.numerics.histograms import jensen_shannon


@dataclass(frozen=True)
class DegreeDivergence(PairMeasure):
    """Changes in how many nodes have each number of edges, whichever node is which, from 0 to 1.

    The Jensen-Shannon divergence, in bits, between the degree distributions. Carpi, Rosso, Saco and Ravetti (2011).
    """

    treatment = UNWEIGHTED._replace(direction="in-degree plus out-degree")
    takes_signs = True
    alternative = "sfe"

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(2 * _most_degrees(frame.n, edges), 32 * frame.n + 48 * edges)

    def pair_seconds(self, frame: Frame, edges: float) -> float:
        return 5e-7 + 2e-8 * _most_degrees(frame.n, edges)

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        counts = np.bincount(np.bincount(np.concatenate(unweighted(graph).ends()), minlength=graph.n))
        degrees = np.flatnonzero(counts)
        return degrees, counts[degrees]

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        return jensen_shannon(one, others)


def _most_degrees(n: int, edges: float) -> float:
    """Bound the number of different degrees, which sum to twice the edges."""
    return min(2 * n, 1 + 2 * edges**0.5)
