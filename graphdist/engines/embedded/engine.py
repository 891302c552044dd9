"""The engine with no JVM: a pool of threads that passes batches by reference."""

import ctypes
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from graphdist.engines.batches import assigned, by_key, conformed, selected, with_int_column
from graphdist.engines.embedded.spill import Budget, Held, Spill
from graphdist.engines.engine import Batches, Partition
from graphdist.engines.machine import default_memory
from graphdist.engines.parts import part_path, read_part, write_part
from graphdist.engines.progress import Progress
from graphdist.storage.routing import RoutingStore, is_object_path
from graphdist.storage.store import Store

if TYPE_CHECKING:
    from graphdist.readers.scan import Scan

_SHARE_FOR_HELD_BATCHES = 0.55


@dataclass
class Partitioned:
    """A lazy table. Asking for its partitions runs any shuffle that they depend on."""

    schema: pa.Schema
    partitions: Callable[[], Sequence[Partition]]


class EmbeddedEngine:
    name = "embedded"

    def __init__(
        self,
        memory: int | None = None,
        cores: int | None = None,
        progress: Progress | None = None,
        scratch: str | None = None,
    ) -> None:
        memory = memory or default_memory()
        self.store: Store = RoutingStore()
        self.progress = progress or Progress()
        self.cores = cores or os.process_cpu_count() or 1
        self.driver_memory = self.lone_task_memory = int(memory * (1 - _SHARE_FOR_HELD_BATCHES))
        self.task_memory = self.lone_task_memory // self.cores
        self._budget = Budget(int(memory * _SHARE_FOR_HELD_BATCHES))
        self._scratch = self.store.absolute(scratch) if scratch and not is_object_path(scratch) else None

    def workspace(self, folder: str) -> AbstractContextManager[None]:
        self.store.delete(folder)  # a Spark job that was killed may have left it
        return nullcontext()

    def scan(self, scan: Scan) -> Partitioned:
        from graphdist.engines.local_scan import scan_partitions

        return Partitioned(scan.schema, lambda: scan_partitions(scan, self.cores))

    def load(self, files: Sequence[str], schema: pa.Schema) -> Partitioned:
        parts: list[Partition] = [partial(read_part, file, schema) for file in files]
        return Partitioned(schema, lambda: parts)

    def from_batches(self, batches: Sequence[pa.RecordBatch], schema: pa.Schema) -> Partitioned:
        return Partitioned(schema, lambda: [partial(iter, [batch]) for batch in batches])

    def union(self, parts: Sequence[Partitioned]) -> Partitioned:
        return Partitioned(parts[0].schema, lambda: [partition for part in parts for partition in part.partitions()])

    def map(self, data: Partitioned, fn: Callable[[Batches], Batches], schema: pa.Schema) -> Partitioned:
        def apply(partition: Partition) -> Batches:
            return fn(partition())

        return Partitioned(schema, lambda: [partial(apply, partition) for partition in data.partitions()])

    def select(self, data: Partitioned, names: Sequence[str]) -> Partitioned:
        return self.map(data, partial(selected, names), pa.schema(map(data.schema.field, names)))

    def assign(self, data: Partitioned, name: str, tables: Mapping[str, NDArray[np.int32]]) -> Partitioned:
        schema = with_int_column(data.schema, name)
        return self.map(data, partial(assigned, schema, name, tables), schema)

    def group(
        self,
        data: Partitioned,
        tasks: int,
        fn: Callable[[int, Batches], Batches],
        schema: pa.Schema,
        routes: Sequence[Sequence[int]] | None = None,
    ) -> Partitioned:
        def split(spill: Spill, batches: Batches) -> list[tuple[int, Held]]:
            pieces = []
            for batch in batches:
                in_memory = self._budget.has_room()
                pieces += [(key, spill.hold(piece, in_memory)) for key, piece in by_key(batch)]
            return pieces

        def apply(task: int, inbox: list[Held]) -> Batches:
            # Emptying the inbox frees each batch once its last task has had it.
            inbox.reverse()
            return fn(task, (inbox.pop()() for _ in range(len(inbox))))

        def shuffle() -> list[Partition]:
            inboxes: list[list[Held]] = [[] for _ in range(tasks)]
            spill = Spill(self._scratch)
            for pieces in self._run(data, lambda _, batches: split(spill, batches)):
                for key, piece in pieces:
                    for task in [key] if routes is None else routes[key]:
                        inboxes[task].append(piece)
            return [partial(apply, task, inbox) for task, inbox in enumerate(inboxes)]

        return Partitioned(schema, shuffle)

    def persist(self, data: Partitioned) -> Partitioned:
        spill = Spill(self._scratch)
        kept = self._run(data, lambda _, batches: [spill.hold(batch, self._budget.has_room()) for batch in batches])
        return Partitioned(data.schema, lambda: [partial(_replay, held) for held in kept])

    def release(self, data: Partitioned) -> None:
        data.partitions = _released

    def save(self, data: Partitioned, folder: str, reuse: bool = False, prefix: str = "") -> Partitioned:
        folder = self.store.absolute(folder)

        def write(number: int, batches: Batches) -> Partition | None:
            path = part_path(folder, prefix, number)
            remembered: list[pa.RecordBatch] | None = [] if reuse else None

            def remember() -> Batches:
                nonlocal remembered
                for batch in batches:
                    if remembered is not None and self._budget.has_room():
                        remembered.append(batch)
                    else:
                        remembered = None
                    yield batch

            if not write_part(path, remember()):
                return None
            return partial(read_part, path, data.schema) if remembered is None else partial(iter, remembered)

        written = [partition for partition in self._run(data, write) if partition]
        return Partitioned(data.schema, lambda: written)

    def collect(self, data: Partitioned) -> pa.Table:
        parts = self._run(data, lambda _, batches: list(conformed(data.schema, batches)))
        return pa.Table.from_batches([batch for part in parts for batch in part], data.schema)

    def _run[Result](self, data: Partitioned, consume: Callable[[int, Batches], Result]) -> list[Result]:
        """Consume every partition, and give the results in their order."""
        partitions = data.partitions()
        if len(partitions) <= 1:
            return [consume(0, partition()) for partition in partitions]
        stopping = threading.Event()

        def until_stopped(partition: Partition) -> Batches:
            for batch in partition():
                if stopping.is_set():
                    return
                yield batch

        if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            _load_scipys_blas()
        workers = min(self.cores, len(partitions))
        with threadpool_limits(self.cores // workers), ThreadPoolExecutor(workers) as pool:
            futures = [pool.submit(consume, *task) for task in enumerate(map(until_stopped, partitions))]
            try:
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    self.progress.update(done, len(futures))
            except BaseException:
                stopping.set()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]


@cache
def _load_scipys_blas() -> None:
    """Load the BLAS that SciPy's wheels bring, as a thread limit reaches only the libraries that are loaded.

    Importing scipy.linalg would load it too, but takes 0.2 s, and most measures never need that.
    """
    package = Path(str(getattr(find_spec("scipy"), "origin", ""))).parent
    for folder in (package.with_name("scipy.libs"), package / ".dylibs"):
        for library in folder.glob("*openblas*"):
            ctypes.CDLL(str(library))


def _replay(held: list[Held]) -> Batches:
    return (batch() for batch in held)


def _released() -> Sequence[Partition]:
    raise RuntimeError("this table has been released")
