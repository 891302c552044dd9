"""Keeping each graph's K nearest while distances stream past."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.jit import kernel


class Nearest:
    """Keeps the nearest neighbours offered so far for each graph, in order. Ties go to the lower number."""

    def __init__(self, graphs: int, keep: int) -> None:
        self.distances = np.full((graphs, keep), np.inf)
        self.neighbors = np.full((graphs, keep), -1, np.int32)

    def offer_matrix(self, distances: NDArray[np.float64], neighbors: NDArray[np.int32]) -> None:
        """Offer a row for each graph and a column for each of these neighbours. Infinity is skipped."""
        by_column = distances.flags.f_contiguous and not distances.flags.c_contiguous
        stored = np.ascontiguousarray(distances.T if by_column else distances)
        _offer_matrix(stored, by_column, neighbors, self.distances, self.neighbors)

    def offer(self, graphs: NDArray[np.int32], neighbors: NDArray[np.int32], distances: NDArray[np.float64]) -> None:
        _offer_each(graphs, neighbors, distances, self.distances, self.neighbors)

    def found(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int32], NDArray[np.float64]]:
        """Return the graph, the rank from 0, the neighbour and the distance of each entry."""
        graphs, ranks = np.nonzero(self.neighbors >= 0)
        return graphs, ranks, self.neighbors[graphs, ranks], self.distances[graphs, ranks]


@kernel()
def insert_nearer(distances: Any, neighbors: Any, distance: float, neighbor: int) -> None:
    """Keep a list sorted by distance and then number, so that the order of the offers changes nothing."""
    place = len(distances)
    while place and (distance, neighbor) < (distances[place - 1], neighbors[place - 1]):
        if place < len(distances):
            distances[place], neighbors[place] = distances[place - 1], neighbors[place - 1]
        place -= 1
    if place < len(distances):
        distances[place], neighbors[place] = distance, neighbor


@kernel()
def _offer_matrix(offers: Any, by_column: bool, numbers: Any, distances: Any, neighbors: Any) -> None:
    worst = distances[:, -1].copy()
    for i in range(offers.shape[0]):
        for j in range(offers.shape[1]):
            graph, other = (j, i) if by_column else (i, j)
            if offers[i, j] <= worst[graph]:
                insert_nearer(distances[graph], neighbors[graph], offers[i, j], numbers[other])
                worst[graph] = distances[graph, -1]


@kernel()
def _offer_each(graphs: Any, others: Any, offers: Any, distances: Any, neighbors: Any) -> None:
    for k in range(len(graphs)):
        if offers[k] <= distances[graphs[k], -1]:
            insert_nearer(distances[graphs[k]], neighbors[graphs[k]], offers[k], others[k])
