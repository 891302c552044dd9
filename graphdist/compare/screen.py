"""Finds the few pairs of a tile that can be among a graph's nearest, from one float32 product.

The product gives each squared distance to within a share of the two graphs' squared norms. That is too rough to keep,
but it rules out nearly all pairs, and the caller computes the others exactly.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import DenseStack, PairList, Tile, panels

_ERROR = 2e-5  # a bound on the product's error, as a share of the two squared norms
_SMALLEST_TRUSTED = 1e-20  # below this, float32 squares may have underflowed
_STRIP_ROWS = 32  # a strip stays in cache between its passes
# Past this share of a tile, computing the listed pairs one by one takes longer than computing all.
_MOST_LISTED = 1 / 16


def nearest_pairs(stacks: Sequence[DenseStack], tile: Tile, keep: int) -> PairList | None:
    """List pairs that include each graph's `keep` nearest under squared distance, or return None if too many might."""
    most = _MOST_LISTED * tile.shape[0] * tile.shape[1]
    if not stacks or keep * tile.graphs > most / 2:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        closeness, norms = _products(stacks, tile)
    if not norms.max() < np.finfo(np.float32).max / 8:
        return None
    floors = _closeness_floors(closeness, norms, tile, keep)
    found, count = [], 0
    for top in range(0, tile.rows, _STRIP_ROWS):
        strip = closeness[top : top + _STRIP_ROWS]
        near = (strip >= floors[top : top + len(strip), None]) | (strip >= floors[tile.second])
        found.append(np.flatnonzero(near) + top * tile.shape[1])
        if (count := count + len(found[-1])) > most:
            return None
    first, second = np.divmod(np.concatenate(found), tile.shape[1])
    second += tile.second.start
    # The rows are in order already, so they go second. Against each other, a pair was found both ways round.
    wanted = slice(None) if tile.columns else first > second
    return PairList(tile.graphs, second[wanted].astype(np.int32), first[wanted].astype(np.int32))


def _products(stacks: Sequence[DenseStack], tile: Tile) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the products of the centred vectors, and their squared norms."""
    products, norms = None, np.zeros(tile.graphs, np.float32)
    for panel in panels(stacks, np.float32, centred=True):
        product = panel[tile.first] @ panel[tile.second].T
        products = product if products is None else np.add(products, product, out=products)
        norms += np.vecdot(panel, panel)
    assert products is not None
    return products, norms


def _closeness_floors(
    products: NDArray[np.float32], norms: NDArray[np.float32], tile: Tile, keep: int
) -> NDArray[np.float32]:
    """Turn the products into upper bounds on −d²/2, in place. Return what each graph's nearest must at least reach.

    A graph's partners are dealt into classes. The best of `keep` classes are `keep` partners, so the worst of those
    bounds the graph's nearest, and no row has to be sorted.
    """
    halves = norms * np.float32((1 - _ERROR) / 2)
    classes = _STRIP_ROWS * -(-4 * keep // _STRIP_ROWS)
    best = np.full((classes, tile.graphs), -np.inf, np.float32)
    best_of_rows = np.full((tile.rows, classes), -np.inf, np.float32)
    if not tile.columns:
        np.fill_diagonal(products, -np.inf)
    whole = tile.shape[1] // classes * classes
    for top in range(0, tile.rows, _STRIP_ROWS):
        strip = products[top : top + _STRIP_ROWS]
        strip -= halves[tile.second]
        strip -= halves[top : top + len(strip), None]
        of_columns = best[top % classes : top % classes + len(strip), tile.second]
        np.maximum(of_columns, strip, out=of_columns)
        if tile.columns:
            strip[:, :whole].reshape(len(strip), classes, -1).max(axis=2, out=best_of_rows[top : top + len(strip)])
    if tile.columns:
        best[:, tile.first] = best_of_rows.T
    reached = np.minimum(np.sort(best.T, axis=1)[:, -keep], 0)
    # A partner's squared norm is at most twice the graph's own plus twice their squared distance.
    return reached * np.float32(1 + 5 * _ERROR) - np.float32(4 * _ERROR) * norms - np.float32(_SMALLEST_TRUSTED)
