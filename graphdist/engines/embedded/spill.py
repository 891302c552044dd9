"""Where the embedded engine puts batches between stages: in memory, and on disk past the budget."""

import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO

import psutil
import pyarrow as pa

from graphdist.engines.batches import serialized

type Held = Callable[[], pa.RecordBatch]


class Budget:
    """Tells whether this process has grown by less than a limit. Counting would count shared buffers twice."""

    def __init__(self, limit: int) -> None:
        self._process = psutil.Process()
        self._ceiling = self._process.memory_info().rss + limit

    def has_room(self) -> bool:
        if self._process.memory_info().rss < self._ceiling:
            return True
        # Arrow keeps freed memory for reuse, which would otherwise pile up beside what the next task needs.
        pa.default_memory_pool().release_unused()
        return False


class Spill:
    """Holds batches for later, in memory or in a file with no name, which even a kill does not leave behind."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._turn = threading.Lock()

    def hold(self, batch: pa.RecordBatch, in_memory: bool) -> Held:
        if in_memory:
            return lambda: batch
        content = serialized([batch])
        with self._turn:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset, size = self._file.seek(0, 2), content.size
            self._file.write(content)
        return lambda: self._read(offset, size)

    def _read(self, offset: int, size: int) -> pa.RecordBatch:
        content = pa.allocate_buffer(size)
        with self._turn:
            assert self._file is not None
            self._file.seek(offset)
            self._file.readinto(content)  # type: ignore[attr-defined]
        return pa.ipc.open_stream(content).read_next_batch()
