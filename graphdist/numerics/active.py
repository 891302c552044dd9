"""Dense work is done on the nodes that have an edge: in a daily snapshot, most have none."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph


class NodeBlock(NamedTuple):
    """The block of an n×n matrix on some nodes, in rising order. All else is as in the empty graph's matrix."""

    nodes: NDArray[np.intp]
    matrix: NDArray[Any]


def active_part(graph: Graph) -> tuple[NDArray[np.intp], Graph]:
    """Return the nodes that have an edge, in order, and the graph on those nodes alone."""
    nodes = graph.active_nodes().astype(np.intp)
    if len(nodes) == graph.n:
        return nodes, graph
    if isinstance(graph, DenseGraph) and len(nodes) == graph.side:
        return nodes, graph.with_nodes(graph.side)
    # Only the used entries of this table are touched, so it costs little however many nodes there are.
    numbers = np.empty(graph.n, np.uint32)
    numbers[nodes] = np.arange(len(nodes))
    return nodes, graph.renumbered(numbers, len(nodes))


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
