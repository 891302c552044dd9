"""The compare stage for one task: the cells of a slab, stacked by graph and summed by the measure's kernel."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import DenseStack, PairList, Pairs, SparseStack, Tile
from graphdist.distances.cells import DENSE_FILL, NO_KEYS, NO_VALUES, CellLayout, FlatEmbedding
from graphdist.distances.pair_slab import PairSlab
from graphdist.graphs.binary import binary_values
from graphdist.measures.pair_measure import PairMeasure

# Starting numba takes about half a second, which work of this length cannot win back. Squares are allowed more, as
# the kernels would give many of them to the same BLAS.
_SMALL_WORK_NS, _SMALL_SQUARED_NS = 6e7, 4e8
_SCATTER_NS = 3
_MOST_ZEROS_PER_ENTRY = 32


class _Cell(NamedTuple):
    """One cell of every graph. A graph's cell is sparse if it has keys."""

    keys: list[NDArray[Any]]
    values: list[NDArray[np.float32]]


def new_slab(layout: CellLayout, graphs: int) -> Slab | PairSlab:
    """Return an empty slab of the kind that the layout's measure needs."""
    if isinstance(layout.measure, PairMeasure):
        return PairSlab(layout.measure, layout.frame, graphs)
    return Slab(layout, graphs)


def is_small_work(layout: CellLayout, graphs: int, pairs: float) -> bool:
    """Tell whether a whole comparison is over sooner on dense cells in NumPy than numba would take to start."""
    comparator = layout.measure.comparator
    nanoseconds = layout.dense_values * (pairs * comparator.numpy_ns + graphs * _SCATTER_NS)
    is_short = nanoseconds <= (_SMALL_SQUARED_NS if comparator.squared else _SMALL_WORK_NS)
    return is_short and layout.dense_values <= _MOST_ZEROS_PER_ENTRY * layout.entries + 4096


class Slab:
    """Collects cells for the graphs of a tile, which are numbered from 0 within it."""

    def __init__(self, layout: CellLayout, graphs: int) -> None:
        self._layout, self._graphs = layout, graphs
        self._cells: dict[int, _Cell] = {}

    def add_rows(self, batch: pa.RecordBatch, graphs: NDArray[Any]) -> None:
        """Add rows of `CELLS`, skipping those whose number in `graphs` is negative."""
        columns = (graphs.tolist(), batch["cell"].to_numpy().tolist(), batch["width"].to_numpy().tolist())
        contents = (binary_values(batch["keys"]), binary_values(batch["values"]))
        for graph, cell, width, keys, values in zip(*columns, *contents, strict=True):
            if graph >= 0:
                typed_keys = keys.view(np.uint64 if width == 8 else np.uint32) if len(keys) else NO_KEYS
                self._add(graph, cell, width, typed_keys, values.view(np.float32))

    def add_embeddings(self, embeddings: Iterable[FlatEmbedding]) -> None:
        for graph, part, width, keys, values, bounds in embeddings:
            keys = keys.view()
            keys.flags.writeable = False  # like those from Arrow, so that each kernel is compiled once
            for row_range, (start, stop) in enumerate(pairwise(bounds.tolist())):
                if start < stop:
                    self._add(graph, 2 * row_range + part, width, keys[start:stop], values[start:stop])

    def totals(self, pairs: Pairs, digests: NDArray[Any], small: bool = False) -> NDArray[np.float64]:
        """Compute the comparison's sum over the slab's rows for each pair. `small` is from `is_small_work`."""
        layout = self._layout
        totals = layout.measure.comparator.totals(*self._stacks(small), pairs, digests, layout.width, small)
        if layout.triangular:
            totals *= 2
        return totals

    def nearest_totals(self, tile: Tile, keep: int) -> tuple[PairList, NDArray[np.float64]] | None:
        """Compute the totals of some pairs that include each graph's `keep` smallest, if that is quicker than all."""
        dense, sparse = self._stacks(all_dense=False)
        found = None if sparse else self._layout.measure.comparator.nearest_totals(dense, tile, keep)
        return (found[0], 2 * found[1]) if found and self._layout.triangular else found

    def _add(self, graph: int, number: int, width: int, keys: NDArray[Any], values: NDArray[np.float32]) -> None:
        layout = self._layout
        if (cell := self._cells.get(number)) is None:
            cell = self._cells[number] = _Cell([NO_KEYS] * self._graphs, [NO_VALUES] * self._graphs)
        if width < layout.width and not layout.triangular and not len(keys):  # embedded before nodes were added
            values = np.pad(values.reshape(-1, width), [(0, 0), (0, layout.width - width)]).reshape(-1)
        cell.keys[graph], cell.values[graph] = keys, values

    def _stacks(self, all_dense: bool) -> tuple[list[DenseStack], list[SparseStack]]:
        """Stack each cell of all graphs. Where both kinds meet, all become the kind that their joint fill suits."""
        layout, dense, sparse = self._layout, [], []
        all_dense = all_dense or not layout.measure.comparator.takes_sparse(layout.width)  # rows widen as nodes join
        row_bounds, value_bounds = layout.row_bounds.tolist(), layout.value_bounds.tolist()
        for number, (keys, values) in sorted(self._cells.items()):
            top, bottom = row_bounds[number // 2 : number // 2 + 2]
            start, stop = value_bounds[number // 2 : number // 2 + 2]
            listed = sum(map(len, keys))
            unlisted = sum(len(own) for own_keys, own in zip(keys, values, strict=True) if not len(own_keys))
            is_filled = unlisted > 0 and listed + unlisted >= DENSE_FILL * self._graphs * (stop - start)
            if all_dense or is_filled or not listed:
                if listed:
                    values = [
                        layout.scattered(own_keys, own, start, stop) if len(own_keys) else own
                        for own_keys, own in zip(keys, values, strict=True)
                    ]
                dense.append(DenseStack(values, stop - start))
                continue
            for graph in range(self._graphs) if unlisted else ():
                if len(values[graph]) and not len(keys[graph]):
                    keys[graph], values[graph] = self._listed(values[graph], top, bottom)
            sparse.append(SparseStack(keys, values, top, bottom - top, bottom if layout.triangular else layout.width))
        return dense, sparse

    def _listed(self, values: NDArray[np.float32], top: int, bottom: int) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Return the keys and values of a dense cell that has the rows top:bottom."""
        starts = self._layout.row_starts(np.arange(top, bottom))
        starts -= starts[0]
        places = np.flatnonzero(values)
        rows = np.searchsorted(starts, places, "right") - 1
        keys = self._layout.keys(top + rows, places - starts[rows])
        keys.flags.writeable = False
        return keys, values[places]
