"""The compare stage for one task: the cells of a slab, stacked by graph and summed by the measure's kernel."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import DenseStack, SparseStack, Tile
from graphdist.distances.cells import CellLayout, FlatEmbedding
from graphdist.graphs.binary import binary_values

_NOTHING = np.empty(0, np.float32)


class Slab:
    """Collects cells for the graphs of a tile, which are numbered from 0 within it."""

    def __init__(self, cell_layout: CellLayout, tile: Tile) -> None:
        self._cell_layout = cell_layout
        self._tile = tile
        self._keys: dict[int, list[NDArray[Any]]] = {}
        self._values: dict[int, list[NDArray[np.float32]]] = {}

    def add_rows(self, batch: pa.RecordBatch, graphs: NDArray[Any]) -> None:
        columns = (graphs.tolist(), batch["cell"].to_numpy().tolist(), batch["width"].to_numpy().tolist())
        contents = (binary_values(batch["keys"]), binary_values(batch["values"]))
        for graph, cell, width, keys, values in zip(*columns, *contents, strict=True):
            typed_keys = keys.view(np.uint64 if width == 8 else np.uint32)
            self._add(graph, cell, width, typed_keys, values.view(np.float32))

    def add_embeddings(self, cuts: Iterable[FlatEmbedding]) -> None:
        for cut in cuts:
            keys = cut.keys.view()
            keys.flags.writeable = False  # like those from Arrow, so that each kernel is compiled once
            for run in np.flatnonzero(np.diff(cut.bounds)).tolist():
                cell = slice(cut.bounds[run], cut.bounds[run + 1])
                self._add(cut.graph, 2 * run + cut.part, cut.width, keys[cell], cut.values[cell])

    def totals(self, digests: NDArray[Any]) -> NDArray[np.float64]:
        """The comparison's sum over the slab's rows, for each pair of the tile."""
        cell_layout, comparator = self._cell_layout, self._cell_layout.measure.comparator
        if cell_layout.sparse:
            totals = comparator.sparse_totals(self._sparse_stacks(), self._tile, digests)
        else:
            totals = comparator.dense_totals(self._dense_stacks(), self._tile, digests, cell_layout.width)
        if cell_layout.triangular:
            totals *= 2
        return totals

    def _add(self, graph: int, cell: int, width: int, keys: NDArray[Any], values: NDArray[np.float32]) -> None:
        cell_layout = self._cell_layout
        if cell not in self._values:
            self._keys[cell], self._values[cell] = [_NOTHING] * self._tile.graphs, [_NOTHING] * self._tile.graphs
        if (
            not (cell_layout.sparse or cell_layout.triangular) and width < cell_layout.width
        ):  # embedded before nodes were added
            values = np.pad(values.reshape(-1, width), [(0, 0), (0, cell_layout.width - width)]).reshape(-1)
        self._keys[cell][graph], self._values[cell][graph] = keys, values

    def _dense_stacks(self) -> list[DenseStack]:
        lengths = np.diff(self._cell_layout.value_bounds).tolist()
        return [DenseStack(vectors, lengths[cell // 2]) for cell, vectors in sorted(self._values.items())]

    def _sparse_stacks(self) -> list[SparseStack]:
        bounds = self._cell_layout.row_bounds.tolist()
        stacks = []
        for cell, values in sorted(self._values.items()):
            start, stop = bounds[cell // 2 : cell // 2 + 2]
            width = stop if self._cell_layout.triangular else self._cell_layout.width
            stacks.append(SparseStack(self._keys[cell], values, start, stop - start, width))
        return stacks
