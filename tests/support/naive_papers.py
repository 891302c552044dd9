"""The slow, obvious formulas of the papers' measures, on dense float64 adjacency matrices."""

from itertools import pairwise, permutations

import networkx as nx
import numpy as np


def row_normalised(a):
    strength = a.sum(axis=1, keepdims=True)
    return a / np.where(strength > 0, strength, 1)


def pagerank(a):
    n = len(a)
    walk = np.where(a.sum(axis=1, keepdims=True) > 0, row_normalised(a), 1 / n)
    return np.linalg.solve(np.eye(n) - 0.85 * walk.T, np.full(n, 0.15 / n))


def gsim(a, alpha=0.8, balance=0.5, centrality="pagerank", hops=None):
    def term(a):
        step = alpha * row_normalised(a)
        if hops is None:
            reach = np.linalg.inv(np.eye(len(a)) - step)
        else:
            reach = sum(np.linalg.matrix_power(step, length) for length in range(hops + 1))
        weights = {"pagerank": pagerank(a), "degree": a.sum(0) + a.sum(1), "uniform": np.ones(len(a))}[centrality]
        return reach.T @ np.diag(weights / (weights.sum() or 1)) @ reach

    return balance * term(a) + (1 - balance) * term(a.T)


def joined_layers(layers, coupling=1.0):
    count, n = len(layers), len(layers[0])
    joined = coupling * np.kron(1 - np.eye(count), np.eye(n))
    for k, layer in enumerate(layers):
        joined[k * n : (k + 1) * n, k * n : (k + 1) * n] = layer
    return joined


def layer_similarity(layers, coupling=1.0, **parameters):
    count, n = len(layers), len(layers[0])
    return gsim(joined_layers(layers, coupling), **parameters).reshape(count, n, count, n).mean(axis=(1, 3))


def pagesim(a, hops=3, decay=0.8):
    n, step = len(a), decay * row_normalised(a)
    received = np.diag(pagerank(a))
    for length in range(1, hops + 1):
        for path in permutations(range(n), length + 1):
            received[path[0], path[-1]] += received[path[0], path[0]] * np.prod([step[hop] for hop in pairwise(path)])
    least = np.minimum(received[:, :, None], received[:, None, :])
    most = np.maximum(received[:, :, None], received[:, None, :])
    return (least**2 / np.where(most > 0, most, 1)).sum(axis=0)


def walk_pmi(a, window=5):
    walk = row_normalised(a)
    near = sum((window - r + 1) / window * np.linalg.matrix_power(walk, r) for r in range(1, window + 1))
    counts = np.diag(a.sum(axis=1)) @ near
    counts = counts + counts.T
    counts /= counts.sum() or 1
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=1))
    return np.log1p(counts / np.where(expected > 0, expected, 1))


def random_adjacency(n, density, seed, directed=False, weighted=False):
    """With loops; the last node is isolated."""
    random = np.random.default_rng(seed)
    a = (random.random((n, n)) < density) * (random.lognormal(0, 1.5, (n, n)) if weighted else 1.0)
    a[-1] = a[:, -1] = 0
    return a if directed else np.tril(a) + np.tril(a, -1).T


def egonet_counts(graph):
    """ReFeX's base features of a networkx graph."""

    def weight(edges):
        return sum(data.get("weight", 1) for *_, data in edges)

    rows = []
    for node in graph:
        ego = {node, *nx.all_neighbors(graph, node)}
        inside = weight(graph.subgraph(ego).edges(data=True))
        leaving = weight(nx.edge_boundary(graph, ego, data=True))
        if graph.is_directed():
            entering = weight(nx.edge_boundary(graph.reverse(copy=False), ego, data=True))
            strengths = weight(graph.out_edges(node, data=True)), weight(graph.in_edges(node, data=True))
            rows.append([*strengths, inside, leaving, entering])
        else:
            rows.append([weight(graph.edges(node, data=True)), inside, leaving])
    return np.array(rows, float)
