"""The files that only Hadoop reaches, which Spark reads and writes for the tasks."""

import json
import shutil
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from graphdist.engines.engine import Batches
from graphdist.engines.local_scan import whole_files
from graphdist.engines.spark.engine import Branch, arrow_schema
from graphdist.engines.spark.hadoop_store import HadoopStore
from graphdist.errors import InputError
from graphdist.readers.files import Source
from graphdist.readers.scan import CONTENT, FILE, Scan
from graphdist.storage.parquet import arrow_reader

# A row is copied about this often in the heap on its way to Python.
_HEAP_COPIES = 6
# Parquet's defaults expect rows of a few bytes. These give small row groups, checked from the first row on.
_FOR_LARGE_ROWS = {
    "compression": "none",
    "parquet.enable.dictionary": "false",
    "parquet.block.size": str(8 << 20),
    "parquet.page.size.row.check.min": "1",
    "parquet.page.size.row.check.max": "8",
    "parquet.column.statistics.enabled": "false",
}


def load_frame(spark: SparkSession, files: Sequence[str], schema: pa.Schema) -> DataFrame:
    return spark.read.schema(from_arrow_schema(schema)).parquet(*map(_literal_path, files))


def save_frame(frame: DataFrame, schema: pa.Schema, folder: str) -> None:
    frame.write.options(**_FOR_LARGE_ROWS if pa.binary() in schema.types else {}).parquet(folder)


def scan_branches(spark: SparkSession, store: HadoopStore, scan: Scan, task_heap: int) -> list[Branch]:
    """Have Spark split and fetch users' files. It parses no text."""
    if scan.kind == "lines":
        return [Branch(_scan_frame(spark, scan))]
    if scan.kind == "parquet":
        stored = _parquet_schema(store, next(iter(scan.files.values())))
        times = {field.name: field.type for field in stored if pa.types.is_timestamp(field.type)}
        return [Branch(_scan_frame(spark, scan, times), partial(_with_times, times))]
    large = {number: source for number, source in scan.files.items() if _HEAP_COPIES * source.size > task_heap}
    small = {number: source for number, source in scan.files.items() if number not in large}
    branches = [_shipped(spark, store, large)] if large else []
    return [*branches, Branch(_scan_frame(spark, replace(scan, files=small)))] if small else branches


def _shipped(spark: SparkSession, store: HadoopStore, files: Mapping[int, Source]) -> Branch:
    """Send whole files to the executors' disks, as Spark can read one only into a single row in the heap."""
    folder = tempfile.mkdtemp(dir=SparkFiles.getRootDirectory())
    names = [(number, uuid.uuid4().hex, source.size) for number, source in files.items()]
    for number, name, _ in names:
        with store.fetch(files[number].path) as copy:
            spark.sparkContext.addFile(f"file:{shutil.move(copy, f'{folder}/{name}')}")

    def read(places: Batches) -> Batches:
        chosen = (names[place] for batch in places for place in batch["id"].to_pylist())
        return whole_files([(number, Source(SparkFiles.get(name), size)) for number, name, size in chosen])

    return Branch(spark.range(len(names), numPartitions=len(names)), read)


def _parquet_schema(store: HadoopStore, source: Source) -> pa.Schema:
    """Read only the footer, whose length stands before the last four bytes."""
    size = min(int.from_bytes(store.read_range(source.path, source.size - 8, 4), "little") + 8, source.size)
    try:
        return pq.read_schema(arrow_reader(store.read_range(source.path, source.size - size, size)))
    except pa.ArrowException as error:
        raise InputError(f"cannot read {source.shown} as Parquet: {error}") from None


def _with_times(times: Mapping[str, pa.DataType], batches: Batches) -> Batches:
    """Restore the nanosecond times that Spark reads as integers."""
    for batch in batches:
        yield batch.cast(_timed(batch.schema, times))


def _timed(schema: pa.Schema, times: Mapping[str, pa.DataType]) -> pa.Schema:
    return pa.schema(
        field.with_type(times.get(field.name, field.type)) if field.type == pa.int64() else field for field in schema
    )


def _scan_frame(spark: SparkSession, scan: Scan, times: Mapping[str, pa.DataType] | None = None) -> DataFrame:
    paths = [_literal_path(source.path) for source in scan.files.values()]
    listed = json.dumps([{"path": source.path, FILE: number} for number, source in scan.files.items()])
    numbers = spark.range(1).select(F.inline(F.from_json(F.lit(listed), f"array<struct<path:string,{FILE}:int>>")))
    files = spark.read.format("binaryFile").load(paths).join(F.broadcast(numbers), "path", "inner")
    if scan.kind == "bytes":
        return files.select(FILE, CONTENT)
    if scan.kind == "lines":
        rows = spark.read.text(paths)
        columns = [F.concat(F.col("value"), F.lit("\n")).alias(CONTENT)]
    else:
        rows = spark.read.option("mergeSchema", "true").parquet(*paths)
        names = scan.choose(_timed(arrow_schema(rows), times or {}))
        columns = [rows["`" + name.replace("`", "``") + "`"] for name in names]
    if len(paths) == 1:
        return rows.select(F.lit(next(iter(scan.files))).alias(FILE), *columns)
    # Rows know their file by a URI, which Hadoop spells in its own way.
    uri = F.col("_metadata.file_path").alias("_uri")
    numbered = (
        spark.read.format("binaryFile").load(paths).select("path", uri).join(F.broadcast(numbers), "path", "inner")
    )
    rows = rows.select(uri, *columns)
    return rows.join(F.broadcast(numbered.select(FILE, "_uri")), "_uri", "inner").select(
        FILE, *(rows[k] for k in range(1, len(columns) + 1))
    )


def _literal_path(path: str) -> str:
    """Escape a path, as Spark's readers take every path as a glob."""
    return "".join(f"\\{char}" if char in "\\*?[]{}" else char for char in path)
