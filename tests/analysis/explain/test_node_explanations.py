import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

from graphdist.analysis.explain import edge_changes as edges
from graphdist.analysis.explain.node_effects import node_effects, row_products
from graphdist.analysis.explain.node_terms import excess_terms
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.rows import node_rows
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import BUILT_IN, parse_measure
from graphdist.workflows import node_slabs
from tests.support.accuracy import fitted_frame

NODES = 12
# These scale the sum, by the graphs' totals or the number of nodes.
SCALED = ("jaccard", "hamming", "correlation")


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


def groups_of_rows(seed, nodes=30):
    """16 graphs, whose nodes vary on very different scales."""
    random = np.random.default_rng(seed)
    return random.normal(size=(16, nodes, 4)) * np.logspace(0, 3, nodes)[:, None], np.arange(16) % 2 == 0


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_effects_are_r_squared_and_pass_over_hubs(form):
    rows, in_first = groups_of_rows(0)
    rows[in_first, 2] += 5
    found = node_effects([row_products([form(graph) for graph in rows])], in_first)
    within = sum(side.var(axis=0).sum(axis=1) * len(side) for side in (rows[in_first], rows[~in_first]))
    np.testing.assert_allclose(found.effect, 1 - within / (16 * rows.var(axis=0).sum(axis=1)), atol=1e-9)
    assert np.flatnonzero(found.p < 0.01).tolist() == [2]


def test_p_is_corrected_for_all_nodes():
    nulls = (groups_of_rows(seed) for seed in range(200))
    smallest = np.array([node_effects([row_products(list(rows))], in_first).p.min() for rows, in_first in nulls])
    assert (smallest <= 0.05).mean() < 0.1
    assert 0.4 < (smallest <= 0.5).mean() < 0.6


def test_slabs_and_spilling_change_nothing(monkeypatch):
    rows, _ = groups_of_rows(0)
    monkeypatch.setattr(node_slabs, "_SLAB_CELLS", 70_000)
    monkeypatch.setattr(node_slabs, "_SPILL_AT_BYTES", 100)
    slabs = list(node_slabs.slab_products(((k, [rows[k]]) for k in reversed(range(16))), 16, 30, 4))
    assert len(slabs) > 1
    np.testing.assert_allclose(np.concatenate(slabs), row_products(list(rows)))


def test_edge_changes_between_groups(monkeypatch):
    monkeypatch.setattr(edges, "_MERGE_AT", 10)
    stack = np.array([matrix_of(seed, 0.4, directed=True) for seed in range(9)])
    found = edges.edge_changes(((k < 4, Graph.from_dense(stack[k], directed=True)) for k in range(9)), top=5)
    within = 4 * stack[:4].var(axis=0) + 5 * stack[4:].var(axis=0)
    effect = 1 - np.divide(within, 9 * stack.var(axis=0), out=np.ones_like(within), where=stack.any(axis=0))
    np.testing.assert_allclose([edge.effect for edge in found], np.sort(effect, axis=None)[::-1][:5])
    for source, target, first, second, _ in found:
        assert (first, second) == pytest.approx((stack[:4, source, target].mean(), stack[4:, source, target].mean()))
