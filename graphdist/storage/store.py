"""The Store contract: the few things that a run needs of a file system."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import pyarrow as pa

# An object store is slow to answer each request, and quick to answer many.
PARALLEL_REQUESTS = 16


class Entry(NamedTuple):
    path: str
    size: int
    is_folder: bool
    modified: float


class Store(Protocol):
    """Paths are text with forward slashes. A failure of the file system is an OSError."""

    def absolute(self, path: str) -> str:
        """Return the path in the form that entries have."""

    def stat(self, path: str) -> Entry | None:
        """Describe the file or folder at exactly this path, if there is one."""

    def glob(self, pattern: str) -> list[Entry]:
        """List the files and folders that a pattern matches, sorted by path."""

    def children(self, folder: str, recursive: bool = False) -> list[Entry]:
        """List a folder by path, with its hidden entries. If recursive, list every file below it and no folder."""

    def read(self, path: str, size: int = -1) -> bytes:
        """Read the first bytes of a file, or all of them."""

    def open(self, path: str, mapped: bool = False) -> AbstractContextManager[pa.NativeFile]:
        """Open a file to read any parts of it. `mapped` allows a memory map, for a file that nobody will change."""

    def fetch(self, path: str) -> AbstractContextManager[Path]:
        """Provide a local file with the same content, to be read within the block."""

    def create(self, path: str) -> AbstractContextManager[pa.NativeFile]:
        """Open a new file for writing, and make any folders above it. A failure may leave a part of it."""

    def put(self, path: str, content: bytes) -> None:
        """Write a whole file, and any folders above it. No reader sees a part of it."""

    def move(self, source: str, target: str) -> None:
        """Rename, making the folders above the target. A file replaces a file; no folder is ever replaced."""

    def delete(self, path: str) -> None:
        """Remove a file or a folder with its contents, if it is there."""

    def sync(self, path: str) -> None:
        """Make a file, or the files below a folder, outlast a power cut."""

    def free_bytes(self, folder: str) -> float:
        """Return the free space, or infinity where it is unknown."""

    def lock(self, path: str) -> AbstractContextManager[Callable[[], None]]:
        """Be the only holder of a lock folder within the block, or raise BusyError. A dead holder does not count.

        The block is given a function that raises BusyError if the lock is no longer surely held.
        """
