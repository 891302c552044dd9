"""The portrait divergence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Frame
from graphdist.measures.pair_measure import PairMeasure, Prepared
from graphdist.measures.unweighted import UNWEIGHTED
from graphdist.numerics.active import most_active
from graphdist.numerics.histograms import jensen_shannon

# A small-world graph's portrait has about this many entries for each node that has an edge, or fewer.
_ENTRIES_PER_NODE = 2


@dataclass(frozen=True)
class PortraitDivergence(PairMeasure):
    """Changes in how many nodes lie at each distance from a node, whichever node is which, from 0 to 1.

    The portrait B[l, k] counts the nodes that have k nodes at l hops. The distance is the Jensen-Shannon divergence, in
    bits, between the distributions P(l, k) = P(l)·B[l, k]/n, where P(l) is the share of the connected pairs that are l
    hops apart. A graph takes time n × edges. Bagrow and Bollt (2019).
    """

    treatment = UNWEIGHTED._replace(direction="paths follow it", disconnected="only connected pairs count")
    takes_signs = True
    worth_storing = True
    alternative = "degree-divergence"

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(2 + 2 * _ENTRIES_PER_NODE * most_active(frame.n, edges), 256 * frame.n + 64 * edges)

    def pair_seconds(self, frame: Frame, edges: float) -> float:
        return 5e-7 + 4e-8 * _ENTRIES_PER_NODE * most_active(frame.n, edges)

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        from graphdist.numerics.hops import portrait
        from graphdist.numerics.links import links_of

        keys, counts = portrait(*links_of(graph)[:2])
        hops, pairs = keys >> 32, counts * (keys & 0xFFFFFFFF)
        order = np.argsort(keys)
        return keys[order], (counts * np.bincount(hops, pairs)[hops])[order]

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        return jensen_shannon(one, others)
