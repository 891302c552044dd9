"""Fragments: the edges of some graphs as one Arrow row, on node numbers of their own."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from numpy.typing import NDArray

from graphdist.engines.engine import Batches
from graphdist.graphs.binary import binary_column
from graphdist.graphs.graph import present
from graphdist.readers.edges import Direction, Edges, unnamed
from graphdist.readers.formats.parquet import BATCH_ROWS
from graphdist.readers.parsed import Parsed
from graphdist.readers.remarks import Remarks
from graphdist.readers.rules.indexing import NO_KEYS, Rows, with_loops
from graphdist.readers.rules.merging import joined_rows
from graphdist.readers.rules.origins import Origin

# `graphs`, `labels` and `counts` are aligned. A graph that is a whole file is named by WHOLE_FILE and its path.
OUTLINE = pa.schema(
    [
        ("note", pa.string()),
        ("graphs", pa.list_(pa.string())),
        ("labels", pa.list_(pa.string())),
        ("counts", pa.list_(pa.int64())),
        ("nodes", pa.list_(pa.string())),
    ]
)
# As in packed rows, `weights` with no `keys` are the cells of matrices.
FRAGMENT = pa.schema([*OUTLINE, ("keys", pa.binary()), ("weights", pa.binary()), ("times", pa.binary())])
WHOLE_FILE = "\x1f"
STACKED = "\x1e"
_LEAST_BATCH_BYTES = 3 << 19  # under the cells of one run of matrices, which is then never copied


class Note(msgspec.Struct, omit_defaults=True):
    """What the driver must know of a fragment besides its names. Errors travel as notes, so Spark retries none."""

    files: list[int] = []
    path: str = ""
    form: str = ""
    origin: Origin | None = None
    timed: bool = False
    skipped: list[str] = []
    remarks: Remarks = Remarks()
    events: dict[str, int] = {}
    problem: tuple[str, str] | None = None


class _Part(NamedTuple):
    """A fragment before it becomes a row."""

    note: Note
    names: list[str] | pa.Array
    rows: Rows
    edges: Edges


def fragments_of(parsed: Iterable[Parsed]) -> Batches:
    """Make batches of fragments. Matrices of one kind that follow one another share a row, as rows are costly."""

    def rows() -> Batches:
        waiting: list[_Part] = []
        size = 0
        for part in map(_part, parsed):
            if waiting and (size >= _LEAST_BATCH_BYTES or not _is_alike(part, waiting[0])):
                yield _as_row(_joined(waiting))
                waiting, size = [], 0
            if part.edges.diagonal is None:
                yield _as_row(part)
            else:
                waiting.append(part)
                size += 12 * len(part.rows.keys) if part.rows.cells is None else part.rows.cells.nbytes
        if waiting:
            yield _as_row(_joined(waiting))

    return regrouped(rows())


def fragment(parsed: Parsed) -> pa.RecordBatch:
    return _as_row(_part(parsed))


def remark(note: Note) -> pa.RecordBatch:
    """Make a fragment that has a note and no graphs."""
    return _row(note, [pa.array([], field.type.value_type) for field in list(OUTLINE)[1:]], NO_KEYS, NO_KEYS, NO_KEYS)


def rows_of(counts: NDArray[Any], keys: NDArray[np.uint8], weights: NDArray[np.uint8], wide: bool) -> Rows:
    """Read a fragment's edges back from its columns."""
    if len(weights) and not len(keys):
        return Rows(counts, NO_KEYS, cells=weights.view(np.float32).reshape(len(counts), -1))
    return Rows(counts, keys.view(np.uint64 if wide else np.uint32), weights.view(np.float64) if len(weights) else None)


def _part(parsed: Parsed) -> _Part:
    edges, path, names = parsed.edges, parsed.paths[0], parsed.edges.graphs
    if names.null_count:
        names = [WHOLE_FILE + path for path in parsed.paths]
    elif edges.stacked:
        names = [f"{WHOLE_FILE}{path}{STACKED}{name}" for name in names.to_pylist()]
    origin = Origin.of(path, edges, path) if parsed.format else None
    note = Note(parsed.files, path, parsed.format, origin, parsed.timed, remarks=parsed.remarks)
    return _Part(note, names, _with_isolated(edges), edges)


def _with_isolated(edges: Edges) -> Rows:
    """Give each node that a file lists, but does not link, a row of weight 0, so that its graph is known to name it."""
    rows, is_matrix = Rows.of(edges), edges.diagonal is not None
    is_graph_file = len(edges.counts) == 1 and edges.direction != Direction.LISTED and edges.times is None
    if edges.positional or edges.cells is not None or not (is_matrix or is_graph_file):
        return rows
    unlinked = edges.nodes.is_valid().to_numpy(zero_copy_only=False)
    if len(edges.counts) == 1:
        unlinked = unlinked & ~present([edges.sources, edges.targets], len(edges.nodes))
    return with_loops(rows, np.flatnonzero(unlinked), 0.0) if unlinked.any() else rows


def _is_alike(part: _Part, other: _Part) -> bool:
    """Say whether two parts are matrices that differ in nothing but their files and their weights."""

    def kind(part: _Part) -> object:
        origin = part.note.origin and replace(part.note.origin, name="", graphs=0)
        return replace(part.note, files=[], path="", origin=origin), part.rows.cells is None

    return part.edges.diagonal is not None and kind(part) == kind(other)


def _joined(parts: Sequence[_Part]) -> _Part:
    first = parts[0]
    if len(parts) == 1 or first.note.origin is None:
        return first
    counts = np.concatenate([part.rows.counts for part in parts])
    if first.rows.cells is None:
        rows = Rows(counts, *joined_rows([(part.rows.keys, part.rows.weights) for part in parts]))
    else:
        rows = Rows(counts, NO_KEYS, cells=np.concatenate([part.rows.cells for part in parts]))
    files = [number for part in parts for number in np.resize(part.note.files, len(part.names)).tolist()]
    note = replace(first.note, files=files, origin=replace(first.note.origin, graphs=len(counts)))
    return _Part(note, [name for part in parts for name in part.names], rows, first.edges)


def _as_row(part: _Part) -> pa.RecordBatch:
    note, names, rows, edges = part
    names = pa.array(names, pa.string()) if isinstance(names, list) else names
    labels = unnamed(len(names)) if edges.labels is None else edges.labels
    arrays = rows.keys, rows.weights if rows.cells is None else rows.cells, edges.times
    content = (NO_KEYS if array is None else np.ascontiguousarray(array) for array in arrays)
    return _row(note, [names, labels, pa.array(rows.counts, pa.int64()), edges.nodes], *content)


def _as_list(values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array([0, len(values)], pa.int32()), values)


def _row(note: Note, lists: Sequence[pa.Array], *arrays: NDArray[Any]) -> pa.RecordBatch:
    text = pa.array([msgspec.json.encode(note)], pa.string())
    return pa.record_batch(
        [text, *map(_as_list, lists), *(binary_column([array]) for array in arrays)], schema=FRAGMENT
    )


def regrouped(batches: Iterable[pa.RecordBatch]) -> Batches:
    """Join and cut batches, so that each is worth a call to Arrow and its memory stays bounded."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        for start in range(0, len(batch), BATCH_ROWS):
            waiting.append(batch.slice(start, BATCH_ROWS))
            size += waiting[-1].nbytes
            if size >= _LEAST_BATCH_BYTES:
                yield waiting[0] if len(waiting) == 1 else pa.concat_batches(waiting)
                waiting, size = [], 0
    if waiting:
        yield pa.concat_batches(waiting)
