"""Read dense matrices by their cells, several at once and with no list of entries in between."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.graphs.cells import diagonal_places, edge_counts, has_edge, listed_cells, triangles
from graphdist.graphs.dense import is_well_filled, is_well_spread, single_precision
from graphdist.graphs.graph import key_ends
from graphdist.readers.edges import Diagonal, Direction, Edges, unnamed
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.matrix_values import are_correlations, diagonal_kind, mean_of, nearly_equal, unless_ones
from graphdist.readers.rules.weights import with_negative_rule

# A list is rounded straight into one float32 array, and is only stacked as it is if its digits are needed.
type Stack = NDArray[Any] | list[NDArray[Any]]

# Past this, float32 can no longer tell two counts apart.
_EXACT_COUNTS = 1 << 24
# A large matrix that is filled less than this is quicker to read by its entries.
_SPARSE_FILL = 1 / 20


def read_by_cells(stack: Stack, nodes: pa.Array, positional: bool, options: ReadOptions) -> Edges | None:
    """Read some dense matrices at once, by their cells. Return None unless they are finite and all of one kind."""
    n = len(stack[0])
    if n < 2 or (n > 200 and (stack[0][:: n // 8] != 0).mean() < _SPARSE_FILL):
        return None
    if _may_round(stack[0], options) and (edges := _as_dense(stack, nodes, positional, options)):
        return edges
    stack = np.asarray(stack)
    if not (found := _cells(stack, stack if stack.dtype.kind == "b" else stack.astype(float, copy=False), options)):
        return None
    cells, direction, diagonal = found
    keys, weights = listed_cells(cells, directed=direction == Direction.DIRECTED)
    sources, targets = key_ends(keys)[::-1] if direction == Direction.UPPER else key_ends(keys)
    rows = unnamed(len(stack)), edge_counts(cells), nodes, sources, targets, unless_ones(weights)
    return Edges(*rows, direction=direction, diagonal=diagonal, positional=positional)


def _may_round(matrix: NDArray[Any], options: ReadOptions) -> bool:
    """Say whether such matrices might be DenseGraphs, and no option must see their weights before they are rounded."""
    n, choices = len(matrix), (options.threshold, options.density, options.weights)
    is_large = is_well_filled(n * (n - 1), n, directed=True)
    return is_large and matrix.dtype.kind != "b" and choices == (None, None, "raw") and options.missing != "drop-nodes"


def _as_dense(stack: Stack, nodes: pa.Array, positional: bool, options: ReadOptions) -> Edges | None:
    """Return the finished cells of DenseGraphs, or None if `compact` might make something else of these matrices."""
    rounded = single_precision(stack)
    if rounded is None or not (found := _cells(stack, rounded, options)):
        return None
    cells, direction, diagonal = found
    directed = direction == Direction.DIRECTED
    if not (direction == Direction.SYMMETRIC or (directed and options.directed is not False)):
        return None
    side, places = len(nodes), diagonal_places(len(nodes), directed)
    cells = with_negative_rule(cells, options)
    cells += 0  # -0.0 becomes 0.0, so that equal graphs have equal bytes
    loops, cells[:, places] = cells[:, places], 0
    counts = edge_counts(cells)
    if not (is_well_filled(int(counts.min()), side, directed) and is_well_spread(cells)):
        return None
    if options.self_loops == "keep" and loops.any():
        cells[:, places] = loops
        counts += np.count_nonzero(loops, axis=1)
    # The cells end at the last node with an edge, and any node of a matrix with names may come last on the index.
    linked = has_edge(cells, directed, counts)
    if not (linked[:, -1] if positional else linked).all():
        return None
    no_rows = unnamed(len(stack)), counts, nodes, np.empty(0, np.int32), np.empty(0, np.int32)
    return Edges(*no_rows, direction=direction, diagonal=diagonal, positional=positional, cells=cells)


def _cells(stack: Stack, values: NDArray[Any], options: ReadOptions) -> tuple[NDArray[Any], Direction, Diagonal] | None:
    """Return a fresh copy of the cells that count. `values` is the stack itself, or the stack rounded to float32."""
    is_list = isinstance(stack, list)
    diagonal = diagonal_kind(np.array(list(map(np.diagonal, stack))) if is_list else np.diagonal(stack, 0, 1, 2))
    if diagonal is None:
        return None
    is_loop = diagonal in (Diagonal.EMPTY, Diagonal.LOOPS)
    places = diagonal_places(values.shape[1], directed=False)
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
        if stack[0].dtype != values.dtype:
            lower, upper = triangles(np.asarray(stack, np.float64))
            lower[:, places] = upper[:, places] = 0
        mirrored = nearly_equal(lower, upper, largest[:, None])
        if mirrored.any() != mirrored.all():
            return None
        direction = Direction.SYMMETRIC if mirrored.all() else Direction.DIRECTED
        cells = (mean_of(lower, upper) if mirrored.all() else values.reshape(len(values), -1)).astype(values.dtype)
    places = diagonal_places(values.shape[1], directed=direction == Direction.DIRECTED)
    cells[:, places] = values.diagonal(axis1=1, axis2=2) if is_loop else 0
    if diagonal == Diagonal.ONES:
        correlations = are_correlations(cells, largest)
        if correlations.any() != correlations.all():
            return None
        diagonal = Diagonal.SELF_CORRELATION if correlations.all() else diagonal
    return cells, direction, diagonal


def _largest_sizes(cells: NDArray[Any]) -> NDArray[np.float64]:
    return np.maximum(cells.max(axis=1), -cells.min(axis=1).astype(np.float64))
