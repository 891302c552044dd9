"""The operations on Arrow batches that both engines are built from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches

_LEAST_SLICE_BYTES = 16384


def selected(names: Sequence[str], batches: Batches) -> Batches:
    return (batch.select(names) for batch in batches)


def with_int_column(schema: pa.Schema, name: str) -> pa.Schema:
    """Return the schema that `Engine.assign` gives."""
    return schema if name in schema.names else schema.append(pa.field(name, pa.int32()))


def assigned(schema: pa.Schema, name: str, tables: Mapping[str, NDArray[np.int32]], batches: Batches) -> Batches:
    """Compute the column of `Engine.assign`."""
    for batch in batches:
        entries = [table.take(batch[column].to_numpy(), mode="clip") for column, table in tables.items()]
        sums = np.sum(entries, axis=0, dtype=np.int32)
        rows = pa.record_batch([sums if own == name else batch[own] for own in schema.names], schema.names)
        yield rows if sums.min(initial=0) >= 0 else rows.filter(sums >= 0)


def conformed(schema: pa.Schema, batches: Batches) -> Batches:
    """Give batches exactly their declared schema, which checks their names and decodes dictionaries."""
    return (batch if batch.schema == schema else batch.cast(schema) for batch in batches if batch.num_rows)


def by_key(batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Split a batch into slices of one key each. It is copied only if its keys are badly interleaved."""
    if not batch.num_rows:
        return
    keys = batch["key"].to_numpy()
    starts = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    if batch.nbytes < _LEAST_SLICE_BYTES * len(starts) and (keys[starts] < keys[starts - 1]).any():
        yield from by_key(batch.take(np.argsort(keys, kind="stable")))
        return
    for start, stop in pairwise([0, *starts.tolist(), len(keys)]):
        yield int(keys[start]), batch.slice(start, stop - start)


def write_stream(sink: pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pa.ipc.new_stream(sink, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def serialized(batches: Sequence[pa.RecordBatch]) -> pa.Buffer:
    """Encode batches of one schema for `pa.ipc.open_stream`. Unlike pickling, this copies no more than a slice."""
    sink = pa.BufferOutputStream()
    write_stream(sink, batches[0].schema, batches)
    return sink.getvalue()
