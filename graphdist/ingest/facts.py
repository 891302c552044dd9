"""The facts that a run keeps about each graph, computed for many graphs at once."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.graphs.cells import diagonal_places, edge_counts, has_edge, side_of
from graphdist.graphs.graph import Graph

# Found while the graphs are packed. `max_weight` is the largest |weight| that is no loop's. `silent` has the int32
# numbers of the nodes that the graph's input names and that have no edge; a matrix's `positions` need not be there.
MEASURED = pa.schema(
    [
        ("active_nodes", pa.int64()),
        ("edges", pa.int64()),
        ("loops", pa.int64()),
        ("total_weight", pa.float64()),
        ("negative_weight", pa.float64()),
        ("max_weight", pa.float64()),
        ("repeats", pa.int64()),
        ("digest", pa.string()),
        ("silent", pa.binary()),
    ]
)
# `diagonal` is the Diagonal as it was read, and `positions` the size of a matrix with no names, or else null.
FACTS = pa.schema([*MEASURED, ("diagonal", pa.int8()), ("positions", pa.int32())])

type Counts = dict[str, NDArray[Any]]


def listed_counts(union: Graph, bounds: NDArray[Any], active: NDArray[Any]) -> Counts:
    """Count for graphs whose edges follow one another in `union`. `active` is the number of nodes that each uses."""
    edges, is_loop = np.diff(bounds), union.sources == union.targets
    loops = np.diff(np.searchsorted(np.flatnonzero(is_loop), bounds))
    total, negative, largest = edges.astype(np.float64), np.zeros(len(edges)), np.where(edges > loops, 1.0, 0.0)
    if union.weights is not None:
        total = per_graph(np.add, union.weights, bounds)
        sizes = union.weights
        if union.has_negative:
            negative, sizes = np.abs(per_graph(np.add, np.minimum(sizes, 0), bounds)), np.abs(sizes)
        largest = per_graph(np.maximum, np.where(is_loop, 0, sizes) if loops.any() else sizes, bounds)
    return dict(zip(MEASURED.names, (active, edges, loops, total, negative, largest), strict=False))


def dense_counts(cells: NDArray[np.float32], directed: bool) -> Counts:
    """Count for DenseGraphs of one size, from a row of cells for each."""
    places, edges = diagonal_places(side_of(cells, directed), directed), edge_counts(cells)
    loops, proper = np.count_nonzero(cells[:, places], axis=1), cells
    if loops.any():
        proper = cells.copy()
        proper[:, places] = 0
    total = np.einsum("ij->i", cells, dtype=np.float64)
    zeros = np.zeros_like(cells[0])  # NumPy is slower with a scalar
    negative = np.abs(np.minimum(cells, zeros).sum(axis=1)) if cells.min() < 0 else np.zeros(len(cells))
    largest = np.maximum(proper.max(axis=1), -proper.min(axis=1))
    active = has_edge(cells, directed, edges).sum(axis=1)
    return dict(zip(MEASURED.names, (active, edges, loops, total, negative, largest), strict=False))


def per_graph(operation: np.ufunc, values: NDArray[Any], bounds: NDArray[Any]) -> NDArray[Any]:
    """Reduce the values of each graph. A graph that has none gets 0."""
    results, filled = np.zeros(len(bounds) - 1, values.dtype), bounds[1:] > bounds[:-1]
    results[filled] = operation.reduceat(values, bounds[:-1][filled])
    return results
