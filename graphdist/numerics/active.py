"""Dense work is done on the nodes that have an edge: in a daily snapshot, most have none."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph, edge_keys


class NodeBlock(NamedTuple):
    """The block of an n×n matrix on some nodes, in rising order. All else is as in the empty graph's matrix."""

    nodes: NDArray[np.intp]
    matrix: NDArray[Any]


def active_part(graph: Graph) -> tuple[NDArray[np.intp], Graph]:
    """Return the nodes that have an edge, in order, and the graph on those nodes alone."""
    sources, targets = graph.ends()
    active = np.zeros(graph.n, bool)
    active[sources] = active[targets] = True
    nodes = active.nonzero()[0]
    if len(nodes) == graph.n:
        return nodes, graph
    position = active.cumsum() - 1
    keys = edge_keys(position[sources], position[targets], wide=graph.keys.itemsize == 8)
    return nodes, Graph.from_keys(len(nodes), keys, graph.weights, directed=graph.directed)


def most_active(n: int, edges: float) -> float:
    """Return the most nodes that this many edges can touch."""
    return min(n, 2 * edges)


def block_entries(n: int, edges: float) -> float:
    """Estimate the entries of a matrix that is 0 across components, if the edges lie at random."""
    # Below one neighbour a node, a node's component has 1/(1 − degree) nodes on average; above, one holds most nodes.
    degree, active = 2 * edges / max(n, 1), most_active(n, edges)
    return min(active**2, 2 * active / (1 - degree)) if degree < 1 else active**2


def density(graph: Graph) -> float:
    """Return roughly what share of the adjacency matrix is filled."""
    return graph.edges * (1 if graph.directed else 2) / graph.n**2


def among_all(block: NDArray[Any], nodes: NDArray[np.intp], n: int, diagonal: float = 0.0) -> NDArray[Any]:
    """Expand a block on the active nodes to an n×n matrix, in which other nodes have only a diagonal entry."""
    if len(nodes) == n:
        return block
    matrix = np.zeros((n, n), block.dtype)
    np.fill_diagonal(matrix, diagonal)
    matrix.ravel()[(nodes * n)[:, None] + nodes] = block
    return matrix
