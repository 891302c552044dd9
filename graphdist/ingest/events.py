"""Event logs across appends. Each version of a file has a number, under which the ledger keeps its rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.errors import InputError, TooLargeError
from graphdist.ingest.packing import PIECES
from graphdist.ingest.survey import TIME, Graphs, Survey
from graphdist.readers.compression import opened
from graphdist.readers.files import Source, split_name
from graphdist.readers.limits import WINDOWS
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsing import EMPTY
from graphdist.readers.rules.windows import Windows
from graphdist.storage.store import Store

_SOURCES = pa.schema(
    [
        ("number", pa.int32()),
        ("path", pa.string()),
        ("size", pa.int64()),
        ("modified", pa.float64()),
        ("choice", pa.string()),
        ("head", pa.string()),
        ("head_size", pa.int32()),
        ("windows", pa.list_(pa.int64())),
        ("events", pa.list_(pa.int64())),
    ]
)
_HEAD_BYTES = 1 << 12
# bzip2 unpacks whole blocks only.
_PACKED_HEAD_BYTES = 1 << 20
# Past this many empty windows in a row, and more than all the others, a time is far likelier wrong than the log quiet.
_LONGEST_GAP = 10_000


class Tracked(msgspec.Struct):
    number: int
    path: str  # spelled alike under both engines
    size: int
    modified: float
    choice: str  # the options that chose its rows
    head: str  # a hash of its first bytes, by which it is known under another name
    head_size: int
    windows: list[int] = []
    events: list[int] = []


@dataclass
class EventLog:
    """The files that a run has read, and those that it must read now."""

    _kept: dict[int, Tracked]
    _read: dict[int, Tracked]
    unread: dict[int, Source] = field(default_factory=dict)
    # For a file that is read now, the stored ones that began as it does and are no longer at their paths.
    _forerunners: dict[int, list[Tracked]] = field(default_factory=dict)

    @classmethod
    def of_files(
        cls, store: Store, sources: Sequence[Source], stored: pa.Table | None, options: ReadOptions
    ) -> EventLog:
        known = msgspec.convert(stored.to_pylist(), list[Tracked]) if stored else []
        choice, by_path = repr((options.since, options.until)), {file.path: file for file in known}
        changed = [source for source in sources if not _is_unchanged(by_path.get(source.shown), source, choice)]
        paths = {source.shown for source in changed}
        by_head: dict[int, dict[str, list[Tracked]]] = {}
        for file in filter(lambda file: file.events, known):
            by_head.setdefault(file.head_size, {}).setdefault(file.head, []).append(file)
        log = cls({file.number: file for file in known}, {})
        for number, source in enumerate(changed, max(log._kept, default=-1) + 1):
            head = _beginning(store, source)
            log.unread[number] = source
            log._read[number] = Tracked(
                number, source.shown, source.size, source.modified, choice, _hash(head), len(head)
            )
            alike = (file for size, files in by_head.items() for file in files.get(_hash(head[:size]), ()))
            log._forerunners[number] = [file for file in alike if file.path in paths or not _is_there(store, file)]
        return log

    @classmethod
    def of_table(cls) -> EventLog:
        """For rows that come from no file."""
        return cls({}, {0: Tracked(0, "", 0, 0.0, "", "", 0)})

    def graphs(self, survey: Survey, windows: Windows, replace: bool) -> Graphs:
        """The windows that the files just read add to or take from, the empty ones between all, and the last."""
        self._count(survey)
        touched = {
            window for file in (*self._read.values(), *self._retire(windows, replace)) for window in file.windows
        }
        events = _events([*self._kept.values(), *self._read.values()])
        if not (span := sorted(touched | events.keys())):
            raise InputError("there are no events to read; check --since, --until and --time-unit")
        _check_span(span, windows)
        touched.add(span[-1])
        numbers = [number for number in range(span[0], span[-1] + 1) if number in touched or number not in events]
        starts = [windows.start(number) for number in numbers]
        return Graphs(
            pa.array(map(str, numbers), pa.string()),
            pa.array(map(windows.name, starts), pa.string()),
            pa.nulls(len(numbers), pa.string()),
            pa.array([round(start.timestamp()) * 1_000_000 for start in starts], TIME),
            np.array([events[number] for number in numbers], np.int64),
            np.zeros(len(numbers), np.int8),
        )

    def still_valid(self, engine: Engine, ledger: Data, graphs: Graphs) -> Data:
        """The stored rows of these windows, from the files that were not read again."""
        numbers, names = pa.array(list(self._kept), pa.int32()), graphs.names

        def choose(batches: Batches) -> Batches:
            for batch in batches:
                yield batch.filter(pc.and_(pc.is_in(batch["file"], numbers), pc.is_in(batch["name"], names)))

        return engine.map(ledger, choose, PIECES)

    def table(self) -> pa.Table:
        return pa.Table.from_pylist(msgspec.to_builtins([*self._kept.values(), *self._read.values()]), _SOURCES)

    def _retire(self, windows: Windows, replace: bool) -> list[Tracked]:
        """Drop the earlier versions of the files that were read. A log that was rotated or moved is followed."""
        retired, followed = [], set()
        for number, forerunners in self._forerunners.items():
            for before in forerunners:
                if before.number in self._kept and not _events([before]) - _events([self._read[number]]):
                    retired.append(self._kept.pop(before.number))
                    followed.add(number)
                    break
        by_path = {file.path: file for file in self._kept.values()}
        for number, file in self._read.items():
            if file.path not in by_path:
                continue
            before = by_path[file.path]
            if number in followed:
                before.path = ""  # a rotation has pushed it out, and its events stay
                continue
            if not replace and (lost := _events([before]) - _events([file])):
                raise InputError(
                    f"{self.unread[number].shown} has fewer events in {windows.name(windows.start(min(lost)))} than "
                    "when the run read it; give new events a file name of their own, or add --replace to forget the old"
                )
            retired.append(self._kept.pop(before.number))
        return retired

    def _count(self, survey: Survey) -> None:
        filled = np.flatnonzero(survey.per_piece([note.form != EMPTY for note in survey.notes]))
        files = survey.per_piece([note.files[0] if note.files else 0 for note in survey.notes])[filled]
        numbers = survey.names.take(filled).cast(pa.int64()).to_pylist()
        counted: dict[int, Counter[int]] = {number: Counter() for number in self._read}
        for file, window, count in zip(files.tolist(), numbers, survey.counts[filled].tolist(), strict=True):
            counted[file][window] += count
        for number, events in counted.items():
            self._read[number].windows, self._read[number].events = list(events), list(events.values())


def _is_unchanged(before: Tracked | None, source: Source, choice: str) -> bool:
    return before is not None and (before.size, before.modified, before.choice) == (
        source.size,
        source.modified,
        choice,
    )


def _is_there(store: Store, file: Tracked) -> bool:
    entry = store.stat(file.path if ":/" in file.path else f"file:{file.path}") if file.path else None
    return entry is not None and _hash(_beginning(store, Source(entry.path, entry.size))[: file.head_size]) == file.head


def _beginning(store: Store, source: Source) -> bytes:
    """Unpacked, as a log is compressed when it is rotated."""
    if not source.size:
        return b""
    content = store.read(source.path, _PACKED_HEAD_BYTES if split_name(source.path).compression else _HEAD_BYTES)
    return opened(content, source.shown).read(_HEAD_BYTES)


def _hash(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def _events(files: Sequence[Tracked]) -> Counter[Any]:
    events: Counter[int] = Counter()
    for file in files:
        events.update(dict(zip(file.windows, file.events, strict=True)))
    return events


def _check_span(numbers: Sequence[int], windows: Windows) -> None:
    def name(number: int) -> str:
        return windows.name(windows.start(number))

    count, gaps = numbers[-1] - numbers[0] + 1, np.diff(numbers, append=numbers[-1])
    if count > WINDOWS:
        raise TooLargeError(
            f"the events from {name(numbers[0])} to {name(numbers[-1])} make {count:,} windows, and the limit is "
            f"{WINDOWS:,}; use a longer --window, or --since and --until, or check --time-unit"
        )
    if gaps[widest := int(gaps.argmax())] > max(_LONGEST_GAP, count / 2):
        raise InputError(
            f"there is no event in the {gaps[widest] - 1:,} windows between {name(numbers[widest])} and "
            f"{name(numbers[widest + 1])}; leave out stray times with --since or --until, or use a longer --window"
        )
