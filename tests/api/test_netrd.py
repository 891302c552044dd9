from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import graphdist
from tests.support.netrd_oracle import CLASSES, netrd_distances

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")  # netrd's docstrings have bad escapes
CASES = [
    *((spec, "plain") for spec in CLASSES),
    *((spec, "weighted") for spec in ("deltacon", "resistance:bounded=false")),
    *((spec, "directed") for spec in ("hamming", "frobenius", "jaccard", "portrait")),
    *((spec, "disconnected") for spec in ("portrait", "netsimile", "ipsen-mikhailov", "him", "degree-divergence")),
]


@pytest.fixture(scope="module")
def netrd(tmp_path_factory):
    return netrd_distances(tmp_path_factory.mktemp("netrd"))


@pytest.mark.parametrize(("spec", "kind"), CASES)
def test_netrd_agrees_on_random_graphs(netrd, spec, kind):
    densities = np.linspace(0.05, 0.08, 5) if kind == "disconnected" else np.linspace(0.2, 0.6, 5)
    graphs = [nx.gnp_random_graph(40, p, seed, directed=kind == "directed") for seed, p in enumerate(densities)]
    if kind == "disconnected":  # with a triangle: netrd skips the moments of a constant feature
        graphs = [nx.disjoint_union(graph, nx.complete_graph(3)) for graph in graphs]
    if kind == "weighted":
        random = np.random.default_rng(0)
        for graph in graphs:
            nx.set_edge_attributes(graph, {edge: random.lognormal() for edge in graph.edges}, "weight")
    found = graphdist.pairwise_distances(graphs, measure=spec)[np.triu_indices(len(graphs), 1)]
    np.testing.assert_allclose(found, [netrd[spec](*pair) for pair in combinations(graphs, 2)], rtol=1e-5)
