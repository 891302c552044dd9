"""What every reader gives: the edges of some graphs, on node numbers of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import GraphdistError, InputError


class Direction(IntEnum):
    """What a file says of its own direction."""

    LISTED = 0  # an edge list says nothing
    EITHER = 1  # it has no edge between two nodes
    SYMMETRIC = 2  # each edge is given once and goes both ways
    DIRECTED = 3
    UPPER = 4  # a matrix with its lower triangle empty: right as it stands, directed or not
    LOWER = 5
    MIXED = 6  # of a graph in several files, some SYMMETRIC and some DIRECTED


class Diagonal(IntEnum):
    """What a matrix has on its diagonal. Runs store these numbers."""

    EMPTY = 0
    LOOPS = 1
    # These three are left out when the matrix is read.
    ONES = 2
    SELF_CORRELATION = 3  # ones, in a matrix of fractions between -1 and 1
    UNDEFINED = 4  # NaN or infinite


@dataclass(frozen=True)
class Edges:
    """Rows of edges, grouped by graph: graph i has `counts[i]` rows here, and may have more in other Edges.

    Repeated pairs have not been merged yet. Matrices that will be stored as DenseGraphs have `cells` and no rows.
    """

    graphs: pa.Array  # names; a null stands for the file itself
    counts: NDArray[Any]
    nodes: pa.Array  # the id of each node number; null for a number that is not used
    sources: NDArray[Any]
    targets: NDArray[Any]
    weights: NDArray[np.float64] | None = None
    labels: pa.Array | None = None
    direction: Direction = Direction.LISTED
    stacked: bool = False  # the graphs' names hold only within their file
    detail: str = ""  # which variable or attribute was read, for people
    times: NDArray[np.int64] | None = None  # of events, in microseconds
    later: tuple[int, int] = (0, 0)  # about the events that --until left out
    # Of matrices only:
    diagonal: Diagonal | None = None
    positional: bool = False  # the nodes have no names, and are known by their place
    counts_from_one: bool = False  # the file's own format numbers the rows from 1
    lacking: tuple[str, ...] = ()  # the nodes that --missing drop-nodes leaves out
    cells: NDArray[np.float32] | None = None  # a row for each graph; the square if DIRECTED, else the triangle

    @classmethod
    def of_one_graph(
        cls,
        nodes: pa.Array,
        sources: Any = (),
        targets: Any = (),
        weights: NDArray[np.float64] | None = None,
        direction: Direction = Direction.EITHER,
        **others: Any,
    ) -> Edges:
        ends = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        return cls(unnamed(1), np.array([len(ends[0])]), nodes, *ends, weights, None, direction, **others)


@lru_cache(maxsize=4)
def unnamed(graphs: int) -> pa.Array:
    return pa.nulls(graphs, pa.string())


class BadRow(InputError):
    """A row that cannot be read. The caller that knows the file adds its name to the message."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(f"row {row + 1}: {cause}")
        self.row, self.cause = int(row), cause

    def within(self, name: str, rows_before: int | None) -> InputError:
        place = "" if rows_before is None else f", row {rows_before + self.row + 1}"
        return InputError(f"{name}{place}: {self.cause}")


@contextmanager
def library_reading(form: str) -> Iterator[None]:
    """Turn whatever another library's parser raises on a damaged file into an InputError."""
    try:
        yield
    except GraphdistError:
        raise
    except Exception as error:
        raise InputError(f"cannot read it as {form}: {str(error)[:200]}") from None


def number_names(numbers: NDArray[Any]) -> pa.Array:
    # Unlike pa.array, this does not make Arrow import pandas, which takes 0.3 s.
    content = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, content]).cast(pa.string())
