"""The Parquet parts that the embedded engine writes, in a form that Spark reads as its own."""

import pyarrow as pa
import pyarrow.parquet as pq

from graphdist.engines.engine import Batches

_ROW_GROUP_BYTES = 8 << 20


def write_part(path: str, batches: Batches) -> bool:
    """Write the rows, if there are any, and say whether there were."""
    writer = None
    pending: list[pa.RecordBatch] = []
    pending_bytes = 0

    def flush() -> None:
        nonlocal writer, pending_bytes
        table = pa.Table.from_batches(pending)
        writer = writer or _writer(path, table.schema)
        writer.write_table(table)
        pending.clear()
        pending_bytes = 0

    try:
        for batch in batches:
            if batch.num_rows:
                pending.append(batch)
                pending_bytes += batch.nbytes
            if pending_bytes >= _ROW_GROUP_BYTES:
                flush()
        if pending:
            flush()
    finally:
        if writer:
            writer.close()
    return writer is not None


def read_part(path: str, schema: pa.Schema) -> Batches:
    metadata = pq.read_metadata(path)
    for group in range(metadata.num_row_groups):
        # Mapping spares a copy. It ends with each row group, or the pages read would count against the budget.
        with pq.ParquetFile(path, metadata=metadata, memory_map=True) as part:
            rows = part.read_row_group(group, schema.names, use_threads=False)
        yield from rows.to_batches()


def _writer(path: str, schema: pa.Schema) -> pq.ParquetWriter:
    text = [field.name for field in schema if pa.types.is_dictionary(field.type) or pa.types.is_string(field.type)]
    return pq.ParquetWriter(
        path,
        schema,
        use_dictionary=text,
        # Ids shrink well; floats and packed bytes hardly do, and would pay for trying.
        compression={name: "snappy" if name in text else "none" for name in schema.names},
        write_statistics=[name for name in schema.names if name == "measure"],
        # Without Arrow's own schema, dictionary columns read back as plain text.
        store_schema=False,
    )
