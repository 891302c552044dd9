"""Splits a distance into a term for each node."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphdist.measures.correlation import Correlation
from graphdist.measures.measure import Measure

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A graph's embedding: a matrix with a row per node for each sign part.
type Rows = Sequence[NDArray[Any] | csr_array]


def node_terms(first: Rows, second: Rows, measure: Measure) -> NDArray[np.float64]:
    """Return what each node adds to the comparison's sum; under `frobenius` that is the squared distance."""
    terms, comparison = np.zeros(first[0].shape[0]), measure.comparison
    for one, other in zip(first, second, strict=True):
        difference = (one - other).astype(np.float64)
        if comparison == "l1":
            terms += abs(difference).sum(axis=1)
        else:
            squares = (difference * difference).sum(axis=1)
            terms += {"frobenius": squares, "euclidean": np.sqrt(squares), "cosine": squares / 2}[comparison]
        if isinstance(measure, Correlation):
            # Sparse graphs are embedded with their mean left in, which `finish` takes off the total.
            sums, cells = difference.sum(axis=1), max(len(terms) - 1, 1)
            mean = sums.mean() / cells
            terms = np.maximum(terms - 2 * mean * sums + cells * mean**2, 0)
    return terms


def excess_terms(graph: Rows, references: Sequence[Rows], measure: Measure) -> NDArray[np.float64]:
    """Return how far each node's term between a graph and its references is from its term among the references.

    A hub has a large term between any two graphs, and so has no excess unless it did something new.
    """
    against = np.mean([node_terms(graph, reference, measure) for reference in references], axis=0)
    among = [node_terms(one, other, measure) for one, other in combinations(references, 2)]
    # The median ignores a reference that was odd itself.
    excess = np.abs(against - np.median(among, axis=0)) if among else against
    return excess if excess.any() else against
