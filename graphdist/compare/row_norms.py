"""The sum over nodes of the Euclidean distance between their rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import DenseStack, Tile, panels
from graphdist.numerics.jit import REORDER_SUMS, kernel

_NARROW = 8
_CACHE_VALUES = 1 << 16
_GRAPHS_PER_PRODUCT = 128


def row_norm_totals(stacks: Sequence[DenseStack], tile: Tile, width: int) -> NDArray[np.float64]:
    totals = np.zeros(tile.shape)
    for panel in panels(stacks, np.float64, step=width):
        by_node = panel.reshape(tile.graphs, -1, width).transpose(1, 0, 2)
        (_add_narrow if width <= _NARROW else _add_wide)(by_node, tile, totals)
    return totals


def _add_narrow(by_node: NDArray[np.float64], tile: Tile, totals: NDArray[np.float64]) -> None:
    """Add the norms of narrow rows directly, vectorised across graphs."""
    step = max(1, _CACHE_VALUES // by_node[0].size)
    for start in range(0, len(by_node), step):
        nodes = np.ascontiguousarray(by_node[start : start + step].transpose(0, 2, 1))
        _add_direct(nodes, tile.second.start, totals)


def _add_wide(by_node: NDArray[np.float64], tile: Tile, totals: NDArray[np.float64]) -> None:
    """Add the norms of wide rows from a float64 product per node, for few graphs at a time to stay in cache."""
    norms = np.vecdot(by_node, by_node)
    step = max(1, 2 * _CACHE_VALUES // (min(tile.rows, _GRAPHS_PER_PRODUCT) * tile.shape[1]))
    for start in range(0, len(by_node), step):
        nodes = slice(start, start + step)
        for low in range(0, tile.rows, _GRAPHS_PER_PRODUCT):
            band = slice(low, min(low + _GRAPHS_PER_PRODUCT, tile.rows))
            others = tile.second if tile.columns else slice(low, tile.rows)
            products = by_node[nodes, band] @ by_node[nodes, others].transpose(0, 2, 1)
            sides = norms[nodes, band].copy(), norms[nodes, others].copy()
            _add_roots(products, *sides, low, others.start - tile.second.start, totals)


@kernel(fastmath=REORDER_SUMS)
def _add_direct(nodes: Any, second_start: int, totals: Any) -> None:
    squares = np.zeros(totals.shape[1])
    for i in range(len(totals)):
        skipped = 0 if second_start else i + 1
        row = totals[i, skipped:]
        for node in range(len(nodes)):
            for column in range(nodes.shape[1]):
                own, others = nodes[node, column, i], nodes[node, column, second_start + skipped :]
                for j in range(len(row)):
                    squares[j] += (own - others[j]) * (own - others[j])
            for j in range(len(row)):
                row[j] += np.sqrt(squares[j])
                squares[j] = 0


@kernel(fastmath=REORDER_SUMS)
def _add_roots(products: Any, first_norms: Any, second_norms: Any, top: int, left: int, totals: Any) -> None:
    for node in range(len(products)):
        others = second_norms[node]
        for i in range(products.shape[1]):
            own, dots, row = first_norms[node, i], products[node, i], totals[top + i, left:]
            for j in range(len(dots)):
                square = own + others[j] - 2 * dots[j]
                row[j] += np.sqrt(square if square > 0 else 0.0)
