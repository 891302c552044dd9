"""Finds the few pairs of a tile that can be among a graph's nearest, from one float32 product.

The product gives each squared distance to within a share of the two graphs' squared norms. That rules out nearly all
pairs. Of the others, those that are small against their norms are computed again one by one. "Closeness" here is an
upper bound on −d²/2.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.listed import add_listed
from graphdist.compare.squared import SMALLEST_TRUSTED, is_trusted
from graphdist.compare.tile import DenseStack, PairList, Tile, whole_matrix
from graphdist.numerics.jit import kernel

_ERROR = 2e-5  # a bound on the product's error, as a share of the two squared norms
_LARGEST_TRUSTED = 1e37
# Past this share of a tile, computing the listed pairs one by one takes longer than computing all.
_MOST_LISTED = 1 / 16
# The vectors are copied whole, into the memory that the plan has set aside for a tile's totals.
_MOST_VALUES_PER_PAIR = 8
_CHUNK = 64


def nearest_totals(stacks: Sequence[DenseStack], tile: Tile, keep: int) -> tuple[PairList, NDArray[np.float64]] | None:
    """List pairs that include each graph's `keep` nearest, with their squared distances.

    Return None where computing the whole tile is the better way.
    """
    pairs, values = tile.shape[0] * tile.shape[1], tile.graphs * sum(stack.length for stack in stacks)
    if not 0 < values <= _MOST_VALUES_PER_PAIR * pairs or 2 * keep * tile.graphs > _MOST_LISTED * pairs:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        vectors = whole_matrix(stacks)
        norms = np.vecdot(vectors, vectors)
    if not norms.max() < _LARGEST_TRUSTED:
        return None
    products, halves = vectors[tile.first] @ vectors[tile.second].T, norms * np.float32((1 - _ERROR) / 2)
    if not tile.columns:
        np.fill_diagonal(products, -np.inf)
    floors = _closeness_floors(products, halves, norms, tile, keep)
    rows, columns = np.empty((2, int(_MOST_LISTED * pairs)), np.int32)
    count = _list_close(products, halves, floors, tile.second.start, rows, columns)
    if count > len(rows):
        return None
    listed = PairList(tile.graphs, columns[:count], rows[:count])
    both_norms = np.add(*listed.sides(norms), dtype=np.float64)
    totals = both_norms - 2 * products[listed.second, listed.first - tile.second.start]
    doubtful = np.flatnonzero(~is_trusted(totals, both_norms))
    exact = np.zeros(len(doubtful))
    add_listed(vectors, listed.first[doubtful], listed.second[doubtful], True, 1, exact)
    totals[doubtful] = exact
    return listed, totals


def _closeness_floors(products: Any, halves: Any, norms: Any, tile: Tile, keep: int) -> NDArray[np.float32]:
    """Return, for each graph, a closeness that all of its `keep` nearest reach.

    A graph's partners are dealt into classes. The best of `keep` classes are `keep` partners, so the worst of those
    bounds the graph's nearest, and no row of the tile has to be sorted.
    """
    classes = _CHUNK * -(-4 * keep // _CHUNK)
    best = np.full((tile.graphs, classes), -np.inf, np.float32)
    best_of_columns = np.full((classes, tile.shape[1]), -np.inf, np.float32)
    _best_of_classes(products, halves[tile.first], halves[tile.second], best, best_of_columns)
    best[tile.second] = best_of_columns.T
    best.sort(axis=1)
    # A partner's squared norm is at most twice the graph's own plus twice their squared distance.
    return np.minimum(best[:, -keep], 0) * (1 + 5 * _ERROR) - 4 * _ERROR * norms - SMALLEST_TRUSTED


@kernel(fastmath={"nnan", "nsz"})
def _best_of_classes(products: Any, row_halves: Any, column_halves: Any, of_rows: Any, of_columns: Any) -> None:
    classes = len(of_columns)
    closeness = np.empty(products.shape[1], np.float32)
    for row_class in range(classes):
        column_best = of_columns[row_class]
        for i in range(row_class, len(products), classes):
            row, own, row_best = products[i], row_halves[i], of_rows[i]
            for j in range(len(row)):
                closeness[j] = row[j] - column_halves[j] - own
                column_best[j] = max(column_best[j], closeness[j])
            for start in range(0, len(row) - classes + 1, classes):
                for k in range(classes):
                    row_best[k] = max(row_best[k], closeness[np.uint64(start + k)])


@kernel()
def _list_close(products: Any, halves: Any, floors: Any, second_start: int, rows: Any, columns: Any) -> int:
    """List the pairs that reach either graph's floor, and count them. Stop with a count too large if they overflow."""
    column_halves, column_floors = halves[second_start:], floors[second_start:]
    close = np.zeros(products.shape[1] + 8, np.uint8)
    words = close[: len(close) // 8 * 8].view(np.uint64)
    count = 0
    for i in range(len(products)):
        row, own, floor = products[i], halves[i], floors[i]
        width = len(row) if second_start else i  # against each other, the lower triangle is enough
        for j in range(width):
            close[j] = row[j] - column_halves[j] - own >= min(floor, column_floors[j])
        for word in range((width + 7) // 8):
            if words[word]:
                for j in range(8 * word, 8 * word + 8):
                    if count == len(rows):
                        return count + 1
                    rows[count], columns[count] = i, second_start + j
                    count += close[j]
    return count
