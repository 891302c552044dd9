from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import graphdist
from tests.support.netrd_oracle import CLASSES, netrd_distances

CASES = [
    *((spec, "plain") for spec in CLASSES),
    *((spec, "weighted") for spec in ("deltacon", "resistance:bounded=false")),
    *((spec, "directed") for spec in ("hamming", "frobenius", "jaccard")),
]


@pytest.fixture(scope="module")
def netrd(tmp_path_factory):
    return netrd_distances(tmp_path_factory.mktemp("netrd"))


@pytest.mark.parametrize(("spec", "kind"), CASES)
def test_netrd_agrees_on_random_graphs(netrd, spec, kind):
    graphs = [nx.gnp_random_graph(40, 0.2 + 0.1 * seed, seed, directed=kind == "directed") for seed in range(5)]
    if kind == "weighted":
        random = np.random.default_rng(0)
        for graph in graphs:
            nx.set_edge_attributes(graph, {edge: random.lognormal() for edge in graph.edges}, "weight")
    found = graphdist.pairwise_distances(graphs, measure=spec)[np.triu_indices(len(graphs), 1)]
    np.testing.assert_allclose(found, [netrd[spec](*pair) for pair in combinations(graphs, 2)], rtol=1e-5)
