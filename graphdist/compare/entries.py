"""The entries of a sparse stack as flat arrays, which is how the sparse kernels read them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import SparseStack
from graphdist.numerics.jit import REORDER_SUMS, kernel


class Entries(NamedTuple):
    """The entries of all graphs, one graph after another. An entry is one value, or a whole narrow row."""

    positions: NDArray[np.int64]
    values: NDArray[np.float32]
    bounds: NDArray[np.int64]  # of each graph's entries
    span: int  # all positions are below this
    # A zero for each value of an entry. A tuple's length is part of its type, so numba unrolls the loops over it.
    row: tuple[int, ...]


def flat_entries(stack: SparseStack, width: int, largest_span: int = 0) -> Entries:
    """List entries of `width` values. If the positions are spread thinly past `largest_span`, they are renumbered."""
    bounds = np.cumsum([0, *map(len, stack.keys)])
    positions, values = np.empty(bounds[-1], np.int64), np.ones(bounds[-1], np.float32)
    for keys, weights, start in zip(stack.keys, stack.values, bounds.tolist(), strict=False):
        if len(keys):
            _find_positions(keys, stack.first_row, stack.width, positions[start:])
            values[start : start + len(weights)] = weights
    if width > 1:
        positions, values = _joined_into_rows(positions, values, bounds, width)
    span = stack.rows * stack.width // width
    if span > max(2 * len(positions), largest_span):
        span = _compact(positions, span)
    return Entries(positions, values, bounds, span, (0,) * width)


@kernel(inline="always", fastmath=REORDER_SUMS)
def term(first: Any, one: Any, second: Any, other: Any, row: Any, squared: bool) -> float:
    """Return the norm, or its square, of the difference between two entries."""
    width = np.uint64(len(row))
    if width == 1:
        difference = np.float64(first[np.uint64(one)]) - second[np.uint64(other)]
        return difference * difference if squared else abs(difference)
    squares = 0.0
    for k in range(width):
        squares += (np.float64(first[np.uint64(one) * width + k]) - second[np.uint64(other) * width + k]) ** 2
    return np.sqrt(squares)


@kernel(inline="always")
def position_of(keys: Any, entry: int, first_row: int, width: int) -> int:
    half = 4 * keys.itemsize
    key = np.int64(keys[entry])
    return ((key >> half) - first_row) * width + (key & ((1 << half) - 1))


@kernel()
def _find_positions(keys: Any, first_row: int, width: int, positions: Any) -> None:
    for entry in range(len(keys)):
        positions[entry] = position_of(keys, entry, first_row, width)


@kernel()
def _joined_into_rows(positions: Any, values: Any, bounds: Any, width: int) -> tuple[Any, Any]:
    """Return one position and `width` values for each row that has an entry, and update `bounds` to match."""
    rows = np.zeros(len(values) * width, np.float32)
    count = entry = 0
    for graph in range(1, len(bounds)):
        row_start = -width
        while entry < bounds[graph]:
            position = positions[entry]
            if position >= row_start + width:
                positions[count] = position // width
                row_start = positions[count] * width
                count += 1
            rows[(count - 1) * width + position - row_start] = values[entry]
            entry += 1
        bounds[graph] = count
    return positions[:count], rows[: count * width]


def _compact(positions: NDArray[np.int64], span: int) -> int:
    """Renumber the positions in use from 0, in place, and count them."""
    bits = len(positions).bit_length()
    if span.bit_length() + bits < 63:  # sorting values is several times quicker than sorting indices
        order = (positions << bits) | np.arange(len(positions))
        order.sort()
        order &= (1 << bits) - 1
    else:
        order = np.argsort(positions)
    return _renumber(positions, order)


@kernel()
def _renumber(positions: Any, order: Any) -> int:
    count, previous = 0, -1
    for entry in order:
        if positions[entry] != previous:
            count += 1
        previous = positions[entry]
        positions[entry] = count - 1
    return count
