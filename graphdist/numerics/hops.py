"""Counting the nodes at each number of hops, by breadth-first search."""

from typing import Any

import numpy as np

from graphdist.numerics.jit import kernel


@kernel()
def portrait(starts: Any, ends: Any) -> tuple[Any, Any]:
    """Count the nodes that have k nodes at l hops. Return the keys l·2³² + k, in no order, and their counts."""
    queue, seen, sizes = _search_space(starts)
    counts, farthest = {1: len(queue)}, np.zeros(len(queue), np.int64)
    for source in range(len(queue)):
        farthest[source] = _search(starts, ends, source, len(queue), queue, seen, sizes)
        for hops in range(1, farthest[source] + 1):
            key = hops << 32 | sizes[hops]
            counts[key] = counts.get(key, 0) + 1
    for hops, finished in enumerate(np.cumsum(np.bincount(farthest))[:-1]):
        if finished:
            counts[(hops + 1) << 32] = finished
    return np.array(list(counts.keys())), np.array(list(counts.values()))


@kernel()
def nodes_at_two_hops(starts: Any, ends: Any) -> Any:
    """Count, for each node, the nodes that are exactly two hops away."""
    queue, seen, sizes = _search_space(starts)
    counts = np.zeros(len(queue))
    for source in range(len(queue)):
        if _search(starts, ends, source, 2, queue, seen, sizes) == 2:
            counts[source] = sizes[2]
    return counts


@kernel()
def _search_space(starts: Any) -> tuple[Any, Any, Any]:
    n = len(starts) - 1
    return np.empty(n, np.uint32), np.full(n, -1), np.empty(n + 1, np.int64)


@kernel()
def _search(starts: Any, ends: Any, source: int, most_hops: int, queue: Any, seen: Any, sizes: Any) -> int:
    """Set sizes[l] to the number of nodes at l hops from the source, and return the largest l that has any."""
    queue[0], seen[source] = source, source
    hops, visited, found = 0, 0, 1
    while hops < most_hops:
        before = found
        while visited < before and found < len(queue):
            for link in range(starts[queue[visited]], starts[queue[visited] + 1]):
                if seen[ends[link]] != source:
                    queue[found], seen[ends[link]] = ends[link], source
                    found += 1
            visited += 1
        if found == before:
            break
        hops += 1
        sizes[hops] = found - before
    return hops
