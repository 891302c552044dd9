"""What a run remembers of the event files that it has read.

A log is a body of events that one or more files hold: a file as it grows, its copies, and what rotation makes of it.
A path only saves reading an unchanged file again, and suggests which log a changed one may belong to.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import xxhash

from graphdist.readers.compression import opened
from graphdist.readers.files import Source, split_name
from graphdist.storage.store import Store

_HEAD_BYTES = 1 << 12
# bzip2 unpacks whole blocks only.
_PACKED_HEAD_BYTES = 1 << 20
# A time has two digits in a row, and a header hardly ever does.
_FIRST_EVENT = re.compile(rb"^(?![#%])[^\r\n]*[0-9]{2}[^\r\n]*", re.MULTILINE)


class Head(NamedTuple):
    """A hash of a file's bytes up to the end of its first event. Files of one log mostly share it."""

    size: int
    digest: str


class Log(msgspec.Struct):
    head: Head | None
    # The number of events in each window that has any.
    events: dict[int, int] = {}
    latest: int | None = None  # the time of the last event
    # The last line had no line end, so its event may turn out to have been half written.
    doubtful_end: bool = False


class SeenFile(msgspec.Struct, omit_defaults=True):
    size: int
    modified: float
    log: int | None = None
    has_events: bool = True
    read_again: bool = False  # some of its rows are waiting
    ends_lines: bool = False  # its last line has had a line end, so one without is not finished
    latest: int | None = None  # the time of its last event
    table: str = ""  # the Delta table that it is a part of


class Logbook(msgspec.Struct):
    logs: dict[int, Log] = {}
    files: dict[str, SeenFile] = {}
    # The settings that chose the rows. When they change, every file is read again.
    selection: tuple[str | None, str | None] = (None, None)
    # The run has a graph for each of these window numbers, and no other.
    first: int = 0
    last: int = -1
    # Neither a later event nor --until has shown the last window to be complete.
    is_open: bool = False
    # The number of events in each window that was last left waiting as a stray.
    strays: dict[int, int] = {}

    @property
    def latest(self) -> int | None:
        return max((log.latest for log in self.logs.values() if log.latest is not None), default=None)

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, content: bytes) -> Logbook:
        return msgspec.msgpack.decode(content, type=cls)


def beginning(store: Store, source: Source) -> bytes:
    """Read a file's first bytes. They are unpacked, as a log is compressed when it is rotated."""
    if not source.size:
        return b""
    content = store.read(source.path, _PACKED_HEAD_BYTES if split_name(source.path).compression else _HEAD_BYTES)
    return opened(content, source.shown).read(_HEAD_BYTES)


def head_of(start: bytes) -> Head | None:
    """Hash a file's beginning: text up to the end of its first event, and anything else whole."""
    if b"\0" not in start and (found := _FIRST_EVENT.search(start)):
        start = start[: found.end()]
    return Head(len(start), xxhash.xxh3_128_hexdigest(start)) if start else None


class HeadIndex:
    """Finds the logs and files whose head is the start of some bytes."""

    def __init__(self, heads: Iterable[tuple[int, Head | None]]) -> None:
        self._by_size: dict[int, dict[str, list[int]]] = {}
        for number, head in heads:
            if head:
                self._by_size.setdefault(head.size, {}).setdefault(head.digest, []).append(number)

    def matching(self, start: bytes) -> list[int]:
        found = (known.get(xxhash.xxh3_128_hexdigest(start[:size]), ()) for size, known in self._by_size.items())
        return [number for numbers in found for number in numbers]
