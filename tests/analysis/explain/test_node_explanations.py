import networkx as nx
import numpy as np
import pytest

from graphdist.analysis.explain.edge_changes import edge_changes
from graphdist.analysis.explain.node_terms import excess_terms
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.rows import node_rows
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import BUILT_IN, parse_measure
from tests.support.accuracy import fitted_frame

NODES = 12
# These scale the sum, by the graphs' totals or the number of nodes.
SCALED = ("jaccard", "hamming", "correlation", "tangent")


def matrix_of(seed, density, directed=False, low=1):
    random = np.random.default_rng(seed)
    matrix = (random.random((NODES, NODES)) < density) * random.uniform(low, 3, (NODES, NODES))
    return matrix * (1 - np.eye(NODES)) if directed else np.tril(matrix, -1) + np.tril(matrix, -1).T


def terms_and_distance(spec, matrices, directed):
    measure, graphs = parse_measure(spec), [Graph.from_dense(matrix, directed=directed) for matrix in matrices]
    frame = fitted_frame(measure, Frame([str(k) for k in range(NODES)], directed), graphs)
    terms = measure.node_terms(*(node_rows(measure, graph, frame) for graph in graphs))
    return terms, distance_matrix(None, measure, frame, graphs)[0, 1]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("spec", [name for name in BUILT_IN if name not in SCALED and parse_measure(name).per_node])
def test_terms_add_up_to_the_distance(spec, directed):
    terms, distance = terms_and_distance(spec, [matrix_of(seed, 0.3, directed, low=-1) for seed in (0, 1)], directed)
    assert terms.sum() == pytest.approx(distance ** (1 + (parse_measure(spec).comparison == "frobenius")), rel=1e-4)


@pytest.mark.parametrize("densities", [(0.1, 0.2), (0.1, 0.6), (0.6, 0.7)])
def test_each_term_follows_the_definition(densities):
    one, other = matrices = [matrix_of(seed, density) for seed, density in enumerate(densities)]

    def standard(matrix):
        centred = (matrix - matrix.sum() / (NODES * (NODES - 1))) * (1 - np.eye(NODES))
        return centred / np.linalg.norm(centred)

    expected = {
        "ged": abs(one - other).sum(axis=1),
        "jaccard": abs(one - other).sum(axis=1),
        "hamming": ((one > 0) != (other > 0)).sum(axis=1),
        "sfe": 2**0.5 * abs((one - other).sum(axis=1)),
        "correlation": ((standard(one) - standard(other)) ** 2).sum(axis=1),
    }
    for spec, terms in expected.items():
        np.testing.assert_allclose(terms_and_distance(spec, matrices, False)[0], terms, rtol=1e-5, atol=1e-6)


def test_a_hub_that_does_nothing_new_has_no_excess():
    def star(seed):
        leaves = np.random.default_rng(seed).choice(np.arange(6, 60), 20, replace=False)
        graph = nx.empty_graph(60)
        graph.add_edges_from((0, int(leaf)) for leaf in leaves)
        return nx.to_numpy_array(graph)

    odd, ged = star(9), parse_measure("ged")
    odd[1:6, 1:6] = 2 * (1 - np.eye(5))
    assert ged.node_terms([odd], [star(0)]).argmax() == 0
    assert set(np.argsort(-excess_terms([odd], [[star(k)] for k in range(5)], ged))[:5]) == {1, 2, 3, 4, 5}


def test_edge_changes_from_the_mean_of_a_few_graphs():
    stack = np.array([matrix_of(seed, 0.4, directed=True) for seed in range(5)])
    graphs = [Graph.from_dense(matrix, directed=True) for matrix in stack]
    found, mean = edge_changes(graphs[:1], graphs[1:], top=5), stack[1:].mean(axis=0)
    largest = np.sort(abs(stack[0] - mean), axis=None)[::-1][:5]
    np.testing.assert_allclose([abs(edge.first - edge.second) for edge in found], largest)
    for source, target, first, second in found:
        assert (first, second) == pytest.approx((stack[0, source, target], mean[source, target]))
