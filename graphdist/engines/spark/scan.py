"""Users' files as a DataFrame. Spark finds, splits and fetches them, and parses no text."""

import json

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from graphdist.readers.scan import CONTENT, FILE, Scan


def scan_frame(spark: SparkSession, scan: Scan, cores: int) -> DataFrame:
    paths = [literal_path(source.path) for source in scan.files.values()]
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
        columns = [rows["`" + name.replace("`", "``") + "`"] for name in scan.choose(to_arrow_schema(rows.schema))]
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


def literal_path(path: str) -> str:
    """Spark's readers take every path as a glob."""
    return "".join(f"\\{char}" if char in "\\*?[]{}" else char for char in path)
