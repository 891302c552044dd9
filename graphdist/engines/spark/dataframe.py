"""Spark as a library: a caller's DataFrame, in the caller's session, which may be a Spark Connect one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame as DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type

from graphdist.engines.spark.engine import Distributed, SparkEngine
from graphdist.errors import UsageError

_MOST_CORES = 1 << 16


class DataFrameEngine(SparkEngine):
    """This engine computes on a caller's DataFrame. It has no store, as it reads and writes no file."""

    def __init__(self, edges: DataFrame, task_memory: int) -> None:
        if not isinstance(edges, DataFrame):
            raise UsageError(
                f"edges is a {type(edges).__name__}, not a Spark DataFrame; use graphdist.pairwise_distances for it"
            )
        if edges.isStreaming:
            raise UsageError("edges is a stream, and all pairs need all graphs; pass a batch DataFrame")
        spark = edges.sparkSession
        # A range has a partition for each core, and asking that way needs no SparkContext.
        cores = (
            spark.range(_MOST_CORES).select(F.spark_partition_id().alias("core")).agg(F.max("core") + 1).collect()[0][0]
        )
        super().__init__(spark, cores, task_memory)
        self._edges = edges
        self._kept: list[Distributed] = []

    @property
    def edge_schema(self) -> pa.Schema:
        return pa.schema([(field.name, _arrow_type(field.dataType)) for field in self._edges.schema])

    def edge_rows(self, columns: Mapping[str, str]) -> Distributed:
        """Select these columns, each renamed to its key, as `mapInArrow` fails on a name with a dot."""
        schema = self.edge_schema
        places = {key: schema.names.index(name) for key, name in columns.items()}
        numbered = self._edges.toDF(*(f"c{place}" for place in range(len(schema))))
        frame = numbered.select(*(F.col(f"c{place}").alias(key) for key, place in places.items()))
        return Distributed(frame, pa.schema([(key, schema.types[place]) for key, place in places.items()]))

    def persist(self, data: Distributed) -> Distributed:
        self._kept.append(replace(data, cached=data.frame))  # before it can fail half-way
        return super().persist(data)

    def hand_over(self, data: Distributed) -> DataFrame:
        """Compute the result, which the caller then owns."""
        frame = self.persist(data).frame
        self._kept.pop()
        return frame

    def close(self) -> None:
        """Unpersist everything but the result, even after an error, as the session lives on."""
        for data in self._kept:
            self.release(data)


def _arrow_type(kind: Any) -> pa.DataType:
    """Convert a Spark type. One that Arrow lacks does no harm unless its column is chosen, which is then refused."""
    try:
        return to_arrow_type(kind)
    except TypeError:
        return pa.struct([])
