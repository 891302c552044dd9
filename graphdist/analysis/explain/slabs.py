"""Transposes a collection on an engine: graphs arrive one by one, and a test needs a few nodes or edges of them all."""

import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import batched, pairwise
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.binary import binary_column, binary_values
from graphdist.graphs.graph import Graph

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_PIECES = pa.schema([("key", pa.int32()), ("graph", pa.int32()), ("cells", pa.binary()), ("values", pa.binary())])
_RESULTS = pa.schema([("result", pa.binary())])
_BATCH_BYTES = 16 << 20
_LEAST_SLAB_BYTES, _MOST_SLAB_BYTES = 8 << 20, 256 << 20
# Finding the distinct cells of a sparse slab takes several copies of their numbers.
_BYTES_PER_SPARSE_VALUE = 48
_NO_CELLS = np.empty(0, np.int64)

# A graph's values: every cell in order, or the numbers of some cells and their values.
type Values = tuple[NDArray[np.int64] | None, NDArray[Any]]


@dataclass(frozen=True)
class Features:
    """A matrix for each graph, with `width` cells for each of `items` nodes or edges, as `values_of` gives it.

    `entries` is the number of cells that a typical graph lists, or None if every graph gives all of them. A test takes
    `item_bytes` for each item besides.
    """

    items: int
    width: int
    entries: float | None
    values_of: Callable[[Graph], Values]
    item_bytes: int = 0

    @property
    def graph_bytes(self) -> float:
        return 4 * self.items * self.width if self.entries is None else _BYTES_PER_SPARSE_VALUE * (self.entries + 1)


class ItemSlab(NamedTuple):
    """Some items in all graphs. `values` has a row for each graph, and the sorted `items` owns each of its columns."""

    items: NDArray[np.int64]
    values: NDArray[np.float32] | csc_array


def map_slabs[Result](
    engine: Engine,
    packed: Data,
    read: Callable[[Batches], Iterator[tuple[int, Graph]]],
    places: Mapping[int, int],
    features: Features,
    test: Callable[[ItemSlab], Result],
) -> list[Result]:
    """Apply `test` to slabs that fit a task's memory. `places` gives the row of each graph that `read` yields."""
    size = len(places) * features.graph_bytes + features.items * features.item_bytes
    most = min(engine.task_memory / 4, _MOST_SLAB_BYTES, max(size / engine.cores, _LEAST_SLAB_BYTES))
    slabs = min(ceil(size / most), features.items)
    bounds = np.linspace(0, features.items, slabs + 1).astype(np.int64) * features.width

    def cut(batches: Batches) -> Batches:
        for graphs in batched(read(batches), ceil(_BATCH_BYTES / features.graph_bytes), strict=False):
            pieces = [_pieces(features.values_of(graph), features.width, bounds) for _, graph in graphs]
            cells, values = zip(*(piece for slab in zip(*pieces, strict=True) for piece in slab), strict=True)
            keys = np.repeat(np.arange(slabs, dtype=np.int32), len(graphs))
            rows = np.tile(np.array([places[number] for number, _ in graphs], np.int32), slabs)
            yield pa.record_batch([keys, rows, binary_column(cells), binary_column(values)], names=_PIECES.names)

    def run(slab: int, batches: Batches) -> Batches:
        pieces = (
            (row, cells.view(np.int64), values.view(np.float32))
            for batch in batches
            for row, cells, values in zip(
                batch["graph"].to_pylist(), binary_values(batch["cells"]), binary_values(batch["values"]), strict=True
            )
        )
        if features.entries is None:
            cells, values = _dense(pieces, len(places), np.arange(bounds[slab], bounds[slab + 1]))
        else:
            cells, values = _sparse(pieces, len(places))
        if len(cells):
            yield pa.record_batch([[pickle.dumps(test(ItemSlab(cells // features.width, values)))]], schema=_RESULTS)

    results = engine.collect(engine.group(engine.map(packed, cut, _PIECES), slabs, run, _RESULTS))
    return [pickle.loads(result) for result in results["result"].to_pylist()]


def _pieces(graph: Values, width: int, bounds: NDArray[np.int64]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    cells, values = graph[0], np.ascontiguousarray(graph[1], np.float32).ravel()
    if cells is None:
        return [(_NO_CELLS, values[start:stop]) for start, stop in pairwise(bounds.tolist())]
    # Sparse items are dealt to the slabs in turn, as the busy ones often have neighbouring numbers.
    slab = cells // width % (len(bounds) - 1)
    order = np.argsort(slab, kind="stable")
    cells, values, starts = cells[order], values[order], np.searchsorted(slab[order], np.arange(len(bounds)))
    return [(cells[start:stop], values[start:stop]) for start, stop in pairwise(starts.tolist())]


def _dense(pieces: Iterator[tuple[int, Any, Any]], graphs: int, cells: NDArray[Any]) -> tuple[NDArray[Any], Any]:
    matrix = np.zeros((graphs, len(cells)), np.float32)
    for row, _, values in pieces:
        matrix[row] = values
    return cells, matrix


def _sparse(pieces: Iterator[tuple[int, Any, Any]], graphs: int) -> tuple[NDArray[Any], Any]:
    from scipy.sparse import csr_array

    cells, values = [_NO_CELLS] * graphs, [np.empty(0, np.float32)] * graphs
    for row, own_cells, own_values in pieces:
        cells[row], values[row] = own_cells, own_values
    distinct, columns = np.unique(np.concatenate(cells), return_inverse=True)
    starts = np.cumsum([0, *map(len, cells)])
    return distinct, csr_array((np.concatenate(values), columns, starts), shape=(graphs, len(distinct))).tocsc()
