"""Read a matrix by the list of its entries, as suits one that is sparse or has missing values."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.readers.edges import Diagonal, Direction, Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.matrix_values import are_correlations, diagonal_kind, mean_of, nearly_equal, unless_ones
from graphdist.readers.rules.numbers import MISSING_FIX


def entries(matrix: Any) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Return the rows, columns and values of the cells that are not zero, row by row."""
    if isinstance(matrix, np.ndarray):
        flat = np.asarray(matrix).ravel()
        places = np.flatnonzero(flat != 0)
        return *np.divmod(places, max(matrix.shape[1], 1)), flat[places].astype(np.float64, copy=False)
    rows = matrix.tocsr()
    if not (rows.has_canonical_format and rows.data.all()):
        rows = rows.copy().astype(np.float64, copy=False)
        rows.sum_duplicates()
        rows.eliminate_zeros()
    sources = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    return sources, rows.indices[: len(sources)].astype(np.int64), rows.data[: len(sources)].astype(np.float64)


def read_by_entries(matrix: Any, nodes: pa.Array, positional: bool, options: ReadOptions) -> Edges:
    """Read a matrix that is sparse or has missing values."""
    n = len(nodes)
    diagonal = diagonal_kind(np.asarray(matrix.diagonal()).reshape(1, n))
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
    if diagonal == Diagonal.ONES and are_correlations(values[None], np.abs(values).max(initial=0)).all():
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
    edges = Edges.of_one_graph(nodes, rows, columns, unless_ones(values), direction)
    return replace(edges, diagonal=diagonal, positional=positional, lacking=tuple(lacking))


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
    return (below, mean_of(lower, upper)) if nearly_equal(lower[None], upper[None], largest).all() else None
