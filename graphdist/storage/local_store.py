"""The Store on this machine's own file system."""

import glob
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphdist.errors import BusyError, UsageError
from graphdist.storage.store import Entry


class LocalStore:
    def absolute(self, path: str) -> str:
        path = re.sub("^file:(//)?(?=/)", "", path)
        if "://" in path:
            raise UsageError(f"{path} is not on this machine's disks; add --master or use spark-submit to reach it")
        return Path(os.path.abspath(os.path.expanduser(path))).as_posix()

    def stat(self, path: str) -> Entry | None:
        return _entry(self.absolute(path))

    def glob(self, pattern: str) -> list[Entry]:
        matches = (_entry(path) for path in glob.glob(self.absolute(pattern), recursive=True))
        return sorted(filter(None, matches))

    def children(self, folder: str, recursive: bool = False) -> list[Entry]:
        return sorted(self._walk(self.absolute(folder), recursive, frozenset()))

    def _walk(self, folder: str, recursive: bool, above: frozenset[str]) -> Iterator[Entry]:
        real = os.path.realpath(folder)
        if real in above:  # a link back to a parent
            return
        for name in os.listdir(folder):
            path = f"{folder.rstrip('/')}/{name}"
            # A broken link is listed, so that reading it fails by name rather than being skipped.
            entry = _entry(path) or Entry(path, 0, False, 0.0)
            if recursive and entry.is_folder:
                yield from self._walk(path, recursive, above | {real})
            else:
                yield entry

    def read(self, path: str, size: int = -1) -> bytes:
        with open(self.absolute(path), "rb") as file:
            return file.read(size)

    @contextmanager
    def fetch(self, path: str) -> Iterator[Path]:
        yield Path(self.absolute(path))

    def put(self, path: str, content: bytes) -> None:
        target = Path(self.absolute(path))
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
        destination = Path(self.absolute(target))
        if destination.is_dir():
            raise FileExistsError(f"{destination} exists already")
        destination.parent.mkdir(parents=True, exist_ok=True)
        os.replace(self.absolute(source), destination)

    def delete(self, path: str) -> None:
        target = Path(self.absolute(path))
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        else:
            target.unlink(missing_ok=True)

    def sync(self, path: str) -> None:
        for file in [entry.path for entry in self.children(path, True)] if os.path.isdir(path) else [path]:
            with open(self.absolute(file), "rb+") as opened:
                os.fsync(opened.fileno())

    def free_bytes(self, folder: str) -> float:
        return shutil.disk_usage(self.absolute(folder)).free

    @contextmanager
    def lock(self, path: str) -> Iterator[None]:
        from filelock import FileLock, Timeout

        # The operating system drops this lock when its holder dies.
        lock = FileLock(f"{self.absolute(path)}/.held")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise BusyError(f"another graphdist is writing to {os.path.dirname(path)}; try again later") from None
        try:
            yield
        finally:
            lock.release()


def _entry(path: str) -> Entry | None:
    try:
        status = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return None
    return Entry(path, status.st_size, stat.S_ISDIR(status.st_mode), status.st_mtime)
