"""Exact sums and neighbours from passes over the stored pairs, when their matrix does not fit in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Cohesion, Floats
from graphdist.analysis.matrix.distances import Distances, Neighbors
from graphdist.compare.nearest import insert_nearer
from graphdist.numerics.jit import kernel

# A sum and the mean that is made from it take 16 bytes: a quarter of the budget.
_BUDGET_PER_SUM = 64


class StreamedSpace:
    """The graphs at `members` of a stream. A first pass gathers the held sample and every graph's neighbours."""

    def __init__(
        self, distances: Distances, members: NDArray[Any], held: NDArray[Any], neighbors: int, memory: int
    ) -> None:
        self.count = len(members)
        self.held = held
        self.matrix = np.zeros((len(held), len(held)))
        self.neighbors = Neighbors(np.zeros((self.count, neighbors), np.intp), np.full((self.count, neighbors), np.inf))
        self._distances = distances
        self._places = _places(members, distances.count)
        self._groups_at_a_time = max(memory // (_BUDGET_PER_SUM * self.count), 1)
        held_places = _places(held, self.count)
        for pairs in distances.stream():
            _gather(*pairs, self._places, held_places, self.matrix, *self.neighbors)

    def cohesions(self, groupings: Sequence[Codes]) -> list[Cohesion]:
        """Compute all cohesions in one pass, unless their groups are too many to sum at once."""
        cohesions = [Cohesion(codes) for codes in groupings]
        ends = np.cumsum([0, *(len(cohesion.sizes) for cohesion in cohesions)]).tolist()
        columns = np.column_stack(
            [np.where(codes >= 0, codes + start, -1) for codes, start in zip(groupings, ends, strict=False)]
        )
        for low in range(0, ends[-1], self._groups_at_a_time):
            high = min(low + self._groups_at_a_time, ends[-1])
            sums = self._sum(columns - low, high - low, power=1)
            for cohesion, start, end in zip(cohesions, ends, ends[1:], strict=False):
                if start < high and end > low:
                    cohesion.add(sums[:, max(start - low, 0) : end - low], max(low - start, 0))
        return cohesions

    def sums(self, codes: Codes, power: int) -> Floats:
        return self._sum(codes.reshape(-1, 1), codes.max() + 1, power)

    def _sum(self, columns: Codes, width: int, power: int) -> Floats:
        sums = np.zeros((self.count, width))
        for pairs in self._distances.stream():
            _add_to_groups(*pairs, self._places, columns, power == 2, sums)
        return sums


def _places(chosen: NDArray[Any], count: int) -> NDArray[np.int32]:
    places = np.full(count, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


@kernel()
def _add_to_groups(
    first: Codes, second: Codes, distance: Floats, places: Codes, columns: Codes, squared: bool, sums: Floats
) -> None:
    width = sums.shape[1]
    for grouping in range(columns.shape[1]):
        for pair in range(len(distance)):
            a, b = places[first[pair]], places[second[pair]]
            if a < 0 or b < 0:
                continue
            value = distance[pair] * distance[pair] if squared else distance[pair]
            if 0 <= columns[b, grouping] < width:
                sums[a, columns[b, grouping]] += value
            if 0 <= columns[a, grouping] < width:
                sums[b, columns[a, grouping]] += value


@kernel()
def _gather(
    first: Codes,
    second: Codes,
    distance: Floats,
    places: Codes,
    held_places: Codes,
    matrix: Floats,
    neighbors: Codes,
    reach: Floats,
) -> None:
    last = neighbors.shape[1] - 1
    for pair in range(len(distance)):
        a, b, value = places[first[pair]], places[second[pair]], distance[pair]
        if a < 0 or b < 0:
            continue
        if held_places[a] >= 0 and held_places[b] >= 0:
            matrix[held_places[a], held_places[b]] = matrix[held_places[b], held_places[a]] = value
        if last >= 0 and value <= reach[a, last]:
            insert_nearer(reach[a], neighbors[a], value, b)
        if last >= 0 and value <= reach[b, last]:
            insert_nearer(reach[b], neighbors[b], value, a)
