"""Unpack compressed files and archives in memory, so that nothing is ever written to disk."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

import pyarrow as pa

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.files import split_name
from graphdist.readers.limits import ARCHIVE_MEMBERS, check_expansion, check_whole
from graphdist.storage.parquet import arrow_reader

_PIECE_BYTES = 8 << 20
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


class _Expanding(io.RawIOBase):
    """A stream that decompresses a file, and raises an error if it expands past the limit."""

    def __init__(self, content: bytes, name: str, compression: str) -> None:
        import lzma

        self._name, self._packed, self._given = name, len(content), 0
        self._damage = (OSError, EOFError, lzma.LZMAError)
        self._stream: Any = (
            lzma.open(io.BytesIO(content))  # noqa: SIM115
            if compression == ".xz"
            else pa.CompressedInputStream(arrow_reader(content), _CODECS[compression])
        )

    def read(self, size: int = -1) -> bytes:
        try:
            piece = self._stream.read(size)
        except self._damage as error:
            raise InputError(f"cannot unpack {self._name}: {error}") from None
        self._given += len(piece)
        check_expansion(self._name, self._packed, self._given)
        return piece


def opened(content: bytes, name: str) -> IO[bytes]:
    compression = ".gz" if name.lower().endswith(".tgz") else split_name(name).compression
    return cast(IO[bytes], _Expanding(content, name, compression)) if compression else io.BytesIO(content)


def unpacked(content: bytes, name: str) -> bytes:
    if not split_name(name).compression:
        return content
    stream, whole = opened(content, name), io.BytesIO()
    while piece := stream.read(_PIECE_BYTES):
        whole.write(piece)
        check_whole(name, whole.tell())
    return whole.getvalue()


def archive_members(content: bytes, name: str) -> Iterator[tuple[str, bytes | None]]:
    """Yield the path and content of each file in a zip or tar archive. A link has no content."""
    with _reading_archive(name):
        members = (
            _zip_members(content, name) if name.lower().endswith((".zip", ".npz")) else _tar_members(content, name)
        )
        for count, (path, member) in enumerate(members):
            if count == ARCHIVE_MEMBERS:
                raise TooLargeError(f"{name} holds more than {ARCHIVE_MEMBERS:,} files; split it")
            yield path.removeprefix("./"), member


@contextmanager
def _reading_archive(name: str) -> Iterator[None]:
    import lzma
    import tarfile
    import zipfile

    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError) as error:
        raise InputError(f"cannot unpack {name}: {error}") from None


def _zip_members(content: bytes, name: str) -> Iterator[tuple[str, bytes | None]]:
    import zipfile

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_expansion(name, len(content), sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            check_whole(f"{name}/{member.filename}", member.file_size)
            if not member.is_dir():
                with archive.open(member) as file:
                    yield member.filename, file.read(member.file_size + 1)


def _tar_members(content: bytes, name: str) -> Iterator[tuple[str, bytes | None]]:
    import tarfile

    declared = 0
    with tarfile.open(fileobj=opened(content, name), mode="r|") as archive:
        for member in archive:
            declared += member.size
            check_expansion(name, len(content), declared)
            check_whole(f"{name}/{member.name}", member.size)
            if not member.isdir():
                file = archive.extractfile(member) if member.isfile() else None
                yield member.name, file.read() if file else None
