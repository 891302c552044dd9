"""The Store under Spark: Hadoop's file system, so that every scheme and credential of the cluster works."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, cast

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import SparkSession

from graphdist.storage.lease import lease
from graphdist.storage.local_store import LocalStore
from graphdist.storage.store import Entry


class HadoopStore:
    """Hands `file:` paths to the local store, which is far quicker than py4j and shares its lock."""

    def __init__(self, spark: SparkSession) -> None:
        self._java = cast(Any, spark._jvm)
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()
        self._path_class = self._java.org.apache.hadoop.fs.Path
        self._local = LocalStore()

    def absolute(self, path: str) -> str:
        if path.startswith("file:/") and not path.startswith("file://") and "/." not in path:
            return path.rstrip("/")
        with self._reaching(path) as (system, location):
            return system.makeQualified(location).toString()

    def stat(self, path: str) -> Entry | None:
        if local := self._on_disk(path):
            return next(iter(_qualified(self._local.stat(local))), None)
        with self._reaching(path) as (system, location):
            return _entry(system.getFileStatus(location)) if system.exists(location) else None

    def glob(self, pattern: str) -> list[Entry]:
        if local := self._on_disk(pattern):
            return _qualified(*self._local.glob(local))
        with self._reaching(pattern) as (system, location):
            return sorted(map(_entry, system.globStatus(location) or []))

    def children(self, folder: str, recursive: bool = False) -> list[Entry]:
        if local := self._on_disk(folder):
            return _qualified(*self._local.children(local, recursive))
        with self._reaching(folder) as (system, location):
            entries = [_entry(status) for status in system.listStatus(location)]
        if recursive:
            nested = (self.children(entry.path, True) if entry.is_folder else [entry] for entry in entries)
            entries = [entry for below in nested for entry in below]
        return sorted(entries)

    def read(self, path: str, size: int = -1) -> bytes:
        if local := self._on_disk(path):
            return self._local.read(local, size)
        if size < 0:
            with self.fetch(path) as copy:
                return copy.read_bytes()
        with self._reaching(path) as (system, location):
            content = self._java.java.io.ByteArrayOutputStream()
            length = min(size, system.getFileStatus(location).getLen())
            # py4j would pass a small int to the overload that takes a buffer size, so the stream is bounded instead.
            stream = self._java.org.apache.commons.io.input.BoundedInputStream(system.open(location), length)
            self._java.org.apache.hadoop.io.IOUtils.copyBytes(stream, content, 65536, True)
            return bytes(content.toByteArray())

    @contextmanager
    def fetch(self, path: str) -> Iterator[Path]:
        if local := self._on_disk(path):
            yield Path(local)
            return
        with tempfile.TemporaryDirectory(prefix="graphdist-") as folder:
            copy = Path(folder, path.rpartition("/")[2])
            with self._reaching(path) as (system, location):
                system.copyToLocalFile(False, location, self._path_class(f"file:{copy}"), True)
            yield copy

    def put(self, path: str, content: bytes) -> None:
        if local := self._on_disk(path):
            return self._local.put(local, content)
        folder, _, name = path.rpartition("/")
        partial = f"{folder}/.{name}.partial"
        with self._reaching(partial) as (system, location):
            stream = system.create(location, True)
            try:
                stream.write(bytearray(content))
            finally:
                stream.close()
        return self.move(partial, path)

    def move(self, source: str, target: str) -> None:
        if local := self._on_disk(source):
            return self._local.move(local, self._on_disk(target))
        with self._reaching(target) as (system, location):
            # Hadoop would move a folder into an existing one.
            if system.isDirectory(location):
                raise FileExistsError(f"{target} exists already")
            if system.exists(location):
                system.delete(location, False)
            system.mkdirs(location.getParent())
            if not system.rename(self._path_class(source), location):
                raise OSError(f"cannot move {source} to {target}")
        return None

    def delete(self, path: str) -> None:
        if local := self._on_disk(path):
            return self._local.delete(local)
        with self._reaching(path) as (system, location):
            if system.exists(location) and not system.delete(location, True):
                raise OSError(f"cannot delete {path}")
        return None

    def sync(self, path: str) -> None:
        """A distributed file system has its copies once a file is closed."""
        if local := self._on_disk(path):
            self._local.sync(local)

    def free_bytes(self, folder: str) -> float:
        return self._local.free_bytes(local) if (local := self._on_disk(folder)) else math.inf

    def lock(self, path: str) -> AbstractContextManager[None]:
        if local := self._on_disk(path):
            return self._local.lock(local)
        return lease(self, path)

    def _on_disk(self, path: str) -> str:
        """The local path, or nothing for another file system."""
        qualified = self.absolute(path)
        return qualified.removeprefix("file:") if qualified.startswith("file:") else ""

    @contextmanager
    def _reaching(self, path: str) -> Iterator[tuple[Any, Any]]:
        try:
            location = self._path_class(path)
            yield location.getFileSystem(self._conf), location
        except (Py4JJavaError, PySparkException) as failure:
            raise OSError(f"cannot reach {path}: {java_failure(failure)}") from failure


def java_failure(failure: Exception) -> str:
    """The root cause of a failure in the JVM, in one line; nothing for a failure in Python."""
    if isinstance(failure, Py4JJavaError):
        cause = failure.java_exception
        while cause.getCause() is not None:
            cause = cause.getCause()
        return cause.toString().splitlines()[0]
    if isinstance(failure, PySparkException) and not isinstance(failure, PythonException):
        return str(failure).splitlines()[0]
    return ""


def _entry(status: Any) -> Entry:
    return Entry(status.getPath().toString(), status.getLen(), status.isDirectory(), status.getModificationTime() / 1e3)


def _qualified(*entries: Entry | None) -> list[Entry]:
    return [entry._replace(path=f"file:{entry.path}") for entry in entries if entry]
