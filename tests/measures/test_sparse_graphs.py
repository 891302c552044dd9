"""Graphs in which most nodes have no edge, and DeltaCon's way through their components."""

import numpy as np
import pytest

from graphdist.errors import InputError
from graphdist.graphs.graph import Graph
from graphdist.measures.deltacon import components
from graphdist.measures.deltacon.measure import DeltaCon
from graphdist.measures.measure import Frame
from tests.support import naive
from tests.support.accuracy import assert_accurate, clique, computed, ring, star

N = 150


def scattered(edges, seed, directed, spread=1.0):
    random, a = np.random.default_rng(seed), np.zeros((N, N))
    a[*random.integers(N, size=(2, edges))] = random.lognormal(sigma=spread, size=edges)
    return a if directed else np.tril(a) + np.tril(a, -1).T


def among_many(block):
    return np.pad(block, (40, N - 40 - len(block)))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("epsilon", [None, 1e-4])
@pytest.mark.parametrize("edges", [3, 60, 90])
def test_components_give_exactly_the_entries_that_are_not_zero(monkeypatch, edges, epsilon, directed):
    monkeypatch.setattr(components, "_ENTRIES_PER_CALL", 20_000)
    cycles = among_many(ring(9, 2.0, directed) + star(9))
    matrices = [scattered(edges, seed, directed, spread=2.0) + cycles for seed in range(5)]
    graphs = [Graph.from_dense(a, directed=directed) for a in matrices]
    for a, found in zip(matrices, components.roots_by_components(graphs, epsilon, 1e-9), strict=True):
        np.testing.assert_allclose(found.dense(), naive.deltacon(a, epsilon) - np.eye(N), atol=1e-8)
        assert found.values.all()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "spec", ["deltacon", "deltacon:groups=9", "simrank", "resistance", "diffusion", "walk-pmi", "log-euclidean"]
)
def test_sparse_and_dense_graphs_in_one_collection(spec, directed):
    graphs = [scattered(edges, seed, directed) for seed, edges in enumerate([2, 30, 30, 140, 2000])]
    assert_accurate(spec, [*graphs, among_many(clique(12)), among_many(ring(30, 1e3))], directed)


def test_components_refuse_what_the_dense_inverse_refuses():
    with pytest.raises(InputError, match="--weights log"):
        computed("deltacon", [among_many(ring(20, 1e14)), among_many(ring(20))], False)
    with pytest.raises(InputError, match=r"epsilon=0\.099 or less"):
        computed("deltacon:epsilon=0.5", [among_many(star(10)), among_many(ring(10))], False)


def test_deltacon_of_many_small_components_holds_only_their_entries():
    n, firsts = 1_000_000, np.arange(0, 1_000_000, 50)
    pairs = Graph.from_edges(n, firsts, firsts + 1, directed=False)
    assert DeltaCon().embed(pairs, Frame(range(n), False)).edges == 3 * len(firsts)
