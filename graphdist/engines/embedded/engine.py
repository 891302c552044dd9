"""The engine with no JVM: a pool of threads that passes batches by reference."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from graphdist.engines.embedded.spill import Budget, Held, Spill
from graphdist.engines.engine import Batches, with_int_column
from graphdist.engines.machine import default_memory
from graphdist.engines.parts import read_part, write_part
from graphdist.engines.progress import Progress
from graphdist.storage.local_store import LocalStore
from graphdist.storage.store import Store

if TYPE_CHECKING:
    from graphdist.readers.scan import Scan

type Partition = Callable[[], Batches]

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
        self.store: Store = LocalStore()
        self.progress = progress or Progress()
        self.cores = cores or os.process_cpu_count() or 1
        self.driver_memory = self.lone_task_memory = int(memory * (1 - _SHARE_FOR_HELD_BATCHES))
        self.task_memory = self.lone_task_memory // self.cores
        self._budget = Budget(int(memory * _SHARE_FOR_HELD_BATCHES))
        self._scratch = scratch and self.store.absolute(scratch)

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
        schema = pa.schema(map(data.schema.field, names))
        return self.map(data, lambda batches: (batch.select(names) for batch in batches), schema)

    def assign(self, data: Partitioned, name: str, tables: Mapping[str, NDArray[np.int32]]) -> Partitioned:
        schema = with_int_column(data.schema, name)

        def apply(batches: Batches) -> Batches:
            for batch in batches:
                entries = [table.take(batch[column].to_numpy(), mode="clip") for column, table in tables.items()]
                sums = np.sum(entries, axis=0, dtype=np.int32)
                rows = pa.record_batch([sums if own == name else batch[own] for own in schema.names], schema.names)
                yield rows if sums.min(initial=0) >= 0 else rows.filter(sums >= 0)

        return self.map(data, apply, schema)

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
                pieces += [(key, spill.hold(piece, in_memory)) for key, piece in _by_key(batch)]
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

    def save(self, data: Partitioned, folder: str, reuse: bool = False) -> Partitioned:
        target = Path(self.store.absolute(folder))
        target.mkdir(parents=True)

        def write(number: int, batches: Batches) -> Partition | None:
            path = str(target / f"part-{number:05d}.parquet")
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
        def conform(_: int, batches: Batches) -> list[pa.RecordBatch]:
            return [batch if batch.schema == data.schema else batch.cast(data.schema) for batch in batches]

        return pa.Table.from_batches([batch for part in self._run(data, conform) for batch in part], data.schema)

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

        # A limit reaches only the libraries that are loaded, and SciPy brings a BLAS of its own.
        if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            import_module("scipy.linalg")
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


def _by_key(batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Split a batch into slices of one key each. It is copied only if its keys are badly interleaved."""
    if not batch.num_rows:
        return
    keys = batch["key"].to_numpy()
    starts = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    if batch.nbytes < 16384 * len(starts) and (keys[starts] < keys[starts - 1]).any():
        yield from _by_key(batch.take(np.argsort(keys, kind="stable")))
        return
    for start, stop in pairwise([0, *starts.tolist(), len(keys)]):
        yield int(keys[start]), batch.slice(start, stop - start)


def _replay(held: list[Held]) -> Batches:
    return (batch() for batch in held)


def _released() -> Sequence[Partition]:
    raise RuntimeError("this table has been released")
