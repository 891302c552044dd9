"""Detect the layout of an edge list or table: its title, its header and the roles of its columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from graphdist.errors import InputError
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import Roles, assign_roles, describe, given_roles, is_header, listing
from graphdist.readers.rules.numbers import MISSING
from graphdist.readers.text.lines import DELIMITERS, Sample, is_number, split_fields

_TITLE_LINES = 10


@dataclass(frozen=True)
class Layout:
    """The delimiter, header and columns of an edge list or table."""

    delimiter: str
    names: Sequence[str]
    roles: Roles
    above: Sequence[str]  # the lines before the first row
    headed: bool
    numeric_ids: bool

    @property
    def repeatable_header(self) -> str | None:
        """Return the header, to be skipped where files were concatenated, unless it could be an edge like `u,v`."""
        return self.above[-1] if self.headed and (len(self.roles["source"]) > 1 or self.numeric_ids) else None

    def describe(self) -> str:
        return f"text with {DELIMITERS[self.delimiter]}: {describe(self.roles, self.names)}"


def edge_layout(sample: Sample, options: ReadOptions, partitions: Collection[str] = ()) -> Layout:
    """Find the layout of an edge list from a sample, which must have at least one row."""
    by_position, by_name = given_roles(options.columns)
    start, header = _find_header(sample, options)
    rows = [fields for number, fields in sample.rows.items() if number >= start]
    width = sample.width if rows else len(header or ())
    if width < 2:
        raise InputError(f"row {start + 1} has one field, and an edge needs two; or leave the file out with --include")
    full = [fields for fields in rows if len(fields) == width]
    if header is None and full and _heads_numbers(full, by_position):
        header, start, full = full[0], next(n for n, row in sample.rows.items() if row is full[0]) + 1, full[1:]
    if header is None:
        if by_name:
            raise InputError(f"it has no header with {listing(list(by_name.values()))}; give --columns by position")
        # A delimiter at the end of every row makes a column with nothing in it.
        spare = width > max(2, len(by_position)) and len(full) > 1 and not any(fields[-1] for fields in full)
        names = [f"column {place + 1}" for place in range(width - 1 if spare else width)]
        roles = assign_roles(names, options, partitions) if by_position else _usual_roles(names, options, partitions)
        names = [*names, ""] if spare else names
    else:
        # R writes no name above its row names.
        row_names = len(header) == width - 1 and len(full) == len(rows) == len({fields[0] for fields in rows})
        names = ["", *header] if row_names else header
        numeric = [name for name, *column in zip(names, *full, strict=False) if column and all(map(is_number, column))]
        indexed = bool(by_position) and names[0] == "" and by_position[0] != "-"
        roles = assign_roles(names[1:] if indexed else names, options, partitions, numeric)
    ends = [names.index(roles[role]) for role in ("source", "target") if roles[role] in names]
    numeric_ids = all(is_number(fields[place]) for fields in full for place in ends if place < len(fields))
    layout = Layout(sample.delimiter, names, roles, sample.lines[:start], header is not None, numeric_ids)
    if header is None:
        for number, line in enumerate(layout.above):
            if may_be_edge(line, layout):
                raise InputError(f"row {number + 1} {COMMENT_OR_EDGE}")
    return layout


COMMENT_OR_EDGE = "may be a comment or an edge; put the id in quotes, or a space after the comment mark"


def may_be_edge(line: str, layout: Layout) -> bool:
    """Say whether a comment may be a row whose first id begins with the comment mark, as a hashtag does."""
    if layout.numeric_ids or not re.match(r"[#%][^\s#%]", line):
        return False
    fields = dict(zip(layout.names, split := split_fields(line, layout.delimiter), strict=False))
    return len(split) == len(layout.names) and is_number(fields.get(layout.roles.get("weight", ""), "1") or "x")


def _find_header(sample: Sample, options: ReadOptions) -> tuple[int, list[str] | None]:
    """Find the line of the first row, and the known header above it, which may follow a title or be a comment."""
    numbers, rows = list(sample.rows), list(sample.rows.values())
    for place, fields in enumerate(rows[:_TITLE_LINES]):
        if is_header(fields, options) and len(fields) >= sample.width - 1:
            # `u,v` or `source,target` may be an edge, between nodes that have those names.
            short = all(len(field) < 2 for field in fields)
            elsewhere = any(set(row) & set(fields) - {""} for row in rows if row != fields)
            after_rows = any(len(row) == len(fields) and all(row) for row in rows[:place])
            if [short, elsewhere, after_rows].count(True) < 2:
                return numbers[place] + 1, fields
    for line in reversed(sample.lines[: numbers[0]]):
        if (named := commented_header(line, sample.delimiter, options)) and len(named) == sample.width:
            return numbers[0], named
    # Words above rows of numbers, in another number of fields, are a title.
    titles = takewhile(lambda row: not is_number(row[0]) and (len(row) != sample.width or not any(row[1:])), rows[:-1])
    return numbers[len(list(titles)) if all(map(is_number, rows[-1][:2])) else 0], None


def commented_header(line: str, delimiter: str, options: ReadOptions) -> list[str] | None:
    splits = (split_fields(line.lstrip("#% \t"), mark) for mark in dict.fromkeys((delimiter, ",", " ")))
    return next((fields for fields in splits if is_header(fields, options)), None)


def _heads_numbers(rows: Sequence[Sequence[str]], by_position: Sequence[str]) -> bool:
    """Say whether the first row is words above numbers, and so a header with names that are not known."""
    first, *rest = rows
    if not rest or any(is_number(field) or field in MISSING[1:] for field in first):
        return False
    numeric = [all(is_number(row[place]) for row in rest) for place in range(len(first))]
    if by_position:
        roles = dict(zip(by_position, range(len(first)), strict=False))
        if "time" in roles:
            return not any(map(str.isdigit, first[roles["time"]]))
        return numeric[roles["weight"]] if "weight" in roles else all(numeric[place] for place in roles.values())
    return all(numeric) or any(numeric[2:])


def _usual_roles(names: Sequence[str], options: ReadOptions, partitions: Collection[str]) -> Roles:
    if options.window or len(names) > 3:
        example = "source,target,time" if options.window else "graph,source,target,weight"
        raise InputError(f"it has {len(names)} columns and no header; say what they are, such as --columns {example}")
    usual = ("source", "target", "weight")[: len(names)]
    roles = assign_roles(usual, options, partitions)
    return {role: names[usual.index(name)] if name in usual else name for role, name in roles.items()}
