"""The network-based statistic (Zalesky, Fornito and Bullmore 2010): connected sets of edges that pass a threshold."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.explain.edge_effects import EdgeTests
from graphdist.analysis.summary import SIGNIFICANT

_EDGES_AT_A_TIME = 1 << 20
_ALWAYS_LISTED = 5


class Component(NamedTuple):
    edges: NDArray[np.int64]
    p: float


def components(tests: EdgeTests, ends: Callable[[NDArray[Any]], tuple[Any, Any]]) -> list[Component]:
    """Return the significant components and a few more, the largest first. `ends` gives the two nodes of each edge.

    A component's p is the share of the permutations that have one as large anywhere. Its size is its number of edges,
    and its mean statistic breaks ties. Edges connect whatever their direction, and whichever way they change.
    """
    order = np.argsort(tests.strong_permutations, kind="stable")
    permutations, count = tests.strong_permutations[order], len(tests.largest)
    starts, largest = np.searchsorted(permutations, np.arange(count + 1)), np.zeros(count)
    if not starts[1]:
        return []
    step = max(_EDGES_AT_A_TIME * count // len(order), 1)
    for first in range(0, count, step):
        if len(rows := order[starts[first] : starts[min(first + step, count)]]):
            owners, sizes = _connected(tests, rows, ends)
            np.maximum.at(largest, tests.strong_permutations[rows], sizes[owners])
    observed = order[: starts[1]]
    owners, sizes = _connected(tests, observed, ends)
    p = (count - np.searchsorted(np.sort(largest), sizes - 1e-6)) / count
    listed = np.argsort(-sizes, kind="stable")[: max(_ALWAYS_LISTED, np.count_nonzero(p <= SIGNIFICANT))]
    return [Component(tests.strong_edges[observed[owners == k]], float(p[k])) for k in listed]


def _connected(
    tests: EdgeTests, rows: NDArray[Any], ends: Callable[[NDArray[Any]], tuple[Any, Any]]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each edge's component and each component's size. Every permutation gets its own copy of the nodes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    copies = tests.strong_permutations[rows].astype(np.int64) << 32
    nodes, links = np.unique(np.stack(ends(tests.strong_edges[rows])) + copies, return_inverse=True)
    graph = coo_array((np.ones(len(rows), bool), tuple(links)), shape=(len(nodes), len(nodes)))
    owners = connected_components(graph, directed=False)[1][links[0]]
    edges = np.bincount(owners)
    return owners, edges + np.bincount(owners, tests.strong_statistics[rows]) / edges / 2
