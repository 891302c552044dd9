"""Read edge rows from Parquet files, or from Arrow tables in memory, into Edges."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.edges import Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import Roles, assign_roles, given_roles, plain
from graphdist.readers.rules.numbers import is_text
from graphdist.readers.rules.rows import edges_of_rows
from graphdist.readers.text.delimited import constant

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

BATCH_ROWS = 1 << 20


def table_roles(schema: pa.Schema, options: ReadOptions, partitions: Collection[str] = ()) -> Roles:
    numeric = [field.name for field in schema if pa.types.is_floating(field.type) or pa.types.is_integer(field.type)]
    return assign_roles(schema.names, options, partitions, numeric)


typed_roles_of = table_roles


def needed_columns(schema: pa.Schema, options: ReadOptions, partitions: Collection[str] = ()) -> list[str]:
    """Choose the columns to read. Taken alone, they get the same roles as they have in the whole table."""
    roles = table_roles(schema, options, partitions)
    by_position, by_name = given_roles(options.columns)
    if by_position:
        return schema.names[: len(by_position)]
    named = set(map(plain, by_name.values()))
    return [name for name in schema.names if name in roles.values() or plain(name) in named]


def open_parquet(file: Any, name: str) -> ParquetFile:
    """Open a Parquet file. Text is kept as dictionaries, as Parquet stores it, so ids are not hashed again."""
    from pyarrow.parquet import ParquetFile

    try:
        plain = ParquetFile(file)
        text = [field.name for field in plain.schema_arrow if is_text(field.type)]
        return ParquetFile(file, metadata=plain.metadata, read_dictionary=text) if text else plain
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {name} as Parquet: {error}") from None


def parquet_batches(
    file: ParquetFile, name: str, columns: Sequence[str], groups: Sequence[int] | None = None
) -> Iterator[pa.RecordBatch]:
    try:
        yield from file.iter_batches(BATCH_ROWS, groups, list(columns), use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {name} as Parquet: {error}") from None


def batch_edges(batch: pa.RecordBatch, roles: Roles, options: ReadOptions, constants: Mapping[str, str]) -> Edges:
    names = batch.schema.names
    columns = {
        role: batch[name] if name in names else constant(constants[name], len(batch)) for role, name in roles.items()
    }
    return edges_of_rows(columns, options)
