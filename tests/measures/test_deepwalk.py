import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

from graphdist.graphs.graph import Graph
from graphdist.measures.deepwalk.measure import DeepWalk
from graphdist.measures.deepwalk.walks import Walks
from graphdist.measures.measure import Frame
from graphdist.measures.walk_pmi import WalkPmi
from tests.support import naive_papers as naive


def test_walks_take_each_link_by_its_weight_and_restart_at_a_dead_end():
    a = naive.random_adjacency(8, 0.5, 0, directed=True, weighted=True)
    a[3] = 0
    walks, taken = Walks(Graph.from_dense(a, directed=True), 3000, 6, 0), np.zeros_like(a)
    listed, dead_ends = list(walks), ~a.any(axis=1)
    for walk in listed:
        assert all(walk[step + 1] == walk[0] for step in range(5) if dead_ends[walk[step]])
        np.add.at(taken, (walk[:-1], walk[1:]), 1)
    taken[dead_ends] = 0
    np.testing.assert_allclose(naive.row_normalised(taken), naive.row_normalised(a), atol=0.02)
    assert not taken[a == 0].any()
    assert len(listed) == len(walks) and listed == list(walks)


@pytest.mark.parametrize("size", [20, 100])
def test_the_default_training_is_enough_to_learn_communities(size):
    a = nx.to_numpy_array(nx.planted_partition_graph(3, size, 10 / size, 0.5 / size, seed=0))
    vectors = DeepWalk().embed(Graph.from_dense(a, directed=False), Frame(range(len(a)), False))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (units @ units.T - 2 * np.eye(len(a))).argmax(axis=1)
    assert np.mean(nearest // size == np.arange(len(a)) // size) > 0.9


@pytest.mark.parametrize("measure", [DeepWalk(), DeepWalk(epochs=2, negative=5)], ids=["default", "negative"])
def test_vectors_depend_on_the_graph_and_the_ids_alone(measure):
    a, other = (naive.random_adjacency(15, 0.3, seed, weighted=True) for seed in range(2))
    frame, order = Frame([f"n{k}" for k in range(15)], False), np.random.default_rng(0).permutation(15)
    graphs = [Graph.from_dense(matrix, directed=False) for matrix in (a, other, a, a[order][:, order])]
    frames = [frame, frame, frame, Frame([frame.nodes[k] for k in order], False)]
    with ThreadPoolExecutor(2) as pool:
        first, different, again, reordered = pool.map(measure.embed, graphs, frames)
    assert np.array_equal(first, again) and np.array_equal(first[order], reordered)
    assert not np.allclose(first, different)
    assert first[:-1].any(axis=1).all() and not first[-1].any()


def test_gensim_is_imported_only_to_embed():
    code = "import sys, graphdist.measures.deepwalk.measure; sys.exit('gensim' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("window", [1, 2, 5, 6])
@pytest.mark.parametrize(("n", "directed"), [(12, False), (12, True), (210, False)])
def test_walk_pmi_matches_its_formula(window, n, directed):
    a = naive.random_adjacency(n, 3 / n, window, directed, weighted=True)
    nodes, block = WalkPmi(window).embed(Graph.from_dense(a, directed=directed), Frame(range(n), directed))
    matrix = np.zeros((n, n))
    matrix[np.ix_(nodes, nodes)] = block
    np.testing.assert_allclose(matrix, naive.walk_pmi(a, window), rtol=1e-9)
