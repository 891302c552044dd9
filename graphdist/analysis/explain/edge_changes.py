"""At which edges two sets of graphs differ. A set may be a single graph."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph, edge_keys, key_ends

_MERGE_AT = 1 << 20


class EdgeChange(NamedTuple):
    source: int
    target: int
    first: float  # the mean weight in the first set
    second: float
    effect: float | None  # between groups, R²: the share of the weight's variance that lies between them


def edge_changes(graphs: Iterable[tuple[bool, Graph]], top: int) -> list[EdgeChange]:
    """The edges that differ most: by effect size between two groups, and otherwise by weight.

    Each graph comes with whether it is in the first set. Memory follows the distinct edges, and not the graphs.
    """
    keys, sums, sizes = _weight_sums(graphs)
    first, second = sums[0] / sizes[0], sums[1] / sizes[1]
    change = np.abs(first - second)
    effect = None
    if min(sizes) > 1:
        between = change**2 * sizes[0] * sizes[1] / sum(sizes)
        within = np.maximum(sums[2] - sizes[0] * first**2 - sizes[1] * second**2, 0)
        effect = np.divide(between, between + within, out=np.zeros(len(keys)), where=between > 0)
    # Means of equal weights differ by rounding.
    changed = np.flatnonzero(change > 1e-12 * np.abs(first))
    ranks = [-change[changed]] if effect is None else [-change[changed], -effect[changed].round(9)]
    sources, targets = key_ends(keys)
    return [
        EdgeChange(
            int(sources[k]),
            int(targets[k]),
            float(first[k]),
            float(second[k]),
            None if effect is None else float(effect[k]),
        )
        for k in changed[np.lexsort(ranks)[:top]]
    ]


def _weight_sums(graphs: Iterable[tuple[bool, Graph]]) -> tuple[NDArray[Any], NDArray[np.float64], list[int]]:
    """The distinct edges; for each its summed weight in either set, and its summed square; and the sets' sizes."""
    keys, sums, sizes = [], [], [0, 0]
    merged = waiting = 0
    for in_first, graph in graphs:
        sizes[not in_first] += 1
        weights = graph.values
        keys.append(edge_keys(graph.sources, graph.targets, wide=True))
        sums.append(np.stack([weights * in_first, weights * (not in_first), weights**2]))
        waiting += graph.edges
        if waiting > max(merged, _MERGE_AT):
            distinct, totals = _merge(keys, sums)
            keys, sums = [distinct], [totals]
            merged, waiting = len(distinct), 0
    return *_merge(keys, sums), sizes


def _merge(keys: list[NDArray[Any]], sums: list[NDArray[Any]]) -> tuple[NDArray[Any], NDArray[Any]]:
    distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
    return distinct, np.stack([np.bincount(places, row, len(distinct)) for row in np.hstack(sums)])
