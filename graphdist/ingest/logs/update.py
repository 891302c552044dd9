"""One command's reading of an event log: which files to read, and which windows their events change."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from numpy.typing import NDArray

from graphdist.engines.engine import Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.errors import InputError
from graphdist.ingest.logs.events import Revision, count_overlaps, merge_versions, of_windows, window_names
from graphdist.ingest.logs.identity import Lineage, ReadFile
from graphdist.ingest.logs.logbook import Log, Logbook, SeenFile, beginning
from graphdist.ingest.logs.span import Span, check_size, kept_span, last_whole_window, without_strays
from graphdist.ingest.survey import TIME, Graphs, Survey
from graphdist.readers.files import Source
from graphdist.readers.lake_tables import live_files
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsing import EMPTY
from graphdist.readers.rules.times import EARLIEST, LATEST, fixed_until, iso_time
from graphdist.readers.rules.windows import Windows


class StoredLog(NamedTuple):
    """What a run holds of an event log. Under `replace`, a file may take events away."""

    logbook: Logbook
    # Loads the stored pieces of the run's graphs at some positions.
    pieces: Callable[[NDArray[Any]], Data] | None = None
    replace: bool = False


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
    """Without `stored`, the events are read once and for all, so none is left waiting for a later command."""

    def __init__(
        self, engine: Engine, sources: Sequence[Source] | None, options: ReadOptions, stored: StoredLog | None
    ) -> None:
        self._engine, self._stored, self._is_live = engine, stored or StoredLog(Logbook()), stored is not None
        self._book = book = deepcopy(self._stored.logbook)
        self._span = Span(book.first, book.last) if book.last >= book.first else None
        windows = Windows.of(replace(options, until=fixed_until(options.until)))
        assert windows is not None
        self._windows = windows
        self._read_until = windows.until
        self._replacing: set[int] = set()
        self._notices: list[str] = []
        self._listed = {source.shown for source in sources or ()}
        # The options to parse with, which also leave out what --keep has dropped.
        self.options = replace(options, until=windows.options.until)
        if self._span and windows.kept and options.keep == book.selection[1]:
            self._read_from(self._span.last - windows.kept + 1)
        self._files = {0: ReadFile(Source("the edge table", 0), b"")} if sources is None else self._to_read(sources)
        self._retired = self._retire_parts(sources or ())
        book.selection = options.since, options.keep

    @property
    def sources(self) -> dict[int, Source]:
        return {number: file.source for number, file in self._files.items()}

    @property
    def unended_lines(self) -> dict[int, bool] | None:
        """Say for each file whether a last line without a line end is surely not finished."""
        if not self._is_live:
            return None
        seen = {number: self._book.files.get(file.source.shown) for number, file in self._files.items()}
        return {
            number: bool(before and before.ends_lines and not _is_unchanged(before, self._files[number].source))
            for number, before in seen.items()
        }

    def take_in(self, survey: Survey) -> bool:
        """Note what the files hold. If some of it is out of the run's span, narrow `options` and return False."""
        self._count(survey)
        events = self._all_events()
        read = {window for file in self._files.values() for window in file.events}
        if not read:
            self._new_span(list(events))  # a run that has no event at all is refused here
            return True
        body = without_strays(events, self._span, self._windows) if self._is_live else Span(min(events), max(events))
        first = max(body.first, self._new_span([body.first, body.last]).first)
        if min(read) >= first and max(read) <= body.last:
            return True
        for file in self._files.values():
            if early := [window for window in file.events if window < body.first]:
                self._say(file, f"left out {self._described(file, early)}, long before the rest; --since takes them in")
        if min(read) < first:
            self._read_from(first)
        if max(read) > body.last:
            self._read_until = self._windows.start_time(body.last + 1)
            self.options = replace(self.options, until=iso_time(self._read_until))
        return False

    def merge(self, survey: Survey, pieces: Data) -> UpdatedLog:
        """Merge the pieces of the files that were read with the stored ones."""
        self._count(survey)
        engine, held = self._engine, [pieces]
        self._replacing = {number for number, file in self._files.items() if self._replaces(file)}
        log_of = self._identify(pieces)
        revisions = self._revisions(log_of)
        contested = self._contested(log_of, revisions)
        changed = {window for file in self._files.values() for window in file.events} - contested.keys()
        logs = lookup_table(list(log_of), list(log_of.values()))
        parts = [engine.assign(of_windows(engine, pieces, changed) if contested else pieces, "file", {"file": logs})]
        untouched = self._stored_pieces((changed | self._retired) - contested.keys())
        stored = self._stored_pieces(contested)
        self._record_files(log_of, changed)
        if contested:
            merged, tally = merge_versions(engine, engine.union([*stored, pieces]), contested, log_of, revisions)
            parts, held = [*parts, merged], [*held, merged]
            changed |= self._record_merged(tally, revisions)
        self._record_line_ends(revisions)
        return self._finish(changed | self._retired, engine.union([*untouched, *parts]), held)

    def _to_read(self, sources: Sequence[Source]) -> dict[int, ReadFile]:
        book, options = self._book, self._windows.options
        everything = self._stored.replace or book.selection != (options.since, options.keep)
        files = []
        for source in sources:
            seen = book.files.get(source.shown)
            if everything or not seen or seen.read_again or not _is_unchanged(seen, source):
                # A table's own record says which of its parts count, so a part is never taken for a copy.
                start = b"" if source.table else beginning(self._engine.store, source)
                files.append(ReadFile(source, start, seen.log if seen else None))
        return dict(enumerate(files, max(book.logs, default=-1) + 1))

    def _retire_parts(self, sources: Sequence[Source]) -> set[int]:
        """Forget the parts that a Delta table no longer has, and give the windows that they had events in."""
        tables, windows = {source.table for source in sources if source.table}, set()
        live = {part.entry.path.removeprefix("file:") for table in tables for part in live_files(table)}
        for path, seen in list(self._book.files.items()):
            if seen.table in tables and path not in live:
                del self._book.files[path]
                if seen.log in self._book.logs:
                    windows.update(self._book.logs.pop(seen.log).events)
        return windows

    def _read_from(self, window: int) -> None:
        since = max(self._windows.since, self._windows.start_time(window))
        self.options = replace(self.options, since=iso_time(since))

    def _count(self, survey: Survey) -> None:
        self._files = {number: ReadFile(file.source, file.start, file.was) for number, file in self._files.items()}
        filled = np.flatnonzero(survey.per_piece([note.form != EMPTY for note in survey.notes]))
        owners = survey.per_piece([note.files[0] if note.files else 0 for note in survey.notes])[filled]
        windows = survey.names.take(filled).cast(pa.int64()).to_pylist()
        for number, window, count in zip(owners.tolist(), windows, survey.counts[filled].tolist(), strict=True):
            events = self._files[number].events
            events[window] = events.get(window, 0) + count
        for note in survey.notes:
            if note.events:
                self._files[note.files[0]].take_note(note.events)

    def _all_events(self) -> Counter[int]:
        """Count the events of each window. A version that is read again is counted twice until it is merged."""
        events: Counter[int] = Counter()
        for version in (*self._book.logs.values(), *self._files.values()):
            events.update(version.events)
        return events

    def _identify(self, pieces: Data) -> dict[int, int]:
        engine, lineage = self._engine, Lineage(self._book.logs, self._files)
        overlaps = {}
        if pairs := lineage.pairs_by_window():
            events, spans = (
                self._all_events(),
                {number: (file.first, file.last) for number, file in self._files.items()},
            )
            both = engine.union([*self._stored_pieces(pairs), pieces])
            overlaps = count_overlaps(engine, both, {window: events[window] for window in pairs}, pairs, spans)
        return lineage.decide(overlaps, self._replacing)

    def _replaces(self, file: ReadFile) -> bool:
        """Say whether a file is all that is left of the log at its path. An empty one is a step of a rotation."""
        seen = self._book.files.get(file.source.shown)
        if not seen or not seen.has_events:
            return False
        return bool(file.source.table) or (self._stored.replace and bool(file.events or file.waiting))

    def _revisions(self, log_of: dict[int, int]) -> dict[int, Revision]:
        """Find the files that are at their log's own path. Events before a file's first have rolled out of it."""
        revisions = {}
        for number, file in self._files.items():
            if file.was == log_of[number]:
                start, stop = (EARLIEST, LATEST) if number in self._replacing else (file.first, self._read_until)
                revision = Revision(number, start, stop, self._windows.number(start))
                # Of several paths of one log, the one that has the most events speaks for it.
                rival = revisions.setdefault(file.was, revision)
                if sum(file.events.values()) > sum(self._files[rival.file].events.values()):
                    revisions[file.was] = revision
        return revisions

    def _contested(self, log_of: dict[int, int], revisions: dict[int, Revision]) -> dict[int, int]:
        """Find the windows in which a log has several versions, or may lose events, with their sizes."""
        claims = Counter((log_of[number], window) for number, file in self._files.items() for window in file.events)
        stored = {number: log.events for number, log in self._book.logs.items()}
        windows = {window for (log, window), files in claims.items() if files > 1 or window in stored.get(log, ())}
        for log, revision in revisions.items():
            windows.update(window for window in stored[log] if window >= revision.first_window)
        events = self._all_events()
        return {window: events[window] for window in sorted(windows)}

    def _stored_pieces(self, windows: Iterable[int]) -> list[Data]:
        """Load the stored pieces of these windows, as a list of one table or none."""
        span, load = self._span, self._stored.pieces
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
                read_again=bool(file.waiting or file.unfinished),
                ends_lines=bool(before and before.ends_lines) if file.unended or not file.events else True,
                table=source.table,
            )
            if file.waiting:
                fix = "" if self._windows.options.until else ", long after the rest; --until takes them in"
                self._say(file, f"{_events(file.waiting)} from {iso_time(file.waiting_from)} on must wait{fix}")
            if file.unfinished:
                self._say(file, "the last line is not finished, and must wait")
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
                    f"{file.source.shown} has fewer events in {self._name(window)} than when the run read it; "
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

    def _new_span(self, numbers: list[int]) -> Span:
        # Under --replace, the empty windows that led up to a forgotten event go with it.
        stored = None if self._stored.replace else self._span
        return kept_span(numbers, stored, self._last_whole_window(), self._windows)

    def _last_whole_window(self) -> int | None:
        times = [self._book.latest, *(file.last for file in self._files.values() if file.events)]
        return last_whole_window(self._windows, max((time for time in times if time is not None), default=EARLIEST))

    def _finish(self, changed: set[int], pieces: Data, held: list[Data]) -> UpdatedLog:
        book, windows, before = self._book, self._windows, self._span
        numbers = [window for log in book.logs.values() for window, count in log.events.items() if count]
        span = self._new_span(numbers)
        check_size(span, numbers, before, windows)
        events = _trimmed(book, span, self._listed)
        whole = self._last_whole_window()
        was_closed = before is not None and span.last <= before.last - book.is_open and not self._stored.replace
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
        return UpdatedLog(graphs, is_changed[packed], pieces, held, book, times, self._notices)

    def _described(self, file: ReadFile, windows: Sequence[int]) -> str:
        return f"{_events(sum(file.events[window] for window in windows))} from {self._name(min(windows))} on"

    def _name(self, window: int) -> str:
        return self._windows.name(self._windows.start(window))

    def _say(self, file: ReadFile, notice: str) -> None:
        self._notices.append(f"{file.source.shown}: {notice}")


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


def _is_unchanged(seen: SeenFile, source: Source) -> bool:
    return (seen.size, seen.modified) == (source.size, source.modified)


def _events(count: int) -> str:
    return f"{count:,} event{'' if count == 1 else 's'}"
