"""Find the header of an edge list, and what the comments above it declare."""

import re
from collections.abc import Sequence
from itertools import takewhile

from graphdist.errors import InputError
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import given_roles, is_header
from graphdist.readers.rules.numbers import MISSING
from graphdist.readers.text.lines import Sample, is_number, split_fields

SAY_HEADER = "say which with --header or --no-header"
_TITLE_LINES = 10
# pandas, R, Spark and Polars number the columns that have no names.
_DEFAULT_NAME = re.compile(r"(|V|X|Var|_c|column_)(\d+)")
# Zeek and web servers put this before the names.
_COMMENT_MARK = re.compile(r"^[#%\s]*(?:fields:?\s)?", re.I)
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+[a-z]+\s*")
_SNAP = re.compile(r"[#%]\s*((?:un)?directed)\b[\w -]{0,30}(?:graph|network)", re.I)

type Row = Sequence[str]


def declaration(line: str) -> str | None:
    """Return what a comment declares: KONECT's sym, asym or bip, or SNAP's directed or undirected."""
    found = _KONECT.fullmatch(line) or _SNAP.match(line)
    return found[1].lower() if found else None


def find_header(sample: Sample, options: ReadOptions) -> tuple[int, list[str] | None]:
    """Find the line of the first row, and the header above it, which may follow a title or be a comment."""
    numbers, rows = list(sample.rows), list(sample.rows.values())
    if options.header is not False:
        for place, fields in enumerate(rows[:_TITLE_LINES]):
            if len(fields) >= sample.width - 1 and is_header(fields, options) and not _is_edge(place, rows, options):
                return numbers[place] + 1, fields
    for line in reversed(sample.lines[: numbers[0]]):
        if (named := commented_header(line, sample.delimiter, options)) and len(named) == sample.width:
            return numbers[0], named
    if options.header is not False and _heads_row_names(rows, sample.lines[numbers[0]], options):
        return numbers[0] + 1, rows[0]
    # Words in another number of fields are a title, if a header or rows of numbers follow.
    titles = takewhile(lambda row: not is_number(row[0]) and (len(row) != sample.width or not any(row[1:])), rows[:-1])
    first = len(list(titles)) if options.header or all(map(is_number, rows[-1][:2])) else 0
    full = [place for place in range(first, len(rows)) if len(rows[place]) == sample.width]
    if full and options.header is not False:
        top, *rest = (rows[place] for place in full)
        if options.header or is_default_header(top, rest) or _heads_numbers(top, rest, options):
            return numbers[full[0]] + 1, top
    return numbers[first], None


def commented_header(line: str, delimiter: str, options: ReadOptions) -> list[str] | None:
    splits = (split_fields(_COMMENT_MARK.sub("", line), mark) for mark in dict.fromkeys((delimiter, ",", " ")))
    return next((fields for fields in splits if is_header(fields, options)), None)


def default_prefix(names: Row) -> str | None:
    """Return the prefix of names that only number the columns, as `0,1` and `V1,V2` do, or None for other names."""
    parts = [_DEFAULT_NAME.fullmatch(name) for name in (names if names[0] else names[1:])]
    if len(parts) < 2 or not parts[0] or not all(parts):
        return None
    prefix, start = parts[0][1], int(parts[0][2])
    counts_up = all(part and part[0] == f"{prefix}{number}" for number, part in enumerate(parts, start))
    return prefix if counts_up and start == (0 if prefix in ("", "_c") else 1) else None


def is_default_header(first: Row, rest: Sequence[Row]) -> bool:
    """Say whether the first row numbers the columns, and is unlike the ids below it."""
    if (prefix := default_prefix(first)) is None:
        return False
    alike = any(re.fullmatch(rf"{prefix}\d[\d.e+]*", field) for row in rest for field in row[:2])
    return not first[0] or (bool(rest or prefix) and not alike)


def _is_edge(place: int, rows: Sequence[Row], options: ReadOptions) -> bool:
    """Say whether a row such as `u,v` or `user1,user2` is an edge between nodes that are called like columns."""
    fields = rows[place]
    others = {field for row in rows if row != fields for field in row} - {""}
    after_rows = any(len(row) == len(fields) and all(row) for row in rows[:place])
    if options.header or given_roles(options.columns)[1]:
        return after_rows and not options.header and not others.isdisjoint(fields)
    if len(stems := {re.sub(r"\d+$", "#", field) for field in fields[:2]}) == 1:
        if len(rows) == 1 and len(fields) == 2:
            raise InputError(f"its only row may be a header or an edge; {SAY_HEADER}")
        if after_rows or any(re.sub(r"\d+$", "#", field) in stems for field in others):
            return True
    short = all(len(field) < 2 for field in fields)
    return [short, not others.isdisjoint(fields), after_rows].count(True) > 1


def _heads_row_names(rows: Sequence[Row], line: str, options: ReadOptions) -> bool:
    """Say whether the first row is R's header, which has no field above the row names."""
    first, *rest = rows
    names = [row[0] for row in rest]
    if len(first) < 2 or not rest or any(map(is_number, first)) or any(len(row) != len(first) + 1 for row in rest):
        return False
    counts_up = names == [str(number + 1) for number in range(len(names))]
    return len(set(names)) == len(names) and bool(options.header or line.startswith('"') or counts_up)


def _heads_numbers(first: Row, rest: Sequence[Row], options: ReadOptions) -> bool:
    """Say whether the first row is words above numbers, and so a header with names that are not known."""
    if not rest or any(is_number(field) or field in MISSING[1:] for field in first):
        return False
    numeric = [all(is_number(row[place]) for row in rest) for place in range(len(first))]
    if by_position := given_roles(options.columns)[0]:
        roles = {role: place for role, place in zip(by_position, range(len(first)), strict=False) if role != "-"}
        if "time" in roles:
            return not any(map(str.isdigit, first[roles["time"]]))
        if "weight" in roles:
            return numeric[roles["weight"]]
        return all(numeric[roles[end]] for end in ("source", "target") if end in roles)
    return all(numeric) or any(numeric[2:])
