"""Correlations of a measure's distances with another measure's, and with the sizes of the graphs."""

from collections.abc import Iterable

import numpy as np

from graphdist.analysis.codes import Floats
from graphdist.numerics.ranks import average_ranks

_FEWEST_PAIRS = 3
# With fewer graphs, a high correlation with size comes about by chance.
_FEWEST_FOR_SIZE = 8


def pair_ranks(matrix: Floats) -> Floats:
    return average_ranks(matrix[np.triu_indices(len(matrix), 1)])


def correlation(first: Floats, second: Floats) -> float | None:
    """Return Pearson's correlation, or None if either side is constant."""
    if len(first) < _FEWEST_PAIRS or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def size_correlation(matrix: Floats, sizes: Iterable[Floats]) -> float | None:
    """Return the highest rank correlation of the distance with the difference or the sum of two graphs' sizes.

    Graphs that share most edges are as far apart as their sizes differ; those that share few, as their sizes add up.
    """
    if len(matrix) < _FEWEST_FOR_SIZE:
        return None
    distance = pair_ranks(matrix)
    guesses = (guess for size in sizes for guess in (np.abs(size - size[:, None]), size + size[:, None]))
    found = (correlation(distance, pair_ranks(guess)) for guess in guesses)
    return max((value for value in found if value is not None), default=None)
