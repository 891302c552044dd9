"""PageRank as the measures define it: damping 0.85, with the dead ends' mass spread evenly, summing to 1."""

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.85


def solved_pagerank(walks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Solve for the PageRank of each of a stack of small row-normalised matrices. `links.pagerank` suits large ones."""
    n = walks.shape[-1]
    visits = np.linalg.solve(np.identity(n) - DAMPING * walks.mT, np.ones(n))
    return visits / visits.sum(axis=-1, keepdims=True)
