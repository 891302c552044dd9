"""Saving the results of stages for one batch, as steps that an interrupted command does not repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from graphdist.engines.engine import Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.runs import layout
from graphdist.runs.manifest import Folder, Folders
from graphdist.runs.publishing import Writer
from graphdist.runs.run import folder_of
from graphdist.storage.parquet import parquet_bytes, parquet_parts, parquet_size

# A folder is written again once fewer of its graphs than this are still in the run. That bounds the waste at a
# third, and costs each graph at most three more writes.
_LEAST_LIVE_SHARE = 0.75


@dataclass(frozen=True)
class Staging:
    engine: Engine
    writer: Writer
    batch: int

    def graph_rows(
        self, name: str, stage: str, schema: pa.Schema, rows: Callable[[], Data], graphs: int, reuse: bool = False
    ) -> tuple[Data, Folders]:
        """Save private rows of some graphs as this batch's folder below `name`. Give them, and the folder's record."""
        return self._folder(name, self.batch, stage, schema, rows, graphs, reuse)

    def compact(self, name: str, stage: str, schema: pa.Schema, folders: Folders, catalogue: pa.Table) -> Folders:
        """Delete or rewrite the earlier folders below `name` that hold many graphs which the run no longer has."""
        batches, serials = catalogue["batch"].to_numpy(), catalogue["serial"].to_numpy()
        serials, batches = serials[batches < self.batch], batches[batches < self.batch]
        homes = folder_of(folders, batches) if folders else batches
        live = dict(zip(*(column.tolist() for column in np.unique(homes, return_counts=True)), strict=True))
        kept = {}
        for batch, folder in folders.items():
            count = live.get(batch, 0)
            if count and count >= _LEAST_LIVE_SHARE * folder.graphs:
                kept[batch] = folder
                continue
            self.writer.remove(layout.batch_folder(name, batch))
            if count:
                rows = partial(self._live_rows, layout.batch_folder(name, batch), schema, serials[homes == batch])
                kept |= self._folder(name, batch, stage, schema, rows, count, reuse=False)[1]
        return kept

    def parts(self, name: str, key: str, stage: str, schema: pa.Schema, rows: Callable[[], Data]) -> None:
        """Save one measure's parts into a folder that all measures share."""
        store, folder = self.engine.store, self.writer.staged(name)
        self._save(folder, f"{key}-", stage, schema, rows, reuse=False)
        if not parquet_parts(store, folder, key):  # no pair, but readers still find the columns
            store.put(f"{folder}/{key}-empty.parquet", parquet_bytes(schema.empty_table()))
        self.writer.install(name)

    def _live_rows(self, folder: str, schema: pa.Schema, serials: np.ndarray) -> Data:
        rows = self.engine.load(parquet_parts(self.engine.store, f"{self.writer.root}/{folder}"), schema)
        return self.engine.assign(rows, "graph", {"graph": lookup_table(serials, serials)})

    def _folder(
        self, name: str, batch: int, stage: str, schema: pa.Schema, rows: Callable[[], Data], graphs: int, reuse: bool
    ) -> tuple[Data, Folders]:
        store, folder = self.engine.store, layout.batch_folder(name, batch)
        saved = self._save(self.writer.staged(folder), "", stage, schema, rows, reuse)
        if size := parquet_size(store, self.writer.staged(folder)):
            self.writer.install(folder)
            self.writer.start_sync(folder)
        return saved, {batch: Folder(size, graphs)}

    def _save(
        self, folder: str, prefix: str, stage: str, schema: pa.Schema, rows: Callable[[], Data], reuse: bool
    ) -> Data:
        engine, step = self.engine, f"{folder.removeprefix(self.writer.root)}/{prefix}"
        if self.writer.is_done(step):
            engine.progress.say(f"{stage}: done before the interruption")
            return engine.load(parquet_parts(engine.store, folder, prefix), schema)
        for entry in engine.store.children(folder) if engine.store.stat(folder) else []:
            if entry.path.rpartition("/")[2].startswith(prefix):
                engine.store.delete(entry.path)
        data = rows()
        with engine.progress.stage(stage):
            saved = engine.save(data, folder, reuse, prefix)
        self.writer.mark_done(step)
        return saved
