"""ReFeX's features of one graph: counts over each node's egonet, and their sums and means over its neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.links import Links, links_of

# Past this share of all pairs, a matrix product finds the triangles sooner than a search.
_DENSE = 0.25
_FEWEST_NODES_FOR_BLAS = 100
# A boundary is a difference of sums; below this share of them it is rounding.
_ROUNDING = 1e-12


def neighbours_of(graph: Graph) -> Links:
    """List each node's neighbours in either direction, with the total weight of the edges between the two."""
    proper = graph.without_loops()
    if not graph.directed:
        return links_of(proper)
    forward = links_of(proper).sparse()
    both = forward + forward.T
    return Links(both.indptr.astype(np.uint64), both.indices.astype(np.uint32), both.data)


def base_features(graph: Graph, neighbours: Links) -> NDArray[np.float64]:
    """Compute out-strength, in-strength, and the weight inside, leaving and entering each node's egonet.

    An egonet is a node and its neighbours. An undirected graph has strength, inside and boundary. Each edge counts
    once, and so does a loop.
    """
    loops, looping = np.zeros(graph.n), np.flatnonzero(graph.sources == graph.targets)
    loops[graph.sources[looping]] = 1 if graph.weights is None else graph.weights[looping]
    if graph.n >= _FEWEST_NODES_FOR_BLAS and len(neighbours.ends) > _DENSE * graph.n**2:
        weights = neighbours.dense()
        linked = np.sign(weights)
        among = np.vecdot(linked @ weights, linked) / 2
    else:
        among = _weight_among_neighbours(*neighbours)
    strengths = np.column_stack(graph.strengths() if graph.directed else graph.strengths()[:1])
    return _egonet_features(*neighbours, strengths, loops, among)


@kernel()
def _weight_among_neighbours(starts: Any, ends: Any, weights: Any) -> Any:
    """Sum the weight of the edges among each node's neighbours, by listing the triangles.

    Links are followed only towards the end of higher degree, so the time is at most edges^1.5.
    """
    n, one = len(starts) - 1, np.uint64(1)
    degrees = starts[1:] - starts[:-1]
    tops, filled = np.zeros(n + 1, np.uint64), np.uint64(0)
    upward, upward_weights = np.empty(len(ends) // 2 + 1, np.uint32), np.empty(len(ends) // 2 + 1)
    for node in range(n):
        for link in range(starts[node], starts[node + 1]):
            other = ends[link]
            upward[filled], upward_weights[filled] = other, weights[link]
            filled += np.uint64((degrees[other] > degrees[node]) | ((degrees[other] == degrees[node]) & (other > node)))
        tops[node + 1] = filled
    among, to_low, closing = np.zeros(n), np.zeros(n), np.empty(n + 1, np.uint64)
    for low in range(n):
        for link in range(tops[low], tops[low + 1]):
            to_low[upward[link]] = upward_weights[link]
        for link in range(tops[low], tops[low + 1]):
            middle, found = upward[link], np.uint64(0)
            # Listed without a branch, which the processor could not predict.
            for far in range(tops[middle], tops[middle + one]):
                closing[found] = far
                found += np.uint64(to_low[upward[far]] != 0)
            opposite_low = opposite_middle = 0.0
            for triangle in range(found):
                high = upward[closing[triangle]]
                opposite_low += upward_weights[closing[triangle]]
                opposite_middle += to_low[high]
                among[high] += upward_weights[link]
            among[low] += opposite_low
            among[middle] += opposite_middle
        for link in range(tops[low], tops[low + 1]):
            to_low[upward[link]] = 0
    return among


@kernel(fastmath=REORDER_SUMS)
def _egonet_features(starts: Any, ends: Any, weights: Any, strengths: Any, loops: Any, among: Any) -> Any:
    sides = strengths.shape[1]
    features = np.empty((len(loops), 2 * sides + 1))
    for node in range(len(loops)):
        between, looped = among[node], loops[node]
        for link in range(starts[node], starts[node + 1]):
            between += weights[link]
            looped += loops[ends[link]]
        features[node, sides] = between + looped
        for side in range(sides):
            total = features[node, side] = strengths[node, side]
            for link in range(starts[node], starts[node + 1]):
                total += strengths[ends[link], side]
            # An undirected edge inside the egonet is in the strength of both its ends.
            boundary = total - looped - (3 - sides) * between
            features[node, sides + 1 + side] = boundary if boundary > _ROUNDING * total else 0
    return features


@kernel(fastmath=REORDER_SUMS)
def with_aggregates(starts: Any, ends: Any, base: Any, parents: Any, means: Any) -> Any:
    """Return a row for each feature: the base features, then the neighbours' sum or mean of each parent feature."""
    known, n = base.shape
    features = np.empty((known + len(parents), n))
    features[:known] = base
    sums = np.empty(n)
    for number, parent in enumerate(parents):
        if number == 0 or parent != parents[number - 1]:
            values = features[parent]
            for node in range(n):
                total = 0.0
                for link in range(starts[node], starts[node + 1]):
                    total += values[ends[link]]
                sums[node] = total
        for node in range(n):
            degree = starts[node + 1] - starts[node]
            features[known + number, node] = sums[node] / degree if means[number] and degree else sums[node]
    return features
