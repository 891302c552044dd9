"""Which windows a run has: from the first event to the last or to --until, less strays and what --keep drops."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.limits import WINDOWS
from graphdist.readers.rules.times import LATEST, MICROS_PER_SECOND
from graphdist.readers.rules.windows import Windows
from graphdist.units import UNIT_SECONDS

# Past this many empty windows in a row, and more than all the others, a time is far likelier wrong than the log quiet.
_LONGEST_GAP = 10_000
# A few events are strays if at least this much silence parts them from the rest.
_STRAY_SECONDS, _STRAY_WINDOWS = UNIT_SECONDS["w"], 3


class Span(NamedTuple):
    """The numbers of a first and a last window."""

    first: int
    last: int


def without_strays(events: Mapping[int, int], stored: Span | None, windows: Windows, known: Mapping[int, int]) -> Span:
    """Find the windows of the body of a log, apart from a few events that are dated long before or after it.

    Windows that the run has already, or that --since or --until asks for, are never strays. A `known` stray stays one
    until its window or a later one gets other events; taken in early, it would make the days before it look silent.
    """
    numbers = np.array(sorted({*events, *(stored or ())}))
    counts = np.array([events.get(number, 0) for number in numbers.tolist()])
    few = max(np.sort(counts)[len(counts) // 2] / 10, min(counts.sum() / 100, 3))
    silence = max(_STRAY_WINDOWS, _STRAY_SECONDS / windows.seconds)
    is_stored = np.isin(numbers, stored or ())
    before = 0 if windows.options.since else _leading_strays(numbers, counts, is_stored, few, silence)
    after = 0 if windows.options.until else _leading_strays(-numbers[::-1], counts[::-1], is_stored[::-1], few, silence)
    last = len(numbers) - 1 - after
    if stored and not windows.options.until:
        while numbers[last] > stored.last and counts[last] <= known.get(int(numbers[last]), 0):
            last -= 1
    return Span(int(numbers[before]), int(numbers[last]))


def last_whole_window(windows: Windows, latest_event: int) -> int | None:
    """Find the last window that --until declares complete.

    Nobody can vouch for the future, so for a log that keeps to the real clock, the present is the limit.
    """
    if windows.until == LATEST:
        return None
    now = int(time.time()) * MICROS_PER_SECOND
    return windows.number(windows.until if latest_event > now else min(windows.until, now)) - 1


def kept_span(numbers: list[int], stored: Span | None, whole: int | None, windows: Windows) -> Span:
    """Give the span of the windows with events, the stored ones and the complete ones, as far as --keep reaches."""
    ends = [*numbers, *(stored or ())]
    if not ends:
        raise InputError("there are no events to read; check --since, --until and --time-unit")
    last = max(ends) if whole is None else max(*ends, whole)
    return Span(min(ends) if windows.kept is None else max(min(ends), last - windows.kept + 1), last)


def _leading_strays(
    numbers: NDArray[Any], counts: NDArray[Any], is_stored: NDArray[np.bool_], few: float, silence: float
) -> int:
    """Count the first windows that hold few events and end in a silence far longer than any in the rest."""
    doubtful = int(np.count_nonzero((np.cumsum(counts) <= few) & (np.cumsum(is_stored) == 0)))
    gaps = np.diff(numbers) - 1
    trusted = np.cumsum(counts[::-1])[::-1][1:] > few
    usual = gaps[doubtful:][trusted[doubtful:]].max(initial=0)
    long = np.flatnonzero((gaps[:doubtful] >= silence) & (gaps[:doubtful] > 2 * usual))
    return int(long[-1]) + 1 if len(long) else 0


def check_size(span: Span, filled: list[int], stored: Span | None, windows: Windows) -> None:
    """Refuse a span that is past the limit, or that is mostly one new gap between the `filled` windows."""
    numbers = np.array(sorted(number for number in (*filled, *(stored or ())) if number >= span.first), np.int64)

    def name(number: int) -> str:
        return windows.name(windows.start(int(number)))

    count, gaps = span.last - span.first + 1, np.diff(numbers)
    if count > WINDOWS:
        raise TooLargeError(
            f"the events from {name(span.first)} to {name(span.last)} make {count:,} windows, and the limit is "
            f"{WINDOWS:,}; use a longer --window, or --since and --until, or check --time-unit"
        )
    if stored:
        gaps[(numbers[:-1] >= stored.first) & (numbers[1:] <= stored.last)] = 0
    if gaps.max(initial=0) > max(_LONGEST_GAP, count / 2):
        widest = int(gaps.argmax())
        raise InputError(
            f"there is no event in the {gaps[widest] - 1:,} windows between {name(numbers[widest])} and "
            f"{name(numbers[widest + 1])}; leave out stray times with --since or --until, or use a longer --window"
        )
