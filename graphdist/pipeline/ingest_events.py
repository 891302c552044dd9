"""Event logs across appends. Each version of a file has a number, under which the ledger keeps its rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from graphdist.errors import InputError, TooLargeError
from graphdist.pipeline.engine import Batches, Data, Engine
from graphdist.pipeline.ingest_packing import PIECES
from graphdist.pipeline.ingest_survey import TIME, Graphs, Survey
from graphdist.readers.files import Source
from graphdist.readers.limits import WINDOWS
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsing import EMPTY
from graphdist.readers.windows import Windows
from graphdist.runs.store import Store

_SOURCES = pa.schema(
    [
        ("number", pa.int32()),
        ("path", pa.string()),
        ("size", pa.int64()),
        ("modified", pa.float64()),
        ("choice", pa.string()),
        ("head", pa.string()),
        ("windows", pa.list_(pa.int64())),
        ("events", pa.list_(pa.int64())),
    ]
)
_HEAD_BYTES = 1 << 16
# Past this many empty windows in a row, and more than all the others, a time is far likelier wrong than the log quiet.
_LONGEST_GAP = 10_000


class Tracked(msgspec.Struct):
    number: int
    path: str
    size: int
    modified: float
    choice: str  # the options that chose its rows
    head: str  # a hash of its first bytes, by which it is known under another name
    windows: list[int] = []
    events: list[int] = []


class EventLog:
    """The files that a run has read, and those that it must read now."""

    def __init__(self, store: Store, sources: Sequence[Source], stored: pa.Table | None, options: ReadOptions) -> None:
        known = msgspec.convert(stored.to_pylist(), list[Tracked]) if stored else []
        choice = repr((options.since, options.until))
        self._kept = {file.path: file for file in known}
        self._read: dict[int, Tracked] = {}
        self._replaced: dict[int, Tracked] = {}
        self.unread: dict[int, Source] = {}
        first = max((file.number for file in known), default=-1) + 1
        changed = [source for source in sources if not _is_unchanged(self._kept.get(source.path), source, choice)]
        settled = {source.path for source in sources} - {source.path for source in changed}
        movable = {(min(file.size, _HEAD_BYTES), file.head): file for file in known if file.path not in settled}
        lengths = sorted({length for length, _ in movable if length}, reverse=True)
        for number, source in enumerate(changed, first):
            head = store.head(source.path, min(source.size, _HEAD_BYTES))
            self.unread[number] = source
            self._read[number] = Tracked(number, source.path, source.size, source.modified, choice, _hash(head))
            # A log that was rotated, copied or moved begins as it did before.
            beginnings = ((length, _hash(head[:length])) for length in lengths if length <= len(head))
            same = next((movable[key] for key in beginnings if key in movable and movable[key].events), None)
            if same and self._kept.pop(same.path, None):
                self._replaced[number] = same
        for number, source in self.unread.items():
            if before := self._kept.pop(source.path, None):
                self._replaced.setdefault(number, before)
                if self._replaced[number] is not before:
                    self._kept[f"{before.path} ({before.number})"] = before

    @classmethod
    def of_table(cls) -> EventLog:
        """For rows that come from no file."""
        log = cls(None, [], None, ReadOptions())
        log._read[0] = Tracked(0, "", 0, 0.0, "", "")
        return log

    def graphs(self, survey: Survey, windows: Windows, replace: bool) -> Graphs:
        """The windows that the files just read add to or take from, and the empty ones between all."""
        self._count(survey)
        touched = {window for file in (*self._read.values(), *self._replaced.values()) for window in file.windows}
        for number, before in self._replaced.items():
            if not replace and (lost := _events([before]) - _events([self._read[number]])):
                raise InputError(
                    f"{self.unread[number].shown} has fewer events in {windows.name(windows.start(min(lost)))} than "
                    "when the run read it; give new events a file name of their own, or add --replace to forget the old"
                )
        events = _events([*self._kept.values(), *self._read.values()])
        if not (span := sorted(touched | events.keys())):
            raise InputError("there are no events to read; check --since, --until and --time-unit")
        _check_span(span, windows)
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

    def still_valid(self, engine: Engine, ledger: Data) -> Data:
        """The stored rows of the files that were not read again."""
        numbers = pa.array([file.number for file in self._kept.values()], pa.int32())

        def choose(batches: Batches) -> Batches:
            return (batch.filter(pc.is_in(batch["file"], numbers)) for batch in batches)

        return engine.map(ledger, choose, PIECES)

    def table(self) -> pa.Table:
        return pa.Table.from_pylist(msgspec.to_builtins([*self._kept.values(), *self._read.values()]), _SOURCES)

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
    # Hadoop gives times in whole milliseconds.
    same_time = before is not None and abs(before.modified - source.modified) < 1e-3
    return before is not None and same_time and (before.size, before.choice) == (source.size, choice)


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
