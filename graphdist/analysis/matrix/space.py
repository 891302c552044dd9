"""The graphs under one measure, whether or not their matrix fits in memory."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Cohesion, Floats, group_sizes, sum_by_group
from graphdist.analysis.matrix.distances import Distances, Neighbors

# The square matrix, its triangle and the linkage's copy of that take 16 bytes a cell: 40% of the budget.
_BUDGET_PER_CELL = 40
_SAMPLE_WHEN_STREAMING = 5000
_FEWEST_HELD = 100
_SMALL_GROUP = 20
_ROWS_AT_A_TIME = 256


class Space(Protocol):
    """The distances among `count` graphs. Those among the sorted positions `held` are in memory, as `matrix`."""

    count: int
    held: NDArray[Any]
    matrix: Floats
    neighbors: Neighbors

    def cohesions(self, groupings: Sequence[Codes]) -> list[Cohesion]:
        """Return the exact cohesion of each grouping, over all graphs."""

    def sums(self, codes: Codes, power: int) -> Floats:
        """Return each graph's sum of distance ** power to the members of each group."""


class HeldSpace:
    """A matrix that is whole in memory."""

    def __init__(self, matrix: Floats, neighbors: int) -> None:
        self.count = len(matrix)
        self.held = np.arange(self.count)
        self.matrix = matrix
        self.neighbors = Neighbors(np.zeros((self.count, neighbors), np.intp), np.zeros((self.count, neighbors)))
        for start in range(0, self.count if neighbors else 0, _ROWS_AT_A_TIME):
            self._find_neighbors(slice(start, start + _ROWS_AT_A_TIME), neighbors)

    def cohesions(self, groupings: Sequence[Codes]) -> list[Cohesion]:
        return [Cohesion(codes).add(sum_by_group(self.matrix, codes)) for codes in groupings]

    def sums(self, codes: Codes, power: int) -> Floats:
        return sum_by_group(self.matrix**power, codes)

    def _find_neighbors(self, rows: slice, count: int) -> None:
        block = self.matrix[rows].copy()
        np.fill_diagonal(block[:, rows], np.inf)
        # Of equally near graphs the earlier ones win, as they do in a stream.
        row, column = np.nonzero(block <= np.partition(block, count - 1)[:, count - 1, None])
        order = np.lexsort((block[row, column], row))
        nearest = column[order][np.searchsorted(row, np.arange(len(block)))[:, None] + np.arange(count)]
        self.neighbors.graphs[rows] = nearest
        self.neighbors.distances[rows] = np.take_along_axis(block, nearest, axis=1)


def open_space(distances: Distances, members: NDArray[Any], order: NDArray[Any], neighbors: int, memory: int) -> Space:
    """Read the distances among `members` once. If they do not fit, hold the first graphs of `order`."""
    if not len(members):
        return HeldSpace(np.zeros((0, 0)), 0)
    capacity = max(math.isqrt(memory // _BUDGET_PER_CELL), _FEWEST_HELD)
    if len(members) <= capacity:
        return HeldSpace(distances.matrix(None if len(members) == distances.count else members), neighbors)
    from graphdist.analysis.matrix.streamed import StreamedSpace

    held = np.sort(order[: min(capacity, _SAMPLE_WHEN_STREAMING)])
    return StreamedSpace(distances, members, held, neighbors, memory)


def sampling_order(count: int, labels: Codes | None = None) -> NDArray[Any]:
    """Return a seeded shuffle, whose start is a sample. Small groups stay together, so a person keeps both scans."""
    random = np.random.default_rng(0)
    keys = random.random(count)
    if labels is not None and len(sizes := group_sizes(labels)):
        small = (labels >= 0) & (sizes[labels] <= _SMALL_GROUP)
        keys[small] = random.random(len(sizes))[labels[small]]
    return np.argsort(keys, kind="stable")


def submatrix(space: Space, rows: NDArray[Any], columns: NDArray[Any] | None = None) -> Floats:
    """Return the distances among these held graphs, or from them to others."""
    places = np.searchsorted(space.held, rows)
    return space.matrix[np.ix_(places, places if columns is None else np.searchsorted(space.held, columns))]
