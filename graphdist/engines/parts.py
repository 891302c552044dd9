"""The Parquet parts that tasks write, in a form that Spark reads as its own."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from graphdist.engines.engine import Batches
from graphdist.storage.routing import is_object_path, store_for

_ROW_GROUP_BYTES = 8 << 20


def part_path(folder: str, prefix: str, number: int) -> str:
    return f"{folder}/{prefix}part-{number:05d}.parquet"


def write_part(path: str, batches: Batches) -> bool:
    """Write the rows, if there are any, and say whether there were."""
    groups = _row_groups(batches)
    if (group := next(groups, None)) is None:
        return False
    with store_for(path).create(path) as file, _writer(file, group.schema) as writer:
        while group is not None:
            writer.write_table(group)
            group = next(groups, None)
    return True


def read_part(path: str, schema: pa.Schema) -> Batches:
    store = store_for(path)
    with store.open(path) as file:
        metadata = pq.read_metadata(file)
    for group in range(metadata.num_row_groups):
        # Mapping spares a copy. It ends with each row group, or the pages read would count against the budget.
        with store.open(path, mapped=True) as file:
            part = pq.ParquetFile(file, metadata=metadata, pre_buffer=is_object_path(path))
            rows = part.read_row_group(group, schema.names, use_threads=False)
        yield from rows.to_batches()


def _row_groups(batches: Batches) -> Iterator[pa.Table]:
    pending: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if batch.num_rows:
            pending.append(batch)
            size += batch.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(pending)
            pending, size = [], 0
    if pending:
        yield pa.Table.from_batches(pending)


def _writer(file: pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    text = [field.name for field in schema if pa.types.is_dictionary(field.type) or pa.types.is_string(field.type)]
    return pq.ParquetWriter(
        file,
        schema,
        use_dictionary=text,
        # Ids shrink well; floats and packed bytes hardly do, and would pay for trying.
        compression={name: "snappy" if name in text else "none" for name in schema.names},
        write_statistics=[name for name in schema.names if name == "measure"],
        # Without Arrow's own schema, dictionary columns read back as plain text.
        store_schema=False,
    )
