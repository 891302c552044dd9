"""Parse blocks of delimited text into Edges. A block is cleaned up in Python only if Arrow cannot parse it."""

import re
from collections.abc import Iterator, Mapping
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from graphdist.errors import TooLargeError
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.limits import LINE_BYTES
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.rows import edges_of_rows
from graphdist.readers.text.layout import COMMENT_OR_EDGE, Layout, may_be_edge
from graphdist.readers.text.lines import is_blank, is_comment, split_fields, without_attributes
from graphdist.storage.parquet import arrow_reader

BLOCK_BYTES = 8 << 20
_IDS = pa.dictionary(pa.int32(), pa.string())
_COMMENT = re.compile(rb"[\n\r][ \t]*[#%]")
# The years 1990 to 2040 in Unix seconds.
_UNIX_TIMES = (6.3e8, 2.2e9)


def line_blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Read a stream in blocks that end where lines end."""
    rest = b""
    while piece := stream.read(BLOCK_BYTES):
        end = len(piece) if len(piece) < BLOCK_BYTES else piece.rfind(b"\n") + 1 or piece.rfind(b"\r") + 1
        if end:
            yield b"".join([rest, memoryview(piece)[:end]]) if rest else piece[:end]
        rest = piece[end:] if end else rest + piece
        if len(rest) > LINE_BYTES:
            raise TooLargeError(f"{name} has a line of over {LINE_BYTES >> 20} MB, so it is no edge list or matrix")
    if rest:
        yield rest


def without_top(block: bytes, layout: Layout) -> tuple[bytes, int]:
    """Remove the file's title and header from a block that begins with them, and count the lines removed."""
    block = block.removeprefix(b"\xef\xbb\xbf")
    top = re.match(b"".join(re.escape(line.encode()) + rb"(?:\r\n|\n|\r|\Z)" for line in layout.above), block)
    return (block[top.end() :], len(layout.above)) if top else (block, 0)


def parse_block(block: bytes, layout: Layout, options: ReadOptions, constants: Mapping[str, str]) -> Edges:
    """Parse whole lines, keeping their order unless they name their graphs. A BadRow gives a line of the block."""
    if not has_comments(block):
        try:
            return _parse(block, layout, options, constants, as_written=True)
        except pa.ArrowInvalid, BadRow:
            pass
    lines, numbers = _tidied(block, layout)
    try:
        try:
            return _parse("\n".join(lines).encode(), layout, options, constants, as_written=False)
        except pa.ArrowInvalid as error:
            raise _uneven_row(lines, layout) or BadRow(0, f"cannot parse the rows from here on: {error}") from None
    except BadRow as bad:
        raise BadRow(numbers[bad.row], bad.cause) from None


def has_comments(block: bytes) -> bool:
    marked = b"#" in block or b"%" in block
    return marked and (block[:80].lstrip().startswith((b"#", b"%")) or _COMMENT.search(block) is not None)


def looks_like_times(weights: NDArray[np.float64]) -> bool:
    low, high = weights.min(), weights.max()
    return any(_UNIX_TIMES[0] * unit <= low and high <= _UNIX_TIMES[1] * unit for unit in (1, 1e3, 1e6, 1e9))


def _parse(block: bytes, layout: Layout, options: ReadOptions, constants: Mapping[str, str], as_written: bool) -> Edges:
    used = {role: name for role, name in layout.roles.items() if role != "time" or options.window}
    places = {role: str(layout.names.index(name)) for role, name in used.items() if name in layout.names}
    kinds = {"weight": pa.float64() if as_written else pa.string(), "time": pa.string()}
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
    columns |= {role: constant(constants[used[role]], table.num_rows) for role in used.keys() - places.keys()}
    # Arrow lets a quote that is never closed swallow the lines after it.
    if as_written and b'"' in block and (block.count(b'"') % 2 or table.num_rows <= block.rstrip().count(b"\n")):
        raise BadRow(0, "an open quote")
    edges = edges_of_rows(columns, options, decimal_comma=layout.delimiter == ";")
    if as_written and layout.repeatable_header and edges.nodes.index(layout.roles["source"]).as_py() >= 0:
        raise BadRow(0, "a repeated header")
    return edges


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def constant(value: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), pa.array([value], pa.string()))


def _has_open_quote(line: str) -> bool:
    return line.count('"') % 2 == 1 and re.search(r'(^|[\t;|, ])"', line) is not None


def _tidied(block: bytes, layout: Layout) -> tuple[list[str], list[int]]:
    """Return the lines that are rows, with single delimiters, and the number of each in the block."""
    try:
        text = block.decode()
    except UnicodeDecodeError as error:
        raise BadRow(block.count(b"\n", 0, error.start), "this is not UTF-8 text; save the file as UTF-8") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    text = without_attributes(text) if "}" in text else text
    delimiter, width, header = layout.delimiter, len(layout.names), layout.repeatable_header
    lines, numbers = [], []
    for number, line in enumerate(text.split("\n")):
        if not line[:1].isalnum() and (is_blank(line) or is_comment(line)):
            if may_be_edge(line, layout):
                raise BadRow(number, f"this {COMMENT_OR_EDGE}")
            continue
        if line == header:
            continue
        if '"' in line:
            if _has_open_quote(line):
                raise BadRow(number, "a quote is not closed on its line; fields cannot hold line breaks")
            line = delimiter.join('"' + field.replace('"', '""') + '"' for field in split_fields(line, delimiter))
        elif delimiter == " ":
            line = " ".join((line.partition(" # ")[0] if "#" in line else line).split())
        elif (extra := line.count(delimiter) + 1 - width) > 0:
            line = line.rstrip(" ").removesuffix(delimiter * extra)
        elif extra < 0 and not any(layout.names[extra:]):
            line += delimiter * -extra
        lines.append(line)
        numbers.append(number)
    return lines, numbers


def _uneven_row(lines: list[str], layout: Layout) -> BadRow | None:
    for row, line in enumerate(lines):
        if (found := len(split_fields(line, layout.delimiter))) != len(layout.names):
            wanted = f"{'the header has' if layout.headed else 'other rows have'} {len(layout.names)}"
            return BadRow(row, f"{line[:80]!r} has {found} field{'s' * (found != 1)}, and {wanted}")
    return None
