"""Users' files on disks and object stores, as partitions that open the files themselves."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from io import BufferedReader

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from graphdist.engines.engine import Batches, Partition
from graphdist.errors import InputError, TooLargeError
from graphdist.graphs.binary import binary_column
from graphdist.readers.files import Source
from graphdist.readers.formats.parquet import open_parquet, parquet_batches
from graphdist.readers.limits import LINE_BYTES
from graphdist.readers.scan import CONTENT, FILE, Scan
from graphdist.readers.text.delimited import BLOCK_BYTES
from graphdist.storage.routing import is_object_path, store_for
from graphdist.storage.store import PARALLEL_REQUESTS, Store

_PARTITIONS_PER_CORE = 4
# A file that has a batch to itself is not copied. A larger stack of matrices is not even read, but mapped.
_LONE_FILE_BYTES, _MAPPED_BYTES = 1 << 20, 16 << 20
_LEAST_PARTITION_BYTES, _MOST_PARTITION_BYTES = 1 << 20, 128 << 20


def scan_partitions(scan: Scan, cores: int) -> list[Partition]:
    share = sum(file.size for file in scan.files.values()) // (_PARTITIONS_PER_CORE * cores)
    share = min(max(share, _LEAST_PARTITION_BYTES), _MOST_PARTITION_BYTES)
    if scan.kind == "bytes":
        files = list(scan.files.items())
        return [partial(whole_files, part) for part in _chunks(files, [file.size for _, file in files], share)]
    partitions: list[Partition] = []
    for number, source in scan.files.items():
        if scan.kind == "lines":
            starts = range(0, source.size, BLOCK_BYTES)
            parts = _chunks(starts, [BLOCK_BYTES] * len(starts), share)
            partitions += [partial(_lines, number, source, part) for part in parts]
            continue
        with _parquet_file(source) as file:
            groups, columns = range(file.num_row_groups), scan.choose(file.schema_arrow)
        parts = _chunks(groups, [source.size // len(groups) for _ in groups], share)
        partitions += [partial(_rows, number, source, columns, part) for part in parts]
    return partitions


def _chunks[Item](items: Sequence[Item], sizes: Sequence[int], share: int) -> Iterator[Sequence[Item]]:
    start = total = 0
    for stop, size in enumerate(sizes, 1):
        total += size
        if total >= share or stop == len(items):
            yield items[start:stop]
            start, total = stop, 0


def _contents(numbers: Sequence[int], contents: Sequence[bytes | pa.Buffer]) -> pa.RecordBatch:
    column = binary_column([np.frombuffer(content, np.uint8) for content in contents])
    return pa.record_batch([pa.array(numbers, pa.int32()), column], names=[FILE, CONTENT])


def whole_files(files: Sequence[tuple[int, Source]]) -> Batches:
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        for part in _chunks(files, [source.size for _, source in files], BLOCK_BYTES):
            numbers, sources = zip(*part, strict=True)
            contents = (pool.map if is_object_path(sources[0].path) else map)(_read, sources)
            if min(source.size for source in sources) < _LONE_FILE_BYTES:
                yield _contents(numbers, list(contents))
            else:
                yield from (_contents([number], [content]) for number, content in zip(numbers, contents, strict=True))


@contextmanager
def _reading(source: Source) -> Iterator[Store]:
    """A local file that cannot be read is bad input. An object store may recover, so its failure is retried."""
    try:
        yield store_for(source.path)
    except OSError as error:
        if is_object_path(source.path):
            raise
        raise InputError(f"cannot read {source.shown}: {os.strerror(error.errno) if error.errno else error}") from None


def _read(source: Source) -> bytes | pa.Buffer:
    with _reading(source) as store:
        if source.size >= _MAPPED_BYTES and source.path.endswith(".npy") and not is_object_path(source.path):
            with store.open(source.path, mapped=True) as file:
                return file.read_buffer()
        return store.read(source.path)


@contextmanager
def _parquet_file(source: Source) -> Iterator[ParquetFile]:
    with _reading(source) as store, store.open(source.path) as file:
        yield open_parquet(file, source.shown)


def _lines(number: int, source: Source, starts: Sequence[int]) -> Batches:
    """Read blocks of a text file. Each block has the lines that begin within it."""
    with _reading(source) as store, store.open(source.path) as opened, BufferedReader(opened) as file:

        def line_start(offset: int) -> int:
            if not 0 < offset < source.size:
                return min(offset, source.size)
            file.seek(offset - 1)
            if len(file.readline(LINE_BYTES)) == LINE_BYTES:
                raise TooLargeError(f"{source.shown} has a line of over {LINE_BYTES >> 20} MB, so it is no edge table")
            return min(file.tell(), source.size)

        for start in starts:
            first, last = line_start(start), line_start(start + BLOCK_BYTES)
            file.seek(first, os.SEEK_SET)
            yield _contents([number], [file.read(last - first)])


def _rows(number: int, source: Source, columns: Sequence[str], groups: Sequence[int]) -> Batches:
    numbers = pa.array([], pa.int32())
    with _parquet_file(source) as file:
        for batch in parquet_batches(file, source.shown, columns, groups):
            if len(numbers) < len(batch):
                numbers = pa.array(np.full(len(batch), number, np.int32))
            yield batch.add_column(0, FILE, numbers[: len(batch)])
