"""Weighted random walks, in bulk."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.numerics.jit import kernel
from graphdist.numerics.links import links_of, walk_along

_STEPS_AT_ONCE = 1 << 16


class Walks:
    """Yields the same seeded walks on every pass: in each round, one from every node with an out-link, shuffled.

    A walk's random numbers depend on its round and start and not on the graph, so similar graphs give similar walks.
    At a dead end a walk returns to its start. If it stopped there, the walks of an acyclic graph would be too short to
    move the vectors from their initial values, which are the same in every graph.
    """

    def __init__(self, graph: Graph, rounds: int, length: int, seed: int) -> None:
        self._walk = walk_along(links_of(graph))
        self._rounds, self._length, self._seed = rounds, length, seed

    def __len__(self) -> int:
        return self._rounds * int(np.count_nonzero(np.diff(self._walk.starts)))

    def __iter__(self) -> Iterator[list[int]]:
        starts, ends, shares = self._walk
        thresholds, random = _running_shares(starts, shares), np.random.default_rng(self._seed)
        at_once = max(1, _STEPS_AT_ONCE // self._length)
        for _ in range(self._rounds):
            order = random.permutation(self._walk.n)
            for done in range(0, len(order), at_once):
                origins = order[done : done + at_once]
                draws, linked = random.random((len(origins), self._length)), starts[origins + 1] > starts[origins]
                yield from _walked(starts, ends, thresholds, origins[linked], draws[linked]).tolist()


@kernel()
def _running_shares(starts: Any, shares: Any) -> Any:
    running = np.empty_like(shares)
    for node in range(len(starts) - 1):
        running[starts[node] : starts[node + 1]] = np.cumsum(shares[starts[node] : starts[node + 1]])
    return running


@kernel()
def _walked(starts: Any, ends: Any, thresholds: Any, origins: Any, draws: Any) -> Any:
    nodes = np.empty(draws.shape, np.int64)
    for walk, origin in enumerate(origins):
        node = nodes[walk, 0] = origin
        for step in range(1, draws.shape[1]):
            first, last = np.int64(starts[node]), np.int64(starts[node + 1]) - 1
            if last < first:
                node = origin
            else:
                node = np.int64(ends[first + np.searchsorted(thresholds[first:last], draws[walk, step], side="right")])
            nodes[walk, step] = node
    return nodes
