"""The rules that turn an adjacency matrix into a graph, for files and for arrays in memory alike.

A symmetric matrix gives its lower triangle, or if it is symmetric only up to rounding, that of its mean with its
transpose. A diagonal of ones, NaN or infinity is left out here; the collection decides whether ones come back.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import batched, chain
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import InputError, TooLargeError
from graphdist.graphs.cells import diagonal_places, edge_counts, has_edge, listed_cells, side_of, triangles
from graphdist.graphs.dense import is_well_filled, is_well_spread, single_precision
from graphdist.graphs.graph import key_ends
from graphdist.readers.edges import Diagonal, Direction, Edges, number_names, unnamed
from graphdist.readers.limits import STACKED_GRAPHS, check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import MISSING_FIX
from graphdist.readers.rules.weights import has_weight_rules

# Of the larger of two mirrored cells: single precision, or six printed digits.
_ROUNDING = 1e-5
# Of the largest cell, for values that are rounding noise around zero.
_NOISE = 1e-12
# Past this, float32 can no longer tell two counts apart.
_EXACT_COUNTS = 1 << 24
# Small matrices are checked together, in runs that stay in the processor's cache.
_CELLS_AT_ONCE = 1 << 17
_THREADED_CELLS, _RUNS_PER_TASK = 1 << 22, 8
# A large matrix that is filled less than this is quicker to read by its entries.
_SPARSE_FILL = 1 / 20


def matrix_edges(matrix: Any, options: ReadOptions, names: Sequence[str] | None = None) -> Edges:
    """Read one dense or SciPy sparse matrix as a graph."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, and this is {shape_text(matrix)}{_other_shapes(matrix)}")
    check_real(matrix)
    nodes = _nodes(matrix.shape[0], names)
    if isinstance(matrix, np.ndarray) and (edges := _alike(np.asarray(matrix)[None], nodes, names is None, options)):
        return edges
    return _by_entries(matrix, nodes, names is None, options)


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

    def read(start: int) -> Iterator[Edges]:
        run = stack[start : start + step]
        if len(run) > 1 and (edges := _alike(np.asarray(run), _nodes(shape[0], names), names is None, options)):
            yield edges
            return
        for place, matrix in enumerate(run, start):
            try:
                yield matrix_edges(matrix, options, names)
            except InputError as error:
                raise InputError(f"graph {name_of(place)}: {error}") from None

    starts = range(0, len(stack), step)
    if not is_uniform or len(stack) * prod(shape) < _THREADED_CELLS:
        yield from chain.from_iterable(map(read, starts))
        return
    # One file is one task, so a large stack would leave the other cores idle.
    cores = os.process_cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        tasks = batched(starts, _RUNS_PER_TASK, strict=False)
        for parts in pool.map(
            lambda task: [part for start in task for part in read(start)], tasks, buffersize=4 * cores
        ):
            yield from parts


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


def entries(matrix: Any) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Return the rows, columns and values of the cells that are not zero, row by row."""
    if isinstance(matrix, np.ndarray):
        flat = np.asarray(matrix).ravel()
        places = np.flatnonzero(flat != 0)
        return *np.divmod(places, max(matrix.shape[1], 1)), flat[places].astype(np.float64, copy=False)
    rows = matrix.tocsr(copy=True).astype(np.float64, copy=False)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    cells = rows.tocoo(copy=False)
    return cells.row.astype(np.int64), cells.col.astype(np.int64), cells.data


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


def _alike(stack: NDArray[Any], nodes: pa.Array, positional: bool, options: ReadOptions) -> Edges | None:
    """Read some dense matrices at once, by their cells. Return None unless they are finite and all of one kind."""
    n = stack.shape[1]
    if n < 2 or (n > 200 and (stack[0, :: n // 8] != 0).mean() < _SPARSE_FILL):
        return None
    # Rules such as --threshold must see the weights as they are.
    may_round = is_well_filled(n * (n - 1), n, directed=True) and not has_weight_rules(options)
    rounded = single_precision(stack) if may_round and stack.dtype.kind != "b" else None
    if rounded is not None and (found := _cells(stack, rounded, options)):
        cells, direction, diagonal = found
        as_it_is = direction == Direction.SYMMETRIC or (
            direction == Direction.DIRECTED and options.directed is not False
        )
        if as_it_is and (counts := _dense_edge_counts(cells, direction == Direction.DIRECTED, positional)) is not None:
            ends = np.empty(0, np.int32)
            kinds = {"direction": direction, "diagonal": diagonal, "positional": positional}
            return Edges(unnamed(len(stack)), counts, nodes, ends, ends, cells=cells, **kinds)
    if not (found := _cells(stack, stack if stack.dtype.kind == "b" else stack.astype(float, copy=False), options)):
        return None
    cells, direction, diagonal = found
    keys, weights = listed_cells(cells, directed=direction == Direction.DIRECTED)
    sources, targets = key_ends(keys)[::-1] if direction == Direction.UPPER else key_ends(keys)
    kinds = {"direction": direction, "diagonal": diagonal, "positional": positional}
    return Edges(unnamed(len(stack)), edge_counts(cells), nodes, sources, targets, _unless_ones(weights), **kinds)


def _cells(
    stack: NDArray[Any], values: NDArray[Any], options: ReadOptions
) -> tuple[NDArray[Any], Direction, Diagonal] | None:
    """Return a fresh copy of the cells that count. `values` is the stack itself, or the stack rounded to float32."""
    diagonal = _diagonal_kind(stack.diagonal(axis1=1, axis2=2))
    if diagonal is None:
        return None
    is_loop = diagonal in (Diagonal.EMPTY, Diagonal.LOOPS)
    places = diagonal_places(stack.shape[1], directed=False)
    lower, upper = triangles(values)
    lower[:, places] = upper[:, places] = 0
    equal, below = (lower == upper).all(), _largest_sizes(lower)
    above = below if equal else _largest_sizes(upper)
    largest = np.maximum(below, above)
    if not largest.max() < np.inf:
        return None
    if not np.minimum(below, above).all():
        if (below.any() and above.any()) or largest.any() != largest.all():
            return None
        direction = Direction.UPPER if above.any() else Direction.LOWER if below.any() else Direction.EITHER
        cells = upper if above.any() else lower
    elif options.directed:
        direction, cells = Direction.DIRECTED, values.reshape(len(values), -1).copy()
    elif equal and (values.dtype != np.float32 or largest.max() < _EXACT_COUNTS):
        direction, cells = Direction.SYMMETRIC, lower
    else:
        if stack.dtype != values.dtype:
            lower, upper = triangles(stack.astype(np.float64, copy=False))
            lower[:, places] = upper[:, places] = 0
        mirrored = _nearly_equal(lower, upper, largest[:, None])
        if mirrored.any() != mirrored.all():
            return None
        direction = Direction.SYMMETRIC if mirrored.all() else Direction.DIRECTED
        cells = (_mean(lower, upper) if mirrored.all() else values.reshape(len(values), -1)).astype(values.dtype)
    places = diagonal_places(stack.shape[1], directed=direction == Direction.DIRECTED)
    cells[:, places] = values.diagonal(axis1=1, axis2=2) if is_loop else 0
    if diagonal == Diagonal.ONES:
        correlations = _are_correlations(cells, largest)
        if correlations.any() != correlations.all():
            return None
        diagonal = Diagonal.SELF_CORRELATION if correlations.all() else diagonal
    return cells, direction, diagonal


def _largest_sizes(cells: NDArray[Any]) -> NDArray[np.float64]:
    return np.maximum(cells.max(axis=1), -cells.min(axis=1).astype(np.float64))


def _dense_edge_counts(cells: NDArray[np.float32], directed: bool, positional: bool) -> NDArray[Any] | None:
    """Count the edges, if `compact` would make these very cells of each graph, in any collection. Else return None."""
    side = side_of(cells, directed)
    places = diagonal_places(side, directed)
    cells += 0  # -0.0 becomes 0.0, so that equal graphs have equal bytes
    loops, cells[:, places] = cells[:, places], 0
    counts = edge_counts(cells)
    suitable = is_well_filled(counts.min(), side, directed) and is_well_spread(cells)
    if not suitable:
        return None
    if loops.any():
        cells[:, places] = loops
        counts += np.count_nonzero(loops, axis=1)
    # Any node of a matrix with names may come last on the index.
    linked = has_edge(cells, directed, counts)
    return counts if (linked[:, -1] if positional else linked).all() else None


def _by_entries(matrix: Any, nodes: pa.Array, positional: bool, options: ReadOptions) -> Edges:
    """Read a matrix that is sparse or has missing values."""
    n = len(nodes)
    diagonal = _diagonal_kind(np.asarray(matrix.diagonal()).reshape(1, n))
    if diagonal is None:
        diagonal = Diagonal.LOOPS  # some of which are missing
    rows, columns, values = entries(matrix)
    if diagonal not in (Diagonal.EMPTY, Diagonal.LOOPS):
        proper = rows != columns
        rows, columns, values = rows[proper], columns[proper], values[proper]
    lacking: list[str] = []
    if not (finite := np.isfinite(values)).all():
        lacking = _lacking_nodes(rows[~finite], columns[~finite], nodes, options)
        rows, columns, values = rows[finite], columns[finite], values[finite]
    if diagonal == Diagonal.ONES and _are_correlations(values[None], np.abs(values).max(initial=0)).all():
        diagonal = Diagonal.SELF_CORRELATION
    lower, upper = np.flatnonzero(rows > columns), np.flatnonzero(rows < columns)
    direction = Direction.UPPER if len(upper) else Direction.LOWER if len(lower) else Direction.EITHER
    if len(lower) and len(upper):
        direction = Direction.DIRECTED
        below, above = rows[lower] * n + columns[lower], columns[upper] * n + rows[upper]
        if not options.directed and (mean := _mirror_mean(below, values[lower], above, values[upper])):
            loops = np.flatnonzero(rows == columns)
            rows, columns = np.divmod(np.append(mean[0], rows[loops] * (n + 1)), n)
            values, direction = np.append(mean[1], values[loops]), Direction.SYMMETRIC
    kinds = {"diagonal": diagonal, "positional": positional, "lacking": tuple(lacking)}
    return Edges.of_one_graph(nodes, rows, columns, _unless_ones(values), direction, **kinds)


def _lacking_nodes(rows: NDArray[Any], columns: NDArray[Any], nodes: pa.Array, options: ReadOptions) -> list[str]:
    """Apply --missing to the cells that have no value, and return the nodes that it leaves out."""
    if options.missing == "zero":
        return []
    proper = rows != columns
    # A matrix with one triangle empty has a node's cells partly in its row and partly in its column.
    pairs = np.unique(np.maximum(rows, columns)[proper] * len(nodes) + np.minimum(rows, columns)[proper])
    whole = np.bincount(np.concatenate(np.divmod(pairs, len(nodes))), minlength=len(nodes)) == len(nodes) - 1
    if whole.all() and len(nodes) > 2:
        raise InputError("all its weights are empty, NaN or infinite; leave it out with --include")
    if options.missing == "drop-nodes":
        stray = ~(whole[rows] | whole[columns])
        whole[rows[stray]] = whole[columns[stray]] = True
        return list(nodes.filter(whole).to_pylist())
    if whole.any():
        more = f" and {whole.sum() - 1:,} more have" if whole.sum() > 1 else " has"
        raise InputError(
            f"node {nodes[int(whole.argmax())]}{more} only weights that are empty, NaN or infinite; add "
            "--missing drop-nodes to leave such nodes out of all graphs"
        )
    node = nodes[int(np.bincount(np.r_[rows, columns]).argmax())]
    raise InputError(f"node {node} has weights that are empty, NaN or infinite; {MISSING_FIX}")


def _diagonal_kind(diagonals: NDArray[Any]) -> Diagonal | None:
    """Say what the diagonals of some matrices hold, or return None if they differ, or if loops are missing."""
    diagonals = diagonals.astype(np.float64)
    if not diagonals.any():
        return Diagonal.EMPTY
    if np.abs(diagonals - 1).max() <= _ROUNDING:
        return Diagonal.ONES
    missing = ~np.isfinite(diagonals)
    ones = (missing | (np.abs(diagonals - 1) <= _ROUNDING)).all(axis=1)
    # A region with no signal has NaN among the ones. The Fisher transform of a rounded one is about 18, not infinite.
    undefined = missing.any(axis=1) & (ones | (missing | (diagonals > 7)).all(axis=1))
    loops = diagonals.any(axis=1) & ~missing.any(axis=1) & ~ones
    return Diagonal.UNDEFINED if undefined.all() else Diagonal.LOOPS if loops.all() else None


def _are_correlations(values: NDArray[Any], largest: Any) -> NDArray[np.bool_]:
    """Mark the rows whose values lie between -1 and 1 and are not all whole."""
    fractional = (values[:, :64] % 1 != 0).any(axis=1)
    return (largest <= 1 + _ROUNDING) & (fractional if fractional.all() else ~_are_whole(values))


def _are_whole(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.ones(len(values), np.bool_) if values.dtype.kind == "b" else (values == np.rint(values)).all(axis=1)


def _nearly_equal(lower: NDArray[Any], upper: NDArray[Any], largest: Any) -> NDArray[np.bool_]:
    """Mark the rows in which two triangles differ by rounding at most. Counts are never rounded."""
    if lower.dtype.kind == "b":
        return (lower == upper).all(axis=1)
    gaps, allowed = np.abs(lower - upper), np.maximum(np.abs(lower), np.abs(upper))
    allowed *= _ROUNDING
    allowed += (_NOISE * largest).astype(allowed.dtype)
    close = (gaps <= allowed).all(axis=1)
    if close.any() and (counts := _are_whole(lower[:, :64])).any():
        close &= ~(counts & _are_whole(lower) & _are_whole(upper) & gaps.any(axis=1))
    return close


def _mean(lower: NDArray[Any], upper: NDArray[Any]) -> NDArray[Any]:
    return lower * 0.5 + upper * 0.5


def _mirror_mean(
    below: NDArray[Any], lower: NDArray[Any], above: NDArray[Any], upper: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """Return the places and values of the mean of two triangles, if they differ by rounding at most."""
    order = np.argsort(above)
    above, upper = above[order], upper[order]
    if not np.array_equal(below, above):
        places = np.union1d(below, above)
        spread = np.zeros((2, len(places)))
        spread[0, np.searchsorted(places, below)], spread[1, np.searchsorted(places, above)] = lower, upper
        below, (lower, upper) = places, spread
    if np.array_equal(lower, upper):
        return below, lower
    largest = np.maximum(np.abs(lower).max(), np.abs(upper).max())
    return (below, _mean(lower, upper)) if _nearly_equal(lower[None], upper[None], largest).all() else None


def _unless_ones(weights: NDArray[np.float64]) -> NDArray[np.float64] | None:
    return None if (weights == 1).all() else weights
