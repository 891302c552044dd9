"""Paths and edge tables that are passed to the Python functions, read by the same code as on the command line."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from graphdist.api.conversion import is_instance
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import InputError
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import unpack
from graphdist.ingest.collection import Earlier, ingest, ingest_table
from graphdist.readers.edges import Edges
from graphdist.readers.files import Source, list_sources
from graphdist.readers.heads import refuse_hidden_header, square_format
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsing import Parser
from graphdist.readers.rules.alignment import Precedent
from graphdist.storage.local_store import LocalStore

_TABLE_BATCH_ROWS = 1 << 20


def read_collection(
    source: Any, options: ReadOptions, declared: Sequence[str] | None, earlier: Precedent | None
) -> tuple[list[str], list[Graph], Precedent]:
    """Return the ids and the graphs of a path or an edge table that holds a collection, and what was settled."""
    engine, before = EmbeddedEngine(), Earlier(earlier.nodes, earlier.directed, precedent=earlier) if earlier else None
    if isinstance(source, str | os.PathLike):
        with _reading_files():
            collection = ingest(engine, [engine.store.absolute(os.fspath(source))], options, before, nodes=declared)
    else:
        table = _arrow(source)
        rows = engine.from_batches(table.to_batches(_TABLE_BATCH_ROWS), table.schema)
        collection = ingest_table(engine, rows, table.schema, options, nodes=declared, earlier=before)
    settled = Precedent.of_run(collection.nodes, collection.directed, collection.graphs)
    graphs = dict(unpack(engine.collect(collection.packed).to_batches(), len(settled.nodes), settled.directed))
    return collection.graphs["graph"].to_pylist(), [graphs[number] for number in range(len(graphs))], settled


class SingleGraphReader:
    """Reads the paths and edge tables of a list, each of which must hold one graph."""

    def __init__(self, sources: Sequence[Any], options: ReadOptions) -> None:
        self._store = store = LocalStore()
        with _reading_files():
            self._files = {
                path: list_sources(store, [store.absolute(os.fspath(path))], options.include)[0]
                for path in sources
                if isinstance(path, str | os.PathLike)
            }
            files = [file for found in self._files.values() for file in found]
            refuse_hidden_header(store, files, options)
            self._parser = Parser(options, square_format(store, files, options))

    def read(self, source: Any) -> list[Edges]:
        """Return the graph's rows, in one or more parts."""
        if isinstance(source, str | os.PathLike):
            with _reading_files():
                parsed = list(
                    self._parser.files((0, file, self._store.read(file.path)) for file in self._files[source])
                )
        else:
            table = _arrow(source)
            batches = table.to_batches(_TABLE_BATCH_ROWS) or [pa.RecordBatch.from_pylist([], table.schema)]
            parsed = list(self._parser.rows(0, Source("the edge table", 0), batches, counted=True))
        # A graph with no name is known by its file.
        graphs = {name or path for part in parsed for name in part.edges.graphs.to_pylist() for path in part.paths}
        if len(graphs) > 1 or not parsed:
            raise InputError(f"it holds {len(graphs):,} graphs; pass it by itself, and not as one graph of several")
        if bad_rows := sum(part.remarks.bad_rows for part in parsed):
            warnings.warn(f"skipped {bad_rows:,} bad rows of {parsed[0].paths[0]}", stacklevel=1)
        return [part.edges for part in parsed]


def _arrow(table: Any) -> pa.Table:
    try:
        if is_instance(table, "pandas", "DataFrame"):
            return pa.Table.from_pandas(table, preserve_index=any(table.index.names))
        return pa.table(table)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"cannot read the edge table: {error}; give each column one name and one type") from None


@contextmanager
def _reading_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(str(error)) from error
