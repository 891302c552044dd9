import numpy as np
import pytest

from graphdist.errors import InputError, TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.measures.gsim.measure import GSim
from graphdist.similarity.layers import layer_similarity
from tests.support import naive_papers as naive

VARIANTS = [{}, {"alpha": 0.95, "balance": 1.0}, {"hops": 3}, {"centrality": "degree"}, {"centrality": "uniform"}]


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("count", "coupling"), [(1, 1.0), (3, 1.0), (3, 1e-9), (35, 0.1)])
def test_matches_the_mean_of_the_joined_matrix(parameters, directed, count, coupling):
    matrices = [naive.random_adjacency(6, 0.4 * (seed != 1), seed, directed, weighted=True) for seed in range(count)]
    layers = [Graph.from_dense(a, directed=directed) for a in matrices]
    found = layer_similarity(GSim(**parameters), layers, coupling, cores=2)
    np.testing.assert_allclose(found, naive.layer_similarity(matrices, coupling, **parameters), rtol=1e-6)


def test_refusals():
    pair = Graph.from_edges(1000, [0], [1], directed=False)
    with pytest.raises(TooLargeError, match="2,000 layers of 1,000 nodes"):
        layer_similarity(GSim(), [pair] * 2000, memory=2**30)
    with pytest.raises(InputError, match="--negative"):
        layer_similarity(GSim(), [pair, pair.with_weights(np.array([-1.0]))])
