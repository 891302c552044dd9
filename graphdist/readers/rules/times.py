"""Times of events, however they are spelled, as microseconds since 1970 in UTC."""

import re
import time
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.errors import UsageError
from graphdist.readers.edges import BadRow
from graphdist.readers.event_options import EventOptions
from graphdist.readers.rules.numbers import converted, first_true, is_text
from graphdist.units import parse_duration

MICROS_PER_SECOND = 1_000_000
# The years 1000 to 3000: a later time is in a smaller unit than was thought.
EARLIEST, LATEST = -30610224000 * MICROS_PER_SECOND, 32503680000 * MICROS_PER_SECOND
EPOCH = datetime(1970, 1, 1)
_MICROS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
# The years 1990 to 2040, as spreadsheets count days.
_DAY_NUMBERS = (32874, 51501)
_NUMBER = r"^[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?$"
_ZONED = r"[T ].*(Z|[-+][0-9][0-9](:?[0-9][0-9])?)$"
# These rewrite the spellings that are not ambiguous into the one that Arrow reads.
_TO_ISO = (
    (r"^([0-9]{4})[/.]([0-9]{1,2})[/.]([0-9]{1,2})", r"\1-\2-\3"),
    (r"^([0-9]{4})-([0-9])-", r"\1-0\2-"),
    (r"^([0-9]{4}-[0-9]{2})-([0-9])($|[T ])", r"\1-0\2\3"),
    (r"^([0-9]{4})([0-9]{2})([0-9]{2})T", r"\1-\2-\3T"),
    (r"T([0-9]{2})([0-9]{2})([0-9]{2})", r"T\1:\2:\3"),
    (r"T([0-9]{2})([0-9]{2})", r"T\1:\2"),
    (r"([T ])([0-9]:)", r"\10\2"),
    (r"(\.[0-9]{6})[0-9]+", r"\1"),
    (r" ?(UTC|GMT)$", "Z"),
    (r" ([-+][0-9]{2}:?[0-9]{2})$", r"\1"),
)


def event_times(column: pa.Array, options: EventOptions, decimal_comma: bool, daily: bool) -> NDArray[np.int64]:
    """Read a column of times. For `daily` or longer windows, numbers that look like dates are refused."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.null_count:
        raise BadRow(first_true(column.is_null()), "the time is empty")
    if options.time_format and (is_text(column.type) or pa.types.is_integer(column.type)):
        column = _formatted(pc.utf8_trim_whitespace(column.cast(pa.string())), options.time_format)
    elif is_text(column.type):
        text = pc.utf8_trim_whitespace(column.cast(pa.string()))
        column = _parsed(pc.replace_substring(text, ",", ".") if decimal_comma else text, options.timezone)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return _zoned(column, options.timezone).cast(pa.int64()).to_numpy()
    return _counted(column, options, daily)


def moment(text: str, flag: str, options: EventOptions) -> int:
    """Read the time that a flag gives."""
    spelling = EventOptions(timezone=options.timezone, time_unit=options.time_unit)
    try:
        return int(event_times(pa.array([text]), spelling, decimal_comma=False, daily=False)[0])
    except BadRow:
        raise UsageError(f"cannot read {flag} {text}; write it like 2024-03-01 or 2024-03-01T09:30") from None


def fixed_until(until: str | None) -> str | None:
    """Replace `now` or `now-2h` by the time that it stands for, so that all tasks of a command agree on it."""
    if not (found := re.fullmatch(r"now(?: ?- ?(.+))?", (until or "").strip())):
        return until
    seconds_ago = parse_duration(found[1], "--until now minus") if found[1] else 0
    return iso_time(int(time.time() - seconds_ago) * MICROS_PER_SECOND)


def iso_time(micros: int) -> str:
    return (EPOCH + timedelta(microseconds=micros)).isoformat() + "Z"


def _counted(column: pa.Array, options: EventOptions, daily: bool) -> NDArray[np.int64]:
    """Read times that are numbers since 1970."""
    exact = pa.types.is_integer(column.type)
    if not (exact or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        raise BadRow(0, f"times must be numbers, dates or timestamps, not {column.type}")
    values = (column if exact else column.cast(pa.float64())).to_numpy()
    scale = _MICROS[options.time_unit]
    valid = (values >= EARLIEST / scale) & (values < LATEST / scale)
    if not valid.all():
        row = int(valid.argmin())
        raise BadRow(row, f"the time {values[row]} is not within the years 1000 to 3000; check --time-unit")
    if daily and options.time_unit == "s":
        if exact and _are_dates(values):
            raise BadRow(0, f"the time {values[0]} looks like a date, not like seconds; add --time-format %Y%m%d")
        if _are_day_numbers(values) and not options.since:
            raise BadRow(
                0,
                f"the time {values[0]} looks like a spreadsheet's day number; save the column as dates such as "
                "2024-03-01, or if these are seconds, add --since 1970-01-01",
            )
    if exact:
        return values.astype(np.int64) * int(scale) if scale >= 1 else values.astype(np.int64) // 1000
    return np.floor(values * scale).astype(np.int64)


def _parsed(text: pa.Array, timezone: str) -> pa.Array:
    """Read text as numbers or as ISO 8601, whichever its first value is."""
    complaint = "cannot read the time {}; give its --time-format, such as '%d/%m/%Y %H:%M'"
    if not len(text) or re.match(_NUMBER, text[0].as_py()):
        whole = pc.all(pc.ascii_is_decimal(text)).as_py()
        return converted(text, lambda part: part.cast(pa.int64() if whole else pa.float64()), complaint)

    def parse(part: pa.Array) -> pa.Array:
        for pattern, replacement in _TO_ISO:
            if pc.any(pc.match_substring_regex(part, pattern)).as_py():
                part = pc.replace_substring_regex(part, pattern, replacement)
        zoned = pc.match_substring_regex(part, _ZONED)
        local = _zoned(pc.if_else(zoned, None, part).cast(pa.timestamp("us")), timezone)
        return pc.coalesce(pc.if_else(zoned, part, None).cast(local.type), local)

    try:
        return text.cast(pa.timestamp("us", "UTC" if re.search(_ZONED, text[0].as_py()) else None))
    except pa.ArrowInvalid:
        return converted(text, parse, complaint)


def _zoned(times: pa.Array, timezone: str) -> pa.Array:
    """Place times that name no zone in the given one."""
    zone = getattr(times.type, "tz", None)
    times = times.cast(pa.timestamp("us", zone), safe=False)
    if zone or timezone == "UTC":
        return times.cast(pa.timestamp("us", "UTC"))
    return pc.assume_timezone(times, timezone, ambiguous="earliest", nonexistent="latest")


def _formatted(text: pa.Array, spelling: str) -> pa.Array:
    """Parse each distinct value with Python's parser: Arrow's takes 31 February, and has no fractions of seconds."""
    coded = text.dictionary_encode()
    # strptime matches a zone's name and then ignores it. Only UTC and GMT mean one thing everywhere.
    named_zone = "%Z" in spelling and "%z" not in spelling
    pattern = spelling.replace("%Z", "%z") if named_zone else spelling
    moments = []
    for value in coded.dictionary.to_pylist():
        try:
            moments.append(datetime.strptime(re.sub("UTC|GMT", "Z", value) if named_zone else value, pattern))
        except ValueError, re.error:
            fix = "; %Z takes UTC or GMT, so write any other zone's name out and give --timezone" if named_zone else ""
            cause = f"the time {value[:80]!r} does not fit --time-format {spelling}{fix}"
            raise BadRow(first_true(pc.equal(text, value)), cause) from None
    return pa.array(moments, pa.timestamp("us", "UTC" if "%z" in pattern else None)).take(coded.indices)


def _are_dates(numbers: NDArray[Any]) -> bool:
    if not len(numbers) or numbers.min() < 19000101 or numbers.max() > 21001231:
        return False
    return bool((numbers % 10000 <= 1231).all() and (numbers % 100 <= 31).all())


def _are_day_numbers(numbers: NDArray[Any]) -> bool:
    """Recognise a spreadsheet's dates, which as seconds would all fall on the first day of 1970."""
    return bool(len(numbers) and numbers.min() >= _DAY_NUMBERS[0] and numbers.max() <= _DAY_NUMBERS[1])
