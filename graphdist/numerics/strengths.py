"""The strengths of many graphs with few edges in one call, so that threads do not queue for the GIL."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from graphdist.graphs.graph import NARROW_NODES, Graph, edge_keys, key_ends
from graphdist.numerics.jit import kernel


def strength_entries(graphs: Sequence[Graph], n: int, directed: bool) -> Iterator[Graph]:
    """Yield the entries of each graph's n×2 matrix of in-strengths and out-strengths. Weights must be positive."""
    sources, targets = (
        np.concatenate(ends, dtype=np.int64) for ends in zip(*(key_ends(g.keys) for g in graphs), strict=True)
    )
    weights, bounds = np.concatenate([g.values for g in graphs]), np.cumsum([0, *(g.edges for g in graphs)])
    places, strengths = _sum_by_node(sources, targets, weights, bounds, directed, np.zeros(2 * n))
    keys = edge_keys(places >> 1, places & 1, wide=n > NARROW_NODES)
    return (Graph(n, True, keys[start:stop], strengths[start:stop]) for start, stop in pairwise(bounds.tolist()))


@kernel()
def _sum_by_node(sources: Any, targets: Any, weights: Any, bounds: Any, directed: bool, sums: Any) -> tuple[Any, Any]:
    """Return each graph's filled places in the flat matrix, in order, and their values. Update `bounds` to match."""
    most = (2 if directed else 4) * len(weights)
    places, strengths = np.empty(most, np.int64), np.empty(most)
    count = first_edge = 0
    for graph in range(1, len(bounds)):
        start = count
        for edge in range(first_edge, bounds[graph]):
            source, target = sources[edge], targets[edge]
            filled = (2 * target, 2 * source + 1, 2 * source, 2 * target + 1)
            for k in range(2 if directed or source == target else 4):
                if sums[filled[k]] == 0:
                    places[count] = filled[k]
                    count += 1
                sums[filled[k]] += weights[edge]
        places[start:count].sort()
        for entry in range(start, count):
            strengths[entry], sums[places[entry]] = sums[places[entry]], 0
        first_edge, bounds[graph] = bounds[graph], count
    return places[:count], strengths[:count]
