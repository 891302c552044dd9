"""A full matrix that is centred and scaled only as its cells are read.

Comparing reads each cell once or twice, and touching fresh memory for a scaled copy takes longer than the arithmetic.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.cells import cell_count, diagonal_places
from graphdist.graphs.dense import DenseGraph

_SUMMED_IN_FLOAT32 = 4096  # squares at a time, which keeps the error of their sum below a millionth


@dataclass(slots=True)
class StandardCells:
    """The values (cell − mean) · scale, with 0 on the diagonal. NumPy takes this, or a slice of it, as an array."""

    cells: NDArray[np.float32]
    mean: np.float32
    scale: np.float32
    n: int
    directed: bool
    start: int = 0  # where these cells begin among all of the graph's

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, part: slice) -> StandardCells:
        return StandardCells(self.cells[part], self.mean, self.scale, self.n, self.directed, self.start + part.start)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float32]:
        values = self.cells - self.mean
        values *= self.scale
        values[_diagonal_within(self.n, self.directed, self.start, len(values))] = 0
        return values


class StandardGraph(DenseGraph):
    """A graph whose off-diagonal cells have mean 0 and, over the whole matrix, length 1."""

    unread: StandardCells

    def __init__(self, unread: StandardCells) -> None:
        vars(self).update(n=unread.n, directed=unread.directed, side=unread.n, unread=unread)

    @cached_property
    def cells(self) -> NDArray[np.float32]:  # type: ignore[override]
        return np.asarray(self.unread)


def standardised(graph: DenseGraph) -> StandardGraph | None:
    """Centre and scale a graph that has no loops. Return None if float32 cannot hold the squares of its cells."""
    cells, n, directed = graph.all_cells(), graph.n, graph.directed
    with np.errstate(all="ignore"):
        mean = cells.sum() / np.float32(cell_count(n, directed) - n)
        centred = cells - mean
        centred[diagonal_places(n, directed)] = 0
        whole = len(centred) // _SUMMED_IN_FLOAT32 * _SUMMED_IN_FLOAT32
        pieces, rest = centred[:whole].reshape(-1, _SUMMED_IN_FLOAT32), centred[whole:]
        squares = float(np.vecdot(pieces, pieces).sum(dtype=np.float64) + rest @ rest)
    if not 1e-20 < squares < 1e30:
        return None
    scale = np.float32((squares if directed else 2 * squares) ** -0.5)
    return StandardGraph(StandardCells(cells, mean, scale, n, directed))


@lru_cache(maxsize=1024)
def _diagonal_within(n: int, directed: bool, start: int, length: int) -> NDArray[np.intp]:
    places = diagonal_places(n, directed) - start
    return places[(places >= 0) & (places < length)]
