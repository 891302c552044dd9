"""Merging the events that were just read into a run's logs, and finding the windows that this changes."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.errors import InputError
from graphdist.ingest.logs.events import Revision, count_overlaps, merge_versions, of_windows, window_names
from graphdist.ingest.logs.identity import Lineage, ReadFile
from graphdist.ingest.logs.logbook import Log, Logbook, SeenFile
from graphdist.ingest.logs.reading import LogReading, counted_events
from graphdist.ingest.logs.span import Span, check_size
from graphdist.ingest.survey import TIME, Graphs
from graphdist.readers.rules.times import EARLIEST, LATEST, iso_time


class UpdatedLog(NamedTuple):
    """The windows to pack, with all their events. If none has changed, one stands in that is not `changed`."""

    graphs: Graphs
    changed: NDArray[np.bool_]
    pieces: Data  # these may include other windows
    held: list[Data]  # what to release once the pieces are stored
    logbook: Logbook
    times: tuple[int, int]  # the starts of the run's first and last window
    notices: list[str]


class LogUpdate:
    """It brings the reading's logbook up to date as it goes."""

    def __init__(self, engine: Engine, reading: LogReading) -> None:
        self._engine, self._reading, self._book, self._files = engine, reading, reading.book, reading.files
        self._replacing = {number for number, file in self._files.items() if self._replaces(file)}

    def merge(self, pieces: Data) -> UpdatedLog:
        """Merge the pieces of the files that were read with the stored ones."""
        engine, held = self._engine, [pieces]
        log_of = self._identify(pieces)
        revisions = self._revisions(log_of)
        contested = self._contested(log_of, revisions)
        changed = {window for file in self._files.values() for window in file.events} - contested.keys()
        logs = lookup_table(list(log_of), list(log_of.values()))
        parts = [engine.assign(of_windows(engine, pieces, changed) if contested else pieces, "file", {"file": logs})]
        untouched = self._stored_pieces((changed | self._reading.retired) - contested.keys())
        stored = self._stored_pieces(contested)
        self._record_files(log_of, changed)
        if contested:
            merged, tally = merge_versions(engine, engine.union([*stored, pieces]), contested, log_of, revisions)
            parts, held = [*parts, merged], [*held, merged]
            changed |= self._record_merged(tally, revisions)
        self._record_line_ends(revisions)
        return self._finish(changed | self._reading.retired, engine.union([*untouched, *parts]), held)

    def _identify(self, pieces: Data) -> dict[int, int]:
        engine, lineage = self._engine, Lineage(self._book.logs, self._files)
        overlaps = {}
        if pairs := lineage.pairs_by_window():
            events = self._reading.all_events()
            spans = {number: (file.first, file.last) for number, file in self._files.items()}
            both = engine.union([*self._stored_pieces(pairs), pieces])
            overlaps = count_overlaps(engine, both, {window: events[window] for window in pairs}, pairs, spans)
        return lineage.decide(overlaps, self._replacing)

    def _replaces(self, file: ReadFile) -> bool:
        """Say whether a file is all that is left of the log at its path. An empty one is a step of a rotation."""
        seen = self._book.files.get(file.source.shown)
        if not seen or not seen.has_events:
            return False
        return bool(file.source.table) or (self._reading.stored.replace and bool(file.events or file.waiting))

    def _revisions(self, log_of: dict[int, int]) -> dict[int, Revision]:
        """Find the files that are at their log's own path. Events before a file's first have rolled out of it."""
        revisions: dict[int, Revision] = {}
        for number, file in self._files.items():
            if file.was == log_of[number] and (number in self._replacing or self._was_up_to_date(file, file.was)):
                start, stop = (
                    (EARLIEST, LATEST) if number in self._replacing else (file.first, self._reading.read_until)
                )
                revision = Revision(number, start, stop, self._reading.windows.number(start))
                # Of several paths of one log, the one that has the most events speaks for it.
                rival = revisions.setdefault(file.was, revision)
                if sum(file.events.values()) > sum(self._files[rival.file].events.values()):
                    revisions[file.was] = revision
        return self._corrections(log_of) | revisions

    def _corrections(self, log_of: dict[int, int]) -> dict[int, Revision]:
        """Find the files, at any path, that reach a log's last event where that may have been half written."""
        corrections = {}
        for number, file in self._files.items():
            log = self._book.logs.get(log_of[number])
            if log and log.doubtful_end and log.latest is not None and file.first <= log.latest <= file.last:
                window = self._reading.windows.number(log.latest)
                # A longer version has the whole line, where a twin of the old file would have the half.
                if file.last > log.latest or not file.unended:
                    corrections[log_of[number]] = Revision(number, log.latest, log.latest + 1, window)
        return corrections

    def _was_up_to_date(self, file: ReadFile, log: int) -> bool:
        """An old backup that is touched has not lost the events that came after it."""
        latest = self._book.files[file.source.shown].latest
        return latest is None or latest >= (self._book.logs[log].latest or EARLIEST)

    def _contested(self, log_of: dict[int, int], revisions: dict[int, Revision]) -> dict[int, int]:
        """Find the windows in which a log has several versions, or may lose events, with their sizes."""
        claims = Counter((log_of[number], window) for number, file in self._files.items() for window in file.events)
        stored = {number: log.events for number, log in self._book.logs.items()}
        windows = {window for (log, window), files in claims.items() if files > 1 or window in stored.get(log, ())}
        for log, revision in revisions.items():
            windows.update(window for window in stored[log] if window >= revision.first_window)
        events = self._reading.all_events()
        return {window: events[window] for window in sorted(windows)}

    def _stored_pieces(self, windows: Iterable[int]) -> list[Data]:
        """Load the stored pieces of these windows, as a list of one table or none."""
        span, load = self._reading.span, self._reading.stored.pieces
        rows = [window - span.first for window in windows if span.first <= window <= span.last] if span else []
        if not rows or load is None:
            return []
        logs = list(self._book.logs)
        return [self._engine.assign(load(np.array(rows)), "file", {"file": lookup_table(logs, logs)})]

    def _record_files(self, log_of: dict[int, int], plain: Collection[int]) -> None:
        """Enter the files in the logbook, with their events in the `plain` windows, which need no merging."""
        book = self._book
        for number, file in self._files.items():
            before, source = book.files.get(file.source.shown), file.source
            book.files[source.shown] = SeenFile(
                size=source.size,
                modified=source.modified,
                log=log_of[number] if file.events else file.was,
                has_events=bool(file.events),
                latest=file.last if file.events else None,
                read_again=bool(file.waiting or file.unfinished),
                ends_lines=bool(before and before.ends_lines) if file.unended or not file.events else True,
                table=source.table,
            )
            if file.waiting:
                fix = "" if self._reading.windows.options.until else ", long after the rest; --until takes them in"
                self._reading.say(
                    file, f"{counted_events(file.waiting)} from {iso_time(file.waiting_from)} on must wait{fix}"
                )
            if file.unfinished:
                self._reading.say(file, "the last line is not finished, and must wait")
            if not file.events:
                continue
            log = book.logs.setdefault(log_of[number], Log(file.head))
            log.events |= {window: count for window, count in file.events.items() if window in plain}
            if file.was == log_of[number]:
                log.head = file.head
            log.latest = file.last if log.latest is None or number in self._replacing else max(log.latest, file.last)

    def _record_merged(self, tally: pa.Table, revisions: dict[int, Revision]) -> set[int]:
        """Enter the merged windows in the logbook, and give those that changed. Refuse to lose events unasked."""
        changed = set()
        for number, name, events, added, lost in zip(*tally.to_pydict().values(), strict=True):
            log, window = self._book.logs[number], int(name)
            if lost > added + log.doubtful_end and revisions[number].file not in self._replacing:
                file = self._files[revisions[number].file]
                raise InputError(
                    f"{file.source.shown} has fewer events in {self._reading.name(window)} than when the run read it; "
                    "restore them, or add --replace to forget them"
                )
            log.events[window] = events
            if added or lost:
                changed.add(window)
        return changed

    def _record_line_ends(self, revisions: dict[int, Revision]) -> None:
        for file in self._files.values():
            number = self._book.files[file.source.shown].log
            if file.events and number is not None and (file.unended or number in revisions):
                self._book.logs[number].doubtful_end = file.unended and not file.unfinished

    def _finish(self, changed: set[int], pieces: Data, held: list[Data]) -> UpdatedLog:
        book, windows, before = self._book, self._reading.windows, self._reading.span
        numbers = [window for log in book.logs.values() for window, count in log.events.items() if count]
        span = self._reading.new_span(numbers)
        check_size(span, numbers, before, windows)
        events = _trimmed(book, span, self._reading.listed)
        whole = self._reading.last_whole_window()
        was_closed = before is not None and span.last <= before.last - book.is_open and not self._reading.stored.replace
        book.is_open = not was_closed and (whole is None or whole < span.last)
        book.first, book.last = span
        every = np.arange(span.first, span.last + 1)
        is_changed = np.isin(every, list(changed))
        is_changed |= (every < before.first) | (every > before.last) if before else True
        packed = is_changed if is_changed.any() else every == span.last
        numbers = every[packed].tolist()
        starts = [windows.start(number) for number in numbers]
        graphs = Graphs(
            names=window_names(numbers),
            ids=pa.array(map(windows.name, starts), pa.string()),
            labels=pa.nulls(len(numbers), pa.string()),
            times=pa.array([round(start.timestamp()) * 1_000_000 for start in starts], TIME),
            rows=np.array([events[number] for number in numbers], np.int64),
            directions=np.zeros(len(numbers), np.int8),
        )
        times = windows.start_time(span.first), windows.start_time(span.last)
        return UpdatedLog(graphs, is_changed[packed], pieces, held, book, times, self._reading.notices)


def _trimmed(book: Logbook, span: Span, listed: Collection[str]) -> Counter[int]:
    """Take all that is outside the span out of the logbook, and count the events of each window that is left."""
    events: Counter[int] = Counter()
    for log in book.logs.values():
        log.events = {window: count for window, count in log.events.items() if count and window >= span.first}
        events.update(log.events)
    book.logs = {number: log for number, log in book.logs.items() if log.events}
    book.files = {path: seen for path, seen in book.files.items() if seen.log in book.logs or path in listed}
    for seen in book.files.values():
        seen.log = seen.log if seen.log in book.logs else None
    return events
