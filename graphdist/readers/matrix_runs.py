"""Read the matrices of consecutive files as one stack, since the rules' many calls cost more than a small matrix."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphdist.readers.edges import Edges
from graphdist.readers.files import Source
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsed import Parsed, naming, with_detail
from graphdist.readers.rules.matrices import SquareMatrix, alike_edges, matrices_at_once, matrix_edges
from graphdist.readers.rules.origins import atlas_of


class MatrixFile(NamedTuple):
    """A file that has been parsed as far as its one matrix."""

    matrix: SquareMatrix
    number: int
    source: Source
    format: str

    @property
    def kind(self) -> object:
        """All that the files of one stack must share."""
        values, *others = self.matrix
        return values.shape, values.dtype, others, self.format, atlas_of(self.source.shown)


def read_in_runs(parts: Iterable[Parsed | MatrixFile], options: ReadOptions) -> Iterator[Parsed]:
    """Turn the matrix files among the parts into graphs, and keep the order."""
    run: list[MatrixFile] = []
    for part in parts:
        if run and (isinstance(part, Parsed) or part.kind != run[0].kind):
            yield from _read(run, options)
            run = []
        if isinstance(part, Parsed):
            yield part
            continue
        run.append(part)
        if len(run) >= matrices_at_once(len(part.matrix.values)):
            yield from _read(run, options)
            run = []
    yield from _read(run, options)


def _read(run: Sequence[MatrixFile], options: ReadOptions) -> Iterator[Parsed]:
    if len(run) > 1:
        with naming(run[0].source.shown):
            edges = alike_edges([file.matrix.values for file in run], options, run[0].matrix.names)
        if edges:
            yield _parsed(edges, run)
            return
    for file in run:
        with naming(file.source.shown):
            edges = matrix_edges(file.matrix.values, options, file.matrix.names)
        yield _parsed(edges, [file])


def _parsed(edges: Edges, run: Sequence[MatrixFile]) -> Parsed:
    matrix = run[0].matrix
    edges = replace(edges, detail=matrix.detail, counts_from_one=matrix.counts_from_one)
    numbers, paths = [file.number for file in run], [file.source.shown for file in run]
    return Parsed(edges, numbers, paths, with_detail(run[0].format, edges))
