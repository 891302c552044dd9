"""Move graphs from the node numbers of their file onto the shared node index, and finish them there."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.graphs.cells import diagonal_places, listed_cells, reordered, square
from graphdist.graphs.dense import compact
from graphdist.graphs.graph import NARROW_NODES, Graph, edge_keys, key_ends
from graphdist.graphs.ids import id_positions
from graphdist.readers.edges import Diagonal, Direction, Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.merging import Weights, merge_rows
from graphdist.readers.rules.origins import Origin
from graphdist.readers.rules.weights import apply_weight_rules

# What a node number maps to if it is not used, or if --missing drop-nodes has left the node out.
UNUSED, DROPPED = -1, -2
NO_KEYS = np.empty(0, np.uint32)


class Rows(NamedTuple):
    """The edges of some graphs, one graph after another, as keys and weights or else as a row of cells for each."""

    counts: NDArray[Any]
    keys: NDArray[Any]
    weights: Weights = None
    cells: NDArray[np.float32] | None = None

    @classmethod
    def of(cls, edges: Edges) -> Rows:
        if edges.cells is not None:
            return cls(edges.counts, NO_KEYS, cells=edges.cells)
        return cls(
            edges.counts, edge_keys(edges.sources, edges.targets, len(edges.nodes) > NARROW_NODES), edges.weights
        )

    @property
    def bounds(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(self.counts)])


def index_numbers(ids: pa.Array, nodes: pa.Array) -> NDArray[np.int32]:
    """Look up ids on the node index."""
    numbers = id_positions(ids, nodes)
    if numbers.min(initial=0) >= 0:
        return numbers
    return np.where((numbers < 0) & ids.is_valid().to_numpy(zero_copy_only=False), DROPPED, numbers)


def on_index(rows: Rows, origin: Origin, numbers: NDArray[Any], n: int, restored: Collection[Diagonal]) -> Rows:
    """Move node i to `numbers[i]` on an index of n nodes, and give back a diagonal of ones that is `restored`."""
    if origin.diagonal in restored:
        rows = with_loops(rows, np.arange(len(numbers)), 1.0, origin.direction == Direction.DIRECTED)
    unchanged = ((numbers == np.arange(len(numbers))) | (numbers == UNUSED)).all()
    if rows.cells is not None:
        directed = origin.direction == Direction.DIRECTED
        if unchanged:
            return rows
        if numbers.min() == 0 and numbers.max() < len(numbers):
            return rows._replace(cells=reordered(rows.cells, directed, numbers))
        rows = Rows(rows.counts, *listed_cells(rows.cells, directed))
    if (numbers == DROPPED).any():
        sources, targets = key_ends(rows.keys)
        kept = (numbers.take(sources) >= 0) & (numbers.take(targets) >= 0)
        counts = np.diff(np.searchsorted(np.flatnonzero(kept), rows.bounds))
        rows = Rows(counts, rows.keys[kept], None if rows.weights is None else rows.weights[kept])
    # Both ends of each key are looked up at once.
    ends: NDArray[Any] = rows.keys.view(np.uint32 if rows.keys.itemsize == 8 else np.uint16)
    half, whole = (np.uint32, np.uint64) if n > NARROW_NODES else (np.uint16, np.uint32)
    ends = ends.astype(half, copy=False) if unchanged else numbers.astype(half).take(ends)
    return rows._replace(keys=ends.view(whole))


def with_loops(rows: Rows, nodes: NDArray[Any], weight: float, directed: bool = False) -> Rows:
    """Add a loop at each of these nodes, which have none, to every graph."""
    counts = rows.counts + len(nodes)
    if rows.cells is not None:
        cells = rows.cells.copy()
        cells[:, diagonal_places(len(nodes), directed)] = weight
        return Rows(counts, NO_KEYS, cells=cells)
    places = np.repeat(rows.bounds[1:], len(nodes))
    keys = np.insert(rows.keys, places, np.tile(edge_keys(nodes, nodes, rows.keys.itemsize == 8), len(counts)))
    if rows.weights is None and weight == 1:
        return Rows(counts, keys)
    return Rows(
        counts, keys, np.insert(np.ones(len(rows.keys)) if rows.weights is None else rows.weights, places, weight)
    )


def finished_cells(cells: NDArray[np.float32], said: Direction, directed: bool) -> NDArray[np.float32]:
    """Return the cells of DenseGraphs. In a directed collection, a symmetric matrix has each edge both ways."""
    return square(cells, directed=False).reshape(len(cells), -1) if directed and said == Direction.SYMMETRIC else cells


def finished_graph(
    keys: NDArray[Any], weights: Weights, said: Direction, directed: bool, nodes: Sequence[Any], options: ReadOptions
) -> tuple[Graph, int]:
    """Return the graph of some rows on the index, after all rules, and the number of rows that repeated a pair."""
    graph, repeats = merge_rows(keys, weights, said, directed, nodes, options)
    return compact(apply_weight_rules(graph, options)), repeats
