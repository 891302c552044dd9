"""Sums for a list of pairs, where a whole tile would be mostly waste."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.entries import flat_entries, term
from graphdist.compare.tile import DenseStack, PairList, SparseStack, panels
from graphdist.numerics.jit import REORDER_SUMS, kernel

# Up to this many positions, a table of them all is quicker than renumbering those in use.
_LARGEST_TABLE = 1 << 22
_SUMMED_IN_FLOAT32 = 512
_SMALLEST_FLOAT32_TOTAL = 1e-8  # below this, squares that underflowed could matter


def listed_totals(
    dense: Sequence[DenseStack], sparse: Sequence[SparseStack], pairs: PairList, squared: bool, term_width: int
) -> NDArray[np.float64]:
    """Sum the norm, or its square, of each `term_width` consecutive differences."""
    totals = np.zeros(pairs.shape)
    for panel in panels(dense, np.float32, step=term_width):
        rows = np.ascontiguousarray(panel)
        if term_width == 2:
            _add_plane_distances(rows, pairs.first, pairs.second, totals)
        else:
            add_listed(rows, pairs.first, pairs.second, squared, term_width, totals)
    for stack in sparse:
        positions, values, bounds, span, row = flat_entries(stack, term_width, _LARGEST_TABLE)
        table = np.zeros(span * term_width, np.float32)  # NumPy asks for huge pages, and numba would not
        _add_sparse(positions, values, bounds, table, row, pairs.first, pairs.second, squared, totals)
    return totals


@kernel(fastmath=REORDER_SUMS)
def add_listed(panel: Any, first: Any, second: Any, squared: bool, width: int, totals: Any) -> None:
    """Add the terms of pairs of rows of a contiguous matrix."""
    for pair in range(len(totals)):
        one, other, total = panel[first[pair]], panel[second[pair]], 0.0
        if squared:
            for k in range(len(one)):
                total += (np.float64(one[k]) - other[k]) ** 2
        elif width == 1:
            for k in range(len(one)):
                total += abs(np.float64(one[k]) - other[k])
        else:
            for start in range(0, len(one), width):
                squares = 0.0
                for k in range(np.uint64(start), np.uint64(start + width)):
                    squares += (np.float64(one[k]) - other[k]) ** 2
                total += np.sqrt(squares)
        totals[pair] += total


@kernel(fastmath=REORDER_SUMS)
def _add_plane_distances(panel: Any, first: Any, second: Any, totals: Any) -> None:
    """Add the norms of rows of two values, as `sfe` has. A fixed width and float32 let the roots be vectorised."""
    for pair in range(len(totals)):
        one, other, total = panel[first[pair]], panel[second[pair]], 0.0
        for start in range(0, len(one) // 2, _SUMMED_IN_FLOAT32):
            part = np.float32(0)
            for node in range(start, min(start + _SUMMED_IN_FLOAT32, len(one) // 2)):
                x, y = np.uint64(2 * node), np.uint64(2 * node + 1)
                across, up = one[x] - other[x], one[y] - other[y]
                part += np.sqrt(across * across + up * up)
            total += np.float64(part)
        if _SMALLEST_FLOAT32_TOTAL < total < np.inf:
            totals[pair] += total
        else:
            add_listed(panel, first[pair : pair + 1], second[pair : pair + 1], False, 2, totals[pair : pair + 1])


@kernel(fastmath=REORDER_SUMS)
def _add_sparse(
    positions: Any, values: Any, bounds: Any, table: Any, row: Any, first: Any, second: Any, squared: bool, totals: Any
) -> None:
    """Put each second graph in a table once, and look the entries of all its partners up in it."""
    width = np.uint64(len(row))
    zeros = np.zeros(len(row), np.float32)
    norms = np.zeros(len(table) // len(row) if width > 1 else 0)
    pair = 0
    while pair < len(totals):
        graph, alone = second[pair], 0.0
        for entry in range(np.uint64(bounds[graph]), np.uint64(bounds[graph + 1])):
            position, size = np.uint64(positions[entry]), term(values, entry, zeros, 0, row, squared)
            for k in range(width):
                table[position * width + k] = values[entry * width + k]
            if width > 1:
                norms[position] = size
            alone += size
        while pair < len(totals) and second[pair] == graph:
            total = alone
            for entry in range(np.uint64(bounds[first[pair]]), np.uint64(bounds[first[pair] + 1])):
                position = np.uint64(positions[entry])
                counted = norms[position] if width > 1 else term(table, position, zeros, 0, row, squared)
                total += term(values, entry, table, position, row, squared) - counted
            totals[pair] += total
            pair += 1
        for entry in range(np.uint64(bounds[graph]), np.uint64(bounds[graph + 1])):
            position = np.uint64(positions[entry])
            for k in range(width):
                table[position * width + k] = 0
            if width > 1:
                norms[position] = 0
