"""What the kernels work on: one cell of each graph of a tile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

_PANEL_BYTES = 64 << 20
_GRAPHS_IN_A_CENTRE = 16
_PADDING = 16
_CACHE_VALUES, _FEWEST_ROWS_AT_ONCE = 1 << 16, 16


class Tile(NamedTuple):
    """The first `rows` graphs against the `columns` graphs after them; with no columns, against each other.

    Against each other, only the totals above the diagonal mean anything.
    """

    rows: int
    columns: int = 0

    @property
    def graphs(self) -> int:
        return self.rows + self.columns

    @property
    def first(self) -> slice:
        return slice(0, self.rows)

    @property
    def second(self) -> slice:
        return slice(self.rows, self.graphs) if self.columns else self.first

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns or self.rows

    def sides(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Arrange values with a last axis of graphs so that they broadcast against the totals, for each side."""
        return values[..., self.first, None], values[..., None, self.second]


class PairList(NamedTuple):
    """Some pairs among `graphs` graphs, sorted by `second`. Their totals are a flat array."""

    graphs: int
    first: NDArray[np.int32]
    second: NDArray[np.int32]

    @property
    def shape(self) -> tuple[int]:
        return (len(self.first),)

    def sides(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return values[..., self.first], values[..., self.second]


type Pairs = Tile | PairList


@dataclass(frozen=True)
class DenseStack:
    """A flat float32 vector for each graph. One that is shorter than `length`, or empty, goes on with zeros."""

    vectors: list[NDArray[np.float32]]
    length: int

    def among(self, graphs: NDArray[Any]) -> DenseStack:
        return DenseStack([self.vectors[graph] for graph in graphs.tolist()], self.length)


@dataclass(frozen=True)
class SparseStack:
    """For each graph, sorted edge keys and their values; no values means that all are 1."""

    keys: list[NDArray[Any]]
    values: list[NDArray[np.float32]]
    first_row: int
    rows: int
    width: int


def panels(
    stacks: Sequence[DenseStack], dtype: DTypeLike, step: int = 1, centred: bool = False
) -> Iterator[NDArray[Any]]:
    """Yield the graphs × columns matrix in pieces of a multiple of `step` columns. Each piece overwrites the last."""
    count = len(stacks[0].vectors) if stacks else 1
    most = max(step, _PANEL_BYTES // (count * np.dtype(dtype).itemsize))
    spans = [-(-stack.length // (-(-stack.length // most) * step)) * step for stack in stacks]
    memory = np.empty(count * (max(spans, default=0) + _PADDING), dtype)
    for stack, span in zip(stacks, spans, strict=True):
        # Rows a power of two apart would fight for the same cache lines.
        stride = span + _PADDING * (span % 256 == 0)
        for start in range(0, stack.length, span):
            panel = memory[: count * stride].reshape(count, stride)[:, : min(span, stack.length - start)]
            parts = stack.vectors if span >= stack.length else [own[start : start + span] for own in stack.vectors]
            _fill(panel, parts, centred)
            yield panel


def whole_matrix(stacks: Sequence[DenseStack]) -> NDArray[np.float32]:
    """Return the graphs × columns matrix in one piece, centred."""
    bounds = np.cumsum([0, *(stack.length for stack in stacks)])
    matrix = np.empty((len(stacks[0].vectors), bounds[-1]), np.float32)
    for stack, (start, stop) in zip(stacks, pairwise(bounds), strict=True):
        _fill(matrix[:, start:stop], stack.vectors, centred=True)
    return matrix


def _fill(panel: NDArray[Any], parts: list[NDArray[np.float32]], centred: bool) -> None:
    centre = np.zeros(panel.shape[1], panel.dtype)
    if centred:
        # The count is a power of two, so whole numbers are centred without rounding.
        for sampled in range(_GRAPHS_IN_A_CENTRE):
            part = parts[(2 * sampled + 1) * len(parts) // (2 * _GRAPHS_IN_A_CENTRE)]
            centre[: len(part)] += part
        centre /= _GRAPHS_IN_A_CENTRE
    step = _CACHE_VALUES // len(centre)
    if step >= _FEWEST_ROWS_AT_ONCE and sum(map(len, parts)) == panel.size:  # short rows are copied many to a call
        for start in range(0, len(parts), step):
            rows = np.concatenate(parts[start : start + step]).reshape(-1, len(centre))
            np.subtract(rows, centre, out=panel[start : start + step])
        return
    for row, part in zip(panel, parts, strict=True):
        if len(part) < len(row):
            row[len(part) :] = -centre[len(part) :]
        if centred:
            np.subtract(part, centre[: len(part)], out=row[: len(part)])
        else:
            row[: len(part)] = part
