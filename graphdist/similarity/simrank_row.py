"""One row of SimRank without the matrix.

Resetting the diagonal adds a diagonal matrix Dₖ at each iteration, so Sₖ = Σₗ decayˡ·(Wᵀ)ˡ·Dₖ₋ₗ·Wˡ. A node's row needs
Dₖ₋ₗ only on the nodes l steps upstream of it, and each such entry follows from the earlier ones further upstream.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.measures.simrank import SimRank
from graphdist.numerics.links import links_of, walk_along
from graphdist.numerics.reach import DENSE_NODES, MOST_ENTRIES, unit_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def simrank_row(measure: SimRank, graph: Graph, node: int) -> NDArray[np.float64]:
    """Compute one node's similarity to every node."""
    if graph.directed and measure.balance < 1:
        raise TooLargeError(
            f"simrank with a balance below 1 needs the whole matrix, which for one node is formed only up to "
            f"{DENSE_NODES:,} nodes; use --each, or gsim, which follows both directions too"
        )
    back = np.sqrt(measure.decay) * walk_along(links_of(graph).reversed()).sparse()
    upstream = [unit_rows(np.array([node]), graph.n)]
    for _ in range(measure.iterations):
        upstream.append(upstream[-1] @ back)
    row, corrections = np.zeros(graph.n), list[NDArray[Any]]()
    for reached in reversed(upstream):
        corrections.append(_correction(back, reached.indices, corrections))
        row = back @ row + corrections[-1] * reached.toarray()[0]
    return row


def _correction(back: csr_array, nodes: NDArray[Any], earlier: list[NDArray[Any]]) -> NDArray[np.float64]:
    correction, walkers = np.ones(back.shape[0]), unit_rows(nodes, back.shape[0])
    degrees = np.diff(back.indptr)
    for previous in reversed(earlier):
        if (steps := degrees[walkers.indices].sum(dtype=np.float64)) > MOST_ENTRIES:
            raise TooLargeError(
                f"simrank would follow over {steps:.2g} walks for this node, past its limit of {MOST_ENTRIES:.2g}; "
                "lower iterations, or use gsim"
            )
        walkers = walkers @ back
        correction[nodes] -= walkers.power(2) @ previous
    return correction
