"""L1 and squared distances between sparse matrices, in time and memory that follow their entries.

An unweighted cell that is not too thin becomes bits. Otherwise the positions that many graphs fill go to the dense
kernels, and the rest cost one step for each pair of graphs that shares one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.l1 import add_l1, l1_totals
from graphdist.compare.squared import squared_totals
from graphdist.compare.tile import DenseStack, SparseStack, Tile
from graphdist.numerics.jit import kernel

# Rough costs in nanoseconds, which only choose between ways that give the same result.
_WORD_PAIR_NS, _WORD_NS, _ENTRY_NS, _SHARED_PAIR_NS = 0.06, 1.0, 12.0, 1.0
_MAX_BITS_PER_ENTRY = 512
_POPULAR_SHARE = 0.08


def sparse_totals(
    stacks: Sequence[SparseStack], tile: Tile, digests: NDArray[Any], squared: bool
) -> NDArray[np.float64]:
    totals, alone = np.zeros(tile.shape), np.zeros(tile.graphs)
    for stack in stacks:
        if _bits_are_quicker(stack, totals.size if tile.columns else totals.size // 2):
            add_l1(_as_bits(stack), tile, totals)  # on zeros and ones, squaring changes nothing
            continue
        popular = _add_rare(stack, tile, squared, totals, alone)
        if popular.size:
            dense = [DenseStack(list(popular), popular.shape[1])]
            totals += squared_totals(dense, tile, digests) if squared else l1_totals(dense, tile)
    if alone.any():
        totals += alone[tile.first, None]
        totals += alone[tile.second]
    return totals


def _bits_are_quicker(stack: SparseStack, pairs: int) -> bool:
    graphs, entries, span = len(stack.keys), sum(map(len, stack.keys)), stack.rows * stack.width
    if any(map(len, stack.values)) or graphs * span > _MAX_BITS_PER_ENTRY * entries:
        return False
    as_bits = span / 64 * (pairs * _WORD_PAIR_NS + graphs * _WORD_NS)
    return as_bits < entries * _ENTRY_NS + pairs * (entries / graphs) ** 2 / span * _SHARED_PAIR_NS


def _as_bits(stack: SparseStack) -> NDArray[np.uint64]:
    words = np.zeros((len(stack.keys), -(-stack.rows * stack.width // 64)), np.uint64)
    for keys, row in zip(stack.keys, words, strict=True):
        if len(keys):
            _set_bits(keys, stack.first_row, stack.width, row)
    return np.compress(np.bitwise_or.reduce(words, axis=0) != 0, words, axis=1)


def _add_rare(stack: SparseStack, tile: Tile, squared: bool, totals: Any, alone: Any) -> NDArray[np.float32]:
    """Account for the positions that few graphs fill, and give the others as a graphs × positions matrix."""
    bounds = np.cumsum([0, *map(len, stack.keys)])
    positions, values = np.empty(bounds[-1], np.int64), np.ones(bounds[-1], np.float32)
    for keys, weights, start in zip(stack.keys, stack.values, bounds.tolist(), strict=False):
        if len(keys):
            _find_positions(keys, stack.first_row, stack.width, positions[start:])
            values[start : start + len(weights)] = weights
    span = stack.rows * stack.width
    if span > 2 * len(positions):
        span = _compact(positions, span)
    threshold = max(2, int(_POPULAR_SHARE * tile.graphs))
    return _split_and_add(positions, values, bounds, span, threshold, tile.second.start, squared, totals, alone)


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
        count += positions[entry] != previous
        previous = positions[entry]
        positions[entry] = count - 1
    return count


@kernel(inline="always")
def _position(keys: Any, entry: int, first_row: int, width: int) -> int:
    half = 4 * keys.itemsize
    key = np.int64(keys[entry])
    return ((key >> half) - first_row) * width + (key & ((1 << half) - 1))


@kernel()
def _find_positions(keys: Any, first_row: int, width: int, positions: Any) -> None:
    for entry in range(len(keys)):
        positions[entry] = _position(keys, entry, first_row, width)


@kernel()
def _set_bits(keys: Any, first_row: int, width: int, words: Any) -> None:
    for entry in range(len(keys)):
        position = np.uint64(_position(keys, entry, first_row, width))
        words[position >> np.uint64(6)] |= np.uint64(1) << (position & np.uint64(63))


@kernel()
def _split_and_add(
    positions: Any,
    values: Any,
    bounds: Any,
    span: int,
    threshold: int,
    second_start: int,
    squared: bool,
    totals: Any,
    alone: Any,
) -> Any:
    """`alone` gains what each graph's rare entries would add against zeros; `totals` the correction where two meet."""
    graphs = len(bounds) - 1
    counts = np.zeros(span, np.int32)
    for position in positions:
        counts[position] += 1
    # A popular position gets a column of the dense matrix; a rare one gets a list of the graphs that fill it.
    starts = np.empty(span, np.int64)
    columns = listed = 0
    for position in range(span):
        if counts[position] > threshold:
            starts[position], columns = -1 - columns, columns + 1
        else:
            starts[position], listed = listed, listed + counts[position]
        counts[position] = 0
    popular = np.zeros((graphs, columns), np.float32)
    listed_graphs, listed_values = np.empty(listed, np.uint32), np.empty(listed, np.float32)
    # From the last graph back, so that the lists hold just the graphs that the current one is compared with.
    for graph in range(graphs - 1, -1, -1):
        for entry in range(bounds[graph], bounds[graph + 1]):
            position, value = positions[entry], np.float64(values[entry])
            start = starts[position]
            if start < 0:
                popular[graph, -1 - start] = value
                continue
            alone[graph] += value * value if squared else abs(value)
            end = start + counts[position]
            if graph < len(totals):
                for slot in range(np.uint64(start), np.uint64(end)):
                    other = np.float64(listed_values[slot])
                    change = -2 * value * other if squared else abs(value - other) - abs(value) - abs(other)
                    totals[np.uint64(graph), listed_graphs[slot]] += change
            if graph >= second_start:
                listed_graphs[end], listed_values[end] = graph - second_start, value
                counts[position] += 1
    return popular
