"""Parse blocks of delimited text into Edges. A block is cleaned up in Python only if Arrow cannot parse it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from msgspec import structs
from numpy.typing import NDArray

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.limits import LINE_BYTES
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.bad_rows import readable_edges, refuse_if_most
from graphdist.readers.rules.rows import SIDES, edges_of_rows
from graphdist.readers.text.layout import COMMENT_OR_EDGE, Layout, may_be_edge
from graphdist.readers.text.lines import (
    DICTIONARY,
    LINE_BREAK,
    NOT_UTF8,
    attributes_of,
    is_blank,
    is_comment,
    is_number,
    split_fields,
    with_rows_as_lines,
)
from graphdist.storage.parquet import arrow_reader

BLOCK_BYTES = 8 << 20
_QUOTED_BYTES = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")
_IDS = pa.dictionary(pa.int32(), pa.string())
_COMMENT = re.compile(rb"[\n\r][ \t]*[#%]")
# The years 1990 to 2040 in Unix seconds.
_UNIX_TIMES = (6.3e8, 2.2e9)


def line_blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Read a stream in blocks that end where lines end, and not within a quoted field."""
    rest = b""
    while piece := stream.read(BLOCK_BYTES):
        end = len(piece) if len(piece) < BLOCK_BYTES else _last_row_end(rest, piece)
        if end:
            yield b"".join([rest, memoryview(piece)[:end]]) if rest else piece[:end]
        rest = piece[end:] if end else rest + piece
        if len(rest) > LINE_BYTES:
            raise TooLargeError(f"{name} has a line of over {LINE_BYTES >> 20} MB, so it is no edge list or matrix")
    if rest:
        yield rest


def _last_row_end(rest: bytes, piece: bytes) -> int:
    """Find the last line end before which the quotes are balanced. After a stray quote, the very last one serves."""
    last = end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r") + 1
    quotes = rest.count(b'"') + piece.count(b'"', 0, end) if b'"' in piece else 0
    while quotes % 2 and end > max(0, last - _QUOTED_BYTES):
        start = piece.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - piece.count(b'"', start, end), start
    return last if quotes % 2 else end


def without_top(block: bytes, layout: Layout) -> tuple[bytes, int]:
    """Remove the file's title and header from a block that begins with them, and count the lines removed."""
    block = block.removeprefix(b"\xef\xbb\xbf")
    lines = [part for line in layout.above for part in line.split(LINE_BREAK)]
    top = re.match(b"".join(re.escape(line.encode()) + rb"(?:\r\n|\n|\r|\Z)" for line in lines), block)
    return (block[top.end() :], len(lines)) if top else (block, 0)


def parse_block(
    block: bytes, layout: Layout, options: ReadOptions, constants: Mapping[str, str]
) -> tuple[Edges, list[BadRow]]:
    """Parse whole lines, and list those that were skipped. A BadRow gives a line of the block.

    The rows keep their order, unless they name their graphs.
    """
    if layout.declared == "bip":
        options = structs.replace(options, bipartite=True)
    edges, skipped = _as_written(block, layout, options, constants), list[BadRow]()
    if edges is None:
        edges, skipped = _cleaned(block, layout, options, constants)
    return replace(edges, direction=layout.direction) if layout.direction else edges, skipped


def has_comments(block: bytes) -> bool:
    marked = b"#" in block or b"%" in block
    return marked and (block[:80].lstrip().startswith((b"#", b"%")) or _COMMENT.search(block) is not None)


def looks_like_times(weights: NDArray[np.float64]) -> bool:
    low, high = weights.min(), weights.max()
    return any(_UNIX_TIMES[0] * unit <= low and high <= _UNIX_TIMES[1] * unit for unit in (1, 1e3, 1e6, 1e9))


def _as_written(block: bytes, layout: Layout, options: ReadOptions, constants: Mapping[str, str]) -> Edges | None:
    """Parse a block as it stands, or return None if it must be cleaned up first."""
    if has_comments(block):
        return None
    if layout.attribute is not None:
        # Most of networkx's dictionaries hold the weight alone, or nothing.
        block, opening = block.replace(b"{}", b"1"), f"{{'{layout.attribute}': ".encode()
        if block.count(opening) != block.count(b"}"):
            return None
        block = block.replace(opening, b"").replace(b"}", b"")
    try:
        columns = _columns(block, layout, options, constants, pa.float64())
        # Arrow lets a quote that is never closed swallow the lines after it.
        if b'"' in block and (block.count(b'"') % 2 or len(columns["source"]) <= block.rstrip().count(b"\n")):
            return None
        edges = edges_of_rows(columns, options, decimal_comma=layout.delimiter == ";")
    except pa.ArrowInvalid, BadRow:
        return None
    header_id = (SIDES[0] if options.bipartite else "") + layout.roles["source"]
    return None if layout.repeatable_header and edges.nodes.index(header_id).as_py() >= 0 else edges


def _cleaned(
    block: bytes, layout: Layout, options: ReadOptions, constants: Mapping[str, str]
) -> tuple[Edges, list[BadRow]]:
    lines, numbers, skipped = _tidied(block, layout, options)
    try:
        columns = _columns("\n".join(lines).encode(), layout, options, constants, pa.string())
        edges, unreadable = readable_edges(columns, options, decimal_comma=layout.delimiter == ";")
    except pa.ArrowInvalid as error:
        raise BadRow(0, f"cannot parse the rows from here on: {error}") from None
    except BadRow as bad:
        raise BadRow(numbers[bad.row], bad.cause) from None
    total = len(lines) + len(skipped)
    skipped = sorted(skipped + [BadRow(numbers[bad.row], bad.cause) for bad in unreadable], key=lambda bad: bad.row)
    refuse_if_most(skipped, total)
    return edges, skipped


def _columns(
    block: bytes, layout: Layout, options: ReadOptions, constants: Mapping[str, str], weight_type: pa.DataType
) -> dict[str, pa.Array]:
    used = {role: name for role, name in layout.roles.items() if role != "time" or options.window}
    places = {role: str(layout.names.index(name)) for role, name in used.items() if name in layout.names}
    kinds = {"weight": weight_type, "time": pa.string()}
    table = arrow_csv.read_csv(
        arrow_reader(block or b"\n"),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=len(block) + 2, column_names=list(map(str, range(len(layout.names))))
        ),
        arrow_csv.ParseOptions(delimiter=layout.delimiter),
        arrow_csv.ConvertOptions(
            include_columns=list(places.values()),
            column_types={place: kinds.get(role, _IDS) for role, place in places.items()},
            null_values=[],
        ),
    )
    columns = {role: _whole(table[place]) for role, place in places.items()}
    return columns | {role: constant(constants[used[role]], table.num_rows) for role in used.keys() - places.keys()}


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def constant(value: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), pa.array([value], pa.string()))


def _tidied(block: bytes, layout: Layout, options: ReadOptions) -> tuple[list[str], list[int], list[BadRow]]:
    """Return the lines that are rows, with single delimiters, the number of each in the block, and the bad rows."""
    text = with_rows_as_lines(block).decode(errors="surrogateescape")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    header, undecoded = layout.repeatable_header, not text.isascii() and _UNDECODED.search(text)
    lines, numbers, skipped, breaks = [], [], [], 0
    for place, line in enumerate(text.split("\n")):
        number = place + breaks
        breaks += line.count(LINE_BREAK) if LINE_BREAK in line else 0
        if not line[:1].isalnum() and (is_blank(line) or is_comment(line)):
            if may_be_edge(line, layout):
                raise BadRow(number, f"this {COMMENT_OR_EDGE}")
        elif line != header:
            try:
                if undecoded and _UNDECODED.search(line):
                    raise InputError(f"this {NOT_UTF8}")
                lines.append(_tidy_row(line, layout))
                numbers.append(number)
            except InputError as error:
                skipped.append(BadRow(number, str(error)))
                if options.bad_rows == "error":
                    raise skipped[0] from None
    return lines, numbers, skipped


def _tidy_row(line: str, layout: Layout) -> str:
    """Respell a row so that Arrow finds the layout's fields in it, or raise an InputError."""
    delimiter, width = layout.delimiter, len(layout.names)
    if line[-1] == "}" and (dictionary := DICTIONARY.search(line)):
        line = line[: dictionary.start()] + _weight_in(dictionary[0], layout.attribute)
    if '"' in line:
        if line.count('"') % 2 and re.search(r'(^|[\t;|, ])"', line):
            raise InputError("a quote is not closed")
        fields = split_fields(line, delimiter)
        named = dict(zip(layout.names, fields, strict=False)) if LINE_BREAK in line else {}
        for role in ("graph", "source", "target"):
            if LINE_BREAK in named.get(layout.roles.get(role, "\n"), ""):
                raise InputError(f"a quote is not closed, or the {role} holds a line break")
        found = len(fields)
        tidy = delimiter.join('"' + field.replace('"', '""').replace(LINE_BREAK, " ") + '"' for field in fields)
    elif delimiter == " ":
        fields = (line.partition(" # ")[0] if "#" in line else line).split()
        found, tidy = len(fields), " ".join(fields)
    elif (extra := line.count(delimiter) + 1 - width) == 0:
        return line
    else:
        tidy = line.rstrip(" ").removesuffix(delimiter * extra) if extra > 0 else line
        tidy += delimiter * -extra if extra < 0 and not any(layout.names[extra:]) else ""
        found = tidy.count(delimiter) + 1
    if found != width:
        wanted = f"{'the header has' if layout.headed else 'other rows have'} {width}"
        raise InputError(f"{line[:80]!r} has {found} {'field' if found == 1 else 'fields'}, and {wanted}")
    return tidy


@lru_cache(maxsize=1024)
def _weight_in(dictionary: str, attribute: str | None) -> str:
    """Take the weight from networkx's dictionary. An edge without one has weight 1, as in networkx."""
    if attribute == "":
        return "1"
    values = attributes_of(dictionary)
    if (attribute := attribute or "weight") in values:
        return values[attribute].strip("'")
    if numeric := [name for name, value in values.items() if is_number(value)]:
        raise InputError(f"this edge has the attribute {numeric[0]}, and others have {attribute}; give all the same")
    return "1"
