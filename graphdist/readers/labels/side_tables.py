"""The small tables that go with a collection: labels, node names and the node set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.compression import unpacked
from graphdist.readers.files import PARQUET, split_name
from graphdist.readers.formats.workbook import as_text, is_workbook, sheets
from graphdist.readers.rules.columns import plain
from graphdist.readers.rules.rows import as_ids
from graphdist.readers.text.lines import (
    LINE_BREAK,
    Sample,
    is_blank,
    is_comment,
    is_number,
    sample_of,
    split_fields,
    text_lines,
    with_rows_as_lines,
)
from graphdist.storage.parquet import arrow_reader
from graphdist.storage.store import Store

_UNNAMED = "column {}"
_ID_COLUMNS = ("id", "node", "nodes", "nodeid", "name", "vertex", "roi", "region", "label")


@dataclass(frozen=True)
class SideFile:
    """A small table as text, a workbook or Parquet. `encoding` is that of a text file, if it is not UTF-8."""

    store: Store
    path: str
    encoding: str | None = None

    def table(self, is_key: Callable[[str], bool], has_header: bool = False) -> tuple[list[str], list[list[str]]]:
        """Return the column names and the rows, as text. A first row that begins with a key is no header."""
        entry = self.store.stat(self.path)
        if entry is None or entry.is_folder:
            raise InputError(f"there is no file {self.path}")
        try:
            rows = self._rows(is_key)
        except (InputError, pa.ArrowException) as error:
            raise InputError(f"{self.path}: {error}") from None
        if not rows:
            raise InputError(f"{self.path} is empty")
        if is_key(rows[0][0]) and not has_header:
            return [_UNNAMED.format(place + 1) for place in range(len(rows[0]))], rows
        header, *rows = rows
        # pandas and R write the row numbers first.
        numbered = [row[0] for row in rows] in ([str(k + first) for k in range(len(rows))] for first in (0, 1))
        if not header[0] and len(header) > 1 and numbered and any(is_key(row[1]) for row in rows):
            return header[1:], [row[1:] for row in rows]
        return header, rows

    def _rows(self, is_key: Callable[[str], bool]) -> list[list[str]]:
        stored = self.store.read(self.path)
        content = unpacked(stored, self.path)
        if split_name(self.path).extension in PARQUET:
            return _parquet_rows(content)
        if not is_workbook(self.path, content):
            return _text_rows(unpacked(stored, self.path, self.encoding) if self.encoding else content, is_key)
        # The first sheet may be a cover or a legend, so the first one that holds an id is read.
        found = list(sheets(content).values()) or [[]]
        keyed = (rows for rows in found if any(is_key(cell) for row in rows for cell in row))
        return _text_rows(as_text(next(keyed, found[0])), is_key)


def rows_by_key(path: str, rows: Sequence[list[str]], place: int = 0) -> dict[str, list[str]]:
    by_key: dict[str, list[str]] = {}
    for row in rows:
        if by_key.setdefault(row[place], row) != row:
            raise InputError(f"{path} has two different rows for {row[place]}; keep one")
    return by_key


def read_node_set(store: Store, path: str, used: set[str], encoding: str | None = None) -> list[str]:
    """Read the ids in the first column. A first row is a header if it has a usual name, or is a word above numbers."""
    header, rows = SideFile(store, path, encoding).table(used.__contains__)
    ids, first = [row[0] for row in rows], header[0]
    above_numbers = not is_number(first) and all(map(is_number, ids))
    if not (first == _UNNAMED.format(1) or plain(first) in _ID_COLUMNS or above_numbers):
        ids.append(first)
    return list(filter(None, ids))


def _parquet_rows(content: bytes) -> list[list[str]]:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(arrow_reader(content)).read()
    columns = [as_ids(column.combine_chunks(), "column").fill_null("").to_pylist() for column in table.columns]
    return [table.column_names, *map(list, zip(*columns, strict=True))]


def _text_rows(content: bytes, is_key: Callable[[str], bool]) -> list[list[str]]:
    sample = sample_of(content)
    delimiter, width = sample.delimiter, _width(sample, is_key)
    rows: list[list[str]] = []
    for number, line in enumerate(text_lines(with_rows_as_lines(content))):
        fields = split_fields(line.replace(LINE_BREAK, " "), delimiter if width > 1 else "\t")
        if is_blank(line) or (is_comment(line) and not is_key(fields[0])):
            continue
        if delimiter == " " and len(fields) > width:
            fields[width - 1 :] = [" ".join(fields[width - 1 :])]
        if not rows and width > 1 and not is_key(fields[0]):
            if fields[0] and not any(fields[1:]) and not (len(fields) == width - 1 and line.startswith('"')):
                continue  # a title
            if len(fields) == width - 1:
                fields.insert(0, "")  # R writes no name above its row names
        if any(fields[width:]):
            raise InputError(f"row {number + 1} has {len(fields)} fields, and other rows have {width}")
        rows.append((fields + [""] * width)[:width])
    return rows


def _width(sample: Sample, is_key: Callable[[str], bool]) -> int:
    """Spaces that are not in quotes may be within ids, one to a line, or within names, which end their lines."""
    if sample.delimiter != " " or any('"' in line for line in sample.lines):
        return sample.width
    rows = list(sample.rows.values())
    return 1 if any(len(row) > 1 and is_key(" ".join(row)) for row in rows) else max(2, min(sample.width, len(rows[0])))
