"""Find the nodes and edges in which a graph differs from the graphs of its baseline."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.graphs.graph import Graph

_MOST_NODES = 20
# A node is named if it changed by at least this share of what the first one did.
_SMALLEST_SHARE = 1 / 3
_DIRECTIONS = {"burst": 1, "drop": -1}


class WeightChanges(NamedTuple):
    """A row for each node or edge, the largest change first. `usual` is the mean weight in the baseline."""

    ends: NDArray[np.intp]  # a node, or the source and the target of an edge
    weight: Floats
    usual: Floats
    change: Floats  # the squared difference of root weights, less what noise accounts for

    def take(self, rows: NDArray[np.intp]) -> WeightChanges:
        return WeightChanges(self.ends[rows], self.weight[rows], self.usual[rows], self.change[rows])

    def rows(self, most: int | None = None) -> Iterator[tuple[Any, float, float]]:
        return zip(self.ends[:most].tolist(), self.weight[:most].tolist(), self.usual[:most].tolist(), strict=True)


def find_changes(
    graph: Graph, baseline: Sequence[Graph], reason: str | None, first_nodes: Sequence[int]
) -> tuple[WeightChanges, WeightChanges]:
    """Rank the nodes and the edges by their change, up for a burst, down for a drop, and otherwise either way.

    Only the few nodes that changed most are kept, after `first_nodes`. Their edges come before the others.
    """
    graphs = [graph, *baseline]
    keys, slots = np.unique(
        np.concatenate([each.sources.astype(np.intp) << 32 | each.targets for each in graphs]), return_inverse=True
    )
    table = np.zeros((len(graphs), len(keys)))
    rows = np.repeat(np.arange(len(graphs)), [each.edges for each in graphs])
    table[rows, slots] = np.concatenate([each.values for each in graphs])
    roots = np.sign(table) * np.sqrt(np.abs(table))
    count = max(len(baseline), 1)
    usual, usual_root = table[1:].sum(axis=0) / count, roots[1:].sum(axis=0) / count
    change = (roots[0] - usual_root) ** 2
    if reason in _DIRECTIONS:
        change *= np.sign(np.abs(roots[0]) - np.abs(usual_root)) == _DIRECTIONS[reason]
    if count > 1:
        # About half of the noise goes in any one direction.
        change -= roots[1:].var(axis=0, ddof=1) * (1 + 1 / count) / (2 if reason in _DIRECTIONS else 1)
    edges = WeightChanges(np.column_stack([keys >> 32, keys & 0xFFFFFFFF]), table[0], usual, change)

    ids, ends = np.unique(edges.ends, return_inverse=True)
    # A loop counts once.
    counted = np.column_stack([np.ones(len(keys)), ends[:, 0] != ends[:, 1]])
    nodes = WeightChanges(ids, *(np.bincount(ends.ravel(), (each[:, None] * counted).ravel()) for each in edges[1:]))
    ranked = np.argsort(-nodes.change, kind="stable")
    ranked = ranked[nodes.change[ranked] > _SMALLEST_SHARE * nodes.change.max(initial=0)]
    first = [place for node in first_nodes for place in np.flatnonzero(ids == node)]
    nodes = nodes.take(np.array(list(dict.fromkeys([*first, *ranked[:_MOST_NODES]]))[:_MOST_NODES], np.intp))

    changed = np.flatnonzero(change > 0)
    named_ends = np.isin(edges.ends[changed], nodes.ends).sum(axis=1)
    return nodes, edges.take(changed[np.lexsort((-change[changed], -named_ends))])
