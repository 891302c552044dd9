import networkx as nx
import numpy as np
import pytest

from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.graphs.regions import paper_set
from graphdist.measures.gsim.measure import GSim
from graphdist.measures.measure import Frame
from graphdist.measures.simrank import SimRank
from graphdist.numerics.links import links_of, pagerank, walk_along
from tests.support import naive_papers as naive

VARIANTS = [
    {},
    {"alpha": 0.85, "balance": 1.0},
    {"alpha": 0.97, "balance": 0.2},
    {"centrality": "degree"},
    {"centrality": "uniform", "balance": 0.0},
    {"hops": 1},
    {"hops": 3, "balance": 0.7},
]


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n", "density", "weighted"), [(9, 0.3, False), (150, 0.02, True), (90, 0.8, True)])
def test_matrix_and_propagated_rows_match_equation_3_12(parameters, directed, n, density, weighted):
    a = naive.random_adjacency(n, density, n, directed, weighted)
    graph, expected = Graph.from_dense(a, directed=directed), naive.gsim(a, **parameters)
    np.testing.assert_allclose(GSim(**parameters).similarity(graph), expected, rtol=1e-8, atol=1e-13)
    rows = GSim(**parameters).rows(graph, np.array([0, 5, n - 1])).whole().toarray()
    np.testing.assert_allclose(rows, expected[[0, 5, n - 1]], rtol=1e-8, atol=1e-13)


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
def test_a_graph_with_no_cycle_matches_equation_3_12(parameters):
    order = np.random.default_rng(0).permutation(120)
    a = np.tril(naive.random_adjacency(120, 0.05, 0, directed=True, weighted=True), -1)[order][:, order]
    found = GSim(**parameters).similarity(Graph.from_dense(a, directed=True))
    np.testing.assert_allclose(found, naive.gsim(a, **parameters), rtol=1e-8, atol=1e-13)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("density", [0.05, 0.7])
def test_pagerank_matches_networkx(directed, density):
    a = naive.random_adjacency(60, density, 1, directed, weighted=True)
    expected = nx.pagerank(nx.from_numpy_array(a, create_using=nx.DiGraph), tol=1e-14, max_iter=1000)
    walk = walk_along(links_of(Graph.from_dense(a, directed=directed)))
    np.testing.assert_allclose(pagerank(walk, directed), list(expected.values()), rtol=1e-8)


def test_a_parent_and_its_child_are_similar_where_simrank_says_zero():
    tree = Graph.from_edges(3, [0, 0], [1, 2], directed=True)
    assert SimRank().similarity(tree)[0, 1] == 0
    assert GSim().similarity(tree)[0, 1] > 0.1


def test_only_an_uneven_balance_tells_a_graph_from_its_reverse():
    a = naive.random_adjacency(12, 0.2, 0, directed=True)
    both = [Graph.from_dense(matrix, directed=True) for matrix in (a, a.T)]
    assert np.allclose(*map(GSim().similarity, both))
    assert not np.allclose(*map(GSim(balance=0.8).similarity, both))


def heavy_tailed():
    return naive.random_adjacency(400, 0.1, 0, weighted=True) ** 3


SHAPES = {
    "regions": lambda: next(paper_set("ds2", 5, 400))[1].dense(),
    "star": lambda: nx.to_numpy_array(nx.star_graph(400)),
    "bipartite": lambda: nx.to_numpy_array(nx.complete_bipartite_graph(5, 400)),
    "ring": lambda: nx.to_numpy_array(nx.cycle_graph(400)),
    "clique among isolated nodes": lambda: np.pad(1 - np.eye(100), (0, 300)),
    "scale-free": lambda: nx.to_numpy_array(nx.barabasi_albert_graph(400, 2, seed=0)),
    "heavy-tailed": heavy_tailed,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_float32_is_kept_only_where_its_unit_rows_are_accurate(shape):
    a = SHAPES[shape]()
    matrix = GSim().embed(Graph.from_dense(a, directed=False), Frame(range(len(a)), False))
    got, expected = (m / np.linalg.norm(m, axis=1, keepdims=True) for m in (matrix.astype(float), naive.gsim(a)))
    assert np.linalg.norm(got - expected) <= 0.6e-6 * np.linalg.norm(expected - np.eye(len(a)))
    assert shape != "regions" or matrix.dtype == np.float32


def test_hops_stay_sparse_on_a_large_graph():
    n = 100_000
    ring = Graph.from_edges(n, np.arange(n), (np.arange(n) + 1) % n, directed=False)
    matrix = GSim(hops=3).embed(ring, Frame(range(n), False))
    expected = naive.gsim(nx.to_numpy_array(nx.cycle_graph(20)), hops=3)[10] * 20 / n
    assert matrix.nnz == 13 * n
    np.testing.assert_allclose(matrix[[70_010]].toarray()[0, 70_000:70_020], expected, rtol=1e-8, atol=1e-20)


def test_hops_that_fill_the_matrix_through_a_hub_are_refused():
    n = 50_000
    star = Graph.from_edges(n, np.arange(1, n), np.zeros(n - 1, int), directed=False)
    with pytest.raises(TooLargeError, match=r"about 2\.5e\+09 pairs"):
        GSim(hops=1).embed(star, Frame(range(n), False))
