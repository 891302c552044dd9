import networkx as nx
import numpy as np
import pytest

from graphdist.errors import InputError, TooLargeError, UsageError
from graphdist.graphs.graph import Graph
from graphdist.measures.registry import parse_measure
from graphdist.numerics import reach
from graphdist.similarity import nodes as similarity
from graphdist.similarity.nodes import (
    most_similar,
    most_similar_to_each,
    similarity_matrix,
    similarity_row,
    top_pairs,
)
from tests.support.naive_papers import random_adjacency

SPECS = ["gsim", "gsim:hops=2", "simrank", "pagesim"]


@pytest.fixture(params=["whole matrix", "in blocks"])
def route(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(similarity, "DENSE_NODES", 0)
        monkeypatch.setattr(reach, "_BLOCK_ENTRIES", 200)


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("directed", [False, True])
def test_rows_and_best_pairs_agree_with_the_matrix(route, spec, directed):
    graph = Graph.from_dense(random_adjacency(40, 0.08, 3, directed, weighted=True), directed=directed)
    measure = parse_measure(spec)
    matrix = similarity_matrix(measure, graph)
    for node in (0, 7, 39):
        np.testing.assert_allclose(similarity_row(measure, graph, node), matrix[node], rtol=1e-5, atol=1e-12)
    near = most_similar(measure, graph, 7, 3)
    np.testing.assert_allclose(near.similarity, np.sort(np.delete(matrix[7], 7))[::-1][:3], rtol=1e-5)
    each = most_similar_to_each(measure, graph, 3)
    assert each.second[each.first == 7].tolist() == near.second.tolist()
    assert len(each.first) == np.minimum((matrix > 0).sum(axis=1) - 1, 3).sum()
    best = top_pairs(measure, graph, 25)
    np.testing.assert_allclose(best.similarity, np.sort(matrix[np.triu_indices(40, 1)])[::-1][:25])
    np.testing.assert_allclose(best.similarity, matrix[best.first, best.second])
    assert (best.first < best.second).all()


@pytest.mark.parametrize("spec", SPECS)
def test_equals_come_in_order_and_unrelated_nodes_are_left_out(route, spec):
    cliques = Graph.from_dense(np.pad(np.kron(np.eye(2), 1 - np.eye(3)), (0, 1)), directed=False)
    best = top_pairs(parse_measure(spec), cliques, 100)
    assert list(zip(best.first, best.second, strict=True)) == [(0, 1), (0, 2), (1, 2), (3, 4), (3, 5), (4, 5)]
    assert not len(most_similar(parse_measure(spec), cliques, 6, 5).second)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_simrank_at_convergence_matches_networkx(route, kind):
    a = random_adjacency(20, 0.2, 5, kind is nx.DiGraph)
    expected = nx.simrank_similarity(nx.from_numpy_array(a, create_using=kind), 3, None, 0.8, tolerance=1e-12)
    row = similarity_row(parse_measure("simrank:iterations=50"), Graph.from_dense(a, directed=kind is nx.DiGraph), 3)
    np.testing.assert_allclose(row, list(expected.values()), atol=1e-4)


def test_refusals():
    pair = Graph.from_edges(2, [0], [1], directed=False)
    with pytest.raises(UsageError, match="gsim, simrank or pagesim"):
        similarity_matrix(parse_measure("ged"), pair)
    with pytest.raises(InputError, match="--negative"):
        top_pairs(parse_measure("gsim"), pair.with_weights(np.array([-2.0])), 1)
    with pytest.raises(TooLargeError, match="one node"):
        top_pairs(parse_measure("gsim"), Graph.from_edges(10**6, [0], [1], directed=False), 1, memory=2**30)


def test_one_row_of_p_rank_is_refused_where_the_matrix_is_not_formed(monkeypatch):
    monkeypatch.setattr(similarity, "DENSE_NODES", 0)
    graph = Graph.from_dense(random_adjacency(9, 0.3, 0, True), directed=True)
    with pytest.raises(TooLargeError, match="--each"):
        similarity_row(parse_measure("simrank:balance=0.5"), graph, 0)
