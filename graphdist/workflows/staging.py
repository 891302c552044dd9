"""Saving the results of stages for one batch, as steps that an interrupted command does not repeat."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from graphdist.engines.engine import Data, Engine
from graphdist.runs.publishing import Writer
from graphdist.storage.parquet import parquet_bytes, parquet_parts


@dataclass(frozen=True)
class Staging:
    engine: Engine
    writer: Writer

    def folder(self, name: str, stage: str, schema: pa.Schema, rows: Callable[[], Data], reuse: bool = False) -> Data:
        """Save a folder of the run, and give its rows."""
        saved = self._save(self.writer.staged(name), stage, schema, rows, reuse)
        if self.engine.store.stat(self.writer.staged(name)):
            self.writer.install(name)
            self.writer.start_sync(name)
        return saved

    def parts(self, name: str, key: str, stage: str, schema: pa.Schema, rows: Callable[[], Data]) -> list[str]:
        """Save one measure's parts into a folder that all measures share, and give their names in the run."""
        store, scratch, folder = self.engine.store, self.writer.scratch(f"{key}/{name}"), self.writer.staged(name)
        self._save(scratch, stage, schema, rows, reuse=False)
        for part in parquet_parts(store, scratch):
            store.move(part, f"{folder}/{key}-{part.rpartition('/')[2]}")
        if not parquet_parts(store, folder, key):  # no pair, but readers still find the columns
            store.put(f"{folder}/{key}-empty.parquet", parquet_bytes(schema.empty_table()))
        return [name + part.removeprefix(folder) for part in parquet_parts(store, folder, key)]

    def _save(self, path: str, stage: str, schema: pa.Schema, rows: Callable[[], Data], reuse: bool) -> Data:
        engine, step = self.engine, path.removeprefix(self.writer.root)
        if self.writer.is_done(step):
            engine.progress.say(f"{stage}: done before the interruption")
            return engine.load(parquet_parts(engine.store, path), schema)
        engine.store.delete(path)
        data = rows()
        with engine.progress.stage(stage):
            saved = engine.save(data, path, reuse)
        self.writer.mark_done(step)
        return saved
