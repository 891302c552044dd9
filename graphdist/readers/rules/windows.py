"""Times of events, and the numbered windows that they fall in."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.errors import UsageError
from graphdist.readers.edges import BadRow
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import converted, first_true, is_text
from graphdist.units import UNIT_SECONDS, parse_duration

_MICROS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_MILLION = 1_000_000
_EPOCH = datetime(1970, 1, 1)
_FIRST_MONDAY = 4 * 86400
# The years 1000 to 3000: a later time is in a smaller unit than was thought.
_EARLIEST, _LATEST = -30610224000 * _MILLION, 32503680000 * _MILLION
# The years 1990 to 2040, as spreadsheets count days.
_DAY_NUMBERS = (32874, 51501)
_NUMBER = r"^[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?$"
_ZONED = r"[T ].*(Z|[-+][0-9][0-9](:?[0-9][0-9])?)$"


@dataclass(frozen=True)
class Windows:
    """Windows of over an hour follow the clock on the wall, so a day stays a day when summer time ends."""

    seconds: int
    options: ReadOptions

    @classmethod
    def of(cls, options: ReadOptions) -> Windows | None:
        if options.window is None:
            if options.since or options.until:
                raise UsageError("--since and --until choose among events; add --window")
            return None
        seconds = parse_duration(options.window, "--window")
        try:
            ZoneInfo(options.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise UsageError(f"unknown --timezone {options.timezone}; use a name such as Europe/Paris") from None
        windows = cls(seconds, options)
        windows._bounds()
        return windows

    def place(self, column: pa.Array, decimal_comma: bool = False) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
        """Each event's window number, and which events are between --since and --until."""
        micros = self._instants(column, self.options.time_format, decimal_comma)
        since, until = self._bounds()
        chosen = (micros >= since) & (micros < until) if self.options.since or self.options.until else None
        if self._by_wall_clock:
            micros = _micros(pc.local_timestamp(pa.array(micros).cast(pa.timestamp("us", self.options.timezone))))
        return (micros - self._origin * _MILLION) // (self.seconds * _MILLION), chosen

    def start(self, number: int) -> datetime:
        moment, zone = _EPOCH + timedelta(seconds=self._origin + number * self.seconds), ZoneInfo(self.options.timezone)
        return moment.replace(tzinfo=zone if self._by_wall_clock else UTC).astimezone(UTC).astimezone(zone)

    def name(self, start: datetime) -> str:
        return start.date().isoformat() if self.seconds % 86400 == 0 else start.isoformat().replace("+00:00", "Z")

    @property
    def _by_wall_clock(self) -> bool:
        return self.options.timezone != "UTC" and self.seconds > 3600

    @property
    def _origin(self) -> int:
        if self.seconds > 3600:
            return _FIRST_MONDAY if self.seconds % UNIT_SECONDS["w"] == 0 else 0
        offset = ZoneInfo(self.options.timezone).utcoffset(datetime(2020, 1, 1))
        return -int(offset.total_seconds()) if offset else 0

    def _bounds(self) -> tuple[int, int]:
        def bound(flag: str, text: str | None, default: int) -> int:
            try:
                return int(self._instants(pa.array([text]), None)[0]) if text else default
            except BadRow:
                raise UsageError(f"cannot read {flag} {text}; write it like 2024-03-01 or 2024-03-01T09:30") from None

        return bound("--since", self.options.since, _EARLIEST), bound("--until", self.options.until, _LATEST)

    def _instants(self, column: pa.Array, spelling: str | None, decimal_comma: bool = False) -> NDArray[np.int64]:
        """Microseconds since 1970 in UTC."""
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if column.null_count:
            raise BadRow(first_true(column.is_null()), "the time is empty")
        if spelling and (is_text(column.type) or pa.types.is_integer(column.type)):
            column = _formatted(pc.utf8_trim_whitespace(column.cast(pa.string())), spelling)
        elif is_text(column.type):
            text = pc.utf8_trim_whitespace(column.cast(pa.string()))
            column = self._parsed(pc.replace_substring(text, ",", ".") if decimal_comma else text)
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return _micros(self._zoned(column))
        if not (
            pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
        ):
            raise BadRow(0, f"times must be numbers, dates or timestamps, not {column.type}")
        exact = pa.types.is_integer(column.type)
        values = (column if exact else column.cast(pa.float64())).to_numpy()
        scale = _MICROS[self.options.time_unit]
        sound = (values >= _EARLIEST / scale) & (values < _LATEST / scale)
        if not sound.all():
            row = int(sound.argmin())
            raise BadRow(row, f"the time {values[row]} is not within the years 1000 to 3000; check --time-unit")
        if exact and scale == 1e6 and self.seconds >= UNIT_SECONDS["d"] and _are_dates(values):
            raise BadRow(0, f"the time {values[0]} looks like a date, not like seconds; add --time-format %Y%m%d")
        if scale == 1e6 and self.seconds >= UNIT_SECONDS["d"] and _are_day_numbers(values) and not self.options.since:
            raise BadRow(
                0,
                f"the time {values[0]} looks like a spreadsheet's day number; save the column as dates such as "
                "2024-03-01, or if these are seconds, add --since 1970-01-01",
            )
        if exact:
            return values.astype(np.int64) * int(scale) if scale >= 1 else values.astype(np.int64) // 1000
        return np.floor(values * scale).astype(np.int64)

    def _parsed(self, text: pa.Array) -> pa.Array:
        complaint = "cannot read the time {}; give its --time-format, such as '%d/%m/%Y %H:%M'"
        if not len(text) or re.match(_NUMBER, text[0].as_py()):
            whole = pc.all(pc.ascii_is_decimal(text)).as_py()
            return converted(text, lambda part: part.cast(pa.int64() if whole else pa.float64()), complaint)

        def parse(part: pa.Array) -> pa.Array:
            part = pc.replace_substring_regex(part, r"(\.[0-9]{6})[0-9]+", r"\1")
            part = pc.replace_substring_regex(part, " ?UTC$", "Z")
            zoned = pc.match_substring_regex(part, _ZONED)
            local = self._zoned(pc.if_else(zoned, None, part).cast(pa.timestamp("us")))
            return pc.coalesce(pc.if_else(zoned, part, None).cast(local.type), local)

        try:
            return text.cast(pa.timestamp("us", "UTC" if re.search(_ZONED, text[0].as_py()) else None))
        except pa.ArrowInvalid:
            return converted(text, parse, complaint)

    def _zoned(self, times: pa.Array) -> pa.Array:
        zone = getattr(times.type, "tz", None)
        times = times.cast(pa.timestamp("us", zone), safe=False)
        if zone or self.options.timezone == "UTC":
            return times.cast(pa.timestamp("us", "UTC"))
        return pc.assume_timezone(times, self.options.timezone, ambiguous="earliest", nonexistent="latest")


def _formatted(text: pa.Array, spelling: str) -> pa.Array:
    """Python's parser, once for each distinct value: Arrow's takes 31 February, and has no fractions of seconds."""
    coded = text.dictionary_encode()
    moments = []
    for value in coded.dictionary.to_pylist():
        try:
            moments.append(datetime.strptime(value, spelling))
        except ValueError, re.error:
            row = first_true(pc.equal(text, value))
            raise BadRow(row, f"the time {value[:80]!r} does not fit --time-format {spelling}") from None
    return pa.array(moments, pa.timestamp("us", "UTC" if "%z" in spelling else None)).take(coded.indices)


def _are_dates(numbers: NDArray[Any]) -> bool:
    if not len(numbers) or numbers.min() < 19000101 or numbers.max() > 21001231:
        return False
    return bool((numbers % 10000 <= 1231).all() and (numbers % 100 <= 31).all())


def _are_day_numbers(numbers: NDArray[Any]) -> bool:
    """As seconds they would all be one window, on the first day of 1970."""
    return bool(len(numbers) and numbers.min() >= _DAY_NUMBERS[0] and numbers.max() <= _DAY_NUMBERS[1])


def _micros(times: pa.Array) -> NDArray[np.int64]:
    return times.cast(pa.int64()).to_numpy()
