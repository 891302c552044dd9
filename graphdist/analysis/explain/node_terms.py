"""The nodes that set one graph apart from a few others."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphdist.measures.measure import Measure

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A graph's embedding: a matrix with a row per node for each sign part.
type Rows = Sequence[NDArray[Any] | csr_array]


def excess_terms(graph: Rows, references: Sequence[Rows], measure: Measure) -> NDArray[np.float64]:
    """Return how far each node's term between a graph and its references is from its term among the references.

    A hub has a large term between any two graphs, and so has no excess unless it did something new.
    """
    against = np.mean([measure.node_terms(graph, reference) for reference in references], axis=0)
    among = [measure.node_terms(one, other) for one, other in combinations(references, 2)]
    # The median ignores a reference that was odd itself.
    excess = np.abs(against - np.median(among, axis=0)) if among else against
    return excess if excess.any() else against
