"""The Engine contract: all that a stage may ask of a scheduler."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

if TYPE_CHECKING:
    from graphdist.engines.progress import Progress
    from graphdist.readers.scan import Scan
    from graphdist.storage.store import Store

# A lazy, partitioned table. Only the engine that made it looks inside.
type Data = Any
type Batches = Iterator[pa.RecordBatch]
type Partition = Callable[[], Batches]


class Engine(Protocol):
    """Runs pure functions over Arrow batches.

    A function is given the batches of one partition, cut at no particular row, and may be run twice. What it yields
    must have the columns of the declared schema, in order; a text column may be dictionary-encoded. A GraphdistError
    that it raises reaches the caller as itself, without retries.
    """

    name: str
    store: Store
    progress: Progress
    cores: int
    task_memory: int  # bytes that each task may use while every core has one
    lone_task_memory: int  # bytes for a task that has the machine to itself
    driver_memory: int

    def workspace(self, folder: str) -> AbstractContextManager[None]:
        """Let tasks keep files in a folder of the run within the block. It is emptied first, and removed at the end."""

    def scan(self, scan: Scan) -> Data:
        """Read users' files as rows, lines or bytes."""

    def load(self, files: Sequence[str], schema: pa.Schema) -> Data:
        """Read Parquet parts that `save` wrote, if there are any."""

    def from_batches(self, batches: Sequence[pa.RecordBatch], schema: pa.Schema) -> Data:
        """Make a table of rows that the driver already has."""

    def union(self, parts: Sequence[Data]) -> Data:
        """Concatenate tables that have one schema."""

    def map(self, data: Data, fn: Callable[[Batches], Batches], schema: pa.Schema) -> Data:
        """Apply a function to each partition."""

    def select(self, data: Data, names: Sequence[str]) -> Data:
        """Keep only these columns."""

    def assign(self, data: Data, name: str, tables: Mapping[str, NDArray[np.int32]]) -> Data:
        """Set or add the int32 column `name`: the sum of each table's entry for the row's value in its column.

        A value past the end of its table takes the last entry, and a row whose sum is negative is dropped.
        """

    def group(
        self,
        data: Data,
        tasks: int,
        fn: Callable[[int, Batches], Batches],
        schema: pa.Schema,
        routes: Sequence[Sequence[int]] | None = None,
    ) -> Data:
        """Send each row to the tasks `routes[row.key]`, or without routes to the task `row.key`.

        `key` is an int32 column. `fn(task, batches)` runs for every task, even one that receives nothing.
        """

    def persist(self, data: Data) -> Data:
        """Compute now, so that later uses do not compute again."""

    def release(self, data: Data) -> None:
        """Free what `persist` or `save` holds. For columns selected from a persisted table, free it all."""

    def save(self, data: Data, folder: str, reuse: bool = False, prefix: str = "") -> Data:
        """Write Parquet parts into a folder that has none whose names start with `prefix`.

        The result reads them; `reuse` says that it will, and soon.
        """

    def collect(self, data: Data) -> pa.Table:
        """Bring a small table to the driver, with exactly its declared schema."""
