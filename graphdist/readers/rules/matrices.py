"""The rules that turn an adjacency matrix into a graph, for files and for arrays in memory alike.

A symmetric matrix gives its lower triangle, or if it is symmetric only up to rounding, that of its mean with its
transpose. A diagonal of ones, NaN or infinity is left out here; the collection decides whether ones come back.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.edges import Edges, number_names
from graphdist.readers.limits import STACKED_GRAPHS, check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.matrix_cells import read_by_cells
from graphdist.readers.rules.matrix_entries import read_by_entries

# Matrices are checked together, so that threads seldom wait for the GIL, in runs that stay in the last cache.
_CELLS_AT_ONCE = 5 << 19
_THREADED_CELLS = 1 << 22


class SquareMatrix(NamedTuple):
    """The one dense matrix of a file, before the rules have seen it. The last two fields are those of Edges."""

    values: NDArray[Any]
    names: Sequence[str] | None = None
    detail: str = ""
    counts_from_one: bool = False


def matrix_edges(matrix: Any, options: ReadOptions, names: Sequence[str] | None = None) -> Edges:
    """Read one dense or SciPy sparse matrix as a graph."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, and this is {shape_text(matrix)}{_other_shapes(matrix)}")
    check_real(matrix)
    nodes = _nodes(matrix.shape[0], names)
    if isinstance(matrix, np.ndarray) and (
        edges := read_by_cells(np.asarray(matrix)[None], nodes, names is None, options)
    ):
        return edges
    return read_by_entries(matrix, nodes, names is None, options)


def stack_edges(
    stack: Any, options: ReadOptions, names: Sequence[str] | None = None, name_of: Callable[[int], Any] = str
) -> Iterator[Edges]:
    """Read a 3-D array or a list of matrices, in order, as Edges that each hold one or more of them."""
    if len(stack) > STACKED_GRAPHS:
        raise TooLargeError(f"it stacks {len(stack):,} graphs, and the limit for one file is {STACKED_GRAPHS:,}")
    # A list from a file may hold matrices of any kind.
    kinds = {(type(matrix), matrix.shape, matrix.dtype) for matrix in (stack if isinstance(stack, list) else stack[:1])}
    kind, shape, dtype = kinds.pop()
    is_uniform = not kinds and issubclass(kind, np.ndarray) and dtype.kind in "biuf" and shape[1:] == shape[:1] != ()
    step = matrices_at_once(shape[0]) if is_uniform else 1

    def read(first: int) -> list[Edges]:
        run, parts = stack[first : first + step], []
        if isinstance(run, np.ndarray) and run.strides[0] == run.itemsize:
            # With the graphs on the last axis in memory, one matrix alone would touch the whole stack.
            run = run.copy(order="K")
        if len(run) > 1 and (edges := alike_edges(run, options, names)):
            return [edges]
        for place, matrix in enumerate(run, first):
            try:
                parts.append(matrix_edges(matrix, options, names))
            except InputError as error:
                raise InputError(f"graph {name_of(place)}: {error}") from None
        return parts

    firsts = range(0, len(stack), step)
    if not is_uniform or len(stack) * prod(shape) < _THREADED_CELLS:
        yield from chain.from_iterable(map(read, firsts))
        return
    # One file is one task, so a large stack would leave the other cores idle.
    cores = os.process_cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        yield from chain.from_iterable(pool.map(read, firsts, buffersize=4 * cores))


def alike_edges(matrices: Any, options: ReadOptions, names: Sequence[str] | None) -> Edges | None:
    """Read real dense matrices of one size at once, or return None if they must be read one by one."""
    stack = list(map(np.asarray, matrices)) if isinstance(matrices, list) else np.asarray(matrices)
    return read_by_cells(stack, _nodes(len(stack[0]), names), names is None, options)


def matrices_at_once(n: int) -> int:
    return max(1, _CELLS_AT_ONCE // max(n, 4) ** 2)


def as_stack(array: NDArray[Any]) -> NDArray[Any]:
    """Return a 3-D array with its graph axis first. Of a cube, that is the axis whose slices are symmetric."""
    axes = [axis for axis, (a, b) in ((0, array.shape[1:]), (2, array.shape[:2])) if a == b]
    if len(axes) == 2 and array.dtype.kind in "biuf":
        axes = [axis for axis in axes if all(map(_is_mirrored, np.moveaxis(array, axis, 0)))][:1]
        if not axes:
            raise InputError(
                f"in a {shape_text(array)} stack the graph axis may be first or last; give a file or an array for "
                "each graph"
            )
    if not axes or not array.size:
        raise InputError(
            f"a stack is graphs×n×n or n×n×graphs, and this is {shape_text(array)}; "
            "for graphs×times×regions, add --format timeseries"
        )
    return np.moveaxis(array, axes[0], 0)


def shape_text(array: Any) -> str:
    return "×".join(map(str, array.shape)) or "a number"


def check_real(matrix: Any) -> None:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"an adjacency matrix holds real numbers, and this holds {matrix.dtype}")


def _other_shapes(matrix: Any) -> str:
    hint = (
        "; if each row is a flattened matrix add --format vectors, if each column is a region's time series add "
        "--format timeseries, and if rows and columns are two kinds of node add --bipartite"
    )
    return hint if matrix.ndim in (1, 2) else ""


def _is_mirrored(matrix: NDArray[Any]) -> bool:
    return np.array_equal(matrix, matrix.T) or np.allclose(matrix, matrix.T, equal_nan=True)


def _nodes(n: int, names: Sequence[str] | None) -> pa.Array:
    check_nodes("the matrix", n)
    return _positions(n) if names is None else _named(tuple(names))


@lru_cache(maxsize=1)
def _positions(n: int) -> pa.Array:
    return number_names(np.arange(n))


@lru_cache(maxsize=1)
def _named(names: tuple[str, ...]) -> pa.Array:
    if len(set(names)) < len(names):
        raise InputError(f"two nodes are called {Counter(names).most_common(1)[0][0]}; give each its own name")
    return pa.array(names, pa.string())
