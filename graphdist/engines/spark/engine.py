"""The Spark engine: Spark partitions, routes, schedules and retries, and the stages' functions see Arrow batches."""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type
from pyspark.sql.types import DataType

from graphdist.engines.batches import assigned, by_key, conformed, selected, serialized, with_int_column
from graphdist.engines.engine import Batches, Partition
from graphdist.engines.progress import Progress
from graphdist.engines.spark.errors import ErrorChannel
from graphdist.engines.spark.parcels import PARCELS, SMALL_PARCEL_BYTES, unwrap, wrap
from graphdist.storage.routing import store_for


class Branch(NamedTuple):
    """A DataFrame, and the function that turns one of its partitions into rows of a table."""

    frame: DataFrame
    read: Callable[[Batches], Batches] = iter


@dataclass(frozen=True)
class Distributed:
    """A lazy table: the rows of all its branches.

    Functions are composed here, as Spark would give each its own worker and pass the rows through the JVM.
    """

    schema: pa.Schema
    branches: Sequence[Branch]
    # Computing the table leaves files in these folders, which nothing needs afterwards.
    temporary: Sequence[str] = ()
    release: Callable[[], object] = lambda: None


class SparkEngine:
    """Computes with only what Spark Connect offers too, and changes no setting. `SparkJobEngine` adds files."""

    name = "spark"

    def __init__(self, spark: SparkSession, cores: int, task_memory: int, progress: Progress | None = None) -> None:
        self.spark = spark
        self.cores = cores
        self.task_memory = self.lone_task_memory = self.driver_memory = task_memory
        self.progress = progress or Progress()
        self._errors = ErrorChannel()
        # A folder that every task can reach. Without one, all bytes go through Spark's shuffle and cache.
        self._exchange: str | None = None
        self._after_task: Callable[[], None] = lambda: None

    def from_batches(self, batches: Sequence[pa.RecordBatch], schema: pa.Schema) -> Distributed:
        pieces = [partial(pa.ipc.open_stream, serialized([batch])) for batch in batches]
        return self._computed(pieces, self.cores, schema)

    def union(self, parts: Sequence[Distributed]) -> Distributed:
        branches = [branch for part in parts for branch in part.branches]
        return Distributed(parts[0].schema, branches, [folder for part in parts for folder in part.temporary])

    def map(self, data: Distributed, fn: Callable[[Batches], Batches], schema: pa.Schema) -> Distributed:
        def after(read: Callable[[Batches], Batches]) -> Callable[[Batches], Batches]:
            return lambda batches: fn(read(batches))

        return Distributed(schema, [Branch(frame, after(read)) for frame, read in data.branches], data.temporary)

    def select(self, data: Distributed, names: Sequence[str]) -> Distributed:
        schema = pa.schema(map(data.schema.field, names))
        return replace(self.map(data, partial(selected, names), schema), release=data.release)

    def assign(self, data: Distributed, name: str, tables: Mapping[str, NDArray[np.int32]]) -> Distributed:
        schema = with_int_column(data.schema, name)
        return self.map(data, partial(assigned, schema, name, tables), schema)

    def group(
        self,
        data: Distributed,
        tasks: int,
        fn: Callable[[int, Batches], Batches],
        schema: pa.Schema,
        routes: Sequence[Sequence[int]] | None = None,
    ) -> Distributed:
        folder, declared = self._new_folder(), data.schema

        def send(batches: Batches) -> Batches:
            pieces = (piece for batch in conformed(declared, batches) for piece in by_key(batch))
            return wrap(pieces, folder, SMALL_PARCEL_BYTES)

        def receive(parcels: Batches) -> Batches:
            first = next(parcels)
            return fn(first["task"][0].as_py(), unwrap(chain([first], parcels)))

        task = F.col("key")
        if routes is not None:
            # JSON makes one literal, where `lit` of a list would be a call to the JVM for each element.
            task = F.explode(F.from_json(F.lit(json.dumps(list(map(list, routes)))), "array<array<int>>")[task])
        routed = self._frame(self.map(data, send, PARCELS)).select("*", task.alias("task"))
        # An empty row for each task makes it run even if it has no input.
        calls = self.spark.range(tasks, numPartitions=1).select(F.col("id").cast("int").alias("task"))
        placed = routed.unionByName(calls, allowMissingColumns=True).repartitionById(tasks, "task")
        return Distributed(schema, [Branch(placed, receive)], [*data.temporary, *filter(None, [folder])])

    def persist(self, data: Distributed) -> Distributed:
        if not (folder := self._new_folder()):
            cached = self._cached(self._parcels(data, None))
            return Distributed(data.schema, [Branch(cached, unwrap)], release=cached.unpersist)
        parcels = self._gathered(self._parcels(data, folder)).combine_chunks()
        # Each task wrote one file, which is a partition again.
        paths = parcels["path"].to_pylist()
        starts = [row for row, path in enumerate(paths) if row == 0 or path != paths[row - 1]]
        files = [parcels[start:stop].to_batches() for start, stop in pairwise([*starts, len(paths)])]
        pieces = [partial(pa.ipc.open_stream, serialized(file)) for file in files]
        kept = self.map(self._computed(pieces, len(pieces), PARCELS), unwrap, data.schema)
        return replace(kept, release=partial(store_for(folder).delete, folder))

    def release(self, data: Distributed) -> None:
        data.release()

    def collect(self, data: Distributed) -> pa.Table:
        parcels = self._gathered(self._parcels(data, None))
        return pa.Table.from_batches(unwrap(iter(parcels.to_batches())), data.schema)

    def _computed(self, pieces: Sequence[Partition], tasks: int, schema: pa.Schema) -> Distributed:
        """Make a table of what some functions yield, with at most this many partitions."""

        def compute(numbers: Batches) -> Batches:
            for batch in numbers:
                for number in batch["id"].to_pylist():
                    yield from pieces[number]()

        if not pieces:
            return Distributed(schema, [])
        numbers = self.spark.range(len(pieces), numPartitions=min(tasks, len(pieces)))
        return Distributed(schema, [Branch(numbers, compute)])

    def _parcels(self, data: Distributed, folder: str | None) -> Distributed:
        schema = data.schema
        return self.map(data, lambda batches: wrap(zip(repeat(0), conformed(schema, batches)), folder), PARCELS)

    def _frame(self, data: Distributed) -> DataFrame:
        """Express a table as a DataFrame with its own columns."""
        schema, columns = data.schema, from_arrow_schema(data.schema)
        errors, after_task = self._errors, self._after_task

        def task(read: Callable[[Batches], Batches], batches: Batches) -> Batches:
            with errors.sending():
                # Spark matches columns by position and checks nothing.
                yield from conformed(schema, read(batches))
            after_task()

        branches = data.branches or [Branch(self.spark.range(0, numPartitions=1), lambda _: iter(()))]
        return reduce(
            lambda left, right: left.union(right),
            (frame.mapInArrow(partial(task, read), columns) for frame, read in branches),
        )

    def _gathered(self, data: Distributed) -> pa.Table:
        if not data.branches:
            return data.schema.empty_table()
        with self._action(data):
            return self._frame(data).toArrow()

    def _cached(self, data: Distributed) -> DataFrame:
        frame = self._frame(data).persist(StorageLevel.DISK_ONLY)
        try:
            with self._action(data):
                frame.select().write.format("noop").mode("overwrite").save()
        except BaseException:
            frame.unpersist()
            raise
        return frame

    def _new_folder(self) -> str | None:
        return self._exchange and f"{self._exchange}/{uuid.uuid4().hex}"

    @contextmanager
    def _action(self, data: Distributed) -> Iterator[None]:
        with self._errors.receiving():
            yield
        for folder in data.temporary:
            store_for(folder).delete(folder)


def arrow_schema(frame: DataFrame) -> pa.Schema:
    return pa.schema([(field.name, _arrow_type(field.dataType)) for field in frame.schema])


def _arrow_type(kind: DataType) -> pa.DataType:
    """Convert a Spark type. One that Arrow lacks does no harm unless its column is chosen, which is then refused."""
    try:
        return to_arrow_type(kind, timezone="UTC")
    except TypeError:
        return pa.struct([])
