"""What every reader gives: the edges of some graphs, on node numbers of their own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import GraphdistError, InputError


class Direction(IntEnum):
    """What a file says of its own direction."""

    LISTED = 0  # an edge list says nothing
    TRIANGLE = 1  # a matrix with one triangle empty: right as it stands, either way
    SYMMETRIC = 2  # each edge is given once and goes both ways
    DIRECTED = 3


@dataclass(frozen=True)
class Edges:
    """Rows of edges, grouped by graph: graph i has `counts[i]` rows here, and may have more in other Edges.

    Repeated pairs have not been merged yet.
    """

    graphs: pa.Array  # names; a null stands for the file itself
    counts: NDArray[Any]
    nodes: pa.Array  # the id of each node number; null for a number that is not used
    sources: NDArray[Any]
    targets: NDArray[Any]
    weights: NDArray[np.float64] | None = None
    labels: pa.Array | None = None
    direction: Direction = Direction.LISTED
    positional: bool = False  # the nodes have no names, and are known by their place in a matrix

    @property
    def positions(self) -> int | None:
        """The size of the matrix, if its nodes have no names."""
        return len(self.nodes) if self.positional else None

    @classmethod
    def of_one_graph(
        cls,
        nodes: pa.Array,
        sources: Any = (),
        targets: Any = (),
        weights: NDArray[np.float64] | None = None,
        direction: Direction = Direction.TRIANGLE,
        positional: bool = False,
    ) -> Edges:
        ends = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        return cls(
            pa.nulls(1, pa.string()), np.array([len(ends[0])]), nodes, *ends, weights, None, direction, positional
        )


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
    return pa.array(numbers).cast(pa.string())


def present(columns: Sequence[NDArray[Any]], size: int) -> NDArray[np.bool_]:
    """Mark the numbers below `size` that occur. A sample often shows that all do, and spares the full pass."""
    seen = np.zeros(size, np.bool_)
    stride = len(columns[0]) // (12 * size + 1)
    for step in (stride, 1) if stride > 1 else (1,):
        for column in columns:
            seen[column[::step].astype(np.intp)] = True
        if step > 1 and seen.all():
            break
    return seen
