"""The Store on Hadoop's file systems, for the paths that only the driver's JVM reaches."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, cast

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from graphdist.engines.spark.errors import java_failure
from graphdist.storage.local_store import LocalStore
from graphdist.storage.remote_store import RemoteStore, listing
from graphdist.storage.routing import is_object_path, reaches, store_for
from graphdist.storage.store import Entry, Store


class HadoopStore(RemoteStore):
    def __init__(self, spark: SparkSession) -> None:
        self._java = cast(Any, spark._jvm)
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()
        self._path_class = self._java.org.apache.hadoop.fs.Path
        self._local_by_default = self._conf.get("fs.defaultFS").startswith("file:")

    def store_for(self, path: str) -> Store:
        """Choose a path's store as Spark would: a path with no scheme is on Hadoop's default file system."""
        if is_object_path(path) or (self._local_by_default and reaches(path)):
            return store_for(path)
        return LocalStore(scheme="file:") if path.startswith("file:") else self

    def absolute(self, path: str) -> str:
        with self._reaching(path) as (system, location):
            return system.makeQualified(location).toString()

    def stat(self, path: str) -> Entry | None:
        with self._reaching(path) as (system, location):
            return _entry(system.getFileStatus(location)) if system.exists(location) else None

    def children(self, folder: str, recursive: bool = False) -> list[Entry]:
        with self._reaching(folder) as (system, location):
            entries = [_entry(status) for status in system.listStatus(location)]
        if recursive:
            nested = (self.children(entry.path, True) if entry.is_folder else [entry] for entry in entries)
            entries = [entry for below in nested for entry in below]
        return listing(entries)

    def read(self, path: str, size: int = -1) -> bytes:
        if size >= 0:
            return self.read_range(path, 0, size)
        with self.fetch(path) as copy:
            return copy.read_bytes()

    def read_range(self, path: str, start: int, size: int) -> bytes:
        """Read a small part of a file. Bytes come from the JVM far more slowly than through a local copy."""
        with self._reaching(path) as (system, location), closing(system.open(location)) as stream:
            stream.seek(start)
            return bytes(stream.readNBytes(size))

    @contextmanager
    def open(self, path: str, mapped: bool = False) -> Iterator[pa.NativeFile]:
        with self.fetch(path) as copy, LocalStore().open(str(copy)) as file:
            yield file

    @contextmanager
    def fetch(self, path: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="graphdist-") as folder:
            copy = Path(folder, path.rpartition("/")[2])
            with self._reaching(path) as (system, location), closing(system.open(location)) as stream:
                self._java.org.apache.commons.io.FileUtils.copyToFile(stream, self._java.java.io.File(str(copy)))
            yield copy

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        content = pa.BufferOutputStream()
        yield content
        self.put(path, content.getvalue().to_pybytes())

    def put(self, path: str, content: bytes) -> None:
        folder, _, name = path.rpartition("/")
        partial = f"{folder}/.{name}.partial"
        with self._reaching(partial) as (system, location), closing(system.create(location, True)) as stream:
            stream.write(bytearray(content))
        self.move(partial, path)

    def move(self, source: str, target: str) -> None:
        with self._reaching(target) as (system, location):
            # Hadoop would move a folder into an existing one.
            if system.isDirectory(location):
                raise FileExistsError(f"{target} exists already")
            if system.exists(location):
                system.delete(location, False)
            system.mkdirs(location.getParent())
            if not system.rename(self._path_class(source), location):
                raise OSError(f"cannot move {source} to {target}")

    def delete(self, path: str) -> None:
        with self._reaching(path) as (system, location):
            if system.exists(location) and not system.delete(location, True):
                raise OSError(f"cannot delete {path}")

    @contextmanager
    def _reaching(self, path: str) -> Iterator[tuple[Any, Any]]:
        try:
            location = self._path_class(path)
            yield location.getFileSystem(self._conf), location
        except (Py4JJavaError, PySparkException) as failure:
            cause = java_failure(failure)
            if "S3AFileSystem" in cause:
                cause += "; write s3:// for s3a://, or give Spark the hadoop-aws package"
            raise OSError(f"cannot reach {path}: {cause}") from failure


def _entry(status: Any) -> Entry:
    return Entry(status.getPath().toString(), status.getLen(), status.isDirectory(), status.getModificationTime() / 1e3)
