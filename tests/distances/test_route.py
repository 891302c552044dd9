import numpy as np
import pytest

from graphdist.compare import screen
from graphdist.compare.listed import add_listed
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.route import FittedMeasure
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.graphs.regions import paper_set
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure


@pytest.mark.parametrize("spec", ["refex", "rolx"])
def test_a_fit_gives_the_same_distances_in_any_memory_or_is_refused(spec):
    graphs = [graph for _, graph in paper_set("ds2", 150, 100)]
    arguments = parse_measure(spec), Frame([str(node) for node in range(graphs[0].n)], False), graphs
    wanted, outcomes = distance_matrix(EmbeddedEngine(4 << 30), *arguments), []
    for megabytes in (8, 16, 128):
        try:
            np.testing.assert_allclose(distance_matrix(EmbeddedEngine(megabytes << 20), *arguments), wanted, rtol=1e-5)
            outcomes.append("equal")
        except TooLargeError as error:
            assert "to learn from 128 graphs" in str(error)
            outcomes.append("refused")
    assert (outcomes[0], outcomes[-1]) == ("refused", "equal")


@pytest.mark.parametrize("spec", ["frobenius", "correlation", "simrank"])
def test_screened_neighbors_are_those_of_the_whole_matrix(spec, monkeypatch):
    random, screened = np.random.default_rng(0), []
    matrices = random.random((100, 6, 6))[np.arange(600) % 100] + 1e-3 * random.random((600, 6, 6))
    matrices[1] = matrices[599] = matrices[0]
    engine = EmbeddedEngine(cores=1)
    graphs = GraphSet.in_memory(engine, [Graph.from_dense(matrix, directed=False) for matrix in matrices])
    fitted = FittedMeasure.fit(engine, parse_measure(spec), Frame(list("abcdef"), False), graphs)
    whole = fitted.compare(graphs).matrix()
    np.fill_diagonal(whole, np.inf)
    monkeypatch.setattr("graphdist.distances.plan.MAX_BLOCK", 300)
    monkeypatch.setattr(screen, "add_listed", lambda *given: screened.append(add_listed(*given)))
    lists = engine.collect(fitted.compare(graphs).neighbor_rows(spec, 3))
    assert len(screened) == 3
    np.testing.assert_allclose(np.sqrt(lists["distance"]), np.sqrt(np.sort(whole)[:, :3].ravel()), rtol=1e-3)
    assert lists["neighbor"][:2].to_pylist() == ["1", "599"]
