import networkx as nx
import numpy as np
import pytest

from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.measures.pagesim.measure import PageSim
from tests.support import naive_papers as naive


@pytest.mark.parametrize("hops", [1, 2, 3, 4])
@pytest.mark.parametrize(("directed", "density"), [(False, 0.3), (True, 0.25), (True, 0.9)])
def test_matrix_and_rows_match_the_enumerated_paths(hops, directed, density):
    a = naive.random_adjacency(7, density, hops, directed, weighted=True)
    graph, measure = Graph.from_dense(a, directed=directed), PageSim(hops=hops, decay=0.7)
    expected = naive.pagesim(a, hops, 0.7)
    np.testing.assert_allclose(measure.similarity(graph), expected, rtol=1e-8, atol=1e-18)
    np.testing.assert_allclose(measure.rows(graph).whole().toarray(), expected, rtol=1e-8)
    np.testing.assert_allclose(measure.rows(graph, np.array([2])).whole().toarray(), expected[[2]], rtol=1e-8)


def test_isolated_nodes_only_rescale_the_matrix():
    a = naive.random_adjacency(7, 0.3, 0, directed=True, weighted=True)
    found, expected = PageSim().similarity(Graph.from_dense(np.pad(a, (0, 200)), directed=True)), naive.pagesim(a)
    np.testing.assert_allclose(found[:7, :7] / found[0, 0], expected / expected[0, 0], rtol=1e-8)


def test_exploding_paths_are_refused_with_an_estimate():
    clique = Graph.from_dense(1 - np.eye(200), directed=False)
    with pytest.raises(TooLargeError, match=r"about 6\.\de\+13 paths"):  # 200·199·198·197·196·199 steps are tried
        PageSim(hops=5).similarity(clique)


def test_many_walks_but_few_paths_are_not_refused():
    ring = Graph.from_dense(nx.to_numpy_array(nx.cycle_graph(100)), directed=False)
    assert PageSim(hops=40).similarity(ring)[0, 50] > 0
