"""Unpack compressed files and archives in memory, so that nothing is ever written to disk."""

import io
import zlib
from collections.abc import Buffer, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO, cast

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.files import split_name
from graphdist.readers.limits import ARCHIVE_MEMBERS, check_expansion, check_whole

_PIECE_BYTES = 8 << 20
_SMALL_BYTES = 1 << 16
_GZIP_HEADER = 16
_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}


class _Expanding(io.RawIOBase):
    """A stream that decompresses a file, and raises an error if it expands past the limit."""

    def __init__(self, content: bytes, name: str, compression: str) -> None:
        self._name, self._packed, self._given = name, len(content), 0
        self._stream = import_module(_MODULES[compression]).open(io.BytesIO(content))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        with _unpacking(self._name):
            size: int = self._stream.readinto(buffer)
        self._given += size
        check_expansion(self._name, self._packed, self._given)
        return size


class _Recoding(io.RawIOBase):
    """A stream that gives text in another encoding as UTF-8. A piece may be longer than was asked for."""

    def __init__(self, stream: IO[bytes], name: str, encoding: str) -> None:
        self._name, self._text = name, io.TextIOWrapper(stream, encoding, newline="")

    def read(self, size: int = -1) -> bytes:
        try:
            return self._text.read(size).encode()
        except UnicodeError:
            raise InputError(f"{self._name} is not {self._text.encoding} text; check --encoding") from None


def opened(content: bytes, name: str, encoding: str | None = None) -> IO[bytes]:
    """Open a file's content, decompressed as its name says, and turned from `encoding` into UTF-8."""
    return recoded(decompressed(content, name) or io.BytesIO(content), name, encoding)


def decompressed(content: bytes, name: str) -> io.BufferedReader | None:
    """Open a file's content if its name says that it is compressed."""
    compression = ".gz" if name.lower().endswith(".tgz") else split_name(name).compression
    return io.BufferedReader(_Expanding(content, name, compression)) if compression else None


def recoded(stream: IO[bytes], name: str, encoding: str | None) -> IO[bytes]:
    return cast(IO[bytes], _Recoding(stream, name, encoding)) if encoding else stream


def unpacked(content: bytes, name: str, encoding: str | None = None) -> bytes:
    """Read all that `opened` gives."""
    compression = split_name(name).compression
    if not (encoding or compression):
        return content
    if compression == ".gz" and not encoding and len(content) < _SMALL_BYTES:
        # A stream costs more to set up than a small file takes to unpack.
        inflater = zlib.decompressobj(zlib.MAX_WBITS | _GZIP_HEADER)
        with _unpacking(name):
            text = inflater.decompress(content, _PIECE_BYTES)
        if inflater.eof and not inflater.unused_data:
            return text
    return read_whole(opened(content, name, encoding), name)


def read_whole(stream: IO[bytes], name: str) -> bytes:
    return joined(iter(lambda: stream.read(_PIECE_BYTES), b""), name)


def joined(pieces: Iterable[bytes], name: str) -> bytes:
    """Join the pieces of a file, and stop as soon as they are past the limit. A single piece is not copied."""
    pieces = iter(pieces)
    whole = io.BytesIO(next(pieces, b""))
    whole.seek(0, io.SEEK_END)
    for piece in pieces:
        whole.write(piece)
        check_whole(name, whole.tell())
    return whole.getvalue()


def archive_members(content: bytes, name: str) -> Iterator[tuple[str, bytes | None]]:
    """Yield the path and content of each file in a zip or tar archive. A link has no content."""
    with _unpacking(name):
        members = (
            _zip_members(content, name) if name.lower().endswith((".zip", ".npz")) else _tar_members(content, name)
        )
        for count, (path, member) in enumerate(members):
            if count == ARCHIVE_MEMBERS:
                raise TooLargeError(f"{name} holds more than {ARCHIVE_MEMBERS:,} files; split it")
            yield path.removeprefix("./"), member


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, _damage()):
            raise InputError(f"cannot unpack {name}: {error}") from None
        raise


def _damage() -> tuple[type[Exception], ...]:
    """List the errors that damaged files cause. Their modules are imported only once something has failed."""
    from compression.zstd import ZstdError
    from lzma import LZMAError
    from tarfile import TarError
    from zipfile import BadZipFile

    return TarError, BadZipFile, zlib.error, LZMAError, ZstdError, OSError, EOFError, RuntimeError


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
