"""The numbered windows that events fall in."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.errors import UsageError
from graphdist.readers.event_options import EventOptions
from graphdist.readers.rules.times import EARLIEST, EPOCH, LATEST, MICROS_PER_SECOND, event_times, fixed_until, moment
from graphdist.units import UNIT_SECONDS, parse_duration

_FIRST_MONDAY = 4 * UNIT_SECONDS["d"]


class Placed(NamedTuple):
    """A column of times, placed in windows."""

    numbers: NDArray[Any]
    times: NDArray[np.int64]
    chosen: NDArray[np.bool_] | None  # the events between --since and --until; None if there is no such limit
    later: tuple[int, int]  # the number of events from --until on, and the earliest of their times


@dataclass(frozen=True)
class Windows:
    """Windows of over an hour follow the clock on the wall, so a day stays a day when summer time ends.

    Times are microseconds since 1970 in UTC.
    """

    seconds: int
    options: EventOptions
    since: int
    until: int

    @classmethod
    def of(cls, options: EventOptions) -> Windows | None:
        if options.window is None:
            if options.since or options.until or options.keep:
                raise UsageError("--since, --until and --keep choose among events; add --window")
            return None
        seconds = parse_duration(options.window, "--window")
        try:
            ZoneInfo(options.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise UsageError(f"unknown --timezone {options.timezone}; use a name such as Europe/Paris") from None
        if options.keep and parse_duration(options.keep, "--keep") < seconds:
            raise UsageError(f"--keep {options.keep} is shorter than --window {options.window}; keep more")
        since = moment(options.since, "--since", options) if options.since else EARLIEST
        until = moment(text, "--until", options) if (text := fixed_until(options.until)) else LATEST
        return cls(seconds, options, since, until)

    @property
    def kept(self) -> int | None:
        """The number of windows that --keep leaves."""
        return -(-parse_duration(self.options.keep, "--keep") // self.seconds) if self.options.keep else None

    def locate(self, column: pa.Array, decimal_comma: bool = False) -> Placed:
        times = event_times(column, self.options, decimal_comma, daily=self.seconds >= UNIT_SECONDS["d"])
        if not (self.options.since or self.options.until):
            return Placed(self.numbers(times), times, None, (0, 0))
        later = times[times >= self.until]
        chosen = (times >= self.since) & (times < self.until)
        return Placed(self.numbers(times), times, chosen, (len(later), int(later.min(initial=LATEST))))

    def numbers(self, times: NDArray[np.int64]) -> NDArray[Any]:
        if self._by_wall_clock:
            instants = pa.array(times).cast(pa.timestamp("us", self.options.timezone))
            times = pc.local_timestamp(instants).cast(pa.int64()).to_numpy()
        return (times - self._origin * MICROS_PER_SECOND) // (self.seconds * MICROS_PER_SECOND)

    def number(self, time: int) -> int:
        return int(self.numbers(np.array([time]))[0])

    def start(self, number: int) -> datetime:
        clock, zone = EPOCH + timedelta(seconds=self._origin + number * self.seconds), ZoneInfo(self.options.timezone)
        return clock.replace(tzinfo=zone if self._by_wall_clock else UTC).astimezone(UTC).astimezone(zone)

    def start_time(self, number: int) -> int:
        return round(self.start(number).timestamp()) * MICROS_PER_SECOND

    def name(self, start: datetime) -> str:
        return start.date().isoformat() if self.seconds % 86400 == 0 else start.isoformat().replace("+00:00", "Z")

    @property
    def _by_wall_clock(self) -> bool:
        return self.options.timezone != "UTC" and self.seconds > 3600

    @cached_property
    def _origin(self) -> int:
        if self.seconds > 3600:
            return _FIRST_MONDAY if self.seconds % UNIT_SECONDS["w"] == 0 else 0
        offset = ZoneInfo(self.options.timezone).utcoffset(datetime(2020, 1, 1))
        return -int(offset.total_seconds()) if offset else 0
