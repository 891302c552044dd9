"""Parse the bytes of files into Edges. Both engines run this parser."""

import pkgutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.compression import archive_members, opened, unpacked
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.files import ARCHIVES, PARQUET, Source, is_wanted, member_patterns, split_name
from graphdist.readers.formats.parquet import batch_edges, needed_columns, open_parquet, parquet_batches, table_roles
from graphdist.readers.limits import check_expansion
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import describe
from graphdist.readers.text.delimited import line_blocks, looks_like_times, parse_block, without_top
from graphdist.readers.text.layout import Layout, edge_layout
from graphdist.readers.text.lines import HEAD_BYTES, Sample, sample_of
from graphdist.readers.text.matrix import text_form, text_matrix
from graphdist.readers.text.small_files import SmallFiles
from graphdist.storage.parquet import arrow_reader

# A reader takes a file's content and the options, and yields Edges. Any other extension is delimited text.
FORMATS = {
    ".npy": ("NumPy", "matrix_files:read_npy"),
    ".npz": ("NumPy", "matrix_files:read_npz"),
    ".mat": ("MATLAB", "matrix_files:read_mat"),
    ".mtx": ("Matrix Market", "matrix_files:read_mtx"),
    ".graphml": ("GraphML", "graph_files:read_graphml"),
    ".gexf": ("GEXF", "graph_files:read_gexf"),
    ".gml": ("GML", "graph_files:read_gml"),
    ".net": ("Pajek", "pajek:read_pajek"),
    ".paj": ("Pajek", "pajek:read_pajek"),
}
EMPTY = "empty"
_REFUSED = {
    **dict.fromkeys((".pkl", ".pickle", ".gpickle"), "a pickle can run code, so it is never read; save it as GraphML"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "spreadsheets are not read; save it as CSV"),
}


class Parsed(NamedTuple):
    """Edges and where they came from. `files` and `paths` have an entry for each graph, or one for all."""

    edges: Edges
    files: list[int]
    paths: list[str]
    format: str  # This says how the file was understood, for people.
    timed: bool = False  # It has a time column.

    @property
    def form(self) -> str:
        return self.format


@dataclass
class Parser:
    """A parser of files. `square` is the format of a text file that could be a tiny matrix or a short edge list."""

    options: ReadOptions
    square: str | None = None
    skipped: list[str] = field(default_factory=list)

    def files(self, contents: Iterable[tuple[int, Source, bytes]]) -> Iterator[Parsed]:
        waiting = SmallFiles(self.options)

        def flush() -> Iterator[Parsed]:
            files, layout, edges = waiting.parse()
            if edges is None or layout is None:
                for number, source, content in files:
                    yield from self._file(number, source, content)
            else:
                yield text_parsed(edges, [file[0] for file in files], [file[1].shown for file in files], layout)

        for file in chain.from_iterable(map(self._members, contents)):
            if not waiting.takes(*file):
                yield from flush()
                yield from self._file(*file, waiting)
            elif waiting.is_full:
                yield from flush()
        yield from flush()

    def blocks(
        self, number: int, source: Source, layout: Layout, blocks: Iterable[bytes], counted: bool
    ) -> Iterator[Parsed]:
        """Parse blocks of whole lines. With `counted`, they start at the top of the file and errors give the row."""
        lines = 0
        for block in blocks:
            body, top = without_top(block, layout)
            with naming(source.shown, lines + top if counted else None):
                edges = parse_block(body, layout, self.options, source.partitions)
                guessed = not (layout.headed or self.options.columns)
                if guessed and edges.weights is not None and len(edges.weights) and looks_like_times(edges.weights):
                    raise InputError(
                        "its third column looks like Unix times; say what it is with --columns source,target,time "
                        "(and --window 1d), --columns source,target,weight or --columns source,target"
                    )
            yield text_parsed(edges, [number], [source.shown], layout)
            lines += block.count(b"\n") if counted else 0

    def rows(
        self,
        number: int,
        source: Source,
        batches: Iterable[pa.RecordBatch],
        counted: bool,
        schema: pa.Schema | None = None,
    ) -> Iterator[Parsed]:
        rows = 0
        for batch in batches:
            with naming(source.shown, rows if counted else None):
                roles = table_roles(batch.schema, self.options, source.partitions)
                edges = batch_edges(batch, roles, self.options, source.partitions)
            described = f"table: {describe(roles, (schema or batch.schema).names)}"
            yield Parsed(edges, [number], [source.shown], described, "time" in roles)
            rows += len(batch)

    def _members(self, file: tuple[int, Source, bytes]) -> Iterator[tuple[int, Source, bytes]]:
        number, source, content = file
        if split_name(source.path).extension not in ARCHIVES:
            yield file
            return
        include = member_patterns(source.path, self.options.include)
        for path, member in archive_members(content, source.shown):
            if not is_wanted(path, include):
                self.skipped.append(path)
            elif member is None or split_name(path).extension in ARCHIVES:
                kind = "a link" if member is None else "an archive"
                raise InputError(f"{source.shown}/{path} is {kind} within an archive; unpack the outer one first")
            else:
                yield number, Source(f"{source.path}/{path}", len(member)), member

    def _file(self, number: int, source: Source, content: bytes, waiting: SmallFiles | None = None) -> Iterator[Parsed]:
        name, extension = source.shown, split_name(source.path).extension
        if extension in _REFUSED:
            raise InputError(f"{name}: {_REFUSED[extension]}")
        if not content:
            yield empty_file(number, source)
        elif extension in PARQUET or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
            yield from self._parquet(number, source, unpacked(content, name))
        elif extension in FORMATS and not (extension == ".mat" and b"\0" not in opened(content, name).read(256)):
            format_name, reader = FORMATS[extension]
            content = unpacked(content, name)
            with naming(name):
                if self.options.window:
                    raise InputError("--window needs a table of events, with a time column")
                for edges in pkgutil.resolve_name(f"graphdist.readers.formats.{reader}")(content, self.options):
                    yield Parsed(edges, [number], [name], format_name)
        else:
            yield from self._text(number, source, content, waiting)

    def _parquet(self, number: int, source: Source, content: bytes) -> Iterator[Parsed]:
        file = open_parquet(arrow_reader(content), source.shown)
        # Runs of one value take almost no room, so a row is counted as one byte.
        check_expansion(source.shown, len(content), file.metadata.num_rows)
        with naming(source.shown):
            columns = needed_columns(file.schema_arrow, self.options, source.partitions)
        batches: Iterable[pa.RecordBatch] = parquet_batches(file, source.shown, columns)
        if not file.metadata.num_rows:
            batches = [pa.RecordBatch.from_pylist([], file.schema_arrow)]
        yield from self.rows(number, source, batches, True, file.schema_arrow)

    def _text(self, number: int, source: Source, content: bytes, waiting: SmallFiles | None) -> Iterator[Parsed]:
        name = source.shown
        blocks = line_blocks(opened(content, name), name)
        first = next(blocks, b"")
        with naming(name):
            sample = head_sample(first)
            kind = text_form(sample, source, self.options, self.square) if sample.rows else None
            layout = edge_layout(sample, self.options, source.partitions) if kind == "edges" else None
        if layout:
            yield from self.blocks(number, source, layout, chain([first], blocks), counted=True)
            if waiting:
                waiting.expect(layout, source, content)
        elif kind:
            content = unpacked(content, name)
            with naming(name):
                yield Parsed(text_matrix(content, sample, self.options), [number], [name], "matrix as text")
        elif next(blocks, None):
            raise InputError(f"{name} has only blank lines and comments in its first {len(first) >> 20} MB")
        else:
            yield empty_file(number, source)


def head_sample(block: bytes) -> Sample:
    """Sample the start of a block of whole lines, or all of it if the start holds too few rows."""
    if block.isspace():
        return sample_of(b"")
    end = block.find(b"\n", HEAD_BYTES) + 1
    sample = sample_of(block[:end] if end else block)
    return sample if len(sample.rows) > 2 or not end else sample_of(block)


def empty_file(number: int, source: Source) -> Parsed:
    return Parsed(Edges.of_one_graph(pa.array([], pa.string())), [number], [source.shown], EMPTY)


def text_parsed(edges: Edges, files: list[int], paths: list[str], layout: Layout) -> Parsed:
    return Parsed(edges, files, paths, layout.describe(), "time" in layout.roles)


@contextmanager
def naming(name: str, rows_before: int | None = 0) -> Iterator[None]:
    """Put the file's name, and the row if it is known, in front of what is wrong with it."""
    try:
        yield
    except BadRow as bad:
        raise bad.within(name, rows_before) from None
    except (InputError, TooLargeError) as error:
        raise type(error)(f"{name}: {error}") from None
