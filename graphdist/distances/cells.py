"""Cutting an embedding into cells: runs of rows, small enough to shuffle, and the same whatever the plan."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.distances.rows import as_dense, is_triangular, relative, sign_parts
from graphdist.errors import InputError, TooLargeError
from graphdist.graphs.binary import sliced_column
from graphdist.graphs.graph import NARROW_NODES, Graph, edge_keys
from graphdist.measures.measure import Form, Frame, Matrix, Measure

# `cell` is twice the run of rows, plus 1 for the negative part. `width` is a dense cell's row length, and a sparse
# cell's bytes per key. A cell that is not stored is all zeros.
CELLS = pa.schema(
    [("graph", pa.int32()), ("cell", pa.int32()), ("width", pa.int32()), ("keys", pa.binary()), ("values", pa.binary())]
)
_DENSE_CELL_VALUES = 1 << 15
_SPARSE_CELL_ENTRIES = 1 << 13
_MAX_OVERSIZE = 4
_LARGEST_VALUE = 1e30  # sums of these still fit float32
_NO_KEYS, _NO_VALUES = np.empty(0, np.uint32), np.empty(0, np.float32)


@dataclass(frozen=True)
class CellLayout:
    """How all embeddings under one measure are laid out.

    Of a triangle, the diagonal is scaled so that twice the triangle's total is the whole matrix's.
    """

    measure: Measure
    frame: Frame
    form: Form
    rows: int
    width: int
    triangular: bool
    sparse: bool
    entries: float  # of a typical graph, as stored
    rows_per_cell: int

    @classmethod
    def of(cls, measure: Measure, frame: Frame, mean_edges: float) -> CellLayout:
        form = measure.form(frame)
        rows, width = frame.n if measure.per_node else 1, measure.comparator.width(form.width, form.empty_diagonal)
        triangular, sparse = is_triangular(measure, form), form.sparse and measure.comparator.has_sparse_kernel
        entries = measure.cost(frame, mean_edges).entries if sparse else rows * width
        entries /= 2 if triangular else 1
        per_cell = _SPARSE_CELL_ENTRIES * rows / max(entries, 1) if sparse else _DENSE_CELL_VALUES / max(width, 1)
        return cls(measure, frame, form, rows, width, triangular, sparse, entries, int(min(max(per_cell, 1), 1 << 30)))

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
        bounds = self.row_bounds
        return bounds * (bounds + 1) // 2 if self.triangular else bounds * self.width

    @property
    def graph_bytes(self) -> float:
        """For one sign part of a typical graph."""
        return self.entries * ((12 if self.rows > NARROW_NODES else 8) if self.sparse else 4)


class FlatEmbedding(NamedTuple):
    """One sign part of one graph, flat, with the bounds of its cells."""

    graph: int
    part: int
    width: int
    keys: NDArray[Any]
    values: NDArray[np.float32]
    bounds: NDArray[np.int64]


def flat_embeddings(
    cell_layout: CellLayout, graphs: Iterable[tuple[int, Graph]], name_of: Callable[[int], str]
) -> Iterator[FlatEmbedding]:
    """Embed and cut some numbered graphs. An error names the graph that caused it."""
    measure = cell_layout.measure
    parts = [(number, sign, part) for number, graph in graphs for sign, part in sign_parts(measure, graph)]
    matrices = measure.embed_each([part for *_, part in parts], cell_layout.frame)
    for number, sign, _ in parts:
        try:
            yield _cut(cell_layout, number, sign, relative(measure, next(matrices), cell_layout.form))
        except (InputError, TooLargeError) as error:
            raise type(error)(f"graph {name_of(number)}: {error}") from None


def cell_rows(cuts: Sequence[FlatEmbedding]) -> pa.RecordBatch:
    """The cells of some cuts as one batch; for a single cut, without a copy."""
    sizes = np.concatenate([cut.bounds[1:] - cut.bounds[:-1] for cut in cuts])
    filled = np.flatnonzero(sizes)
    owner, run = np.divmod(filled, len(cuts[0].bounds) - 1)

    def numbers(values: list[int]) -> NDArray[np.int32]:
        return np.array(values, np.int32)[owner]

    def content(arrays: list[NDArray[Any]]) -> pa.Array:
        raw = [array.view(np.uint8) for array in arrays]
        lengths = sizes[filled] * numbers([array.itemsize if len(array) else 0 for array in arrays])
        return sliced_column(raw[0] if len(raw) == 1 else np.concatenate(raw), np.append(0, np.cumsum(lengths)))

    columns = [
        numbers([cut.graph for cut in cuts]),
        2 * run.astype(np.int32) + numbers([cut.part for cut in cuts]),
        numbers([cut.width for cut in cuts]),
        content([cut.keys for cut in cuts]),
        content([cut.values for cut in cuts]),
    ]
    return pa.record_batch(columns, names=CELLS.names)


def _cut(cell_layout: CellLayout, number: int, part: int, matrix: Matrix) -> FlatEmbedding:
    if not cell_layout.sparse:
        return FlatEmbedding(
            number, part, cell_layout.width, _NO_KEYS, _flat(as_dense(matrix), cell_layout), cell_layout.value_bounds
        )
    keys, values = _entries(matrix, cell_layout)
    # Searching for the first key of each inner bound, where the keys' type can express it.
    half = 4 * keys.itemsize
    inner = cell_layout.row_bounds[1:-1]
    found = np.searchsorted(keys, (inner[inner < 1 << half] << half).astype(keys.dtype))
    bounds = np.concatenate([[0], found, np.full(len(inner) - len(found) + 1, len(keys))])
    return FlatEmbedding(number, part, keys.itemsize, keys, values, bounds)


def _flat(matrix: NDArray[Any], cell_layout: CellLayout) -> NDArray[np.float32]:
    if matrix.shape != (cell_layout.rows, cell_layout.width):
        raise InputError(
            f"the measure gave a matrix of shape {matrix.shape}, not {(cell_layout.rows, cell_layout.width)}"
        )
    if not cell_layout.triangular:
        return _stored(matrix).reshape(-1)
    np.fill_diagonal(matrix, matrix.diagonal() * cell_layout.measure.comparator.diagonal_scale)
    return _stored(matrix[_lower_triangle(cell_layout.rows)])


def _entries(matrix: Matrix, cell_layout: CellLayout) -> tuple[NDArray[Any], NDArray[np.float32]]:
    if not isinstance(matrix, Graph):
        from scipy.sparse import csr_array

        rows = csr_array(matrix)
        rows.sum_duplicates()
        wide = max(rows.shape) > NARROW_NODES
        keys = edge_keys(np.repeat(np.arange(cell_layout.rows), np.diff(rows.indptr)), rows.indices, wide)
        matrix = Graph(cell_layout.rows, True, keys, rows.data)
    if cell_layout.triangular and matrix.directed:
        matrix = matrix.select(matrix.sources >= matrix.targets)
    values = matrix.weights
    if cell_layout.triangular and (loops := matrix.sources == matrix.targets).any():
        values = np.where(loops, cell_layout.measure.comparator.diagonal_scale, 1) * matrix.values
    return matrix.keys, _NO_VALUES if values is None else _stored(values)


def _stored(values: NDArray[Any]) -> NDArray[np.float32]:
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if not (largest == 0 or 1 / _LARGEST_VALUE <= largest <= _LARGEST_VALUE):
        raise InputError(
            f"its matrix has values of size {largest:.3g}, outside the range 1e-30 to 1e30 that can be compared; "
            "rescale the weights, for example with --weights log or --weights normalize"
        )
    return np.ascontiguousarray(values, np.float32)


@lru_cache(maxsize=2)
def _lower_triangle(n: int) -> NDArray[np.bool_]:
    return np.tri(n, dtype=bool)
