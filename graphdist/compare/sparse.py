"""Distances between sparse matrices, in time and memory that follow their entries.

An unweighted cell that is not too thin becomes bits. Otherwise the positions that many graphs fill go to the dense
kernels, and the rest cost one step for each pair of graphs that shares one.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.entries import flat_entries, position_of, term
from graphdist.compare.l1 import add_l1
from graphdist.compare.tile import DenseStack, SparseStack, Tile
from graphdist.numerics.jit import kernel

# Rough costs in nanoseconds, which only choose between ways that give the same result.
_WORD_PAIR_NS, _WORD_NS, _ENTRY_NS, _SHARED_PAIR_NS = 0.06, 1.0, 12.0, 1.0
_MAX_BITS_PER_ENTRY = 512
_POPULAR_SHARE = 0.08


def sparse_totals(
    stacks: Sequence[SparseStack],
    tile: Tile,
    dense_totals: Callable[[Sequence[DenseStack]], NDArray[np.float64]],
    squared: bool,
    term_width: int = 1,
) -> NDArray[np.float64]:
    """Sum the norm, or its square, of each `term_width` consecutive differences."""
    totals, alone = np.zeros(tile.shape), np.zeros(tile.graphs)
    for stack in stacks:
        if term_width == 1 and _bits_are_quicker(stack, totals.size if tile.columns else totals.size // 2):
            add_l1(_as_bits(stack), tile, totals)  # on zeros and ones, squaring changes nothing
            continue
        threshold = max(2, int(_POPULAR_SHARE * tile.graphs))
        popular = _add_rare(*flat_entries(stack, term_width), threshold, tile.second.start, squared, totals, alone)
        if popular.size:
            totals += dense_totals([DenseStack(list(popular), popular.shape[1])])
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


@kernel()
def _set_bits(keys: Any, first_row: int, width: int, words: Any) -> None:
    for entry in range(len(keys)):
        position = np.uint64(position_of(keys, entry, first_row, width))
        words[position >> np.uint64(6)] |= np.uint64(1) << (position & np.uint64(63))


@kernel()
def _add_rare(
    positions: Any,
    values: Any,
    bounds: Any,
    span: int,
    row: Any,
    threshold: int,
    second_start: int,
    squared: bool,
    totals: Any,
    alone: Any,
) -> Any:
    """Account for the positions that few graphs fill, and return the others as a dense matrix with a row per graph.

    `alone` gains what each graph's rare entries would add against zeros, and `totals` the correction where two meet.
    """
    graphs, width, zeros = len(bounds) - 1, len(row), np.zeros(len(row), np.float32)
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
    popular = np.zeros((graphs, columns * width), np.float32)
    listed_graphs, listed_values = np.empty(listed, np.uint32), np.empty(listed * width, np.float32)
    # Going from the last graph back, the lists hold just the graphs that the current one is compared with.
    for graph in range(graphs - 1, -1, -1):
        for entry in range(bounds[graph], bounds[graph + 1]):
            position = positions[entry]
            start = starts[position]
            if start < 0:
                for k in range(width):
                    popular[graph, (-1 - start) * width + k] = values[entry * width + k]
                continue
            size = term(values, entry, zeros, 0, row, squared)
            alone[graph] += size
            end = start + counts[position]
            if graph < len(totals):
                for slot in range(np.uint64(start), np.uint64(end)):
                    counted = size + term(listed_values, slot, zeros, 0, row, squared)
                    change = term(values, entry, listed_values, slot, row, squared) - counted
                    totals[np.uint64(graph), listed_graphs[slot]] += change
            if graph >= second_start:
                listed_graphs[end] = graph - second_start
                for k in range(width):
                    listed_values[end * width + k] = values[entry * width + k]
                counts[position] += 1
    return popular
