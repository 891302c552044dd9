"""The graphs that take part in a stage, as far as the driver knows them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from graphdist.pipeline.engine import Batches, Data, Engine


@dataclass(frozen=True)
class Roster:
    """Row-aligned facts about some graphs."""

    numbers: NDArray[Any]  # as in the `graph` column of packed rows and cells
    ids: pa.Array
    places: NDArray[Any]  # in the order of the whole collection
    digests: NDArray[np.bytes_]
    edges: NDArray[Any]
    signed: bool
    weighted: bool = True

    @classmethod
    def of(cls, graphs: pa.Table) -> Roster:
        """From a collection's table, or from a run's catalogue, which numbers graphs by `serial`."""
        places = np.arange(graphs.num_rows)
        numbers = graphs["serial"].to_numpy() if "serial" in graphs.column_names else places
        digests = np.array(graphs["digest"].to_pylist(), np.bytes_)
        signed = bool(graphs["negative_weight"].to_numpy().any())
        edges = graphs["edges"].to_numpy()
        weighted = signed or bool((graphs["total_weight"].to_numpy() != edges).any())
        return cls(numbers, graphs["graph"].combine_chunks(), places, digests, edges, signed, weighted)

    def take(self, rows: NDArray[Any]) -> Roster:
        aligned = self.numbers[rows], self.ids.take(rows), self.places[rows], self.digests[rows], self.edges[rows]
        return Roster(*aligned, self.signed, self.weighted)


class Lookup:
    """A map from graph numbers to integers, for whole columns at a time; -1 for a number that it does not have."""

    def __init__(self, numbers: ArrayLike, values: ArrayLike) -> None:
        indices = np.asarray(numbers, np.int64)
        self._table = np.full(indices.max(initial=0) + 2, -1, np.int32)
        self._table[indices] = values

    def __call__(self, batch: pa.RecordBatch) -> NDArray[np.int32]:
        return self._table.take(batch["graph"].to_numpy(), mode="clip")


def with_column(batch: pa.RecordBatch, name: str, values: NDArray[np.int32]) -> pa.RecordBatch:
    """The batch with this column set or added at the end, less the rows where it is negative."""
    columns = dict(zip(batch.schema.names, batch.columns, strict=True)) | {name: pa.array(values, pa.int32())}
    rows = pa.record_batch(list(columns.values()), names=list(columns))
    return rows if values.min(initial=0) >= 0 else rows.filter(values >= 0)


def keyed(engine: Engine, data: Data, schema: pa.Schema, numbers: ArrayLike, keys: ArrayLike) -> Data:
    """The rows of these graphs, each with its key for `group`."""
    return _relabel(engine, data, schema.append(pa.field("key", pa.int32())), "key", Lookup(numbers, keys))


def renumbered(engine: Engine, data: Data, schema: pa.Schema, numbers: ArrayLike, new_numbers: ArrayLike) -> Data:
    """The rows of these graphs, under new numbers."""
    return _relabel(engine, data, schema, "graph", Lookup(numbers, new_numbers))


def _relabel(engine: Engine, data: Data, schema: pa.Schema, name: str, lookup: Lookup) -> Data:
    def apply(batches: Batches) -> Batches:
        return (with_column(batch, name, lookup(batch)) for batch in batches)

    return engine.map(data, apply, schema)
