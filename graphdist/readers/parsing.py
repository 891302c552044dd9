"""Parse the bytes of files into Edges. Both engines run this parser."""

import io
import pkgutil
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import IO, Any

import numpy as np
import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.compression import archive_members, decompressed, joined, read_whole, recoded
from graphdist.readers.edges import BadRow, Direction, Edges
from graphdist.readers.files import ARCHIVES, Source, is_wanted, member_patterns, split_name
from graphdist.readers.formats.parquet import batch_columns, needed_columns, open_parquet, parquet_batches, table_roles
from graphdist.readers.formats.table import PARQUET, SIGNATURE_BYTES, WORKBOOK, Format, recognise
from graphdist.readers.formats.workbook import chosen_sheets
from graphdist.readers.limits import check_expansion
from graphdist.readers.matrix_runs import MatrixFile, read_in_runs
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsed import Parsed, naming, with_detail
from graphdist.readers.remarks import NotAGraph, Remarks
from graphdist.readers.rules.bad_rows import readable_edges
from graphdist.readers.rules.columns import Roles, describe, listing
from graphdist.readers.rules.matrices import SquareMatrix
from graphdist.readers.text.delimited import line_blocks, looks_like_times, parse_block, without_top
from graphdist.readers.text.layout import UNNAMED_COLUMN, Layout, edge_layout
from graphdist.readers.text.lines import DELIMITERS, head_sample
from graphdist.readers.text.matrix import plain_matrix, text_form, text_graphs
from graphdist.readers.text.side_files import refuse_side_table
from graphdist.readers.text.small_files import File, SmallFiles
from graphdist.storage.parquet import arrow_reader

type _Parts = Iterator[Parsed | MatrixFile]

EMPTY = "empty"
_TEXT_MATRIX = "matrix as text"
_BAD_ROWS_SHOWN = 3
_ONE_AT_A_TIME = threading.Lock()


@dataclass
class Parser:
    """A parser of files. `square` is the format of a text file that could be a tiny matrix or a short edge list."""

    options: ReadOptions
    square: str | None = None
    skipped: list[str] = field(default_factory=list)

    def files(self, contents: Iterable[File]) -> Iterator[Parsed]:
        return read_in_runs(self._files(contents), self.options)

    def _files(self, contents: Iterable[File]) -> _Parts:
        waiting = SmallFiles(self.options)

        def flush() -> _Parts:
            files, layout, edges = waiting.parse()
            if edges is None or layout is None:
                for file in files:
                    yield from self._file(*file)
            else:
                yield _text_parsed(edges, [file[0] for file in files], [file[1].shown for file in files], layout)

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
        lines, previous = 0, b""
        for block in blocks:
            lines += previous.count(b"\n") if counted else 0
            body, top = without_top(previous := block, layout)
            rows_before = lines + top if counted else None
            with naming(source.shown, rows_before):
                edges, skipped = parse_block(body, layout, self.options, source.partitions)
                guessed = not (layout.headed or self.options.columns)
                if guessed and edges.weights is not None and len(edges.weights) and looks_like_times(edges.weights):
                    raise InputError(
                        "its third column looks like Unix times; say what it is with --columns source,target,time "
                        "(and --window 1d), --columns source,target,weight or --columns source,target"
                    )
            parsed = _text_parsed(edges, [number], [source.shown], layout)
            yield parsed._replace(remarks=_bad_rows(skipped, source, rows_before))

    def rows(
        self,
        number: int,
        source: Source,
        batches: Iterable[pa.RecordBatch],
        counted: bool,
        schema: pa.Schema | None = None,
        format_name: str = "table",
    ) -> Iterator[Parsed]:
        """Parse the batches of an edge table. `schema` is that of the whole table, if they lack some of its columns."""
        rows = 0
        for batch in batches:
            with naming(source.shown, rows if counted else None):
                roles = table_roles(batch.schema, self.options, source.partitions)
                edges, skipped = readable_edges(batch_columns(batch, roles, source.partitions), self.options)
            described = f"{format_name}: {_described(roles, (schema or batch.schema).names, edges)}"
            remarks = _bad_rows(skipped, source, rows if counted else None)
            yield Parsed(edges, [number], [source.shown], described, "time" in roles, remarks)
            rows += len(batch)

    def _members(self, file: File) -> Iterator[File]:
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

    def _file(self, number: int, source: Source, content: bytes, waiting: SmallFiles | None = None) -> _Parts:
        if not content:
            yield empty_file(number, source)
            return
        name = source.shown
        stream = decompressed(content, name)
        found = recognise(source.path, stream.peek(SIGNATURE_BYTES) if stream else content)
        if found and found.advice:
            raise InputError(f"{name}: {found.refusal}")
        encoding = None if found and found.binary else self.options.encoding
        decoded = recoded(stream or io.BytesIO(content), name, encoding) if stream or encoding else None
        try:
            if not found:
                yield from self._text(number, source, decoded or content, waiting)
                return
            content = read_whole(decoded, name) if decoded else content
            if found is PARQUET:
                yield from self._parquet(number, source, content)
            elif found is WORKBOOK:
                yield from self._workbook(number, source, content)
            else:
                yield from self._declared(number, source, content, found)
        except NotAGraph:
            if source.named:
                raise
            self.skipped.append(source.path.rpartition("/")[2])
            yield _no_graphs(number, source)

    def _declared(self, number: int, source: Source, content: bytes, found: Format) -> _Parts:
        """Parse a file of a format that has its own reader."""

        def parts() -> Iterator[Any]:
            with naming(source.shown):
                read = pkgutil.resolve_name(f"graphdist.readers.formats.{found.reader}")(content, self.options)
                if found.holds_gil:
                    with _ONE_AT_A_TIME:
                        read = list(read)
                yield from read

        for is_table, run in groupby(parts(), lambda part: isinstance(part, pa.RecordBatch)):
            if is_table:
                yield from self.rows(number, source, run, counted=True, format_name=found.name)
            elif self.options.window:
                raise InputError(f"{source.shown}: --window needs a table of events, with a time column")
            else:
                for part in run:
                    if isinstance(part, SquareMatrix):
                        yield MatrixFile(part, number, source, found.name)
                    else:
                        yield Parsed(part, [number], [source.shown], with_detail(found.name, part))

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

    def _workbook(self, number: int, source: Source, content: bytes) -> Iterator[Parsed]:
        """Parse each sheet as a text file. If only one sheet holds graphs, it stands for the whole workbook."""
        with naming(source.shown):
            chosen, notes = chosen_sheets(content, self.options.sheet)
        advice = f"choose among the sheets {listing(list(chosen))} with --sheet"
        read: dict[str, list[Parsed]] = {}
        for title, text in chosen.items():
            # With an extension, a dot in the title stays part of the graph's id.
            sheet = source._replace(path=f"{source.path}/{title}.sheet", named=bool(self.options.sheet))
            try:
                read[title] = list(read_in_runs(self._text(number, sheet, text), self.options))
            except InputError as error:
                if len(chosen) == 1:
                    raise
                if not isinstance(error, NotAGraph):
                    raise InputError(f"{error}; or {advice}") from None
                notes.append(title)
        if chosen and not read:
            raise NotAGraph(f"{source.shown}: none of its sheets holds edges or a matrix")
        if len({UNNAMED_COLUMN.format(1) in parts[0].format for parts in read.values()}) > 1:
            raise InputError(f"{source.shown}: only some sheets have a header, so the others may be notes; {advice}")
        self.skipped += [f"sheet {title}" for title in notes]
        for title, parts in read.items():
            for part in parts:
                described = f"Excel, sheet {title}: {part.format.partition(': ')[2] or 'matrix'}"
                yield part._replace(paths=part.paths if len(read) > 1 else [source.shown], format=described)
        if not chosen:
            yield empty_file(number, source)

    def _text(self, number: int, source: Source, text: bytes | IO[bytes], waiting: SmallFiles | None = None) -> _Parts:
        name = source.shown
        blocks = line_blocks(io.BytesIO(text) if isinstance(text, bytes) else text, name)
        first, second = next(blocks, b""), None if isinstance(text, bytes) else next(blocks, None)
        blocks = chain([second], blocks) if second else blocks
        with naming(name):
            # Sampling a wide matrix would cost more than reading it.
            plain = None if second else plain_matrix(text if isinstance(text, bytes) else first, source, self.options)
        if plain:
            yield MatrixFile(plain, number, source, _TEXT_MATRIX)
            return
        with naming(name):
            sample = head_sample(first)
            if sample.rows:
                refuse_side_table(sample, source, self.options)
            kind = text_form(sample, source, self.options, self.square) if sample.rows else None
            layout = edge_layout(sample, self.options, source.partitions) if kind == "edges" else None
        if layout:
            yield from self.blocks(number, source, layout, chain([first], blocks), counted=True)
            if waiting:
                waiting.expect(layout, source, first)
        elif kind:
            content = text if isinstance(text, bytes) else joined(chain([first], blocks), name)
            with naming(name):
                for edges in text_graphs(content, sample, self.options):
                    yield Parsed(edges, [number], [name], with_detail(_TEXT_MATRIX, edges))
        elif next(blocks, None):
            raise InputError(f"{name} has only blank lines and comments in its first {len(first) >> 20} MB")
        else:
            yield empty_file(number, source)


def empty_file(number: int, source: Source) -> Parsed:
    return Parsed(Edges.of_one_graph(pa.array([], pa.string())), [number], [source.shown], EMPTY)


def _no_graphs(number: int, source: Source) -> Parsed:
    no_names, no_rows = pa.array([], pa.string()), np.zeros(0, np.int32)
    edges = Edges(no_names, no_rows, no_names, no_rows, no_rows)
    return Parsed(edges, [number], [source.shown], "")


def _text_parsed(edges: Edges, files: list[int], paths: list[str], layout: Layout) -> Parsed:
    described = f"text with {DELIMITERS[layout.delimiter]}: {_described(layout.roles, layout.names, edges)}"
    described += f"; declared {layout.declared}" if layout.declared else ""
    return Parsed(edges, files, paths, described, "time" in layout.roles)


def _described(roles: Roles, names: Sequence[str], edges: Edges) -> str:
    # Only its values show whether a column called Type gives the direction.
    unused = "direction" if edges.direction == Direction.LISTED else ""
    return describe({role: name for role, name in roles.items() if role != unused}, names)


def _bad_rows(skipped: Sequence[BadRow], source: Source, rows_before: int | None) -> Remarks:
    examples = tuple(str(bad.within(source.shown, rows_before)) for bad in skipped[:_BAD_ROWS_SHOWN])
    return Remarks(bad_rows=len(skipped), examples=examples)
