"""The accuracy rule, and what it is applied to."""

import numpy as np

from graphdist.distances.graph_set import GraphSet
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.route import FittedMeasure
from graphdist.distances.rows import as_dense
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parameters, parse_measure
from tests.support import naive

# These have no closed form, so the shared stages are held to a naive comparison of the measure's own matrices.
LEARNED = {"refex", "rolx", "deepwalk"}


def prepared(spec, adjacencies, directed):
    measure, graphs = parse_measure(spec), [Graph.from_dense(a, directed=directed) for a in adjacencies]
    return measure, Frame([str(node) for node in range(graphs[0].n)], directed), graphs


def fitted_frame(measure, frame, graphs):
    engine = EmbeddedEngine()
    return FittedMeasure.fit(engine, measure, frame, GraphSet.in_memory(engine, graphs)).frame


def computed(spec, adjacencies, directed, engine=None):
    return distance_matrix(engine, *prepared(spec, adjacencies, directed))


def expected(spec, adjacencies, directed):
    """The distances, and each graph's distance from the empty graph."""
    name, with_empty = spec.partition(":")[0], [*adjacencies, np.zeros_like(adjacencies[0])]
    if name in LEARNED:
        measure, frame, graphs = prepared(spec, adjacencies, directed)
        frame = fitted_frame(measure, frame, graphs)

        def matrix_of(part):
            if not part.any():
                return np.zeros((frame.n, measure.form(frame).width))
            return as_dense(measure.embed(Graph.from_dense(part, directed=directed), frame)).astype(float)

        matrices = [naive.sign_stacked(matrix_of, a) for a in with_empty]
        distances = naive.all_pairs(matrices, naive.COMPARISONS[measure.comparison])
    else:
        given = {key: value for key, value in parameters(parse_measure(spec)).items() if f"{key}=" in spec}
        distances = naive.distances(name, with_empty, directed, **given)
    return distances[:-1, :-1], np.ones(len(adjacencies)) if name == "correlation" else distances[-1, :-1]


def assert_within_rule(spec, found, wanted, sizes):
    """|error| ≤ 1e-5·d + 1e-6·size; under `cosine`, for √d."""
    assert np.isfinite(found).all() and (found >= 0).all()
    if parse_measure(spec).comparison == "cosine":
        found, wanted, sizes = np.sqrt(found), np.sqrt(wanted), np.sqrt(sizes)
    # The last term is the naive formula's own rounding.
    allowed = 1e-5 * wanted + 1e-6 * np.maximum.outer(sizes, sizes) + 1e-14
    worst = np.unravel_index(np.argmax(np.abs(found - wanted) / allowed), found.shape)
    assert abs(found[worst] - wanted[worst]) <= allowed[worst], (worst, found[worst], wanted[worst], allowed[worst])


def assert_accurate(spec, adjacencies, directed, engine=None):
    found = computed(spec, adjacencies, directed, engine)
    assert_within_rule(spec, found, *expected(spec, adjacencies, directed))
    return found


def toggled(a, directed, source=1, target=0):
    """The graph one edge away."""
    b = a.copy()
    b[source, target] = 0 if a[source, target] else 1
    if not directed:
        b[target, source] = b[source, target]
    return b


def ring(n, weight=1.0, directed=False):
    onward = weight * np.roll(np.eye(n), 1, axis=1)
    return onward if directed else onward + onward.T


def clique(n, weight=1.0):
    return weight * (1 - np.eye(n))


def star(n):
    a = np.zeros((n, n))
    a[0, 1:] = a[1:, 0] = 1
    return a
