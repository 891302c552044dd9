"""Adjacency matrices as text, with or without names, and how to tell them from edge lists."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.files import Source, split_name
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import is_header, plain
from graphdist.readers.rules.matrices import matrix_edges
from graphdist.readers.rules.numbers import MISSING, as_numbers
from graphdist.readers.text.lines import SAMPLE_LINES, Sample, is_blank, is_comment, is_number, split_fields, text_lines

_EDGE_EXTENSIONS = (".edges", ".edgelist", ".edge", ".el", ".ncol")


def text_form(sample: Sample, source: Source, options: ReadOptions, square: str | None) -> str:
    """`edges` or `matrix`. A file that may be either is what `square` says, as the other files are."""
    if form := evident_form(sample, source, options) or square:
        return form
    raise InputError("it may be a small matrix or a short edge list; say which with --format matrix or --format edges")


def evident_form(sample: Sample, source: Source, options: ReadOptions) -> str | None:
    if options.format:
        return options.format
    if options.columns or options.window or split_name(source.path).extension in _EDGE_EXTENSIONS:
        return "edges"
    first, *rest = rows = _trimmed(_without_title(list(sample.rows.values()), sample.width))
    width, labels = len(rows[-1]), [row[0] for row in rest]
    numeric = [_is_value(field) for row in rest for field in row[1:]]
    if len(set(labels)) == len(rest) > 1 and set(labels) <= set(first[1 - width :]) and all(numeric) and _is_top(rows):
        return "matrix"
    if not rest or any(is_header(row, options) for row in sample.rows.values()):
        return "edges"
    if width > 3:
        # Nothing this wide is read as edges without being told how, so a near miss gets the matrix's error message.
        nearly_square = min(width - 2, SAMPLE_LINES // 2) <= len(rows) <= width + 1
        return "matrix" if nearly_square and sum(numeric) > 0.7 * len(numeric) else "edges"
    named = not any(map(_is_value, first))
    cells = rows[named:]
    if len(cells) != width or not all(len(row) == width and all(map(_is_value, row)) for row in cells):
        return "edges"
    if not all(_is_whole(field) for row in cells for field in row[:2]):
        return "matrix"
    mirrored = cells == [list(column) for column in zip(*cells, strict=True)]
    return (
        "matrix" if mirrored and (named or width == 3) and len({row[k] for k, row in enumerate(cells)}) == 1 else None
    )


def text_matrix(content: bytes, sample: Sample, options: ReadOptions) -> Edges:
    lines = text_lines(content)
    numbers = [number for number, line in enumerate(lines) if not (is_blank(line) or is_comment(line))]
    first_rows = [split_fields(lines[number], sample.delimiter) for number in numbers[:10]]
    numbers = numbers[len(first_rows) - len(_without_title(first_rows, sample.width)) :]
    if len(numbers) == sample.width:
        try:
            delimiter = None if sample.delimiter == " " else sample.delimiter
            matrix = np.loadtxt([lines[number] for number in numbers], delimiter=delimiter, comments=None, ndmin=2)
        except ValueError:
            pass  # names, empty cells or decimal commas
        else:
            _refuse_numbered_margins(matrix, options)
            return matrix_edges(matrix, options)
    rows = _trimmed([split_fields(lines[number], sample.delimiter) for number in numbers])
    names, order, top, left = _margins(rows) if len(rows) > 1 else (None, None, 0, 0)
    n = len(rows) - top
    for number, row in zip(numbers[top:], rows[top:], strict=True):
        if len(row) - left != n:
            raise BadRow(
                number,
                f"it has {len(row) - left} values, and a square matrix of {n} rows needs {n}; "
                "if these are edges, say what the columns are with --columns",
            )
    try:
        cells = pa.array([field for row in rows[top:] for field in row[left:]], pa.string())
        matrix = as_numbers(cells, decimal_comma=sample.delimiter == ";").reshape(n, n)
    except BadRow as bad:
        raise BadRow(numbers[top + bad.row // n], bad.cause) from None
    # A triangle that is left blank is not missing.
    blank = np.array([[not field for field in row[left:]] for row in rows[top:]]).reshape(n, n)
    for triangle in (np.tri(n, k=-1, dtype=bool), ~np.tri(n, dtype=bool)):
        if blank[triangle].all():
            matrix = np.where(triangle, 0, matrix)
    return matrix_edges(matrix if order is None else matrix[order], options, names)


def _margins(rows: list[list[str]]) -> tuple[list[str] | None, list[int] | None, int, int]:
    """The node names, the order that makes the rows match the columns, and how many rows and columns hold names."""
    first, width, labels = rows[0], len(rows[-1]), [row[0] for row in rows]
    if len(rows) == width + 1 and first[0] and _are_names(first):
        return first, None, 1, 0
    if len(rows) == width - 1 and first[0] and _are_names(labels):
        return labels, None, 0, 1
    if not _is_top(rows):
        return None, None, 0, 0
    labels, names = labels[1:], first[1 - width :]
    if sorted(labels) == sorted(names):
        return names, np.argsort(labels)[np.argsort(np.argsort(names))].tolist(), 1, 1
    if len(labels) == len(names):
        # R respells column names: `Left Insula` as `Left.Insula`, and 7 as `X7` or `V7`.
        spellings = zip(map(plain, labels), map(plain, names), strict=True)
        if _counts_up(names) or all(name in (label, f"x{label}", f"v{label}") for label, name in spellings):
            return labels, None, 1, 1
        if _counts_up(labels):
            return names, None, 1, 1
    odd = min(set(labels) ^ set(names), default=labels[0])
    raise InputError(f"its rows and its columns have different names, such as {odd!r}; give both the same")


def _is_top(rows: list[list[str]]) -> bool:
    """Whether the first row names the columns, beside a corner that is above the names of the rows."""
    first, width = rows[0], len(rows[-1])
    names = first[1 - width :]
    if len(first) == width - 1 or not any(map(is_number, names)):
        return any(names) and (_are_names(names) or all(map(str.isdecimal, names)))
    blank_diagonal = not any(row[place] for place, row in enumerate(rows) if place < len(row))
    distinct = len(set(names)) == len(names) and all(name.isdecimal() or not _is_value(name) for name in names)
    return distinct and not blank_diagonal and (not first[0] or not _is_value(first[0]))


def _are_names(fields: list[str]) -> bool:
    return _counts_up(fields) or sum(not _is_value(field) for field in fields) > len(fields) / 2


def _refuse_numbered_margins(matrix: NDArray[np.float64], options: ReadOptions) -> None:
    steps = np.arange(1, len(matrix))
    if len(matrix) > 4 and not options.format and (matrix[0, 1:] == steps).all() and (matrix[1:, 0] == steps).all():
        raise InputError(
            "its first row and column count 1, 2, 3, ...; if they are names, leave the corner empty, "
            "and if they are weights, add --format matrix"
        )


def _is_whole(field: str) -> bool:
    return is_number(field) and field.isascii() and float(field.replace(",", ".")).is_integer() and field[0] != "-"


def _counts_up(fields: list[str]) -> bool:
    """As the row numbers of pandas and R do."""
    return any(fields == [str(first + place) for place in range(len(fields))] for first in (0, 1))


def _is_value(field: str) -> bool:
    return field in MISSING or is_number(field)


def _trimmed(rows: list[list[str]]) -> list[list[str]]:
    """Less the empty field that a delimiter at the end of every line makes."""
    return [row[:-1] for row in rows] if all(len(row) > 2 and not row[-1] for row in rows) else rows


def _without_title(rows: list[list[str]], width: int) -> list[list[str]]:
    for place, row in enumerate(rows):
        alone = width > 2 and sum(map(bool, row)) == 1
        if all(map(_is_value, row)) or not (alone or len(row) not in (width, width - 1)):
            return rows[place:]
    return rows
