"""Many small edge lists of one layout, parsed as one block: a call to Arrow costs more than such a file's rows."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphdist.readers.delimited import BLOCK_BYTES, has_comments, looks_like_times, parse_block, without_top
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.files import Source
from graphdist.readers.layout import Layout
from graphdist.readers.options import ReadOptions

_SMALL_BYTES = 1 << 18
File = tuple[int, Source, bytes]


class SmallFiles:
    """Takes only files that sniffing would find to be like the last one. On any doubt they are read one by one."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._layout: Layout | None = None
        self._files: list[File] = []
        self._bodies: list[bytes] = []
        self._counts: list[int] = []
        self._bytes = self._fewest_rows = 0
        self._suffix = ""
        self._first_row = re.compile(b"")

    def expect(self, layout: Layout, source: Source, square_is_edges: bool) -> None:
        one_graph = "graph" not in layout.roles and not self._options.window and not source.partitions
        self._layout = layout if one_graph else None
        self._suffix = source.path[source.path.rfind(".") :] if "." in source.path.rpartition("/")[2] else "/"
        self._fewest_rows = 1 if layout.headed or square_is_edges else len(layout.names) + 2
        # A first row with no digit may be a header, and one with other delimiters may split another way.
        others = re.escape("\t;|, ".replace(layout.delimiter, "")).encode()
        self._first_row = re.compile(b"" if layout.headed else rb"(?=[^\n]*\d)[^\n" + others + rb"]*(?:\n|\Z)")
        if not layout.headed and layout.numeric_ids:
            self._first_row = re.compile(rb"(?=\d)" + self._first_row.pattern)

    def takes(self, number: int, source: Source, content: bytes) -> bool:
        layout = self._layout
        if layout is None or len(content) > _SMALL_BYTES or not source.path.endswith(self._suffix):
            return False
        body, top = without_top(content, layout) if layout.above else (content, 0)
        if top != len(layout.above) or not self._first_row.match(body) or has_comments(body) or source.partitions:
            return False
        body = body.rstrip(b"\r\n")
        rows = body.count(b"\n") + 1
        if not body or rows < self._fewest_rows or (b"\r" in body and body.count(b"\r") != body.count(b"\r\n")):
            return False
        self._files.append((number, source, content))
        self._bodies.append(body)
        self._counts.append(rows)
        self._bytes += len(body)
        return True

    @property
    def is_full(self) -> bool:
        return self._bytes > BLOCK_BYTES // 4

    def parse(self) -> tuple[list[File], Layout | None, Edges | None]:
        """The files that were waiting, and their edges unless they must be read one by one."""
        files, block, counts = self._files, b"\n".join(self._bodies), np.array(self._counts)
        self._files, self._bodies, self._counts, self._bytes = [], [], [], 0
        if not files or self._layout is None:
            return files, None, None
        try:
            edges = parse_block(block, self._layout, self._options, {})
        except BadRow:
            return files, None, None
        if len(edges.sources) != counts.sum():
            return files, None, None
        large = edges.weights if edges.weights is not None and edges.weights.max() > 1e8 else None
        if large is not None and any(map(looks_like_times, np.split(large, np.cumsum(counts)[:-1]))):
            return files, None, None
        return files, self._layout, replace(edges, graphs=pa.nulls(len(files), pa.string()), counts=counts)
