"""The rules that turn an adjacency matrix into edges, for files and for arrays in memory alike."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.readers.edges import Direction, Edges, number_names
from graphdist.readers.limits import check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import MISSING_FIX

# Of the larger of two mirrored cells: single precision, or six printed digits.
_ROUNDING = 1e-5
# Of the largest cell, for values that are rounding noise around zero.
_NOISE = 1e-12


def matrix_edges(matrix: Any, options: ReadOptions, names: Sequence[str] | None = None) -> Edges:
    """The edges of a dense or SciPy sparse matrix, with what its shape says of direction.

    A symmetric matrix gives its lower triangle, or if it is symmetric only up to rounding, that of its mean with its
    transpose. A constant diagonal of ones, NaN or infinity is dropped.
    """
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, and this is {'×'.join(map(str, matrix.shape)) or 'a number'}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"an adjacency matrix holds real numbers, and this holds {matrix.dtype}")
    n = matrix.shape[0]
    check_nodes("the matrix", n)
    if names is not None and len(set(names)) < n:
        raise InputError(f"two nodes are called {Counter(names).most_common(1)[0][0]}; give each its own name")
    nodes = _positions(n) if names is None else pa.array(names, pa.string())
    rows, columns, values = _cells(matrix)
    on_diagonal = rows == columns
    if np.count_nonzero(on_diagonal) == n and _is_filler(values[on_diagonal]):
        rows, columns, values = rows[~on_diagonal], columns[~on_diagonal], values[~on_diagonal]
    if not (finite := np.isfinite(values)).all():
        if options.missing == "error":
            node = nodes[int(np.bincount(np.r_[rows[~finite], columns[~finite]]).argmax())]
            raise InputError(f"node {node} has weights that are empty, NaN or infinite; {MISSING_FIX}")
        rows, columns, values = rows[finite], columns[finite], values[finite]
    lower, upper = np.flatnonzero(rows > columns), np.flatnonzero(rows < columns)
    direction = Direction.DIRECTED if len(lower) and len(upper) else Direction.TRIANGLE
    if direction == Direction.DIRECTED and not options.directed:
        below = rows[lower] * n + columns[lower], values[lower]
        if mean := _mirror_mean(*below, columns[upper] * n + rows[upper], values[upper]):
            loops = np.flatnonzero(rows == columns)
            rows, columns = np.divmod(np.append(mean[0], rows[loops] * (n + 1)), n)
            values, direction = np.append(mean[1], values[loops]), Direction.SYMMETRIC
    weights = None if (values == 1).all() else values
    return Edges.of_one_graph(nodes, rows, columns, weights, direction, positional=names is None)


def as_stack(array: NDArray[Any]) -> NDArray[Any]:
    """Return a 3-D array with its graph axis first. Of a cube, that is the axis whose slices are symmetric."""
    axes = [axis for axis, (a, b) in ((0, array.shape[1:]), (2, array.shape[:2])) if a == b]
    shape = "×".join(map(str, array.shape))
    if len(axes) == 2 and array.dtype.kind in "biuf":
        mirrors = {0: array.transpose(0, 2, 1), 2: array.transpose(1, 0, 2)}
        axes = [axis for axis in axes if np.allclose(array, mirrors[axis], equal_nan=True)][:1]
        if not axes:
            raise InputError(
                f"in a {shape} stack the graph axis may be first or last; give a file or an array for each graph"
            )
    if not axes or not array.size:
        raise InputError(f"a stack is graphs×n×n or n×n×graphs, and this is {shape}")
    return np.moveaxis(array, axes[0], 0)


@lru_cache(maxsize=1)
def _positions(n: int) -> pa.Array:
    return number_names(np.arange(n))


def _cells(matrix: Any) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """The cells that are not zero, row by row."""
    if isinstance(matrix, np.ndarray):
        flat = np.asarray(matrix).ravel()
        places = np.flatnonzero(flat != 0)
        return *np.divmod(places, max(len(matrix), 1)), flat[places].astype(np.float64, copy=False)
    cells = matrix.astype(np.float64).tocoo()
    cells.sum_duplicates()
    cells.eliminate_zeros()
    return cells.row.astype(np.int64), cells.col.astype(np.int64), cells.data


def _is_filler(diagonal: NDArray[np.float64]) -> bool:
    """As in a correlation matrix, where a region with no signal has NaN among the ones, or its Fisher transform."""
    finite = diagonal[np.isfinite(diagonal)]
    # arctanh of a one that is off by rounding is about 18, beside the infinities of the exact ones.
    return bool((np.abs(finite - 1) <= _ROUNDING).all() or (len(finite) < len(diagonal) and (finite > 7).all()))


def _mirror_mean(
    below: NDArray[Any], lower: NDArray[Any], above: NDArray[Any], upper: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The places and values of the mean of two triangles, if they differ by rounding at most."""
    order = np.argsort(above)
    above, upper = above[order], upper[order]
    if not np.array_equal(below, above):
        places = np.union1d(below, above)
        spread = np.zeros((2, len(places)))
        spread[0, np.searchsorted(places, below)], spread[1, np.searchsorted(places, above)] = lower, upper
        below, (lower, upper) = places, spread
    if np.array_equal(lower, upper):
        return below, lower
    sizes = np.maximum(np.abs(lower), np.abs(upper))
    counts = (lower == np.rint(lower)).all() and (upper == np.rint(upper)).all()
    if counts or (np.abs(lower - upper) > _ROUNDING * sizes + _NOISE * sizes.max()).any():
        return None
    return below, lower / 2 + upper / 2
