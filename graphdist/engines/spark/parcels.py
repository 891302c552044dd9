"""Parcels: the rows of Spark's DataFrames, each of which stands for some Arrow batches with one key.

A small parcel holds its batches. A large one says where they lie in a file that the sending task wrote, so Spark
routes and retries it while its bytes go around the JVM.
"""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa

from graphdist.engines.batches import serialized, write_stream
from graphdist.engines.engine import Batches
from graphdist.graphs.binary import binary_column
from graphdist.storage.routing import is_object_path, store_for

PARCELS = pa.schema(
    [("key", pa.int32()), ("path", pa.string()), ("start", pa.int64()), ("size", pa.int64()), ("content", pa.binary())]
)
# Below this, a request to an object store costs more than a trip through Spark's shuffle.
SMALL_PARCEL_BYTES = 128 << 10
_GATHERED_BYTES = 16 << 20
_READS_AHEAD = 4

type Parcel = dict[str, Any]


def wrap(pieces: Iterable[tuple[int, pa.RecordBatch]], folder: str | None, small: int = 0) -> Batches:
    """Turn keyed batches into parcels. Those of `small` bytes or more go to one file in the folder, if there is one.

    The file's name is new for each attempt of a task, and only an attempt that finishes has its parcels delivered.
    """
    path, file = f"{folder}/{uuid.uuid4().hex}.arrows", None
    with ExitStack() as closing:
        for gathered in _gathered(pieces):
            places: list[tuple[Any, ...]] = []
            contents = []
            for batches in gathered.values():
                if folder is None or sum(batch.nbytes for batch in batches) < small:
                    places.append((None, None, None))
                    contents.append(serialized(batches))
                    continue
                file = file or closing.enter_context(store_for(path).create(path))
                start = file.tell()
                write_stream(file, batches[0].schema, batches)
                places.append((path, start, file.tell() - start))
                contents.append(pa.py_buffer(b""))
            content = binary_column([np.frombuffer(content, np.uint8) for content in contents])
            yield pa.record_batch([list(gathered), *map(list, zip(*places, strict=True)), content], schema=PARCELS)


def unwrap(parcels: Batches) -> Batches:
    """Yield the batches of some parcels, in order. A row of nulls is skipped."""
    for batch in parcels:
        places = batch.select(["path", "start", "size"]).to_pylist()
        rows = [(place, content) for place, content in zip(places, batch["content"], strict=True) if content.is_valid]
        remote = any(is_object_path(place["path"] or "") for place, _ in rows)
        with ThreadPoolExecutor(_READS_AHEAD) as pool:
            for stream in pool.map(_stream, rows, buffersize=_READS_AHEAD) if remote else map(_stream, rows):
                yield from pa.ipc.open_stream(stream)


def _stream(row: tuple[Parcel, pa.BinaryScalar]) -> pa.Buffer:
    place, content = row
    if place["path"] is None:
        return content.as_buffer()
    with store_for(place["path"]).open(place["path"], mapped=True) as file:
        file.seek(place["start"])
        return file.read_buffer(place["size"])


def _gathered(pieces: Iterable[tuple[int, pa.RecordBatch]]) -> Iterator[dict[int, list[pa.RecordBatch]]]:
    """Collect batches by key until they are worth writing."""
    waiting: dict[int, list[pa.RecordBatch]] = defaultdict(list)
    size = 0
    for key, batch in pieces:
        waiting[key].append(batch)
        size += batch.nbytes
        if size >= _GATHERED_BYTES:
            yield waiting
            waiting, size = defaultdict(list), 0
    if waiting:
        yield waiting
