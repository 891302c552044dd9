"""Fragments: the edges of some graphs as one Arrow row, on node numbers of their own."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np
import pyarrow as pa

from graphdist.engines.engine import Batches
from graphdist.graphs.binary import binary_column
from graphdist.graphs.graph import NARROW_NODES, edge_keys
from graphdist.readers.formats.parquet import BATCH_ROWS
from graphdist.readers.parsing import Parsed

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
FRAGMENT = pa.schema([*OUTLINE, ("keys", pa.binary()), ("weights", pa.binary())])
WHOLE_FILE = "\x1f"
STACKED = "\x1e"
_LEAST_BATCH_BYTES = 2 << 20


class Note(msgspec.Struct, omit_defaults=True):
    """What the driver must know of a fragment besides its names. Errors travel as notes, so Spark retries none."""

    files: list[int] = []
    path: str = ""
    form: str = ""
    direction: int = 0
    positions: int | None = None  # the size of a matrix with no names
    timed: bool = False
    skipped: list[str] = []
    problem: tuple[str, str] | None = None


def fragment(parsed: Parsed) -> pa.RecordBatch:
    edges, graphs = parsed.edges, parsed.edges.graphs
    if graphs.null_count:
        graphs = pa.array([WHOLE_FILE + path for path in parsed.paths], pa.string())
    elif edges.positional:
        graphs = pa.array([f"{WHOLE_FILE}{parsed.paths[0]}{STACKED}{name}" for name in graphs.to_pylist()], pa.string())
    note = Note(parsed.files, parsed.paths[0], parsed.format, int(edges.direction), edges.positions, parsed.timed)
    labels = pa.nulls(len(graphs), pa.string()) if edges.labels is None else edges.labels
    keys = edge_keys(edges.sources, edges.targets, wide=len(edges.nodes) > NARROW_NODES)
    weights = np.empty(0) if edges.weights is None else np.ascontiguousarray(edges.weights)
    return _row(note, [graphs, labels, pa.array(edges.counts, pa.int64()), edges.nodes], keys, weights)


def _as_list(values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array([0, len(values)], pa.int32()), values)


def _row(note: Note, lists: Sequence[pa.Array], *arrays: np.ndarray) -> pa.RecordBatch:
    text = pa.array([msgspec.json.encode(note)], pa.string())
    return pa.record_batch(
        [text, *map(_as_list, lists), *(binary_column([array]) for array in arrays)], schema=FRAGMENT
    )


def remark(note: Note) -> pa.RecordBatch:
    return _row(note, [pa.array([], field.type.value_type) for field in list(OUTLINE)[1:]], np.empty(0), np.empty(0))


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
