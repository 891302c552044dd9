"""tangent, log-euclidean and geodesic against pyriemann, and on matrices that are not positive definite."""

from dataclasses import replace

import numpy as np
import pytest
from pyriemann.geometry.distance import pairwise_distance
from pyriemann.geometry.mean import mean_logeuclid
from pyriemann.geometry.tangentspace import log_map_riemann

from graphdist.distances.pairwise import distance_matrix
from graphdist.errors import InputError
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from tests.support.accuracy import assert_accurate, clique, computed, fitted_frame, prepared, ring
from tests.support.naive_pairs import definite

SPECS = ["tangent", "tangent:compare=frobenius", "log-euclidean", "geodesic"]


def correlations(count, n, samples, seed=0):
    random = np.random.default_rng(seed)
    mixing = np.eye(n) + random.normal(size=(n, n)) / n**0.5
    matrices = [np.corrcoef(mixing @ random.normal(size=(n, samples))) for _ in range(count)]
    return [(matrix + matrix.T) / 2 for matrix in matrices]


KINDS = {
    "definite": lambda: correlations(6, 30, 200),
    "singular": lambda: correlations(6, 30, 8),
    "thresholded": lambda: [np.where(np.abs(c) > 0.3, c, 0) for c in correlations(6, 30, 12)],
    "absolute": lambda: [np.abs(c) for c in correlations(6, 30, 12)],
    "all alike, opposed and empty": lambda: [
        np.ones((30, 30)),
        -clique(30),
        np.zeros((30, 30)),
        ring(30),
        ring(30, 50),
    ],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", [*SPECS, "geodesic:ridge=0.002", "tangent:ridge=0.002"])
def test_agrees_with_the_naive_formula(spec, kind):
    assert_accurate(spec, KINDS[kind](), False)


@pytest.mark.parametrize("kind", ["definite", "singular", "thresholded"])
def test_pyriemann_agrees(kind):
    matrices = KINDS[kind]()
    stack = np.array([definite(matrix) for matrix in matrices])
    tangents = log_map_riemann(stack, mean_logeuclid(stack))
    wanted = {
        "tangent": 1 - np.corrcoef(tangents[:, *np.triu_indices(30, 1)]),
        "tangent:compare=frobenius": np.linalg.norm(tangents[:, None] - tangents, axis=(2, 3)),
        "log-euclidean": pairwise_distance(stack, metric="logeuclid"),
        "geodesic": pairwise_distance(stack, metric="riemann"),
    }
    pairs = np.triu_indices(len(stack), 1)
    for spec in SPECS:
        np.testing.assert_allclose(computed(spec, matrices, False)[pairs], wanted[spec][pairs], 1e-5, err_msg=spec)


@pytest.mark.parametrize("change", [1e-9, 1e-5, 1e-2])
def test_geodesic_keeps_its_digits_for_close_matrices(change):
    """Matrices that share their eigenvectors have a closed form."""
    found = computed("geodesic", [clique(20, 0.5), clique(20, 0.5 + change)], False)[0, 1]
    wanted = np.hypot(np.log1p(19 * change / 10.75), 19**0.5 * np.log1p(-change / 0.75))
    assert found == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize("spec", SPECS)
def test_what_float64_cannot_hold_is_refused(spec):
    with pytest.raises(InputError, match="--weights log"):
        computed(spec, [ring(9, 1e9), ring(9)], False)
    without_ridge = spec + (",ridge=0" if ":" in spec else ":ridge=0")
    with pytest.raises(InputError, match="larger ridge"):
        computed(without_ridge, correlations(3, 9, 4), False)
    assert_accurate(without_ridge, correlations(3, 9, 50), False)


def test_the_reference_follows_node_ids_when_the_index_changes():
    matrices = correlations(5, 8, 40)
    measure, frame, graphs = prepared("tangent:compare=frobenius", matrices, False)
    frame, order = fitted_frame(measure, frame, graphs), np.random.default_rng(0).permutation(10)
    grown = [Graph.from_dense(np.pad(matrix, (0, 2))[np.ix_(order, order)], directed=False) for matrix in matrices]
    moved = replace(Frame([str(node) for node in order], False), state=frame.state)
    wanted = distance_matrix(None, measure, frame, graphs)
    np.testing.assert_allclose(distance_matrix(None, measure, moved, grown), wanted, rtol=1e-5)
