import networkx as nx
import numpy as np
import pytest

from graphdist.graphs.graph import Graph
from graphdist.measures.roles.egonets import base_features, neighbours_of
from graphdist.measures.roles.refex import choose_features, log_bins, most_features, node_features
from tests.support import naive_papers as naive


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n", "density", "weighted"), [(12, 0.3, False), (60, 0.1, True), (100, 0.3, True)])
def test_base_features_match_counts_made_with_networkx(directed, n, density, weighted):
    a = naive.random_adjacency(n, density, n, directed, weighted)
    graph = Graph.from_dense(a, directed=directed)
    expected = naive.egonet_counts(nx.from_numpy_array(a, create_using=nx.DiGraph if directed else nx.Graph))
    np.testing.assert_allclose(base_features(graph, neighbours_of(graph)), expected, rtol=1e-9)


@pytest.mark.parametrize("directed", [False, True])
def test_chosen_features_are_sums_and_means_over_neighbours_with_mean_one(directed):
    a = naive.random_adjacency(50, 0.1, 0, directed, weighted=True)
    graph = Graph.from_dense(a, directed=directed)
    state, _ = choose_features([graph], 2, directed)
    linked = ((a + a.T) * (1 - np.eye(50)) > 0) * 1.0
    columns = list(base_features(graph, neighbours_of(graph)).T)
    for parent, is_mean in zip(state["parents"], state["means"], strict=True):
        columns.append((naive.row_normalised(linked) if is_mean else linked) @ columns[parent])
    expected = np.array(columns).T
    assert expected.shape[1] > most_features(1, directed)
    np.testing.assert_allclose(node_features(graph, state), expected / expected[expected.any(axis=1)].mean(axis=0))


def test_features_that_say_nothing_new_are_pruned():
    cliques = nx.to_numpy_array(nx.disjoint_union_all(map(nx.complete_graph, range(2, 9))))
    state, _ = choose_features([Graph.from_dense(cliques, directed=False)], 3, False)
    assert not len(state["parents"])


def test_log_bins_halve_the_rest_and_keep_ties_together():
    assert log_bins(np.arange(8.0)).tolist() == [0, 0, 0, 0, 1, 1, 2, 3]
    assert log_bins(np.array([9, 0.3, 0.1 + 0.2, 0.3, 0.3, 0.1])).tolist() == [1, 0, 0, 0, 0, 0]


def test_a_hub_of_half_a_million_nodes_costs_no_more_than_its_edges():
    n = 500_000
    star = Graph.from_edges(n, np.arange(1, n), np.zeros(n - 1, int), directed=False)
    assert base_features(star, neighbours_of(star))[:2].tolist() == [[n - 1, n - 1, 0], [1, 1, n - 2]]
