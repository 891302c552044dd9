import numpy as np

from graphdist.distances.pairwise import distance_matrix
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import BUILT_IN, parse_measure
from tests.support.naive_papers import random_adjacency


def test_a_graph_given_twice_is_at_exactly_zero(engine):
    graphs = [Graph.from_dense(random_adjacency(14, 0.4, seed, weighted=True), directed=False) for seed in (0, 1, 2, 0)]
    # A measure takes seconds on Spark, so it gets those that draw random numbers in its workers.
    for spec in BUILT_IN if engine.name == "embedded" else ["rolx:basis=graph", "deepwalk"]:
        measure = parse_measure(spec)
        frame = Frame([str(node) for node in range(14)], False)
        distances = distance_matrix(engine, measure, frame, graphs)
        assert distances[0, 3] == 0 < distances[0, 1], spec
        np.testing.assert_allclose(distances, distance_matrix(None, measure, frame, graphs), 1e-4, 1e-6, err_msg=spec)
