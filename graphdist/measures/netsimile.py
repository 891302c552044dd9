"""NetSimile: the distance between summaries of local features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph, edge_keys
from graphdist.measures.measure import Cost, Frame
from graphdist.measures.pair_measure import PairMeasure, Prepared
from graphdist.measures.unweighted import UNWEIGHTED, unweighted

_FEATURES, _STATISTICS = 7, 5
# Canberra's distance puts a rounding error at a full 1 from an exact 0, so values this small are set to 0.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class NetSimile(PairMeasure):
    """Changes in the spread of local structure over the nodes, whichever node is which, from 0 to 35.

    Each node has seven features: its degree and clustering coefficient, its neighbours' means of those two, and its
    egonet's inner edges, outgoing edges and neighbours. The distance is Canberra's, between the features' medians,
    means, standard deviations, skewnesses and excess kurtoses. The last two are 0 for a constant feature.
    Berlingerio, Koutra, Eliassi-Rad and Faloutsos (2012).
    """

    treatment = UNWEIGHTED._replace(direction="ignored")
    takes_signs = True
    worth_storing = True
    alternative = "degree-divergence"

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(_FEATURES * _STATISTICS, 64 * _FEATURES * frame.n + 128 * edges)

    def pair_seconds(self, frame: Frame, edges: float) -> float:
        return 5e-7

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        features = _node_features(unweighted(graph))
        means, deviations = features.mean(axis=1), features.std(axis=1)
        varies = deviations > _ROUNDING * means
        scores = (features - means[:, None]) / np.where(varies, deviations, 1)[:, None]
        squares = scores * scores
        shape = np.array([np.mean(squares * scores, axis=1), np.mean(squares * squares, axis=1) - 3])
        shape = np.where(varies & (np.abs(shape) > _ROUNDING), shape, 0)
        return (np.concatenate([np.median(features, axis=1), means, np.where(varies, deviations, 0), *shape]),)

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        signatures = np.array([signature for (signature,) in others])
        sizes = np.abs(signatures) + np.abs(one[0])
        return (np.abs(signatures - one[0]) / np.where(sizes > 0, sizes, 1)).sum(axis=1)


def _node_features(graph: Graph) -> NDArray[np.float64]:
    """Compute a row for each feature of the nodes of a graph with no weights or loops."""
    from graphdist.measures.roles.egonets import base_features, with_aggregates
    from graphdist.numerics.hops import nodes_at_two_hops
    from graphdist.numerics.links import links_of

    if graph.directed:
        ends = np.maximum(graph.sources, graph.targets), np.minimum(graph.sources, graph.targets)
        graph = Graph.from_keys(graph.n, np.unique(edge_keys(*ends, wide=True)), None, directed=False)
    links = links_of(graph)
    degrees, inner, outgoing = base_features(graph, links).T
    clustering = (inner - degrees) / np.maximum(degrees * (degrees - 1) / 2, 1)
    with_means = with_aggregates(*links[:2], np.array([degrees, clustering]), np.arange(2), np.ones(2, bool))
    return np.vstack([with_means, inner, outgoing, nodes_at_two_hops(*links[:2])])
