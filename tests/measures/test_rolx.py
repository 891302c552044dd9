import networkx as nx
import numpy as np
import pytest
from scipy.optimize import nnls

from graphdist.graphs.graph import Graph
from graphdist.graphs.regions import paper_set
from graphdist.measures.measure import Frame
from graphdist.measures.roles.nnls import non_negative_weights
from graphdist.measures.roles.refex import node_features
from graphdist.measures.roles.rolx import RolX


@pytest.mark.parametrize("roles", [1, 2, 6])
def test_projection_matches_scipy(roles):
    random = np.random.default_rng(roles)
    rows, basis = random.random((200, 9)) ** 4, random.random((roles, 9)) ** 2
    np.testing.assert_allclose(non_negative_weights(rows, basis), [nnls(basis.T, row)[0] for row in rows], atol=1e-9)


def hub_and_clique(hub_first):
    parts = [nx.star_graph(11), nx.complete_graph(12)]
    union = nx.disjoint_union_all(parts if hub_first else parts[::-1])
    return Graph.from_dense(nx.to_numpy_array(union), directed=False)


def fitted(measure, graphs):
    return Frame(range(graphs[0].n), False, measure.fit(graphs, Frame(range(graphs[0].n), False)))


@pytest.mark.parametrize("basis", ["collection", "factors"])
def test_a_role_means_the_same_in_every_graph(basis):
    measure, graphs = RolX(basis=basis), [hub_and_clique(True), hub_and_clique(False)]
    first, second = (measure.embed(graph, fitted(measure, graphs)) for graph in graphs)
    np.testing.assert_allclose(first, np.roll(second, 12, axis=0), atol=1e-9)
    assert first[0].argmax() != first[12].argmax()


def test_the_factors_rebuild_the_features():
    graphs, measure = [graph for _, graph in paper_set("ds2", 10)], RolX(roles=6, basis="factors")
    frame = fitted(measure, graphs[1:])
    features = node_features(graphs[0], frame.state)
    error = measure.embed(graphs[0], frame) @ frame.state["role_basis"] - features
    assert np.linalg.norm(error) < 0.06 * np.linalg.norm(features)


@pytest.mark.parametrize("roles", [1, 2, 4])
def test_the_shortest_description_finds_planted_roles(roles):
    random = np.random.default_rng(roles)
    planted = np.eye(roles)[random.integers(roles, size=300)] * random.uniform(1, 2, (300, 1))
    features = planted @ random.random((roles, 20)) ** 2 + 0.02 * random.random((300, 20))
    assert len(RolX(roles="auto")._factors(features)[1]) == roles


@pytest.mark.parametrize("measure", [RolX(roles=3), RolX(basis="graph"), RolX(roles="auto", basis="graph")], ids=str)
def test_nodes_that_are_all_alike_have_one_role(measure):
    ring = Graph.from_dense(nx.to_numpy_array(nx.cycle_graph(8)), directed=False)
    frame = fitted(measure, [ring]) if measure.fit_sample else Frame(range(8), False)
    memberships = measure.embed(ring, frame)
    assert memberships.shape == (8, measure.form(frame).width)
    assert np.count_nonzero(memberships, axis=0).tolist() == [8] + [0] * (memberships.shape[1] - 1)


def test_the_unit_of_the_weights_does_not_matter():
    graphs = [graph for _, graph in paper_set("ds1", 8)]
    heavy = [graph.with_weights(graph.values * 1e6) for graph in graphs]
    plain, scaled = (RolX().embed(each[0], fitted(RolX(), each)) for each in (graphs, heavy))
    np.testing.assert_allclose(plain, scaled, atol=1e-7)
