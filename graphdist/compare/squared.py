"""Squared Euclidean distances by BLAS, as ‖a‖² + ‖b‖² − 2a·b.

That sum cancels for near-equal graphs. In float64 what is left is still finer than the float32 that embeddings are
stored in. Float32 is twice as fast, so large tiles are centred and tried in it first, and each group of graphs whose
distances came out small against their norms is done again around its own centre.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphdist.compare.tile import DenseStack, Tile, panels

# Float32 sums are good to a few parts in a million of the norms, so this keeps distances within 1e-5.
_TRUSTED_SHARE_OF_NORMS = 0.25
SMALLEST_TRUSTED = 1e-20  # below this, float32 squares may have underflowed
_MIN_FLOAT32_GRAPHS, _MIN_FLOAT32_LENGTH = 16, 3072


def squared_totals(stacks: Sequence[DenseStack], tile: Tile, digests: NDArray[Any]) -> NDArray[np.float64]:
    """Sum the squared differences. Graphs with equal `digests` are copies, whose totals the caller sets to 0."""
    if tile.graphs < _MIN_FLOAT32_GRAPHS or sum(stack.length for stack in stacks) < _MIN_FLOAT32_LENGTH:
        return _by_gram(stacks, tile, np.float64)[0]
    with np.errstate(over="ignore", invalid="ignore"):
        totals, norms = _by_gram(stacks, tile, np.float32)
        doubtful = ~is_trusted(totals, np.add(*tile.sides(norms))) & np.not_equal(*tile.sides(digests))
    for rows, columns in _linked_groups(doubtful, bipartite=tile.columns > 0):
        members = np.r_[rows, tile.rows + columns] if tile.columns else rows
        part = Tile(len(rows), len(columns) if tile.columns else 0)
        among = [stack.among(members) for stack in stacks]
        # Centring again only helps a group that is clearly narrower than the tile.
        narrower = part.graphs <= 0.75 * tile.graphs
        again = squared_totals(among, part, digests[members]) if narrower else _by_gram(among, part, np.float64)[0]
        totals[np.ix_(rows, columns)] = again
    return totals


def is_trusted(totals: NDArray[np.float64], norms: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Tell which totals from a float32 product are accurate, given the sum of each pair's squared norms."""
    return np.isfinite(totals) & (totals >= _TRUSTED_SHARE_OF_NORMS * norms + SMALLEST_TRUSTED)


def _by_gram(stacks: Sequence[DenseStack], tile: Tile, dtype: DTypeLike) -> tuple[NDArray[Any], NDArray[Any]]:
    totals, norms = np.zeros(tile.shape), np.zeros(tile.graphs)
    gram = np.empty(tile.shape, dtype)
    for panel in panels(stacks, dtype, centred=dtype is np.float32):
        np.matmul(panel[tile.first], panel[tile.second].T, out=gram)  # syrk, when both are the same rows
        norms += np.vecdot(panel, panel) if tile.columns else gram.diagonal()
        totals += gram
    totals *= -2
    totals += norms[tile.first, None]
    totals += norms[tile.second]
    return totals, norms


def _linked_groups(links: NDArray[np.bool_], bipartite: bool) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Yield the rows and columns of each connected component that has a link."""
    if not bipartite:
        links = links | links.T
        np.fill_diagonal(links, links.any(axis=1))
    waiting: NDArray[np.bool_] = np.logical_or.reduce(links, axis=1)
    while waiting.any():
        rows, columns = np.zeros_like(waiting), np.zeros(links.shape[1], bool)
        frontier = np.flatnonzero(waiting)[:1]
        while len(frontier):
            rows[frontier], waiting[frontier] = True, False
            reached = links[frontier].any(axis=0) & ~columns
            columns |= reached
            frontier = np.flatnonzero(links[:, reached].any(axis=1) & waiting)
        yield np.flatnonzero(rows), np.flatnonzero(columns)
