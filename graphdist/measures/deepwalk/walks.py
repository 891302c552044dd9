"""Weighted random walks, in bulk."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.numerics.jit import kernel
from graphdist.numerics.links import links_of, walk_along

_STEPS_AT_ONCE = 1 << 16


class Walks:
    """The same seeded walks on every pass: in each round, one from every node with an out-link, in a shuffled order.

    A walk's random numbers depend on its round and start and not on the graph, so like graphs give like walks.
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
                nodes, lengths = _walked(starts, ends, thresholds, origins, random.random((len(origins), self._length)))
                for walk, length in zip(nodes.tolist(), lengths.tolist(), strict=True):
                    if length > 1:
                        yield walk if length == self._length else walk[:length]


@kernel()
def _running_shares(starts: Any, shares: Any) -> Any:
    running = np.empty_like(shares)
    for node in range(len(starts) - 1):
        running[starts[node] : starts[node + 1]] = np.cumsum(shares[starts[node] : starts[node + 1]])
    return running


@kernel()
def _walked(starts: Any, ends: Any, thresholds: Any, origins: Any, draws: Any) -> tuple[Any, Any]:
    nodes, lengths = np.zeros(draws.shape, np.int64), np.ones(len(origins), np.int64)
    nodes[:, 0] = origins
    for walk in range(len(origins)):
        for step in range(1, draws.shape[1]):
            first, last = np.int64(starts[nodes[walk, step - 1]]), np.int64(starts[nodes[walk, step - 1] + 1]) - 1
            if last < first:
                break
            nodes[walk, step] = ends[first + np.searchsorted(thresholds[first:last], draws[walk, step], side="right")]
            lengths[walk] += 1
    return nodes, lengths
