"""Adjacency matrices as text, with or without names, and how to tell them from edge lists."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.columns import is_header
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.files import Source, split_name
from graphdist.readers.layout import Sample, decode, is_blank, is_comment, is_number, split_fields
from graphdist.readers.matrices import matrix_edges
from graphdist.readers.numbers import MISSING, as_numbers
from graphdist.readers.options import ReadOptions

_EDGE_EXTENSIONS = (".edges", ".edgelist", ".edge", ".el", ".ncol")


def text_form(sample: Sample, source: Source, options: ReadOptions, square: str | None) -> str:
    """`edges` or `matrix`. A file that may be either is what `square` says, as the other files are."""
    if form := evident_form(sample, source, options) or square:
        return form
    raise InputError("it may be a small matrix or a short edge list; say which with --format matrix or --format edges")


def evident_form(sample: Sample, source: Source, options: ReadOptions) -> str | None:
    if options.format:
        return options.format
    rows = _without_title(list(sample.rows.values()), sample.width)
    if options.columns or options.window or split_name(source.path).extension in _EDGE_EXTENSIONS or not rows:
        return "edges"
    first, *rest = rows
    width = len(_trimmed(rows)[-1])
    corner = len(first) == sample.width - 1 or not first[0]
    labelled = [row[0] for row in rest]
    if rest and len(rest) < sample.width and set(labelled) <= set(first[-sample.width + 1 :]):
        numeric = all(_is_value(field) for row in rest for field in row[1:])
        if numeric and (corner or not is_number(first[0])) and len(set(labelled)) == len(rest) > 1:
            return "matrix"
    if any(is_header(row, options) for row in rows[:10]) or not all(_is_value(f) for row in rest for f in row[corner:]):
        return "edges"
    named = not all(map(_is_value, first))
    if len(rows) > width + 1 or (width <= 3 and len(rows) - (named or corner) != width - corner):
        return "edges"
    if width > 3:
        return "matrix" if len(rows) >= width or width > 6 else "edges"
    if named and any(map(is_number, first)):
        return "edges"
    cells = [row[corner:width] for row in rows[named or corner :]]
    if not all(field.isdecimal() for row in cells for field in row[:2]):
        return "matrix"
    mirrored = cells == [list(column) for column in zip(*cells, strict=False)]
    return (
        "matrix" if mirrored and (named or width == 3) and len({row[k] for k, row in enumerate(cells)}) == 1 else None
    )


def text_matrix(content: bytes, sample: Sample, options: ReadOptions) -> Edges:
    lines = decode(content).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    numbers = [number for number, line in enumerate(lines) if not (is_blank(line) or is_comment(line))]
    first_rows = [split_fields(lines[number], sample.delimiter) for number in numbers[:10]]
    numbers = numbers[len(first_rows) - len(_without_title(first_rows, sample.width)) :]
    if len(numbers) == sample.width and not _counts_up(split_fields(lines[numbers[0]], sample.delimiter)[1:]):
        try:
            delimiter = None if sample.delimiter == " " else sample.delimiter
            plain = np.loadtxt([lines[number] for number in numbers], delimiter=delimiter, comments=None, ndmin=2)
        except ValueError:
            pass  # names, empty cells or decimal commas
        else:
            return matrix_edges(plain, options)
    rows = _trimmed([split_fields(lines[number], sample.delimiter) for number in numbers])
    names, order, top, left = _margins(rows)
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
    first, width = rows[0], len(rows[-1])
    if len(rows) == width + 1:
        return first, None, 1, 0
    if len(rows) == width - 1:
        return [row[0] for row in rows], None, 0, 1
    labels, names = [row[0] for row in rows[1:]], first[len(first) - width + 1 :]
    numbered = _counts_up(names) and labels == names and width > 4
    headed = (
        len(first) == width - 1 or not all(map(_is_value, first)) or (not first[0] and sorted(labels) == sorted(names))
    )
    if len(rows) != width or not (headed or numbered or (not first[0] and _counts_up(labels) and _counts_up(names))):
        return None, None, 0, 0
    if sorted(labels) == sorted(names):
        places = {label: place for place, label in enumerate(labels)}
        return names, [places[name] for name in names], 1, 1
    if _counts_up(labels) or _counts_up(names):
        return names if _counts_up(labels) else labels, None, 1, 1
    odd = min(set(labels) ^ set(names), default=labels[0])
    raise InputError(f"its rows and its columns have different names, such as {odd!r}; give both the same")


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
