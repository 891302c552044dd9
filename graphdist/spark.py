"""Distances from a Spark DataFrame of edges, in the caller's own session."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, Unpack

import pyarrow as pa
from msgspec.structs import replace

from graphdist.api.conversion import NodeIds
from graphdist.api.options import ReadKeywords, checked, keyword_errors
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import Roster
from graphdist.distances.route import FittedMeasure
from graphdist.distances.schemas import DISTANCE_ROWS
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.engines.spark.dataframe import DataFrame, DataFrameEngine
from graphdist.errors import InputError, UsageError
from graphdist.ingest.collection import ingest_table
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.registry import resolve_measure
from graphdist.readers.formats.parquet import table_roles
from graphdist.units import parse_size

_DIGESTS = pa.schema([("key", pa.int32()), ("graph", pa.int32()), ("digest", pa.binary())])


@keyword_errors
def pairwise_distances(
    edges: DataFrame,
    measure: str | Measure | Sequence[str] = "deltacon",
    *,
    memory: str = "512m",
    **reading: Unpack[ReadKeywords],
) -> DataFrame:
    """Compute the distances between all pairs of graphs in a DataFrame of edges.

    The work is done before this returns, so bad input raises here. The session may be a Spark Connect one, and none of
    its settings is changed.

    Parameters
    ----------
    edges
        Has the columns `graph`, `source`, `target` and optionally `weight`.
    measure
        One measure, as in `graphdist.pairwise_distances`, or a list of names. The edges are read only once.
    memory
        What one Python task may plan with. It comes out of the executors' `memoryOverhead`.
    **reading
        As in `graphdist.pairwise_distances`.

    Returns
    -------
    pyspark.sql.DataFrame
        Each unordered pair once for each measure, as `measure`, `graph_a`, `graph_b` and `distance`. It is persisted on
        the executors' disks until its `unpersist()`, and nothing else is left behind.

    Examples
    --------
    >>> rows = [("mon", "a", "b"), ("tue", "a", "b"), ("tue", "b", "c")]
    >>> edges = spark.createDataFrame(rows, "graph string, source string, target string")
    >>> graphdist.spark.pairwise_distances(edges, "ged").collect()
    [Row(measure='ged', graph_a='mon', graph_b='tue', distance=2.0)]
    """
    listed: list[Any] = list(measure) if isinstance(measure, list | tuple) else [measure]
    measures = {spec if isinstance(spec, str) else "custom": resolve_measure(spec) for spec in listed}
    if not measures or sum(not isinstance(spec, str) for spec in listed) > 1:
        raise UsageError("give one measure, or a list of names; register_measure gives your own a name")
    options, nodes = checked(reading)
    with closing(DataFrameEngine(edges, parse_size(memory))) as engine:
        roles = table_roles(engine.edge_schema, options)
        rows = engine.edge_rows(roles)
        options = replace(options, columns=",".join(f"{role}={role}" for role in roles))
        collection = ingest_table(engine, rows, rows.schema, options, None if nodes is None else NodeIds().of(nodes))
        frame = Frame(collection.nodes, collection.directed)
        graphs = GraphSet(Roster.of(collection.graphs), collection.packed)
        parts = [
            FittedMeasure.fit(engine, chosen, frame, graphs).compare(graphs).pair_rows(spec)
            for spec, chosen in measures.items()
        ]
        return engine.hand_over(engine.union([_unchanged(engine, graphs, frame), *parts]))


def _unchanged(engine: Engine, graphs: GraphSet, frame: Frame) -> Data:
    """Return a table with no rows, which fails if Spark computes it again after the caller's edges have changed.

    The node index and the list of graphs were fixed by the first reading, so other edges would get wrong distances.
    """
    read, expected = (
        graphs.reader(frame),
        set(zip(graphs.roster.numbers.tolist(), graphs.roster.digests.tolist(), strict=True)),
    )

    def digests(batches: Batches) -> Batches:
        rows = [{"key": 0, "graph": number, "digest": graph.digest()} for number, graph in read(batches)]
        yield pa.RecordBatch.from_pylist(rows, _DIGESTS)

    def check(_: int, batches: Batches) -> Batches:
        if {(row["graph"], row["digest"]) for batch in batches for row in batch.to_pylist()} != expected:
            raise InputError("the edges have changed since pairwise_distances was called; call it again")
        yield from ()

    return engine.group(engine.map(graphs.packed, digests, _DIGESTS), 1, check, DISTANCE_ROWS)
