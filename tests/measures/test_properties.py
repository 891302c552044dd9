"""What holds for every registered measure."""

import pickle

import numpy as np
import pytest

from graphdist.distances.graph_set import GraphSet
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.route import FittedMeasure
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.measures.registry import BUILT_IN, parse_measure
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

VARIANTS = [
    "deltacon:epsilon=0.001",
    "deltacon:groups=3",
    "diffusion:time=0.01",
    "diffusion:time=30",
    "gsim:hops=2",
    "simrank:compare=euclidean",
    "simrank:compare=l1,decay=0.6,iterations=1",
    "simrank:compare=frobenius",
    "sfe:compare=cosine",
    "sfe:compare=l1",
    "simrank:balance=0.4",
    "tangent:compare=frobenius",
]
N = 7

pytestmark = pytest.mark.parametrize("spec", [*BUILT_IN, *VARIANTS])
both_ways = pytest.mark.parametrize("directed", [False, True], ids=["undirected", "directed"])


def collection(directed, weights, seed=0):
    """Graphs with loops and an isolated node, then one edge away from the first, a copy of it, and the empty graph."""
    graphs = [random_adjacency(N, p, seed + k, directed, weights != "none") for k, p in enumerate([0.5, 0.2, 0.9])]
    if weights == "signed":
        signs = 1 - 2 * random_adjacency(N, 0.4, seed + 9, directed)
        graphs = [graphs[0] * signs, -graphs[1], graphs[2]]
    return [*graphs, toggled(graphs[0], directed), graphs[0].copy(), np.zeros((N, N))]


@both_ways
@pytest.mark.parametrize("weights", ["none", "heavy-tailed", "signed"])
def test_agrees_with_the_naive_formula(spec, directed, weights):
    found = assert_accurate(spec, collection(directed, weights), directed)
    assert found[0, 4] == 0
    # Undirected rows of sfe are all parallel. NetSimile ignores direction, and the toggled edge has a reverse.
    assert found[0, 3] > 0 or spec == "sfe:compare=cosine" or (spec == "netsimile" and directed)
    assert (found == found.T).all() and not found.diagonal().any()


def test_regular_and_degenerate_shapes(spec):
    halves = np.kron(np.eye(2), clique(3))
    assert_accurate(spec, [clique(6), clique(6, 3.0), ring(6), star(6), halves, np.eye(6), np.zeros((6, 6))], False)


@both_ways
def test_one_node(spec, directed):
    assert_accurate(spec, [np.array([[weight]]) for weight in (0.0, 1.0, 2.5, -1.0)], directed)


@both_ways
def test_graphs_with_no_edge(spec, directed):
    assert not computed(spec, [np.zeros((3, 3))] * 2, directed).any()


@both_ways
def test_order_engine_and_budget_change_nothing(spec, directed):
    graphs = collection(directed, "signed", seed=20)
    wanted, sizes = expected(spec, graphs, directed)
    order = np.random.default_rng(0).permutation(len(graphs))
    for engine in (EmbeddedEngine(cores=1), EmbeddedEngine(memory=64 << 20, cores=3)):
        found = computed(spec, [graphs[k] for k in order], directed, engine)
        assert_within_rule(spec, found, wanted[np.ix_(order, order)], sizes[order])


def test_two_lists_give_a_corner_of_the_whole(spec):
    measure, frame, graphs = prepared(spec, collection(True, "signed"), True)
    whole = distance_matrix(None, measure, frame, graphs)
    engine = EmbeddedEngine()
    held = GraphSet.in_memory(engine, graphs)
    fitted = FittedMeasure.fit(engine, measure, frame, held)
    corner = fitted.compare(held.take(np.arange(2, len(graphs))), held.take(np.arange(2)), among_new=False).matrix()
    np.testing.assert_allclose(corner, whole[2:, :2], rtol=1e-5)


def test_the_flag_tells_whether_new_nodes_change_distances(spec):
    def unchanged(directed):
        graphs = collection(directed, "heavy-tailed")
        grown = [np.pad(a, (0, 3)) for a in graphs]
        return np.allclose(computed(spec, graphs, directed), computed(spec, grown, directed), rtol=1e-5, atol=0)

    # New nodes rescale PageSim's matrix: `cosine` does not see that, but stored embeddings would.
    assert (unchanged(False) and unchanged(True)) == (parse_measure(spec).survives_new_nodes or spec == "pagesim")


def test_renumbering_changes_nothing_unless_draws_are_made_by_node(spec):
    graphs, order = collection(True, "heavy-tailed"), np.random.default_rng(1).permutation(N)
    renumbered = computed(spec, [a[np.ix_(order, order)] for a in graphs], True)
    if spec == "deepwalk" or "groups" in spec:
        assert not np.allclose(renumbered, computed(spec, graphs, True))
    else:
        assert_within_rule(spec, renumbered, *expected(spec, graphs, True))


def test_states_its_treatment_and_travels(spec):
    measure = parse_measure(spec)
    assert all(measure.treatment) and measure.__doc__.splitlines()[0].endswith(".")
    assert pickle.loads(pickle.dumps(measure)) == measure
