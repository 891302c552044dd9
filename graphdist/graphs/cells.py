"""The flat layout of an adjacency matrix: the whole square if directed, else the lower triangle with its diagonal.

Cells go row by row. Functions that take cells take those of one graph, or a row for each of several.
"""

from functools import lru_cache
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import edge_keys


def cell_count(side: int, directed: bool) -> int:
    return side * side if directed else side * (side + 1) // 2


def side_of(cells: NDArray[Any], directed: bool) -> int:
    return isqrt(cells.shape[-1] if directed else 2 * cells.shape[-1])


def cell_places(sources: NDArray[Any], targets: NDArray[Any], side: int, directed: bool) -> NDArray[np.intp]:
    """Return where some edges are among the cells. An undirected edge must have source ≥ target."""
    sources = sources.astype(np.intp)
    return (sources * side if directed else sources * (sources + 1) >> 1) + targets


@lru_cache(maxsize=4)
def diagonal_places(side: int, directed: bool) -> NDArray[np.intp]:
    return cell_places(np.arange(side), np.arange(side), side, directed)


@lru_cache(maxsize=2)
def cell_keys(side: int, directed: bool) -> NDArray[np.uint32]:
    """Return the edge key of each cell."""
    keys = edge_keys(np.arange(side), 0, wide=False)[:, None] | np.arange(side, dtype=np.uint32)
    return keys.ravel() if directed else keys[np.tri(side, dtype=bool)]


def square(cells: NDArray[Any], directed: bool) -> NDArray[Any]:
    """Return the whole matrices that some cells stand for."""
    side = side_of(cells, directed)
    if directed:
        return cells.reshape(*cells.shape[:-1], side, side)
    return cells.take(_mirrored_places(side), axis=-1, mode="wrap")  # this mode skips the bounds checks


def triangles(stack: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the lower triangles of a stack of matrices, and those of their transposes."""
    flat, (lower, upper) = stack.reshape(len(stack), -1), _triangle_places(stack.shape[1])
    return flat.take(lower, axis=1, mode="wrap"), flat.take(upper, axis=1, mode="wrap")


def reordered(cells: NDArray[Any], directed: bool, numbers: NDArray[Any]) -> NDArray[Any]:
    """Return the cells with node i moved to `numbers[i]`, which is a permutation."""
    return cells.take(_reordered_places(np.argsort(numbers).tobytes(), directed), axis=-1, mode="wrap")


def edge_counts(cells: NDArray[Any]) -> NDArray[np.int64]:
    """Count the cells of each row that are not zero."""
    filled = cells != 0
    # Counting along an axis is several times as slow as a call for each long row.
    return np.array([np.count_nonzero(row) for row in filled]) if cells.shape[1] > 2000 else filled.sum(axis=1)


def has_edge(cells: NDArray[Any], directed: bool, edges: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the nodes that have an edge, for each row of cells. `edges` are the rows' `edge_counts`."""
    side = side_of(cells, directed)
    # A node with no edge leaves side − 1 cells empty, besides those of the diagonal that no loop fills.
    loops = np.count_nonzero(cells[:, diagonal_places(side, directed)])
    if cells.shape[1] - side - (edges.min() - min(loops, side)) < side - 1:
        return np.ones((len(cells), side), np.bool_)
    filled = square(cells != 0, directed)
    return filled.any(axis=1) | filled.any(axis=2) if directed else filled.any(axis=1)


def listed_cells(cells: NDArray[Any], directed: bool) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """Return the keys and weights of the cells that are not zero, one graph after another."""
    filled = np.flatnonzero(cells != 0)
    places = filled if cells.size == cells.shape[-1] else filled % cells.shape[-1]
    keys = cell_keys(side_of(cells, directed), directed).take(places)
    return keys, cells.take(filled).astype(np.float64, copy=False)


@lru_cache(maxsize=2)
def _mirrored_places(side: int) -> NDArray[np.intp]:
    nodes = np.arange(side)
    return cell_places(np.maximum.outer(nodes, nodes), np.minimum.outer(nodes, nodes), side, directed=False)


@lru_cache(maxsize=2)
def _triangle_places(side: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    rows, columns = np.tril_indices(side)
    return rows * side + columns, columns * side + rows


@lru_cache(maxsize=1)
def _reordered_places(order: bytes, directed: bool) -> NDArray[np.intp]:
    nodes = np.frombuffer(order, np.intp)
    places = square(np.arange(cell_count(len(nodes), directed)), directed)[np.ix_(nodes, nodes)]
    return places.ravel() if directed else places[np.tri(len(nodes), dtype=bool)]
