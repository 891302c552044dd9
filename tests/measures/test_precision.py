"""Known values, graphs large enough for the compiled kernels, and graphs that float32 cannot take."""

import networkx as nx
import numpy as np
import pytest

from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.rows import as_dense
from graphdist.errors import InputError, UsageError
from graphdist.graphs.dense import DenseGraph, compact
from graphdist.measures.deltacon import relaxation
from graphdist.numerics.active import NodeBlock
from tests.support import naive
from tests.support.accuracy import (
    assert_accurate,
    assert_within_rule,
    clique,
    computed,
    expected,
    prepared,
    ring,
    star,
    toggled,
)
from tests.support.naive_papers import random_adjacency

PATH = np.eye(4, k=1) + np.eye(4, k=-1)
WALKS = ["deltacon", "deltacon:groups=9", "simrank", "simrank:compare=euclidean"]
OTHERS = ["ged", "frobenius", "jaccard", "correlation", "sfe", "resistance", "diffusion", "spectral", "netlsd"]


@pytest.mark.parametrize(
    ("spec", "value"),
    {
        "ged": 2,
        "deltacon": 0.3834903201,
        "deltacon:epsilon=0.25": 0.4932146568,
        "hamming": 1 / 6,
        "jaccard": 0.25,
        "resistance:bounded=false": 2.788866755,
        "netlsd": 0.8839759428,
    }.items(),
)
def test_a_path_against_the_path_with_a_chord(spec, value):
    assert computed(spec, [PATH, toggled(PATH, False, 2, 0)], False)[0, 1] == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize("spec", WALKS)
@pytest.mark.parametrize(
    ("n", "density", "directed", "weighted"),
    [
        (161, 0.05, True, True),
        (257, 0.9, False, True),
        (200, 0.9, True, False),
        (386, 0.05, False, False),
        (403, 0.004, False, True),
        (449, 0.05, True, True),
        (390, 0.7, False, True),
    ],
)
def test_each_way_of_computing(spec, n, density, directed, weighted):
    first, second = (random_adjacency(n, density, seed, directed, weighted) for seed in range(2))
    assert_accurate(spec, [first, toggled(first, directed), second], directed)


@pytest.mark.parametrize("spec", OTHERS)
@pytest.mark.parametrize("directed", [False, True])
def test_sizes_past_one_block(spec, directed):
    first, second = (random_adjacency(141, density, 0, directed, True) for density in (0.02, 0.6))
    assert_accurate(spec, [first, toggled(first, directed), second, toggled(second, directed)], directed)


@pytest.mark.parametrize(
    "spec", ["walk-pmi", "walk-pmi:window=2", "walk-pmi:window=7", "diffusion", "diffusion:time=5"]
)
@pytest.mark.parametrize("directed", [False, True])
def test_polynomials_of_sparse_and_of_dense_matrices(spec, directed):
    sparse, dense = (random_adjacency(211, density, 0, directed, True) for density in (0.03, 0.6))
    assert_accurate(spec, [sparse, toggled(sparse, directed), dense], directed)


@pytest.mark.parametrize("spec", ["deltacon", "simrank", "gsim", "gsim:balance=0.2,alpha=0.5"])
@pytest.mark.parametrize("directed", [False, True])
def test_stacks_of_small_graphs_equal_each_graph_alone(spec, directed):
    """There are several stacks, and one graph is too heavy for deltacon to stack."""
    adjacencies = [random_adjacency(70, 0.02 * (1 + seed % 9), seed, directed, True) for seed in range(60)]
    adjacencies[31] *= 1e5
    measure, frame, graphs = prepared(spec, adjacencies, directed)

    alone = measure._on_active_nodes if spec == "deltacon" else measure.embed

    def whole(embedding):
        if not isinstance(embedding, NodeBlock):
            return as_dense(embedding)
        matrix = measure.form(frame).empty_diagonal * np.eye(frame.n)
        matrix[np.ix_(embedding.nodes, embedding.nodes)] = embedding.matrix
        return matrix

    for graph, matrix in zip(graphs, measure.embed_each(graphs, frame), strict=True):
        np.testing.assert_allclose(whole(matrix), whole(alone(graph, frame)), rtol=1e-6, atol=1e-8)


def with_slow_corner(n, directed):
    """Sweeps look promising on the whole, and stall on one heavy clique."""
    a = random_adjacency(n, 0.004, 0, directed)
    a[:9, :9] = clique(9, 300.0)
    return a


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("make", "swept"),
    [
        (lambda n, directed: random_adjacency(n, 0.004, 0, directed) * 0.7, True),
        (lambda n, directed: ring(n, 1e-9, directed), True),
        (with_slow_corner, False),
        (lambda n, directed: sum(np.linalg.matrix_power(ring(n, 1.0, directed), k) for k in (1, 3)) * 9, None),
    ],
    ids=["sparse", "faint", "slow corner", "regular"],
)
def test_each_solver_of_grouped_deltacon(monkeypatch, make, swept, directed):
    outcomes = []
    relaxed = relaxation.relaxed
    monkeypatch.setattr(relaxation, "relaxed", lambda *given: outcomes.append(relaxed(*given)) or outcomes[-1])
    a = make(700, directed)
    assert_accurate("deltacon:groups=35", [a, toggled(a, directed, 30, 29)], directed)
    assert {found is not None for found in outcomes} == {swept} - {None}


def lone_pair(n):
    a = ring(n)
    a[:2] = a[:, :2] = 0
    a[0, 1] = a[1, 0] = 1e4
    return a


HARD = {
    "clique": clique,
    "heavy ring": lambda n: ring(n, 1e3),
    "very heavy ring": lambda n: ring(n, 1e7),
    "faint ring": lambda n: ring(n, 1e-6),
    "lone pair": lone_pair,
    "star": star,
    "small cliques": lambda n: np.kron(np.eye(3), clique(n // 3, 50.0)),
}


@pytest.mark.parametrize("shape", HARD)
@pytest.mark.parametrize(("specs", "n"), [(WALKS + OTHERS, 30), (WALKS[:3], 390)], ids=["small", "large"])
def test_ill_conditioned_graphs(specs, n, shape):
    a = HARD[shape](n)
    for spec in specs:
        assert_accurate(spec, [a, toggled(a, False, 3, 2)], False)


@pytest.mark.parametrize("spec", WALKS[:3])
def test_a_heavy_directed_ring(spec):
    a = ring(390, 1e3, directed=True)
    assert_accurate(spec, [a, toggled(a, True, 7, 2)], True)


@pytest.mark.parametrize("spec", WALKS[:2])
@pytest.mark.parametrize("n", [20, 390])
def test_what_float64_cannot_hold_is_refused(spec, n):
    with pytest.raises(InputError, match="--weights log"):
        computed(spec, [ring(n, 1e14), ring(n)], False)


def test_an_unsafe_epsilon_is_refused_with_a_safe_one():
    with pytest.raises(InputError, match=r"epsilon=0\.099 or less"):
        computed("deltacon:epsilon=0.5", [star(10), ring(10)], False)
    assert_accurate("deltacon:epsilon=0.099", [star(10), ring(10)], False)
    with pytest.raises(UsageError, match="between 0 and 1"):
        computed("deltacon:epsilon=1", [star(10)], False)


def test_ged_is_exact_for_whole_weights():
    graphs = list(np.random.default_rng(0).integers(-(2**24) + 1, 2**24, (5, 40, 40)).astype(float))
    assert (computed("ged", graphs, True) == naive.distances("ged", graphs, True)).all()


@pytest.mark.parametrize("other", [np.kron(np.eye(2), clique(2)), np.zeros((4, 4))])
def test_plain_resistance_needs_connected_graphs(other):
    with pytest.raises(InputError, match="connected"):
        computed("resistance:bounded=false", [PATH, other], False)


def test_resistance_across_twenty_orders_of_magnitude():
    """On a path, resistances just add up."""
    paths = [np.array([1e10, 1e-10, 1e10, 2.0, 1e-3]), np.array([1e10, 1e-10, 3.0, 1e9, 1e-3])]
    bounded = [
        1 / (1 + np.array([[np.sum(1 / weights[min(i, j) : max(i, j)]) for j in range(6)] for i in range(6)]))
        for weights in paths
    ]
    found = computed("resistance", [np.diag(weights, 1) + np.diag(weights, -1) for weights in paths], False)
    assert found[0, 1] == pytest.approx(np.linalg.norm(bounded[0] - bounded[1]), rel=1e-6)


def test_the_naive_formulas_agree_with_networkx():
    graph = nx.karate_club_graph()
    a, pairs = nx.to_numpy_array(graph), nx.resistance_distance(graph, weight="weight", invert_weight=False)
    np.testing.assert_allclose(naive.resistance(a, bounded=False)[5], [pairs[5][node] for node in graph], atol=1e-12)
    np.testing.assert_allclose(naive.spectral(a)[0], nx.normalized_laplacian_spectrum(graph), atol=1e-12)
    converged = nx.simrank_similarity(graph, source=0, importance_factor=0.8, tolerance=1e-9)
    np.testing.assert_allclose(naive.simrank(a, iterations=100)[0], [converged[node] for node in graph], atol=1e-4)


@pytest.mark.parametrize("balance", [0, 0.3])
@pytest.mark.parametrize(("n", "density"), [(20, 0.2), (120, 0.1), (170, 0.05), (170, 0.8)])
def test_p_rank_in_each_way_of_computing(balance, n, density):
    first, second = (random_adjacency(n, density, seed, True, True) for seed in range(2))
    assert_accurate(f"simrank:balance={balance}", [first, toggled(first, True), second], True)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("n", [60, 120, 270])
def test_deltacon_of_full_matrices_held_as_cells(n, directed):
    """One has both signs, one a faint negative part, and one is too heavy to stack. The others fail in float32."""
    noise = np.random.default_rng(0).normal(size=(n, n))
    noise = noise if directed else (noise + noise.T) / 2**0.5
    blocks = np.kron(np.eye(2) / 2 + 0.2, np.ones((n // 2, n // 2)))
    hard = [blocks, toggled(blocks, directed), 1e-7 * noise, 1.001e-7 * noise]
    matrices = [a.astype(np.float32).astype(float) for a in (noise, noise + 3, 1e5 * np.abs(noise), *hard)]
    measure, frame, graphs = prepared("deltacon", matrices, directed)
    graphs = list(map(compact, graphs))
    assert all(isinstance(graph, DenseGraph) for graph in graphs)
    found = distance_matrix(None, measure, frame, graphs)
    assert_within_rule("deltacon", found, *expected("deltacon", matrices, directed))


@pytest.mark.parametrize("n", [2, 3, 200])
def test_him_puts_the_empty_and_the_complete_graph_at_one(n):
    assert computed("him", [np.zeros((n, n)), clique(n)], False)[0, 1] == pytest.approx(1)
