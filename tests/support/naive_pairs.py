"""The slow, obvious formulas of the measures for correlation matrices and of those that compare overall shape."""

from collections import Counter
from functools import cache

import networkx as nx
import numpy as np
from scipy import stats
from scipy.integrate import quad
from scipy.linalg import eigvalsh
from scipy.optimize import brentq
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import canberra


def matrix_function(function, matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors @ np.diag(function(values)) @ vectors.T


def definite(a, ridge=0.25):
    correlations = (a + a.T) / 2
    np.fill_diagonal(correlations, 1)
    return matrix_function(lambda values: np.maximum(values, 0) + ridge, correlations)


def reference(adjacencies, ridge=0.25):
    """The log-Euclidean mean of the distinct graphs that have an edge."""
    distinct = list({(a + 0.0).tobytes(): a for a in adjacencies if a.any()}.values()) or adjacencies[:1]
    return matrix_function(np.exp, np.mean([matrix_function(np.log, definite(a, ridge)) for a in distinct], axis=0))


def tangents(adjacencies, ridge=0.25):
    whitening = matrix_function(lambda values: values**-0.5, reference(adjacencies, ridge))
    return [matrix_function(np.log, whitening @ definite(a, ridge) @ whitening) for a in adjacencies]


def log_euclidean(a, b, ridge=0.25):
    return np.linalg.norm(matrix_function(np.log, definite(a, ridge)) - matrix_function(np.log, definite(b, ridge)))


def geodesic(a, b, ridge=0.25):
    if np.array_equal(definite(a, ridge), definite(b, ridge)):
        return 0.0
    return np.linalg.norm(np.log(eigvalsh(definite(a, ridge), definite(b, ridge))))


def quantum_jsd(a, b):
    def density(part):
        part = (part + part.T) * (1 - np.eye(len(part)))
        return (np.diag(part.sum(axis=1)) - part) / part.sum() if part.any() else None

    def entropy(matrix):
        return stats.entropy(np.maximum(np.linalg.eigvalsh(matrix), 0), base=2)

    def distance(rho, sigma):
        if rho is None or sigma is None:
            return float(rho is not sigma)
        return max(entropy((rho + sigma) / 2) - (entropy(rho) + entropy(sigma)) / 2, 0) ** 0.5

    return sum(distance(density(np.maximum(sign * a, 0)), density(np.maximum(sign * b, 0))) for sign in (1, -1))


def polynomial(a, b, hops=5, alpha=1.0):
    n, power = len(a), np.linalg.matrix_power
    terms = [(power(a, k) - power(b, k)) / max(n - 1, 1) ** (alpha * (k - 1)) for k in range(1, hops + 1)]
    return np.linalg.norm(sum(terms)) / n**2


def links(a, kind=nx.Graph):
    return nx.from_numpy_array((a != 0) & ~np.eye(len(a), dtype=bool), create_using=kind, edge_attr=None)


def jensen_shannon(first, second):
    p, q = (np.array([counts[key] for key in first | second]) / counts.total() for counts in (first, second))
    return (stats.entropy(p, p + q, base=2) + stats.entropy(q, p + q, base=2)) / 2


def degree_divergence(a, b):
    return jensen_shannon(*(Counter(degree for _, degree in links(x, nx.DiGraph).degree) for x in (a, b)))


def portrait(a, b):
    def pairs(x):
        shells = [Counter(lengths.values()) for _, lengths in nx.all_pairs_shortest_path_length(links(x, nx.DiGraph))]
        joint = Counter()
        for hops, connected_pairs in sum(shells, Counter()).items():
            for shell in shells:
                joint[hops, shell[hops]] += connected_pairs
        return joint

    return jensen_shannon(pairs(a), pairs(b))


def netsimile(a, b):
    def features(graph, node):
        ego, clustering = {node, *graph[node]}, nx.clustering(graph)
        return [
            graph.degree[node],
            clustering[node],
            np.mean([graph.degree[other] for other in graph[node]] or [0]),
            np.mean([clustering[other] for other in graph[node]] or [0]),
            graph.subgraph(ego).number_of_edges(),
            nx.cut_size(graph, ego, set(graph) - ego),
            len(nx.node_boundary(graph, ego)),
        ]

    def signature(graph):
        for values in np.array([features(graph, node) for node in graph]).T:
            shape = [stats.skew(values), stats.kurtosis(values)] if np.ptp(values) > 1e-12 else [0, 0]
            yield from np.round([np.median(values), values.mean(), values.std(), *shape], 11)

    return canberra(list(signature(links(a))), list(signature(links(b))))


@cache
def _between_frequencies(first, second, width):
    def density(frequencies):
        frequencies = np.array(frequencies)
        area = np.sum(np.pi / 2 + np.arctan(frequencies / width))
        return lambda omega: np.sum(width / ((omega - frequencies) ** 2 + width**2)) / area

    if first == second:
        return 0.0
    one, other, last = density(first), density(second), max(*first, *second) + 1
    spans = [(0, last), (last, np.inf)]
    return sum(quad(lambda x: (one(x) - other(x)) ** 2, *span, limit=500, epsabs=1e-13)[0] for span in spans) ** 0.5


def ipsen_mikhailov(a, b, width=0.08):
    spectra = (np.round(eigvalsh(laplacian((1.0 * (x != 0) + (x.T != 0)) / 2))[1:], 12) for x in (a, b))
    return _between_frequencies(*sorted(tuple(np.sqrt(np.abs(values))) for values in spectra), width)


def him(a, b, mix=1.0):
    if (n := len(a)) == 1:
        return 0.0
    width = brentq(lambda width: _between_frequencies((0.0,) * (n - 1), (n**0.5,) * (n - 1), width) - 1, 0.1, 1)
    hamming = np.mean(((a != 0) != (b != 0))[~np.eye(n, dtype=bool)])
    return np.sqrt((hamming**2 + mix * ipsen_mikhailov(a, b, width) ** 2) / (1 + mix))


FORMULAS = {
    formula.__name__.replace("_", "-"): formula
    for formula in (
        log_euclidean,
        geodesic,
        quantum_jsd,
        polynomial,
        degree_divergence,
        portrait,
        netsimile,
        ipsen_mikhailov,
        him,
    )
}
