"""The Store on this machine's own file system."""

import glob
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from graphdist.errors import BusyError, UsageError
from graphdist.storage.store import Entry

if TYPE_CHECKING:
    import pyarrow as pa


class LocalStore:
    """Entries start with `scheme`, which is `file:` where a bare path would mean a cluster's file system."""

    def __init__(self, scheme: str = "") -> None:
        self._scheme = scheme

    def absolute(self, path: str) -> str:
        return self._scheme + _local(path)

    def stat(self, path: str) -> Entry | None:
        return self._entry(_local(path))

    def glob(self, pattern: str) -> list[Entry]:
        matches = (self._entry(path) for path in glob.glob(_local(pattern), recursive=True))
        return sorted(filter(None, matches))

    def children(self, folder: str, recursive: bool = False) -> list[Entry]:
        return sorted(self._walk(_local(folder), recursive, frozenset()))

    def _walk(self, folder: str, recursive: bool, above: frozenset[str]) -> Iterator[Entry]:
        real = os.path.realpath(folder)
        if real in above:  # a link back to a parent
            return
        for name in os.listdir(folder):
            path = f"{folder.rstrip('/')}/{name}"
            # A broken link is listed, so that reading it fails by name rather than being skipped.
            entry = self._entry(path) or Entry(self._scheme + path, 0, False, 0.0)
            if recursive and entry.is_folder:
                yield from self._walk(path, recursive, above | {real})
            else:
                yield entry

    def read(self, path: str, size: int = -1) -> bytes:
        with open(_local(path), "rb") as file:
            return file.read(size)

    def open(self, path: str, mapped: bool = False) -> pa.NativeFile:
        import pyarrow as pa

        return pa.memory_map(_local(path)) if mapped else pa.OSFile(_local(path))

    @contextmanager
    def fetch(self, path: str) -> Iterator[Path]:
        yield Path(_local(path))

    def create(self, path: str) -> pa.NativeFile:
        import pyarrow as pa

        os.makedirs(os.path.dirname(_local(path)), exist_ok=True)
        return pa.OSFile(_local(path), "wb")

    def put(self, path: str, content: bytes) -> None:
        target = Path(_local(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.partial")
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def move(self, source: str, target: str) -> None:
        destination = Path(_local(target))
        if destination.is_dir():
            raise FileExistsError(f"{destination} exists already")
        destination.parent.mkdir(parents=True, exist_ok=True)
        os.replace(_local(source), destination)

    def delete(self, path: str) -> None:
        target = Path(_local(path))
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        else:
            target.unlink(missing_ok=True)

    def sync(self, path: str) -> None:
        for file in [entry.path for entry in self.children(path, True)] if os.path.isdir(_local(path)) else [path]:
            with open(_local(file), "rb+") as opened:
                os.fsync(opened.fileno())

    def free_bytes(self, folder: str) -> float:
        return shutil.disk_usage(_local(folder)).free

    @contextmanager
    def lock(self, path: str) -> Iterator[Callable[[], None]]:
        from filelock import FileLock, Timeout

        # The operating system drops this lock when its holder dies, and never before.
        lock = FileLock(f"{_local(path)}/.held")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise BusyError(f"another graphdist is writing to {os.path.dirname(path)}; try again later") from None
        try:
            yield lambda: None
        finally:
            lock.release()

    def _entry(self, path: str) -> Entry | None:
        try:
            status = os.stat(path)
        except FileNotFoundError, NotADirectoryError:
            return None
        return Entry(self._scheme + path, status.st_size, stat.S_ISDIR(status.st_mode), status.st_mtime)


def _local(path: str) -> str:
    path = re.sub("^file:(//)?(?=/)", "", path)
    if "://" in path:
        raise UsageError(
            f"{path} is not a local, s3://, gs:// or abfs:// path; add --master or use spark-submit to reach it"
        )
    return Path(os.path.abspath(os.path.expanduser(path))).as_posix()
