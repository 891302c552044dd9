"""One command's reading of an event log: which files to read, and which of their events to take."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from numpy.typing import NDArray

from graphdist.engines.engine import Data
from graphdist.ingest.logs.identity import ReadFile
from graphdist.ingest.logs.logbook import Logbook, SeenFile, beginning
from graphdist.ingest.logs.span import Span, kept_span, last_whole_window, without_strays
from graphdist.ingest.survey import Survey
from graphdist.readers.files import Source
from graphdist.readers.lake_tables import live_files
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsing import EMPTY
from graphdist.readers.rules.times import EARLIEST, fixed_until, iso_time
from graphdist.readers.rules.windows import Windows
from graphdist.storage.store import Store


class StoredLog(NamedTuple):
    """What a run holds of an event log. Under `replace`, a file may take events away."""

    logbook: Logbook
    # Loads the stored pieces of the run's graphs at some positions.
    pieces: Callable[[NDArray[Any]], Data] | None = None
    replace: bool = False


class LogReading:
    """Without `stored`, the events are read once and for all, so none is left waiting for a later command.

    Without `files`, they are the rows of one table.
    """

    def __init__(
        self, files: tuple[Store, Sequence[Source]] | None, options: ReadOptions, stored: StoredLog | None
    ) -> None:
        sources = files[1] if files else ()
        self.stored, self._is_live = stored or StoredLog(Logbook()), stored is not None
        self.book = book = self.stored.logbook
        self.span = Span(book.first, book.last) if book.last >= book.first else None
        windows = Windows.of(replace(options, until=fixed_until(options.until)))
        assert windows is not None
        self.windows = windows
        self.read_until = windows.until
        self.notices: list[str] = []
        self.listed = {source.shown for source in sources}
        # The options to parse with, which also leave out what --keep has dropped.
        self.options = replace(options, until=windows.options.until)
        if self.span and windows.kept and options.keep == book.selection[1]:
            self._read_from(self.span.last - windows.kept + 1)
        self.files = {0: ReadFile(Source("the edge table", 0), b"")} if files is None else self._to_read(*files)
        self.retired = self._retire_parts(sources)
        book.selection = options.since, options.keep

    @property
    def sources(self) -> dict[int, Source]:
        return {number: file.source for number, file in self.files.items()}

    @property
    def unended_lines(self) -> dict[int, bool] | None:
        """Say for each file whether a last line without a line end is surely not finished."""
        if not self._is_live:
            return None
        seen = {number: self.book.files.get(file.source.shown) for number, file in self.files.items()}
        return {
            number: bool(before and before.ends_lines and not _is_unchanged(before, self.files[number].source))
            for number, before in seen.items()
        }

    def take_in(self, survey: Survey) -> bool:
        """Note what the files hold. If some of it is out of the run's span, narrow `options` and return False."""
        self.count(survey)
        events = self.all_events()
        read = {window for file in self.files.values() for window in file.events}
        if not read:
            self.new_span(list(events))  # a run that has no event at all is refused here
            return True
        body = Span(min(events), max(events))
        if self._is_live:
            body = without_strays(events, self.span, self.windows, self.book.strays)
        first = max(body.first, self.new_span([body.first, body.last]).first)
        if min(read) >= first and max(read) <= body.last:
            return True
        for file in self.files.values():
            if early := [window for window in file.events if window < body.first]:
                self.say(file, f"left out {self._described(file, early)}, long before the rest; --since takes them in")
        if min(read) < first:
            self._read_from(first)
        if max(read) > body.last:
            self.book.strays = {window: events[window] for window in read if window > body.last}
            self.read_until = self.windows.start_time(body.last + 1)
            self.options = replace(self.options, until=iso_time(self.read_until))
        return False

    def count(self, survey: Survey) -> None:
        """Note what each file holds, from the tasks that have read it."""
        self.files = {number: ReadFile(file.source, file.start, file.was) for number, file in self.files.items()}
        filled = np.flatnonzero(survey.per_piece([note.form != EMPTY for note in survey.notes]))
        owners = survey.per_piece([note.files[0] if note.files else 0 for note in survey.notes])[filled]
        windows = survey.names.take(filled).cast(pa.int64()).to_pylist()
        for number, window, count in zip(owners.tolist(), windows, survey.counts[filled].tolist(), strict=True):
            events = self.files[number].events
            events[window] = events.get(window, 0) + count
        for note in survey.notes:
            if note.events:
                self.files[note.files[0]].take_note(note.events)

    def all_events(self) -> Counter[int]:
        """Count the events of each window. A version that is read again is counted twice until it is merged."""
        events: Counter[int] = Counter()
        for counts in (
            *(log.events for log in self.book.logs.values()),
            *(file.events for file in self.files.values()),
        ):
            events.update(counts)
        return events

    def new_span(self, numbers: list[int]) -> Span:
        # Under --replace, the empty windows that led up to a forgotten event go with it.
        stored = None if self.stored.replace else self.span
        return kept_span(numbers, stored, self.last_whole_window(), self.windows)

    def last_whole_window(self) -> int | None:
        times = [self.book.latest, *(file.last for file in self.files.values() if file.events)]
        return last_whole_window(self.windows, max((time for time in times if time is not None), default=EARLIEST))

    def name(self, window: int) -> str:
        return self.windows.name(self.windows.start(window))

    def say(self, file: ReadFile, notice: str) -> None:
        self.notices.append(f"{file.source.shown}: {notice}")

    def _to_read(self, store: Store, sources: Sequence[Source]) -> dict[int, ReadFile]:
        book, options = self.book, self.windows.options
        everything = self.stored.replace or book.selection != (options.since, options.keep)
        files = []
        for source in sources:
            seen = book.files.get(source.shown)
            if everything or not seen or seen.read_again or not _is_unchanged(seen, source):
                # A table's own record says which of its parts count, so a part is never taken for a copy.
                start = b"" if source.table else beginning(store, source)
                files.append(ReadFile(source, start, seen.log if seen else None))
        return dict(enumerate(files, max(book.logs, default=-1) + 1))

    def _retire_parts(self, sources: Sequence[Source]) -> set[int]:
        """Forget the parts that a Delta table no longer has, and give the windows that they had events in."""
        tables = {source.table for source in sources if source.table}
        windows: set[int] = set()
        live = {part.entry.path.removeprefix("file:") for table in tables for part in live_files(table)}
        for path, seen in list(self.book.files.items()):
            if seen.table in tables and path not in live:
                del self.book.files[path]
                if seen.log in self.book.logs:
                    windows.update(self.book.logs.pop(seen.log).events)
        return windows

    def _read_from(self, window: int) -> None:
        since = max(self.windows.since, self.windows.start_time(window))
        self.options = replace(self.options, since=iso_time(since))

    def _described(self, file: ReadFile, windows: Sequence[int]) -> str:
        return f"{counted_events(sum(file.events[window] for window in windows))} from {self.name(min(windows))} on"


def _is_unchanged(seen: SeenFile, source: Source) -> bool:
    return (seen.size, seen.modified) == (source.size, source.modified)


def counted_events(count: int) -> str:
    return f"{count:,} event{'' if count == 1 else 's'}"
