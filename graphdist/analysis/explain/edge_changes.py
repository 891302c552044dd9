"""Finds the edges whose weight differs most between one graph and another, or the mean of a few others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphdist.graphs.graph import Graph, edge_keys, key_ends


class EdgeMeans(NamedTuple):
    """An edge and its mean weight in each of two sets of graphs."""

    source: int
    target: int
    first: float
    second: float


def edge_changes(first: Sequence[Graph], second: Sequence[Graph], top: int) -> list[EdgeMeans]:
    graphs = [*first, *second]
    keys = np.concatenate([edge_keys(graph.sources, graph.targets, wide=True) for graph in graphs])
    distinct, places = np.unique(keys, return_inverse=True)
    weights, split = np.concatenate([graph.values for graph in graphs]), sum(graph.edges for graph in first)
    one = np.bincount(places[:split], weights[:split], len(distinct)) / len(first)
    other = np.bincount(places[split:], weights[split:], len(distinct)) / len(second)
    change = np.abs(one - other)
    # Means of equal weights differ by rounding.
    changed = np.flatnonzero(change > 1e-12 * np.abs(one))
    largest = changed[np.argsort(-change[changed], kind="stable")[:top]]
    return list(
        map(EdgeMeans, *(column[largest].tolist() for column in (*key_ends(distinct), one, other)), strict=True)
    )
