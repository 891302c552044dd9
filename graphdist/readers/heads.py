"""Decide from the first bytes of a few files what cannot be decided while one file is parsed."""

import heapq
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from graphdist.errors import GraphdistError, InputError
from graphdist.readers.compression import archive_members, opened
from graphdist.readers.files import ARCHIVES, Source, is_wanted, member_patterns, split_name
from graphdist.readers.formats.table import recognise
from graphdist.readers.options import ReadOptions
from graphdist.readers.remarks import NotAGraph
from graphdist.readers.text.headers import SAY_HEADER, default_prefix
from graphdist.readers.text.layout import Layout, edge_layout
from graphdist.readers.text.lines import HEAD_BYTES, LINE_BREAK, Sample, head_sample, split_fields
from graphdist.readers.text.matrix import evident_form
from graphdist.readers.text.side_files import refuse_side_table
from graphdist.storage.store import Store

_WITNESSES = 20
_LARGEST_PACKED_BYTES = 4 << 20
_LEAST_ROWS = 3


class FileStart(NamedTuple):
    source: Source
    text: bytes  # These are whole lines.
    sample: Sample


def split_layout(source: Source, head: bytes, options: ReadOptions) -> Layout | None:
    """Return the layout of a large uncompressed text file, if it is an edge table that may be cut at any line."""
    if options.encoding:
        return None
    sample = head_sample(head[: head.rfind(b"\n") + 1])
    if len(sample.rows) <= 2 or any(LINE_BREAK in line for line in sample.lines):
        return None
    with suppress(NotAGraph):
        refuse_side_table(sample, source, options)
        if evident_form(sample, source, options) == "edges":
            return edge_layout(sample, options, source.partitions)
    return None


def square_format(store: Store, sources: Sequence[Source], options: ReadOptions) -> str | None:
    """Say what three rows of three numbers are, a matrix or an edge list, as the largest files show."""
    if options.format or options.columns or options.window:
        return "matrix" if options.format not in (None, "edges") else "edges"
    formats = (evident_form(sample, source, options) for source, _, sample in _text_heads(store, sources, options))
    return next(filter(None, formats), None)


def _text_heads(store: Store, sources: Sequence[Source], options: ReadOptions) -> Iterator[FileStart]:
    """Yield the heads of the largest text files that have rows, in archives too.

    They end at a file that cannot be read, since the task that reads it will say why.
    """
    largest = heapq.nlargest(_WITNESSES, sources, key=lambda source: source.size)
    with suppress(GraphdistError):
        for source, content in islice(_contents(store, largest, options), 5 * _WITNESSES):
            if recognise(source.path, opened(content, source.shown).read(HEAD_BYTES)):
                continue
            text = opened(content, source.shown, options.encoding).read(HEAD_BYTES)
            text = text if len(text) < HEAD_BYTES else text[: text.rfind(b"\n") + 1]
            if (sample := head_sample(text)).rows:
                with suppress(NotAGraph):
                    refuse_side_table(sample, source, options)
                    yield FileStart(source, text, sample)


def refuse_hidden_header(store: Store, sources: Sequence[Source], options: ReadOptions) -> None:
    """Refuse edge lists that all begin with one row which is like no other, as a header of unknown names is."""
    if options.header is not None or options.window or options.format not in (None, "edges"):
        return
    first: list[str] = []
    others: list[list[list[str]]] = []
    for source, text, sample in _text_heads(store, sources, options):
        try:
            is_matrix = evident_form(sample, source, options) == "matrix"
            layout = None if is_matrix else edge_layout(sample, options, source.partitions)
        except GraphdistError:
            return
        if not layout or layout.headed:
            return
        row, below = sample.rows[len(layout.above)], text.decode(errors="replace").splitlines()[len(layout.above) + 1 :]
        first, has_graphs = first or row, "graph" in layout.roles
        numbered = default_prefix(row) == "" and sample.delimiter != " "
        if row != first or not (numbered or _are_unseen_words(row, layout, below)):
            return
        others.append([split_fields(line, sample.delimiter) for line in below if line])
    if not others:
        return
    if numbered:
        suspect = _may_number_columns(first, others)
    else:
        # One file shows little: the first edge of a large sparse graph often shares no node with the next ones.
        suspect = len(others) > 1 or (len(below) >= _LEAST_ROWS and (has_graphs or len(text) < HEAD_BYTES // 2))
    if suspect:
        where = "the files begin" if len(others) > 1 else f"{source.shown} begins"
        raise InputError(f"{where} with {', '.join(first)[:80]}, which may be a header or an edge; {SAY_HEADER}")


def _may_number_columns(first: list[str], others: Sequence[list[list[str]]]) -> bool:
    """Say whether `0,1` may be pandas' header, given the other rows of each file.

    As an edge, it begins every file only if the graphs are alike and their edges are listed in order.
    """
    if any(row[:2] == first[:2] for rows in others for row in rows):
        return True
    if len(others) < 2 or max(map(len, others)) <= _LEAST_ROWS:
        return False
    in_order = all({"0", "1"} & set(rows[0]) for rows in others if rows)
    alike = set.intersection(*(set(map(tuple, rows)) for rows in others))
    return len(first) > 2 or not (in_order and alike)


def _are_unseen_words(row: list[str], layout: Layout, below: Sequence[str]) -> bool:
    """Say whether a row's ids are words that the lines below lack, even with another number at the end."""
    ids = [field for name, field in zip(layout.names, row, strict=False) if name in layout.roles.values()]
    if not all(re.fullmatch(r"[^\W\d][\w .()-]*", field) for field in ids):
        return False
    stems = (r"[^\W\d]" if len(field) == 1 else re.escape(field.rstrip("0123456789")) for field in ids)
    return re.search(rf"(?<!\w)(?:{'|'.join(stems)})\d*(?!\w)", "\n".join(below)) is None


def _contents(store: Store, sources: Sequence[Source], options: ReadOptions) -> Iterator[tuple[Source, bytes]]:
    """Yield enough of each file to open its head. Files whose extensions name another format are not fetched."""
    for source in sources:
        _, extension, compression = split_name(source.path)
        packed = compression or extension in ARCHIVES
        if recognise(source.path, b"\0") or not source.size or (packed and source.size > _LARGEST_PACKED_BYTES):
            continue
        # A character takes up to four bytes in another encoding.
        content = store.read(source.path, -1 if packed else HEAD_BYTES * (8 if options.encoding else 1))
        if extension not in ARCHIVES:
            yield source, content
            continue
        for path, member in archive_members(content, source.shown):
            if member and is_wanted(path, member_patterns(source.path, options.include)):
                yield Source(f"{source.path}/{path}", len(member)), member
