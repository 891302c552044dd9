"""The read stage chooses a scan for each file, and runs the tasks that parse the files into fragments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist import errors
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.errors import GraphdistError, InputError
from graphdist.graphs.binary import binary_bytes, binary_values
from graphdist.ingest.fragments import FRAGMENT, Note, fragment, regrouped, remark
from graphdist.ingest.logs.parsing import Findings, finished_blocks, finished_files, fragment_rows
from graphdist.readers.files import ARCHIVES, Source, split_name
from graphdist.readers.formats.parquet import needed_columns, open_parquet, parquet_batches
from graphdist.readers.formats.table import PARQUET, recognise
from graphdist.readers.heads import refuse_hidden_header, split_layout, square_format
from graphdist.readers.limits import check_whole
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsed import naming
from graphdist.readers.parsing import Parser, empty_file
from graphdist.readers.scan import CONTENT, FILE, Scan
from graphdist.readers.text.delimited import line_blocks
from graphdist.readers.text.layout import Layout
from graphdist.readers.text.lines import HEAD_BYTES
from graphdist.storage.routing import reaches

type Pieces = Iterator[tuple[int, pa.RecordBatch]]
# For each file of a live log, this says whether a last line with no line end is surely still being written.
type Unended = Mapping[int, bool] | None

# A larger table is read in parallel.
SPLIT_BYTES = 16 << 20
# Spark hands Python the rows of a Parquet file far more slowly than one task reads them from its bytes.
_SPARK_PARQUET_SHARE = 4
_FEW_FILES = 8
_LOCATED_BYTES = 4 << 30


class ReadPlan:
    """A plan for reading some files, made from the first bytes of a few of them."""

    def __init__(
        self, engine: Engine, sources: Mapping[int, Source], options: ReadOptions, unended: Unended = None
    ) -> None:
        self._unended = unended
        self._engine, self._store, self._sources, self._options = engine, engine.store, sources, options
        self._layouts: dict[int, Layout] = {}
        self._kinds = {number: self._kind(number, source) for number, source in sources.items()}

    def fragments(self) -> Data:
        engine, sources, options, layouts = self._engine, self._sources, self._options, self._layouts
        refuse_hidden_header(self._store, list(sources.values()), options)
        square = square_format(self._store, list(sources.values()), options)
        chosen: dict[str, dict[int, Source]] = {kind: {} for kind in ("empty", "bytes", "lines", "parquet")}
        for number, kind in self._kinds.items():
            chosen[kind][number] = sources[number]
        # Spark skips empty files.
        empty = [fragment(empty_file(number, source)) for number, source in chosen["empty"].items()]
        parts = [engine.from_batches([pa.concat_batches(empty)] if empty else [], FRAGMENT)]
        if files := chosen["bytes"]:
            parts.append(
                _parsed(engine, Scan("bytes", files), partial(_from_bytes, files, self._unended), options, square)
            )
        if files := chosen["lines"]:
            parts.append(
                _parsed(engine, Scan("lines", files), partial(_from_lines, files, layouts, self._unended), options)
            )
        for files in _alike(chosen["parquet"]):
            scan = Scan("parquet", files, partial(_columns_of, next(iter(files.values())), options))
            parts.append(_parsed(engine, scan, partial(_from_rows, files), options))
        return engine.union(parts if empty or len(parts) == 1 else parts[1:])

    def check(self, notes: Sequence[Note]) -> None:
        """Raise the first problem that a task met, and make sure that the engine skipped no file."""
        for note in notes:
            if note.problem:
                self._raise_problem(note)
        for number in self._sources.keys() - {number for note in notes for number in note.files}:
            source = self._sources[number]
            if split_name(source.path).extension in ARCHIVES:
                raise InputError(f"there is no file to read in {source.shown}")
            if source.path.rpartition("/")[2].startswith(("_", ".")):
                raise InputError(f"Spark does not read {source.shown}, as its name begins with _ or a dot; rename it")
            raise InputError(f"nothing could be read from {source.shown}")

    def _raise_problem(self, note: Note) -> None:
        """Raise a task's error. A split file is read again from its start, to find the number of the bad row."""
        assert note.problem
        parser = Parser(self._options)
        for number in note.files:
            source, kind = self._sources[number], self._kinds[number]
            if source.size > _LOCATED_BYTES:
                break
            with self._store.fetch(source.path) as path, path.open("rb") as stream:
                if kind == "lines":
                    parts = parser.blocks(
                        number, source, self._layouts[number], line_blocks(stream, source.shown), True
                    )
                else:
                    file = open_parquet(path, source.shown)
                    columns = _columns_of(source, self._options, file.schema_arrow)
                    parts = parser.rows(number, source, parquet_batches(file, source.shown, columns), True)
                for _ in parts:
                    pass
        raise getattr(errors, note.problem[0], InputError)(note.problem[1])

    def _kind(self, number: int, source: Source) -> str:
        if source.size <= SPLIT_BYTES:
            return "bytes" if source.size else "empty"
        _, extension, compression = split_name(source.path)
        if not compression and extension not in ARCHIVES:
            head = self._store.read(source.path, 16 * HEAD_BYTES)
            found = recognise(source.path, head)
            if found is PARQUET:
                whole = not reaches(source.path) and source.size <= _SPARK_PARQUET_SHARE * SPLIT_BYTES
                return "bytes" if whole else "parquet"
            with naming(source.shown):
                if found and found.advice:
                    raise InputError(found.refusal)
                if not found and (layout := split_layout(source, head, self._options)):
                    self._layouts[number] = layout
                    return "lines"
        check_whole(source.shown, source.size)
        return "bytes"


def table_fragments(engine: Engine, data: Data, options: ReadOptions) -> Data:
    def read(batches: Batches) -> Batches:
        parsed = Parser(options).rows(0, Source("the edge table", 0), regrouped(batches), counted=False)
        return fragment_rows(parsed)

    return engine.map(data, read, FRAGMENT)


def _parsed(
    engine: Engine,
    scan: Scan,
    parse: Callable[[Parser, Pieces], Findings],
    options: ReadOptions,
    square: str | None = None,
) -> Data:
    split = scan.kind != "bytes"

    def read(batches: Batches) -> Batches:
        parser = Parser(options, square)
        current: list[int] = []

        def pieces() -> Pieces:
            for batch in batches:
                for number, piece in _by_file(batch) if split else [(0, batch)]:
                    current[:] = [number] if split else []
                    yield number, piece

        try:
            yield from fragment_rows(parse(parser, pieces()))
        except GraphdistError as error:
            yield remark(Note(current, problem=(type(error).__name__, str(error))))
        if parser.skipped:
            yield remark(Note(skipped=parser.skipped))

    return engine.map(engine.scan(scan), read, FRAGMENT)


def _alike(files: Mapping[int, Source]) -> list[dict[int, Source]]:
    """Group Parquet files into scans, which have one schema each. Only many files are taken for one table."""
    groups: dict[object, dict[int, Source]] = {}
    for number, source in files.items():
        groups.setdefault(number if len(files) <= _FEW_FILES else tuple(source.partitions), {})[number] = source
    return list(groups.values())


def _by_file(batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
    numbers = batch[FILE].to_numpy()
    if len(numbers):
        changes = [] if numbers.min() == numbers.max() else (np.flatnonzero(np.diff(numbers)) + 1).tolist()
        for start, stop in pairwise([0, *changes, len(numbers)]):
            yield int(numbers[start]), batch.slice(start, stop - start).drop_columns([FILE])


def _from_bytes(files: Mapping[int, Source], unended: Unended, parser: Parser, pieces: Pieces) -> Findings:
    contents = (
        (number, files[number], _content(files[number], content) if unended is None else content.tobytes())
        for _, batch in pieces
        for number, content in zip(batch[FILE].to_pylist(), binary_values(batch[CONTENT]), strict=True)
    )
    return parser.files(contents) if unended is None else finished_files(parser.files, contents, unended)


def _content(source: Source, content: NDArray[np.uint8]) -> bytes:
    """Copy a file out of its batch, unless it is a NumPy array, whose reader needs only a view."""
    is_array = source.path.endswith(".npy") and content[:6].tobytes() == b"\x93NUMPY"
    return cast(bytes, content.data) if is_array else content.tobytes()


def _from_lines(
    files: Mapping[int, Source], layouts: Mapping[int, Layout], unended: Unended, parser: Parser, pieces: Pieces
) -> Findings:
    for number, run in groupby(pieces, lambda piece: piece[0]):
        blocks = (_joined(batch[CONTENT]) for batch in regrouped(batch for _, batch in run))
        parse = partial(parser.blocks, number, files[number], layouts[number], counted=False)
        yield from parse(blocks) if unended is None else finished_blocks(parse, number, blocks, unended[number])


def _from_rows(files: Mapping[int, Source], parser: Parser, pieces: Pieces) -> Findings:
    for number, run in groupby(pieces, lambda piece: piece[0]):
        yield from parser.rows(number, files[number], regrouped(batch for _, batch in run), counted=False)


def _columns_of(source: Source, options: ReadOptions, schema: pa.Schema) -> list[str]:
    with naming(source.shown):
        return needed_columns(schema, options, source.partitions)


def _joined(lines: pa.Array) -> bytes:
    return binary_bytes(lines.cast(pa.large_binary()))[0].tobytes()
