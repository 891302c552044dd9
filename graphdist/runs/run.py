"""Reading a run folder."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from graphdist.analysis.matrix.distances import Distances, Pairs
from graphdist.errors import InputError, UsageError
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import unpack
from graphdist.measures.fitted import decode_state
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.registry import resolve_measure
from graphdist.runs import layout
from graphdist.runs.manifest import Manifest, decode_manifest
from graphdist.storage.parquet import parquet_parts, parquet_size, read_parquet
from graphdist.storage.store import Store

_PAIRS_AT_A_TIME = 1 << 20


class Run:
    """A run folder. A graph's position is its row in `graphs`.

    `staged` maps names in the folder to where their next versions wait, so that unpublished work can be read too.
    What is about to be removed maps to a place where nothing is.
    """

    def __init__(self, store: Store, root: str, staged: Mapping[str, str] | None = None) -> None:
        self.store = store
        self.root = root
        self._staged = staged or {}

    @cached_property
    def manifest(self) -> Manifest:
        path = self.path(layout.MANIFEST)
        if not self.store.stat(path):
            raise InputError(f"{self.root} is not a finished graphdist run: it has no {layout.MANIFEST}")
        return decode_manifest(self.store.read(path), path)

    @cached_property
    def graphs(self) -> pa.Table:
        """The columns of `graphs/`, and `digest`, `batch` and `serial`, the number that private files use."""
        return self.table(layout.CATALOGUE)

    @cached_property
    def labels(self) -> pa.Table:
        """Every label column, as text, with a row for each graph; it may have no column at all."""
        return self.table(layout.LABELS).drop_columns(["graph"])

    @cached_property
    def nodes(self) -> pa.Table:
        """The node index: `node`, the id, and `name`, the display name or null."""
        return self.table(layout.NODES)

    @cached_property
    def summary(self) -> dict[str, Any] | None:
        path = self.path(layout.SUMMARY)
        return json.loads(self.store.read(path)) if self.store.stat(path) else None

    @property
    def specs(self) -> list[str]:
        return list(self.manifest.measures)

    def choose(self, spec: str | None) -> str:
        """A SPEC of this run: the one that is asked for, or else the first."""
        if spec is not None and spec not in self.specs:
            raise UsageError(f"{self.root} has no measure {spec!r}; it has {', '.join(self.specs)}")
        return spec or self.specs[0]

    def measure(self, spec: str) -> tuple[Measure, Frame]:
        """A measure, and the frame with its fitted state that embeds graphs just as the run did."""
        path = self.path(layout.fitted_state(self.manifest.measures[spec].key))
        state = decode_state(self.store.read(path)) if self.store.stat(path) else {}
        return resolve_measure(spec), Frame(self.nodes["node"].to_pylist(), self.manifest.directed, state)

    @cached_property
    def compared(self) -> NDArray[Any]:
        """The positions that `distances` covers: all, or under --neighbors a sample."""
        sampled = "sampled" in self.graphs.column_names
        return np.flatnonzero(self.graphs["sampled"].to_numpy()) if sampled else np.arange(self.graphs.num_rows)

    def distances(self, spec: str) -> Distances:
        """The stored distances among `compared`, by place in it. Parts are fetched one at a time."""
        ids = self.graphs["graph"].take(self.compared).combine_chunks()
        batches = [layout.distance_batch(batch.batch) for batch in self.manifest.batches]
        folders = [layout.SAMPLE] if self.manifest.settings.get("neighbors") else batches
        files = [file for folder in folders for file in self.parts(folder, self.manifest.measures[spec].key)]

        def places(column: pa.DictionaryArray) -> NDArray[Any]:
            return pc.index_in(column.dictionary, ids).to_numpy().take(column.indices.to_numpy())

        def stream() -> Iterator[Pairs]:
            missing = len(ids) * (len(ids) - 1) // 2
            for file in files:
                with self.store.fetch(file) as local, pq.ParquetFile(local, read_dictionary=ends) as part:
                    for rows in part.iter_batches(_PAIRS_AT_A_TIME, columns=[*ends, "distance"]):
                        yield Pairs(places(rows["graph_a"]), places(rows["graph_b"]), rows["distance"].to_numpy())
                        missing -= rows.num_rows
            if missing:
                raise InputError(f"{self.root} does not hold each pair once under {spec}: its files have been changed")

        ends = ["graph_a", "graph_b"]
        return Distances(len(ids), stream)

    def load_graphs(self, positions: Iterable[int]) -> Iterator[tuple[int, Graph]]:
        """These graphs with their positions, in stored order. Only the row groups that hold them are read."""
        chosen = np.fromiter(positions, np.int64)
        wanted = dict(zip(self.graphs["serial"].to_numpy()[chosen].tolist(), chosen.tolist(), strict=True))
        for batch in np.unique(self.graphs["batch"].to_numpy()[chosen]).tolist():
            for file in self.packed_parts(batch):
                with self.store.fetch(file) as local, pq.ParquetFile(local) as part:
                    for group in range(part.num_row_groups):
                        if wanted.keys().isdisjoint(part.read_row_group(group, ["graph"])["graph"].to_pylist()):
                            continue
                        rows = part.read_row_group(group).to_batches()
                        graphs = unpack(rows, self.nodes.num_rows, self.manifest.directed)
                        yield from ((wanted[serial], graph) for serial, graph in graphs if serial in wanted)

    def path(self, name: str) -> str:
        for above in (name, *map(str, PurePosixPath(name).parents)):
            if above in self._staged:
                return self._staged[above] + name.removeprefix(above)
        return f"{self.root}/{name}"

    def parts(self, folder: str, prefix: str = "") -> list[str]:
        """The Parquet files in a folder of the run whose names start so."""
        listed = parquet_parts(self.store, self.path(folder), prefix)
        changed = {name: path for name, path in self._staged.items() if name.startswith(f"{folder}/{prefix}")}
        kept = [path for path in listed if f"{folder}/{path.rpartition('/')[2]}" not in changed]
        return kept + [path for path in changed.values() if self.store.stat(path)]

    def packed_parts(self, batch: int) -> list[str]:
        folder, recorded = self.path(layout.packed_batch(batch)), self.manifest.batches[batch - 1].packed_bytes
        if parquet_size(self.store, folder) != recorded:
            raise InputError(f"{folder} is missing or damaged; restore it, or start again with run --overwrite")
        return parquet_parts(self.store, folder)

    def has_embeddings(self, spec: str) -> bool:
        """Say whether a measure's stored embeddings are whole. They are a cache, which users may delete."""
        stored = self.manifest.measures[spec]
        folders = {layout.embedding_batch(stored.key, batch): size for batch, size in stored.embedded_bytes.items()}
        return bool(folders) and all(parquet_size(self.store, self.path(at)) == size for at, size in folders.items())

    def table(self, name: str) -> pa.Table:
        """A small Parquet file, or a folder of them."""
        files = [self.path(name)] if name.endswith(".parquet") else self.parts(name)
        return pa.concat_tables(read_parquet(self.store, file) for file in files)
