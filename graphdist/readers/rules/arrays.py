"""The graphs that an array holds: a matrix, a stack, flattened matrices, time series or a two-mode table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from math import isqrt
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.graphs.cells import cell_count
from graphdist.readers.edges import Diagonal, Direction, Edges, number_names
from graphdist.readers.limits import check_expansion, check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.matrices import (
    as_stack,
    check_real,
    matrices_at_once,
    matrix_edges,
    shape_text,
    stack_edges,
)
from graphdist.readers.rules.matrix_entries import entries
from graphdist.readers.rules.numbers import MISSING_FIX
from graphdist.readers.rules.rows import SIDES

type Names = Sequence[str] | None


def array_graphs(array: Any, options: ReadOptions, rows: Names = None, columns: Names = None) -> Iterator[Edges]:
    """Read an array, or a list of arrays with one for each graph, as --format and --bipartite say.

    `rows` and `columns` are the names along the last two axes, if there are any.
    """
    is_several = isinstance(array, list) or array.ndim == 3
    if options.format == "vectors":
        return _vectors(np.vstack([np.ravel(vector) for vector in array]) if is_several else array, options, rows)
    if not is_several:
        return iter([one_graph(array, options, rows, columns)])
    if options.format == "timeseries" or options.bipartite:
        return _numbered(one_graph(member, options, rows, columns) for member in array)
    return _numbered(stack_edges(array if isinstance(array, list) else as_stack(array), options, columns))


def is_one_matrix(array: Any, options: ReadOptions) -> bool:
    """Say whether `array_graphs` would take it as one dense adjacency matrix."""
    is_square = isinstance(array, np.ndarray) and array.ndim == 2 and array.shape[0] == array.shape[1]
    return (
        is_square
        and array.dtype.kind in "biuf"
        and options.format not in ("vectors", "timeseries")
        and not options.bipartite
    )


def one_graph(array: Any, options: ReadOptions, rows: Names = None, columns: Names = None) -> Edges:
    """Read an array that holds one graph."""
    if options.format == "timeseries":
        return replace(matrix_edges(_correlations(array), options, columns), detail="correlations of time series")
    if options.format == "vectors":
        return next(_vectors(np.ravel(array), options, None))
    if options.bipartite:
        return _two_mode(array, options, rows, columns)
    return matrix_edges(array, options, columns)


def _numbered(parts: Iterator[Edges], names: Names = None) -> Iterator[Edges]:
    """Name the graphs of a stack, by default after their positions."""
    start = 0
    for edges in parts:
        stop = start + len(edges.counts)
        own = number_names(np.arange(start, stop)) if names is None else pa.array(names[start:stop], pa.string())
        yield replace(edges, graphs=own, stacked=True)
        start = stop


def _correlations(series: Any) -> NDArray[np.float64]:
    """Correlate the columns. A region with no signal gets NaN, for --missing to deal with."""
    if not isinstance(series, np.ndarray) or series.ndim != 2 or len(series) < 3 or series.shape[1] < 2:
        raise InputError(
            f"time series have 3 or more rows of times and a column for each region, and this is {shape_text(series)}"
        )
    check_real(series)
    check_expansion("its correlation matrix", series.nbytes, 8 * series.shape[1] ** 2)
    with np.errstate(all="ignore"):
        # The mean of a constant may differ from it by rounding, which would pass for a signal.
        varying = np.where(series.min(axis=0) < series.max(axis=0), series, np.nan)
        return np.corrcoef(varying, rowvar=False)


def _vectors(array: Any, options: ReadOptions, names: Names) -> Iterator[Edges]:
    if not isinstance(array, np.ndarray) or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"flattened matrices are a dense table with a row for each, and this is {shape_text(array)}")
    check_real(array)
    if names is not None and len(set(names)) < len(names):
        raise InputError(f"two graphs are called {Counter(names).most_common(1)[0][0]}; give each its own name")
    vectors = array.reshape(1, -1) if array.ndim == 1 or array.shape[1] == 1 else array
    places, detail = _flattening(vectors[0])
    step = matrices_at_once(len(places))

    def matrices(start: int) -> Iterator[Edges]:
        # The place -1, of a diagonal that was left out, takes a zero from the end.
        stack = np.pad(vectors[start : start + step], ((0, 0), (0, 1))).take(places, axis=1)
        return stack_edges(stack, options, name_of=lambda place: names[start + place] if names else start + place)

    parts = (
        replace(edges, detail=detail) for edges in chain.from_iterable(map(matrices, range(0, len(vectors), step)))
    )
    return parts if len(vectors) == 1 and names is None else _numbered(parts, names)


def _flattening(vector: NDArray[Any]) -> tuple[NDArray[np.intp], str]:
    """Work out how a matrix was flattened. Return the place in the vector of each of its cells, and a description."""
    side, n = isqrt(len(vector)), isqrt(2 * len(vector))
    is_triangle = cell_count(n, directed=False) == len(vector)
    if side * side == len(vector) > 1:
        whole = vector.reshape(side, side)
        if not is_triangle or np.allclose(whole, whole.T, equal_nan=True) or _is_constant(whole.diagonal()):
            return np.arange(len(vector)).reshape(side, side), "whole matrices, row by row"
    if not is_triangle:
        raise InputError(f"its rows have {len(vector):,} values, which is neither n·n nor n(n−1)/2 for any n")
    for name in ("upper", "lower"):
        places = _triangle(n, name, with_diagonal=True)
        diagonal = vector[places.diagonal()]
        # In a weighted matrix, one value at just these places is no accident, unless that value is common.
        if n > 3 and _is_constant(diagonal) and np.isclose(vector, diagonal[0], equal_nan=True).sum() == n:
            # nilearn divides the diagonal by √2; a constant one says nothing about the graph.
            np.fill_diagonal(places, -1)
            return places, f"{name} triangles with the diagonal, row by row"
    upper, lower = (_triangle(n + 1, name, with_diagonal=False) for name in ("upper", "lower"))
    # SciPy and MATLAB flatten one way and nilearn the other. Only the right way makes a correlation matrix valid.
    if n > 5 and not _is_correlation(vector, upper) and _is_correlation(vector, lower):
        return lower, "lower triangles, row by row"
    return upper, "upper triangles, row by row"


def _triangle(n: int, name: str, with_diagonal: bool) -> NDArray[np.intp]:
    offset = 0 if with_diagonal else 1
    rows, columns = np.triu_indices(n, offset) if name == "upper" else np.tril_indices(n, -offset)
    places = np.full((n, n), -1)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return places


def _is_constant(values: NDArray[Any]) -> bool:
    return bool(np.isclose(values, values[0], equal_nan=True).all())


def _is_correlation(vector: NDArray[Any], places: NDArray[np.intp]) -> bool:
    """Say whether the matrix is positive semidefinite, up to printed digits, once it has ones on its diagonal."""
    try:
        return bool(np.abs(vector).max() <= 1 and np.linalg.cholesky(np.append(vector, 1.001)[places]).size)
    except np.linalg.LinAlgError:
        return False


def _two_mode(matrix: Any, options: ReadOptions, rows: Names, columns: Names) -> Edges:
    """Read a table whose rows are one kind of node and whose columns are another."""
    if matrix.ndim != 2:
        raise InputError(f"a two-mode matrix has rows and columns, and this is {shape_text(matrix)}")
    check_real(matrix)
    check_nodes("the matrix", sum(matrix.shape))
    sides = zip(SIDES, (rows, columns), matrix.shape, strict=True)
    nodes = [f"{side}{name}" for side, names, size in sides for name in names or range(size)]
    if len(set(nodes)) < len(nodes):
        raise InputError(f"two nodes are called {Counter(nodes).most_common(1)[0][0]}; give each its own name")
    sources, targets, weights = entries(matrix)
    targets += matrix.shape[0]
    if not (finite := np.isfinite(weights)).all() and options.missing != "zero":
        raise InputError(f"node {nodes[sources[finite.argmin()]]} has a weight that is NaN or infinite; {MISSING_FIX}")
    direction = Direction.DIRECTED if options.directed else Direction.SYMMETRIC
    kept = sources[finite], targets[finite], weights[finite]
    edges = Edges.of_one_graph(pa.array(nodes, pa.string()), *kept, direction, detail="two modes")
    return edges if rows or columns else replace(edges, diagonal=Diagonal.EMPTY, positional=True)
