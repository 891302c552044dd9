"""Parse many small edge lists of one layout as one block, since a call to Arrow costs more than their rows."""

import re
from codecs import BOM_UTF8
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdist.readers.compression import unpacked
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.files import Source, split_name
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import is_header
from graphdist.readers.text.delimited import BLOCK_BYTES, has_comments, looks_like_times, parse_block
from graphdist.readers.text.headers import commented_header, declaration, default_prefix
from graphdist.readers.text.layout import FRACTION, Layout, may_be_edge
from graphdist.readers.text.lines import is_blank, is_comment, split_fields
from graphdist.readers.text.side_files import has_side_file_name, is_key_column

_SMALL_BYTES = 1 << 18
File = tuple[int, Source, bytes]


class SmallFiles:
    """A batch of files with the layout of the last one sniffed. In any doubt, they are read one by one."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._layout: Layout | None = None
        self._files: list[File] = []
        self._bodies: list[bytes] = []
        self._counts: list[int] = []
        self._bytes = 0
        self._kind = ("", "")
        self._header: list[bytes] = []
        self._first_row = re.compile(b"")

    def expect(self, layout: Layout, source: Source, text: bytes) -> None:
        """Take files like this one from now on. `text` is its content, or the first block of that."""
        one_graph = "graph" not in layout.roles and not self._options.window and not source.partitions
        self._layout = layout if one_graph and source.size <= _SMALL_BYTES else None
        if self._layout:
            self._kind = split_name(source.path)[1:]
            self._header, _ = self._split(text, layout)
            # Without a header, words above numbers may be one, and other delimiters may split it another way.
            others = re.escape("\t;|, ".replace(layout.delimiter, "")).encode()
            like_a_row = rb"(?= *\d)" if layout.numeric_ids else rb"(?=[^\n]*\d|[^\n]*\n[^\n\d]+(?:\n|\Z))"
            self._first_row = re.compile(b"" if layout.headed else like_a_row + rb"[^\n" + others + rb"]*(?:\n|\Z)")

    def takes(self, number: int, source: Source, content: bytes) -> bool:
        layout = self._layout
        if not layout or not 0 < len(content) <= _SMALL_BYTES or split_name(source.path)[1:] != self._kind:
            return False
        encoding = self._options.encoding
        text = unpacked(content, source.shown, encoding) if self._kind[1] or encoding else content
        header, body = self._split(text, layout)
        if header != self._header or not self._first_row.match(body) or has_comments(body) or source.partitions:
            return False
        if not layout.headed and (has_side_file_name(source) or self._may_have_header(body, layout)):
            return False
        rows = body.count(b"\n") + 1
        may_be_matrix = rows == len(layout.names) and not layout.headed
        if not body or may_be_matrix or (b"\r" in body and body.count(b"\r") != body.count(b"\r\n")):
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
        """Return the files that were waiting, and their edges unless they must be read one by one."""
        files, block, counts = self._files, b"\n".join(self._bodies), np.array(self._counts)
        self._files, self._bodies, self._counts, self._bytes = [], [], [], 0
        if not files or self._layout is None:
            return files, None, None
        try:
            edges, skipped = parse_block(block, self._layout, self._options, {})
        except BadRow:
            return files, None, None
        if skipped or len(edges.sources) != counts.sum():
            return files, None, None
        if not self._layout.headed and pc.any(pc.match_substring_regex(edges.nodes, FRACTION)).as_py():
            return files, None, None
        large = edges.weights if edges.weights is not None and edges.weights.max() > 1e8 else None
        if large is not None and any(map(looks_like_times, np.split(large, np.cumsum(counts)[:-1]))):
            return files, None, None
        return files, self._layout, replace(edges, graphs=pa.nulls(len(files), pa.string()), counts=counts)

    def _may_have_header(self, body: bytes, layout: Layout) -> bool:
        if layout.numeric_ids:
            return False
        fields = split_fields(body.partition(b"\n")[0].decode(errors="replace").strip(), layout.delimiter)
        if not (fields and fields[0]) or is_key_column(fields[0]):
            return True
        return default_prefix(fields) is not None or is_header(fields, self._options)

    def _split(self, content: bytes, layout: Layout) -> tuple[list[bytes], bytes]:
        """Split a file into the lines above its rows, less comments that declare nothing, and its rows."""
        body, header = content.removeprefix(BOM_UTF8), []
        titles = sum(not (is_comment(line) or is_blank(line)) for line in layout.above)
        while body and (titles or body[0] in b"#%\r\n"):
            line, _, body = body.partition(b"\n")
            text = line.decode(errors="replace").strip()
            if is_blank(text):
                continue
            if titles and not is_comment(text):
                titles -= 1
            if declared := declaration(text):
                header.append(declared.encode())
            elif (
                not is_comment(text)
                or may_be_edge(text, layout)
                or commented_header(text, layout.delimiter, self._options)
            ):
                header.append(line)
        return header, body.rstrip(b"\r\n")
