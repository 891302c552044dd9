"""Spark as a library: a caller's DataFrame, in the caller's session, which may be a Spark Connect one."""

from collections.abc import Mapping
from typing import Any, NoReturn

import pyarrow as pa
from pyspark.sql import DataFrame as DataFrame
from pyspark.sql import functions as F

from graphdist.engines.spark.engine import Branch, Distributed, SparkEngine, arrow_schema
from graphdist.errors import UsageError
from graphdist.storage.store import Store

_MOST_CORES = 1 << 16


class DataFrameEngine(SparkEngine):
    """This engine computes on a caller's DataFrame. It has no store, as it reads and writes no file."""

    store: Store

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
        return arrow_schema(self._edges)

    def edge_rows(self, columns: Mapping[str, str]) -> Distributed:
        """Select these columns, each renamed to its key, as `mapInArrow` fails on a name with a dot."""
        names = self._edges.columns
        places = {key: names.index(name) for key, name in columns.items()}
        numbered = self._edges.toDF(*(f"c{place}" for place in range(len(names))))
        frame = numbered.select(*(F.col(f"c{place}").alias(key) for key, place in places.items()))
        return Distributed(arrow_schema(frame), [Branch(frame)])

    def persist(self, data: Distributed) -> Distributed:
        self._kept.append(super().persist(data))
        return self._kept[-1]

    def _refuse_files(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("an engine on a caller's DataFrame reads and writes no file")

    workspace = scan = load = save = _refuse_files

    def hand_over(self, data: Distributed) -> DataFrame:
        """Compute and persist the result, which the caller then owns."""
        return self._cached(data)

    def close(self) -> None:
        """Unpersist everything but the result, even after an error, as the session lives on."""
        for data in self._kept:
            self.release(data)
