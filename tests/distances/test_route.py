import numpy as np
import pytest

from graphdist.distances.pairwise import distance_matrix
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import TooLargeError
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
