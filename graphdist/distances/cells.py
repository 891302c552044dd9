"""How embeddings are cut into cells: ranges of rows that are small enough to shuffle, and the same in every plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from graphdist.distances.rows import is_triangular
from graphdist.graphs.binary import sliced_column
from graphdist.graphs.graph import NARROW_NODES, edge_keys, key_ends
from graphdist.measures.adjacency import AdjacencyMeasure
from graphdist.measures.measure import Form, Frame, Measure
from graphdist.measures.pair_measure import PairMeasure

# `cell` is twice the number of the range of rows, plus 1 for the negative part. A cell that is not stored is all zeros.
# A cell with keys is sparse: `width` is then the bytes of a key, and no values means that all are 1. A cell without
# keys is dense, and `width` is the length of its rows. One measure's cells may be of both kinds.
CELLS = pa.schema(
    [("graph", pa.int32()), ("cell", pa.int32()), ("width", pa.int32()), ("keys", pa.binary()), ("values", pa.binary())]
)
NO_KEYS, NO_VALUES = np.empty(0, np.uint32), np.empty(0, np.float32)
# Values that fill at least this share of their matrix are kept dense.
DENSE_FILL = 1 / 4
_DENSE_CELL_VALUES = 1 << 15
_SPARSE_CELL_ENTRIES = 1 << 13
# Where most graphs are sparse but some may be dense, this bounds the cells of the dense ones.
_LARGEST_DENSE_CELL = 1 << 22
_MAX_OVERSIZE = 4


@dataclass(frozen=True)
class CellLayout:
    """How all embeddings under one measure are laid out.

    In a triangle, the diagonal is scaled so that twice the triangle's total is the whole matrix's.
    """

    measure: Measure
    frame: Frame
    form: Form
    rows: int
    width: int
    triangular: bool
    sparse: bool  # whether a typical graph's cells are
    fill: float  # the share of a typical matrix that is not zero
    entries: float  # of a typical graph, as stored
    rows_per_cell: int

    @classmethod
    def of(cls, measure: Measure, frame: Frame, edges: float | NDArray[Any]) -> CellLayout:
        """Lay out the embeddings of graphs with this many edges, given as one number or as one for each graph."""
        form, filled = measure.form(frame), _mean_entries(measure, frame, edges)
        if isinstance(measure, PairMeasure):  # one cell of opaque bytes, with float64 counted as two values
            return cls(measure, frame, form, 1, 1, False, False, 1.0, 2 * filled, 1)
        rows, width = frame.n if measure.per_node else 1, measure.comparator.width(form.width, form.empty_diagonal)
        triangular = is_triangular(measure, form)
        fill = filled / max(rows * width, 1)
        sparse = measure.comparator.takes_sparse(width) and fill < DENSE_FILL
        entries = (filled if sparse else rows * width) / (2 if triangular else 1)
        per_cell = _SPARSE_CELL_ENTRIES * rows / max(entries, 1) if sparse else _DENSE_CELL_VALUES / max(width, 1)
        per_cell = min(per_cell, 1 << 30 if form.sparse else _LARGEST_DENSE_CELL / max(width, 1))
        return cls(measure, frame, form, rows, width, triangular, sparse, fill, entries, int(max(per_cell, 1)))

    def as_stored(self, rows_per_cell: int) -> CellLayout:
        """Cut like earlier embeddings, unless the collection has outgrown their cells."""
        usable = rows_per_cell and min(rows_per_cell, self.rows) <= _MAX_OVERSIZE * self.rows_per_cell
        return replace(self, rows_per_cell=rows_per_cell) if usable else self

    @cached_property
    def row_bounds(self) -> NDArray[np.int64]:
        return np.append(np.arange(0, self.rows, self.rows_per_cell), self.rows)

    @cached_property
    def value_bounds(self) -> NDArray[np.int64]:
        """Where each dense cell starts and ends in the flat embedding."""
        return self.row_starts(self.row_bounds)

    @cached_property
    def dense_values(self) -> int:
        """The length of a flat dense embedding."""
        return int(self.value_bounds[-1])

    @property
    def graph_bytes(self) -> float:
        """The size of one sign part of a typical graph."""
        return self.entries * ((12 if self.rows > NARROW_NODES else 8) if self.sparse else 4)

    @property
    def is_in_place(self) -> bool:
        """Whether typical embeddings are the graphs' own cells, if the graphs are weighted."""
        return isinstance(self.measure, AdjacencyMeasure) and self.measure.embeds_in_place and self.fill >= 1 / 2

    def row_starts(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return where these rows start in a flat dense embedding."""
        return rows * (rows + 1) >> 1 if self.triangular else rows * self.width

    def keys(self, rows: ArrayLike, columns: ArrayLike) -> NDArray[Any]:
        """Return the keys of the sparse entries at these rows and columns."""
        return edge_keys(rows, columns, wide=max(self.rows, self.width) > NARROW_NODES)

    def scattered(self, keys: NDArray[Any], values: NDArray[np.float32], start: int, stop: int) -> NDArray[np.float32]:
        """Return the stretch start:stop of a flat dense embedding, given the sparse entries in it."""
        rows, columns = key_ends(keys)
        dense = np.zeros(stop - start, np.float32)
        dense[self.row_starts(rows.astype(np.int64)) + columns - start] = values if len(values) else 1
        return dense


class FlatEmbedding(NamedTuple):
    """One sign part of one graph, flat, with the bounds of its cells."""

    graph: int
    part: int
    width: int
    keys: NDArray[Any]
    values: NDArray[Any]
    bounds: NDArray[np.int64]


def cell_rows(embeddings: Sequence[FlatEmbedding]) -> pa.RecordBatch:
    """Return the cells of some embeddings as one batch. A single embedding is not copied.

    The rows are ordered by cell, so that those that go to one slab lie together.
    """
    graphs, parts, widths, keys, values, all_bounds = zip(*embeddings, strict=True)
    bounds = np.array(all_bounds)
    row_range, owner = np.nonzero(np.diff(bounds).T)
    starts, stops = bounds[owner, row_range], bounds[owner, row_range + 1]

    def by_cell(numbers: Sequence[int]) -> NDArray[np.int32]:
        return np.array(numbers, np.int32)[owner]

    def content(arrays: Sequence[NDArray[Any]]) -> pa.Array:
        arrays = list(map(np.asarray, arrays))
        sizes = by_cell([array.itemsize if len(array) else 0 for array in arrays])
        raw = [array.view(np.uint8) for array in arrays]
        if len(raw) > 1 and bounds.shape[1] > 2 and sizes.any():
            pieces = zip(owner.tolist(), (starts * sizes).tolist(), (stops * sizes).tolist(), strict=True)
            raw = [raw[own][start:stop] for own, start, stop in pieces]
        offsets = np.append(0, np.cumsum((stops - starts) * sizes))
        return sliced_column(raw[0] if len(raw) == 1 else np.concatenate(raw), offsets)

    cells = 2 * row_range.astype(np.int32) + by_cell(parts)
    return pa.record_batch([by_cell(graphs), cells, by_cell(widths), content(keys), content(values)], names=CELLS.names)


def _mean_entries(measure: Measure, frame: Frame, edges: float | NDArray[Any]) -> float:
    """Average the measure's estimate over classes of graphs of like size, as it may grow faster than the edges."""
    if not isinstance(edges, np.ndarray):
        return measure.cost(frame, edges).entries
    size_class = np.frexp(edges)[1]
    classes = zip(np.bincount(size_class).tolist(), np.bincount(size_class, edges).tolist(), strict=True)
    entries = sum(count * measure.cost(frame, total / count).entries for count, total in classes if count)
    return entries / max(len(edges), 1)
