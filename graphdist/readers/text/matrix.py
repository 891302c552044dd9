"""Adjacency matrices as text, with or without names, and how to tell them from edge lists."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.files import Source, split_name
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.arrays import array_graphs
from graphdist.readers.rules.columns import is_header
from graphdist.readers.rules.matrices import SquareMatrix, matrix_edges
from graphdist.readers.rules.numbers import as_numbers
from graphdist.readers.text.lines import (
    DELIMITERS,
    SAMPLE_LINES,
    Sample,
    decode,
    is_blank,
    is_comment,
    is_number,
    split_fields,
    text_lines,
)
from graphdist.readers.text.margins import Margins, are_names, counts_up, find_margins, is_top, is_value
from graphdist.readers.text.number_grid import number_grid

_EDGE_EXTENSIONS = (".edges", ".edgelist", ".edge", ".el", ".ncol")
# A square of numbers this wide is a matrix, whatever else is beside it.
_PLAIN_WIDTH = 8
_PLAIN_TOP = re.compile(rb"(?P<comments>(?:[#%].*\n)*)(?P<number> *[-+.0-9]| *(?i:nan|inf)\b)?")


def text_form(sample: Sample, source: Source, options: ReadOptions, square: str | None) -> str:
    """Return `edges` or `matrix`. A file that may be either is what `square` says that the other files are."""
    if form := evident_form(sample, source, options) or square:
        return form
    raise InputError("it may be a small matrix or a short edge list; say which with --format matrix or --format edges")


def evident_form(sample: Sample, source: Source, options: ReadOptions) -> str | None:
    """Return `edges` or `matrix`, or None if the file may be either."""
    if _is_edge_list(source, options):
        return "edges"
    if options.format or _is_connectogram(list(sample.rows.values())):
        return "matrix"
    first, *rest = rows = _trimmed(_without_title(list(sample.rows.values()), sample.width))
    width, labels = len(rows[-1]), [row[0] for row in rest]
    numeric = [is_value(field) for row in rest for field in row[1:]]
    if len(set(labels)) == len(rest) > 1 and set(labels) <= set(first[1 - width :]) and all(numeric) and is_top(rows):
        # pandas also numbers the rows and columns of two or three edges like this.
        numbered = width <= 4 and counts_up(labels) and all(_is_whole(field) for row in rest for field in row[1:3])
        return None if numbered and not _is_mirrored([row[1:] for row in rest]) else "matrix"
    if not rest or any(is_header(row, options) for row in sample.rows.values()):
        return "edges"
    if width > 3:
        # Nothing this wide is read as edges without being told how, so a near miss gets the matrix's error message.
        nearly_square = min(width - 2, SAMPLE_LINES // 2) <= len(rows) <= width + 1
        is_table = nearly_square or (options.bipartite and width > 4)
        return "matrix" if is_table and sum(numeric) > 0.7 * len(numeric) else "edges"
    named = options.header or not any(map(is_value, first)) or (counts_up(first) and len(rest) == width == 3)
    cells = rest if named else rows
    if len(cells) != width or not all(len(row) == width and all(map(is_value, row)) for row in cells):
        return "edges"
    if not all(_is_whole(field) for row in cells for field in row[:2]):
        return "matrix"
    return "matrix" if _is_mirrored(cells) and (named or width == 3) else None


def plain_matrix(content: bytes, source: Source, options: ReadOptions) -> SquareMatrix | None:
    """Read a square of numbers, with or without names, quickly. Return None if the text needs a closer look."""
    last = content[content.rfind(b"\n", 0, len(content) - 4) + 1 :].rstrip()
    delimiter = next((delimiter for delimiter in DELIMITERS if delimiter.encode() in last), " ")
    width = len(last.split(None if delimiter == " " else delimiter.encode()))
    if width < _PLAIN_WIDTH or options.format not in (None, "matrix") or _is_edge_list(source, options):
        return None
    if options.bipartite or options.header or len(content) > 64 * width * width:
        return None
    top = _PLAIN_TOP.match(content)
    text = content[top.end("comments") :] if top else content
    if top and top["number"] and (matrix := number_grid(text, delimiter)) is not None and len(matrix) == width:
        _refuse_numbered_margins(matrix, options)
        return SquareMatrix(matrix)
    return _plain_named_matrix(text.rstrip().split(b"\n"), delimiter, width, options)


def text_graphs(content: bytes, sample: Sample, options: ReadOptions) -> Iterator[Edges]:
    """Read a text that `text_form` calls a matrix."""
    lines = text_lines(content)
    numbers = [number for number, line in enumerate(lines) if not (is_blank(line) or is_comment(line))]
    first_rows = [split_fields(lines[number], sample.delimiter) for number in numbers[:10]]
    numbers = numbers[len(first_rows) - len(_without_title(first_rows, sample.width)) :]
    lines = [lines[number] for number in numbers]
    try:
        if options.format in ("vectors", "timeseries") or options.bipartite:
            table, rows, columns = _table(lines, sample.delimiter, options)
            return array_graphs(table, options, rows, columns)
        return iter([_square_matrix(lines, sample.delimiter, options)])
    except BadRow as bad:
        raise BadRow(numbers[bad.row], bad.cause) from None


def _is_edge_list(source: Source, options: ReadOptions) -> bool:
    """Say whether the options or the file's name settle that."""
    if options.format:
        return options.format == "edges"
    return bool(options.columns or options.window) or split_name(source.path).extension in _EDGE_EXTENSIONS


def _is_connectogram(rows: list[list[str]]) -> bool:
    """Say whether it is DSI Studio's layout, which has a row and a column of totals before the names."""
    return len(rows) > 2 and rows[0][:2] == rows[1][:2] == ["data", "data"]


def _plain_named_matrix(lines: list[bytes], delimiter: str, width: int, options: ReadOptions) -> SquareMatrix | None:
    """Read a matrix that has a header, and perhaps a name before each row."""
    header, *body = lines
    labels: Sequence[bytes] = ()
    if len(body) == width - 1:
        cut = [line.split(None if delimiter == " " else delimiter.encode(), 1) for line in body]
        labels, body = [parts[0] for parts in cut], [parts[-1] for parts in cut]
    elif len(body) != width:
        return None
    margins = _plain_margins(header, tuple(labels), delimiter, width)
    if margins is None or options.header is False or is_header(margins.names or (), options):
        return None
    matrix = number_grid(b"\n".join(body), delimiter)
    if matrix is None or matrix.shape != (len(body), len(body)):
        return None
    return SquareMatrix(matrix if margins.order is None else matrix[margins.order], margins.names)


@lru_cache(maxsize=4)
def _plain_margins(header: bytes, labels: tuple[bytes, ...], delimiter: str, width: int) -> Margins | None:
    """Judge the names of a matrix that has no empty cell. The files of a collection mostly have the same."""
    with suppress(InputError):
        first, values = split_fields(decode(header).rstrip("\r"), delimiter), ["1"] * (width - 1)
        starts = [split_fields(decode(label), delimiter) for label in labels] or [["1"]] * width
        margins = find_margins([first, *(start + values for start in starts)], header=None)
        if margins.top and len(margins.names or ()) == len(starts) and bool(margins.left) == bool(labels):
            return margins
    return None


def _square_matrix(lines: list[str], delimiter: str, options: ReadOptions) -> Edges:
    rows, skipped = _trimmed([split_fields(line, delimiter) for line in lines]), 0
    if _is_connectogram(rows):
        rows, skipped = [row[1:] for row in rows[1:]], 1
    names, order, top, left = find_margins(rows, options.header) if len(rows) > 1 else Margins()
    n = len(rows) - top
    for number, row in enumerate(rows[top:], skipped + top):
        if len(row) - left != n:
            raise BadRow(
                number,
                f"it has {len(row) - left} values, and a square matrix of {n} rows needs {n}; if these are edges, "
                "say what the columns are with --columns, and for other tables see --format and --bipartite",
            )
    cells = [row[left:] for row in rows[top:]]
    matrix = _numbers(cells, delimiter, skipped + top)
    if names is None:
        _refuse_numbered_margins(matrix, options)
    # A triangle that is left blank is not missing.
    blank = np.array([[not field for field in row] for row in cells]).reshape(n, n)
    for triangle in (np.tri(n, k=-1, dtype=bool), ~np.tri(n, dtype=bool)):
        if blank[triangle].all():
            matrix = np.where(triangle, 0, matrix)
    return matrix_edges(matrix if order is None else matrix[order], options, names)


def _table(
    lines: list[str], delimiter: str, options: ReadOptions
) -> tuple[NDArray[np.float64], list[str] | None, list[str] | None]:
    """Read a rectangle of numbers, and the names of its rows and of its columns if it has them."""
    first, last = (split_fields(line, delimiter) for line in (lines[0], lines[-1]))
    names = first[1:] if not first[0] else first
    has_header = len(lines) > 1 and (are_names(names) or not first[0]) if options.header is None else options.header
    has_labels = not is_value(last[0]) or (has_header and (not first[0] or len(first) == len(last) - 1))
    top, left = (1 if has_header else 0), (1 if has_labels else 0)
    body, labels = lines[top:], None
    if has_labels:
        cut = [line.split(None if delimiter == " " else delimiter, 1) for line in body]
        body, labels = [parts[-1] for parts in cut], [parts[0].strip().strip('"') for parts in cut]
    table = number_grid("\n".join(body).encode(), delimiter)
    if table is None:
        rows = [split_fields(line, delimiter) for line in lines[top:]]
        for number, row in enumerate(rows, top):
            if len(row) != len(last):
                raise BadRow(number, f"it has {len(row)} fields, and the last row has {len(last)}")
        labels = [row[0] for row in rows] if has_labels else None
        table = _numbers([row[left:] for row in _trimmed(rows)], delimiter, top)
    if has_header and len(first) - table.shape[1] not in (0, 1):
        raise BadRow(0, f"its header has {len(first)} names, and its rows have {table.shape[1]} values")
    header = first if first[-1] else first[:-1]
    return table, labels, header[-table.shape[1] :] if has_header else None


def _numbers(cells: list[list[str]], delimiter: str, rows_before: int) -> NDArray[np.float64]:
    """Convert rows of equally many fields, however their numbers and gaps are spelled."""
    width = len(cells[0]) if cells else 0
    try:
        fields = pa.array([field for row in cells for field in row], pa.string())
        return as_numbers(fields, decimal_comma=delimiter == ";").reshape(len(cells), width)
    except BadRow as bad:
        raise BadRow(rows_before + bad.row // width, bad.cause) from None


def _is_mirrored(cells: list[list[str]]) -> bool:
    """Say whether the fields are square and symmetric, with one value all along the diagonal."""
    if any(len(row) != len(cells) for row in cells):
        return False
    columns = [list(column) for column in zip(*cells, strict=True)]
    return cells == columns and len({row[place] for place, row in enumerate(cells)}) == 1


def _refuse_numbered_margins(matrix: NDArray[np.float64], options: ReadOptions) -> None:
    steps = np.arange(1, len(matrix))
    if len(matrix) > 4 and not options.format and (matrix[0, 1:] == steps).all() and (matrix[1:, 0] == steps).all():
        raise InputError(
            "its first row and column count 1, 2, 3, ...; if they are names, leave the corner empty, "
            "and if they are weights, add --format matrix"
        )


def _is_whole(field: str) -> bool:
    return is_number(field) and field.isascii() and float(field.replace(",", ".")).is_integer() and field[0] != "-"


def _trimmed(rows: list[list[str]]) -> list[list[str]]:
    """Drop the empty field that a delimiter at the end of every line makes."""
    return [row[:-1] for row in rows] if all(len(row) > 2 and not row[-1] for row in rows) else rows


def _without_title(rows: list[list[str]], width: int) -> list[list[str]]:
    for place, row in enumerate(rows):
        alone = width > 2 and sum(map(bool, row)) == 1
        if all(map(is_value, row)) or not (alone or len(row) not in (width, width - 1)):
            return rows[place:]
    return rows
