"""Read edge rows from Parquet files and from Arrow tables in memory."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import Roles, assign_roles, given_roles, plain
from graphdist.readers.rules.numbers import is_text
from graphdist.readers.text.delimited import constant

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

BATCH_ROWS = 1 << 20
_REMOTE_FAILURE = re.compile("AWS Error|google::cloud|Azure Error")


def table_roles(schema: pa.Schema, options: ReadOptions, partitions: Collection[str] = ()) -> Roles:
    numeric = [field.name for field in schema if pa.types.is_floating(field.type) or pa.types.is_integer(field.type)]
    return assign_roles(schema.names, options, partitions, numeric)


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

    # Nanoseconds would overflow outside the years 1677 to 2262.
    opened = partial(ParquetFile, file, coerce_int96_timestamp_unit="us")
    with _damage_as_input_error(name):
        plain = opened()
        text = [field.name for field in plain.schema_arrow if is_text(field.type)]
        return opened(metadata=plain.metadata, read_dictionary=text) if text else plain


def parquet_batches(
    file: ParquetFile, name: str, columns: Sequence[str], groups: Sequence[int] | None = None
) -> Iterator[pa.RecordBatch]:
    """Read some columns. Spark's INT96 timestamps name no zone, but are instants, so they are marked as UTC."""
    instants = [column.path for column in file.schema if column.physical_type == "INT96" and column.path in columns]
    with _damage_as_input_error(name):
        for batch in file.iter_batches(BATCH_ROWS, groups, list(columns), use_threads=False):
            for column in instants:
                place = batch.schema.get_field_index(column)
                batch = batch.set_column(place, column, batch[column].cast(pa.timestamp("us", "UTC")))
            yield batch


def batch_columns(batch: pa.RecordBatch, roles: Roles, constants: Mapping[str, str]) -> dict[str, pa.Array]:
    names = batch.schema.names
    return {
        role: batch[name] if name in names else constant(constants[name], len(batch)) for role, name in roles.items()
    }


@contextmanager
def _damage_as_input_error(name: str) -> Iterator[None]:
    """Arrow raises an OSError for a damaged page too. One from an object store is passed on, so that it is retried."""
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and _REMOTE_FAILURE.search(str(error)):
            raise
        raise InputError(f"cannot read {name} as Parquet: {error}") from None
