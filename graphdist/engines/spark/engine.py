"""The Spark engine: it partitions, joins, retries and writes, and runs the stages' functions on Arrow batches."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from operator import add
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from graphdist.engines.engine import Batches, with_int_column
from graphdist.engines.progress import Progress
from graphdist.engines.spark.errors import ErrorChannel
from graphdist.engines.spark.scan import literal_path, scan_frame
from graphdist.storage.store import Store

if TYPE_CHECKING:
    from graphdist.readers.scan import Scan


@dataclass(frozen=True)
class Distributed:
    """A DataFrame with the Arrow schema that it was declared with."""

    frame: DataFrame
    schema: pa.Schema
    # If this is a mapped table: the frame that it maps, and the function.
    mapping: tuple[DataFrame, Callable[[Batches], Batches]] | None = None
    # If this is a persisted table, or some columns of one: the frame to unpersist.
    cached: DataFrame | None = None


class SparkEngine:
    """Uses only what Spark Connect offers too, and changes no setting: `SparkJobEngine` adds the rest."""

    name = "spark"
    store: Store

    def __init__(self, spark: SparkSession, cores: int, task_memory: int, progress: Progress | None = None) -> None:
        self.spark = spark
        self.cores = cores
        self.task_memory = self.lone_task_memory = self.driver_memory = task_memory
        self.progress = progress or Progress()
        self._errors = ErrorChannel()

    def scan(self, scan: Scan) -> Distributed:
        from graphdist.engines.local_scan import scan_partitions

        if all(source.is_local for source in scan.files.values()):  # they need neither Hadoop nor its credentials
            partitions = scan_partitions(scan, self.cores)
            return self._computed(partitions, len(partitions), scan.schema)
        return Distributed(scan_frame(self.spark, scan, self.cores), scan.schema)

    def load(self, files: Sequence[str], schema: pa.Schema) -> Distributed:
        if not files:
            return self.from_batches([], schema)
        reader = self.spark.read.schema(from_arrow_schema(schema))
        return Distributed(reader.parquet(*map(literal_path, files)), schema)

    def from_batches(self, batches: Sequence[pa.RecordBatch], schema: pa.Schema) -> Distributed:
        pieces = [partial(pa.ipc.open_stream, _serialize(batch)) for batch in batches]
        return self._computed(pieces, min(len(pieces), self.cores), schema)

    def union(self, parts: Sequence[Distributed]) -> Distributed:
        if len(parts) == 1:
            return parts[0]
        frame = reduce(lambda left, right: left.unionByName(right), (part.frame for part in parts))
        return Distributed(frame, parts[0].schema)

    def map(self, data: Distributed, fn: Callable[[Batches], Batches], schema: pa.Schema) -> Distributed:
        # Spark would give each function a worker of its own, and pass the rows through the JVM between them.
        source, earlier = data.mapping or (data.frame, iter)
        errors = self._errors

        def fused(batches: Batches) -> Batches:
            return fn(earlier(batches))

        def apply(batches: Batches) -> Batches:
            with errors.sending():
                # Spark matches columns by position and checks nothing; a cast checks names and types.
                yield from (batch.cast(schema) for batch in fused(batches) if batch.num_rows)

        return Distributed(source.mapInArrow(apply, from_arrow_schema(schema)), schema, (source, fused))

    def select(self, data: Distributed, names: Sequence[str]) -> Distributed:
        schema = pa.schema(map(data.schema.field, names))
        return Distributed(data.frame.select(*names), schema, cached=data.cached)

    def assign(self, data: Distributed, name: str, tables: Mapping[str, NDArray[np.int32]]) -> Distributed:
        entries = (
            _constant(table.tolist(), "array<int>")[F.least(F.col(column), F.lit(len(table) - 1))]
            for column, table in tables.items()
        )
        rows = data.frame.withColumn(name, reduce(add, entries)).where(F.col(name) >= 0)
        return Distributed(rows, with_int_column(data.schema, name))

    def group(
        self,
        data: Distributed,
        tasks: int,
        fn: Callable[[int, Batches], Batches],
        schema: pa.Schema,
        routes: Sequence[Sequence[int]] | None = None,
    ) -> Distributed:
        key = F.col("key")
        task = key if routes is None else F.explode(_constant([list(to) for to in routes], "array<array<int>>")[key])
        routed = data.frame.select("*", task.alias("_task"))
        # One row with a null key for each task, so that a task with no input runs too.
        calls = self.spark.range(tasks, numPartitions=1).select(F.col("id").cast("int").alias("_task"))
        rows = routed.unionByName(calls, allowMissingColumns=True)
        placed = rows.repartitionById(tasks, "_task")

        def apply(batches: Batches) -> Batches:
            first = next(batches)
            yield from fn(first["_task"][0].as_py(), _without_calls(chain([first], batches)))

        return self.map(Distributed(placed, data.schema), apply, schema)

    def persist(self, data: Distributed) -> Distributed:
        with self._action():
            kept = data.frame.persist(StorageLevel.DISK_ONLY)
            kept.select().write.format("noop").mode("overwrite").save()
        return Distributed(kept, data.schema, cached=kept)

    def release(self, data: Distributed) -> None:
        if data.cached is not None:
            data.cached.unpersist()

    def save(self, data: Distributed, folder: str, reuse: bool = False) -> Distributed:
        writer = data.frame.write.mode("errorifexists")
        if pa.binary() in data.schema.types:
            # Small row groups, checked from the first row on: Parquet's defaults expect rows of a few bytes.
            writer = writer.options(compression="none").options(
                **{
                    "parquet.enable.dictionary": "false",
                    "parquet.block.size": str(8 << 20),
                    "parquet.page.size.row.check.min": "1",
                    "parquet.page.size.row.check.max": "8",
                    "parquet.column.statistics.enabled": "false",
                }
            )
        with self._action():
            writer.parquet(folder)
        return self.load([folder], data.schema)

    def collect(self, data: Distributed) -> pa.Table:
        with self._action():
            return data.frame.toArrow().cast(data.schema)

    def _computed(self, pieces: Sequence[Callable[[], Batches]], tasks: int, schema: pa.Schema) -> Distributed:
        def compute(numbers: Batches) -> Batches:
            for batch in numbers:
                for number in batch["id"].to_pylist():
                    yield from pieces[number]()

        numbers = self.spark.range(len(pieces), numPartitions=max(1, tasks))
        return self.map(Distributed(numbers, pa.schema([("id", pa.int64())])), compute, schema)

    @contextmanager
    def _action(self) -> Iterator[None]:
        with self._errors.receiving(), self._watched():
            yield

    def _watched(self) -> AbstractContextManager[None]:
        return nullcontext()


def _constant(value: object, kind: str) -> F.Column:
    """One literal, where `lit` of a list would be a call to the JVM for each element."""
    return F.from_json(F.lit(json.dumps(value)), kind)


def _without_calls(batches: Batches) -> Batches:
    for batch in batches:
        rows = batch.drop_columns(["_task"])
        if rows["key"].null_count:
            rows = rows.filter(rows["key"].is_valid())
        if rows.num_rows:
            yield rows


def _serialize(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()
