"""Which log each file that was just read belongs to, judged by the events that they share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from graphdist.ingest.logs.events import Overlap
from graphdist.ingest.logs.logbook import Head, HeadIndex, Log, head_of
from graphdist.readers.files import Source
from graphdist.readers.rules.times import EARLIEST, LATEST

# A file that begins like a log is that log if one of them holds this share of the other's events. Two logs may
# begin alike and have events in common by chance, when times are coarse.
_SHARE_OF_A_COPY = 0.9
# A file at a log's path is that log if it still has this share of the log's events within its own time span.
_SHARE_OF_A_REVISION = 0.5


@dataclass
class ReadFile:
    """A file that is read now. Its number is higher than that of any stored log."""

    source: Source
    start: bytes  # its first bytes
    was: int | None = None  # the log that was last seen at its path
    events: dict[int, int] = field(default_factory=dict)  # in each window
    first: int = LATEST  # the time of its first event
    last: int = EARLIEST
    waiting: int = 0  # events from --until on
    waiting_from: int = LATEST
    unended: bool = False  # its last line has no line end
    unfinished: bool = False  # and so was left for later

    @property
    def head(self) -> Head | None:
        return head_of(self.start)

    def take_note(self, facts: Mapping[str, int]) -> None:
        """Add what a task has found in a part of the file."""
        self.first, self.last = min(self.first, facts.get("first", LATEST)), max(self.last, facts.get("last", EARLIEST))
        self.waiting += facts.get("waiting", 0)
        self.waiting_from = min(self.waiting_from, facts.get("waiting_from", LATEST))
        self.unended |= "unfinished" in facts
        self.unfinished |= bool(facts.get("unfinished"))


class Lineage:
    """Pairs each file with the logs and earlier files that it may be a version of, and then decides."""

    def __init__(self, logs: Mapping[int, Log], files: Mapping[int, ReadFile]) -> None:
        self._files = files
        versions: dict[int, Log | ReadFile] = {**logs, **files}
        self._events = {number: version.events for number, version in versions.items()}
        filled = {number: file for number, file in files.items() if file.events}
        index = HeadIndex((number, versions[number].head) for number in (*logs, *filled))
        self._alike: dict[int, set[int]] = {number: set() for number in files}
        for number, file in filled.items():
            for other in index.matching(file.start):
                if other != number:
                    self._alike[max(number, other)].add(min(number, other))
        # A log that turns up at another path has been rotated, and what is at its old path is a new one.
        moved = {log for number, alike in self._alike.items() for log in alike if log != files[number].was}
        self._before = {
            number: file.was
            for number, file in files.items()
            if file.was in logs and (file.was in self._alike[number] or file.was not in moved)
        }

    def pairs_by_window(self) -> dict[int, list[tuple[int, int]]]:
        """List the pairs of versions that must be compared in each window."""
        pairs = defaultdict(list)
        for number in self._files:
            for other in self._candidates(number):
                for window in self._events[number].keys() & self._events[other].keys():
                    pairs[window].append((other, number))
        return pairs

    def decide(self, overlaps: Mapping[tuple[int, int], Overlap], replacing: set[int]) -> dict[int, int]:
        """Give each file's log; a new log takes its first file's number.

        The files in `replacing` take the place of the log at their path, even if they share nothing with it.
        """
        log_of: dict[int, int] = {}
        for number in sorted(self._files):
            found = {other: overlaps.get((other, number), Overlap()) for other in self._candidates(number)}
            same = [other for other, overlap in found.items() if self._is_same(other, number, overlap)]
            # A stored log comes before a file, and the log at the same path before any other.
            best = min(same, key=lambda other: (other != self._before.get(number), other in self._files), default=None)
            if best is None and number in replacing:
                best = self._before.get(number)
            log_of[number] = number if best is None else log_of.get(best, best)
        return log_of

    def _candidates(self, number: int) -> Iterator[int]:
        before = self._before.get(number)
        return iter(sorted(self._alike[number] | (set() if before is None else {before})))

    def _is_same(self, other: int, number: int, overlap: Overlap) -> bool:
        if not overlap.shared:
            return False
        smaller = min(sum(self._events[version].values()) for version in (other, number))
        is_copy = other in self._alike[number] and overlap.shared >= _SHARE_OF_A_COPY * smaller
        is_revision = other == self._before.get(number) and overlap.shared >= _SHARE_OF_A_REVISION * overlap.within
        return is_copy or is_revision
