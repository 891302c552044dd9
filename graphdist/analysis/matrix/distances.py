"""The distances under one measure, as a stream that can be read more than once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Pairs(NamedTuple):
    """Some pairs of graphs by position, with first < second."""

    first: NDArray[Any]
    second: NDArray[Any]
    distance: NDArray[np.float64]


@dataclass(frozen=True)
class Distances:
    """Each unordered pair among `count` graphs exactly once, in no particular order."""

    count: int
    stream: Callable[[], Iterator[Pairs]]

    def matrix(self, members: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """Read the square matrix of all graphs, or of these positions in this order, in one pass."""
        size = self.count if members is None else len(members)
        square = np.zeros((size, size))
        place = np.full(self.count, -1, np.int32)
        place[slice(None) if members is None else members] = np.arange(size)
        for first, second, distance in self.stream():
            if members is not None:
                first, second = place[first], place[second]
                inside = (first >= 0) & (second >= 0)
                first, second, distance = first[inside], second[inside], distance[inside]
            square[first, second] = distance
            square[second, first] = distance
        return square


class Neighbors(NamedTuple):
    """Each graph's nearest others, nearest first."""

    graphs: NDArray[Any]
    distances: NDArray[np.float64]
