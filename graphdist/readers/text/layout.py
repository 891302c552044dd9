"""Detect the layout of an edge list or table, and refuse text that does not look like one."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from graphdist.errors import InputError
from graphdist.readers.edges import Direction
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import Roles, assign_roles, given_roles, is_header, listing, weight_attribute
from graphdist.readers.text.headers import Row, declaration, default_prefix, find_header
from graphdist.readers.text.lines import Sample, is_number, split_fields

COMMENT_OR_EDGE = "may be a comment or an edge; put the id in quotes, or a space after the comment mark"
UNNAMED_COLUMN = "column {}"
FRACTION = r"^[-+]?\d*\.\d*[1-9]"
_USUAL = ("source", "target", "weight", "time")
# muxViz gives the layer of each end.
_MULTILAYER = ("source", "graph", "target", "target_graph", "weight")
_DIRECTIONS = {
    **dict.fromkeys(("asym", "directed"), Direction.DIRECTED),
    **dict.fromkeys(("sym", "undirected"), Direction.SYMMETRIC),
}
_LEAST_NUMBERED_ROWS = 4
_OTHER_FORMATS = (
    "; if each row is a flattened matrix add --format vectors, if each column is a region add --format timeseries, "
    "and if it is no graph leave it out with --include"
)


@dataclass(frozen=True)
class Layout:
    """The delimiter, header and columns of an edge list or table."""

    delimiter: str
    names: Sequence[str]
    roles: Roles
    above: Sequence[str]  # These lines come before the first row.
    headed: bool
    numeric_ids: bool
    declared: str | None = None  # This is what a comment declares; see `declaration`.
    attribute: str | None = None  # The weight is this key of networkx's dictionaries; "" stands for no weights.

    @property
    def direction(self) -> Direction:
        return _DIRECTIONS.get(self.declared or "", Direction.LISTED)

    @property
    def repeatable_header(self) -> str | None:
        """Return the header, to be skipped where files were concatenated, unless it could be an edge like `u,v`."""
        source = self.roles["source"]
        is_word = self.headed and not is_number(source) and (len(source) > 1 or self.numeric_ids)
        return self.above[-1] if is_word else None


def edge_layout(sample: Sample, options: ReadOptions, partitions: Collection[str] = ()) -> Layout:
    """Find the layout of an edge list from a sample, which must have at least one row."""
    start, header = find_header(sample, options)
    rows = [fields for number, fields in sample.rows.items() if number >= start]
    width = sample.width if rows else len(header or ())
    if width < 2:
        raise InputError(f"row {start + 1} has one field, and an edge needs two; or leave the file out with --include")
    full = [fields for fields in rows if len(fields) == width]
    declared = next(filter(None, map(declaration, sample.lines[:start])), None)
    attribute = None
    if sample.attributes is not None and header is None and width == 3 and not given_roles(options.columns)[0]:
        numeric = [name for name, value in sample.attributes.items() if is_number(value)]
        attribute = weight_attribute(list(sample.attributes), numeric, options) if sample.attributes else None
        attribute = attribute or given_roles(options.columns)[1].get("weight", "weight").strip("-")
        names = [*map(UNNAMED_COLUMN.format, (1, 2)), f"attribute {attribute}" if attribute else "attributes"]
        roles = _roles_by_position(names, _USUAL[: 3 if attribute else 2], options, partitions)
    elif header is None:
        names, roles = _unnamed_columns(full, width, declared, options, partitions)
        if not options.columns:
            _refuse_other_numbers(full, sample.delimiter, sample.lines[start])
    else:
        # R writes no name above its row names.
        row_names = len(header) == width - 1 and len(full) == len(rows) == len({fields[0] for fields in rows})
        names = ["", *header] if row_names else header
        roles = _named_columns(names, full, options, partitions)
    if sample.attributes is not None and "weight" not in roles:
        attribute = ""
    ends = [names.index(roles[role]) for role in ("source", "target") if roles[role] in names]
    numeric_ids = all(is_number(fields[place]) for fields in full for place in ends if place < len(fields))
    above = sample.lines[:start]
    layout = Layout(sample.delimiter, names, roles, above, header is not None, numeric_ids, declared, attribute)
    if header is None:
        for number, line in enumerate(above):
            if may_be_edge(line, layout):
                raise InputError(f"row {number + 1} {COMMENT_OR_EDGE}")
    return layout


def may_be_edge(line: str, layout: Layout) -> bool:
    """Say whether a comment may be a row whose first id begins with the comment mark, as a hashtag does."""
    if layout.numeric_ids or not re.match(r"[#%][^\s#%]", line):
        return False
    fields = dict(zip(layout.names, split := split_fields(line, layout.delimiter), strict=False))
    return len(split) == len(layout.names) and is_number(fields.get(layout.roles.get("weight", ""), "1") or "x")


def _named_columns(names: list[str], rows: Sequence[Row], options: ReadOptions, partitions: Collection[str]) -> Roles:
    by_position, _ = given_roles(options.columns)
    # pandas and R write row numbers first.
    own = names[1:] if not names[0] and by_position[:1] != ("-",) else names
    if not options.columns and not is_header(own, options):
        says_nothing = default_prefix(own) is not None or (options.header and len(own) == 2)
        if says_nothing and len(own) <= 3 and not options.window:
            return _roles_by_position(own, _USUAL[: len(own)], options, partitions)
    numeric = [name for name, *column in zip(names, *rows, strict=False) if column and all(map(is_number, column))]
    return assign_roles(own if by_position else names, options, partitions, numeric)


def _unnamed_columns(
    rows: Sequence[Row], width: int, declared: str | None, options: ReadOptions, partitions: Collection[str]
) -> tuple[list[str], Roles]:
    by_position, by_name = given_roles(options.columns)
    if by_name:
        raise InputError(f"it has no header with {listing(list(by_name.values()))}; give --columns by position")
    # A delimiter at the end of every row makes a column with nothing in it.
    spare = width > max(2, len(by_position)) and len(rows) > 1 and not any(fields[-1] for fields in rows)
    names = [UNNAMED_COLUMN.format(place + 1) for place in range(width - 1 if spare else width)]
    if by_position:
        roles = assign_roles(names, options, partitions)
        if by_position[:4] == (*_MULTILAYER[:3], "-") and "graph" in roles and _is_multilayer(rows):
            roles["target_graph"] = names[3]
    elif len(names) == len(_MULTILAYER) and not options.window and _is_multilayer(rows):
        roles = _roles_by_position(names, _MULTILAYER, options, partitions)
    elif (len(names) <= 3 and not options.window) or (len(names) == 4 and declared in ("sym", "asym", "bip")):
        roles = _roles_by_position(names, _USUAL[: len(names)], options, partitions)
    else:
        example = "source,target,time" if options.window else "graph,source,target,weight"
        others = _OTHER_FORMATS if len(names) > 4 and not options.window else ""
        raise InputError(
            f"it has {len(names)} columns and no header; say what they are, such as --columns {example}{others}"
        )
    return [*names, ""] if spare else names, roles


def _roles_by_position(
    names: Sequence[str], order: Sequence[str], options: ReadOptions, partitions: Collection[str]
) -> Roles:
    columns = dict(zip(order, names, strict=False))
    roles = assign_roles(order, ReadOptions(window=options.window), partitions)
    return {role: columns.get(name, name) for role, name in roles.items()}


def _is_multilayer(rows: Sequence[Row]) -> bool:
    """Say whether most rows are `node layer node layer`, within one layer and between two nodes."""
    return 2 * sum(len(row) > 3 and row[1] == row[3] and row[0] != row[2] for row in rows) > len(rows)


def _refuse_other_numbers(rows: Sequence[Row], delimiter: str, first_line: str) -> None:
    """Refuse columns of numbers that are unlikely to be ids: measurements, or the numbers of the rows."""
    if len({field for row in rows for field in row[:2] if re.match(FRACTION, field) and is_number(field)}) > len(rows):
        raise InputError(
            "its first two columns hold fractions, so it is no edge list; if they are ids, add --columns "
            "source,target, and if they are time series, --format timeseries"
        )
    # pandas numbers the rows from 0 and R from 1, in quotes. A path or a ring is numbered like that too.
    quoted = first_line.startswith('"1"')
    numbered = all(row[0] == str(number) for number, row in enumerate(rows, 1 if quoted else 0))
    if numbered and len(rows) >= _LEAST_NUMBERED_ROWS and len(rows[0]) == 3 and (quoted or delimiter != " "):
        is_path = all(row[1] == following[0] for row, following in pairwise(rows))
        if not is_path and all(row[2].isdecimal() for row in rows):
            raise InputError(
                "its first column numbers the rows; say what it is with --columns=-,source,target or "
                "--columns source,target,weight"
            )
