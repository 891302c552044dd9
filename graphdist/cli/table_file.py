"""Single tables that users ask for by file name: streamed, never over an existing file, and whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from graphdist.errors import UsageError
from graphdist.graphs.graph import Graph
from graphdist.storage.local_store import LocalStore

EDGE_TABLE = pa.schema(
    [
        ("graph", pa.int32()),
        ("source", pa.int32()),
        ("target", pa.int32()),
        ("label", pa.dictionary(pa.int32(), pa.string())),
    ]
)
_ROWS_AT_ONCE = 1 << 20


def new_table_path(path: str, extensions: tuple[str, ...] = (".parquet", ".csv")) -> str:
    """Check that `write_table` would accept a path, and return its absolute form. Call it before any slow work."""
    store = LocalStore()
    if not path.lower().endswith(extensions):
        raise UsageError(f"cannot write a file like {path}; end its name in {' or '.join(extensions)}")
    if "://" in path.removeprefix("file://"):
        raise UsageError(f"{path} is not on this machine's disks; write a local file and copy it there")
    if os.path.lexists(store.absolute(path)):
        raise UsageError(f"{path} exists already; remove it or choose another name")
    return store.absolute(path)


def write_table(path: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> int:
    """Write a new Parquet or CSV file, as its extension says, and give the number of rows."""
    from pyarrow.csv import CSVWriter
    from pyarrow.parquet import ParquetWriter

    store, target, rows = LocalStore(), new_table_path(path), 0
    folder = os.path.dirname(target)
    partial = f"{folder}/.{uuid.uuid4().hex}.partial"
    os.makedirs(folder, exist_ok=True)
    try:
        with (CSVWriter if target.lower().endswith(".csv") else ParquetWriter)(partial, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
                rows += len(batch)
        store.move(partial, target)
    finally:
        store.delete(partial)
    return rows


def write_graphs(path: str, labelled: Iterable[tuple[str, Graph]]) -> int:
    """Write unweighted graphs as one edge table, numbered from 0 in their order, and give the number of edges."""
    return write_table(path, EDGE_TABLE, _edge_batches(labelled))


def _edge_batches(labelled: Iterable[tuple[str, Graph]]) -> Iterator[pa.RecordBatch]:
    waiting: list[tuple[int, str, Graph]] = []
    rows = 0
    for number, (label, graph) in enumerate(labelled):
        if not graph.edges:
            raise UsageError(f"the graphs of {label} have no edge, which an edge table cannot show; add nodes or edges")
        waiting.append((number, label, graph))
        rows += graph.edges
        if rows >= _ROWS_AT_ONCE:
            yield _edge_batch(waiting)
            waiting, rows = [], 0
    if waiting:
        yield _edge_batch(waiting)


def _edge_batch(numbered: list[tuple[int, str, Graph]]) -> pa.RecordBatch:
    numbers, labels, graphs = zip(*numbered, strict=True)
    edges = [graph.edges for graph in graphs]
    names, codes = np.unique(labels, return_inverse=True)
    columns = [
        np.repeat(np.array(numbers, np.int32), edges),
        np.concatenate([graph.sources for graph in graphs], dtype=np.int32),
        np.concatenate([graph.targets for graph in graphs], dtype=np.int32),
        pa.DictionaryArray.from_arrays(np.repeat(codes.astype(np.int32), edges), names.tolist()),
    ]
    return pa.record_batch(columns, schema=EDGE_TABLE)
