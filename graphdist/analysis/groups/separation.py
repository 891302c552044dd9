"""Tells clusters that lie apart from the pieces of one range of sizes, or a tight core and its loose halo.

The gap statistic cannot, as neither of those is a Gaussian cloud.
"""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Floats

# Along an even range of sizes, the squared step between two clusters is about that between the halves of one.
_CLEAR_STEP = 4
# A squared step below this share of the mean squared distance is noise.
_LEAST_STEP = 0.02
# A step is judged by so many graphs on either side of it, in the order of their volumes.
_FEWEST_FOR_A_STEP, _NEAR_THE_STEP = 4, 24


def clusters_lie_apart(matrix: Floats, clusters: Codes, volume: Floats) -> bool:
    """Tell whether some clusters of two graphs or more lie apart from all the others."""
    from scipy.sparse.csgraph import connected_components

    by_volume = np.argsort(volume, kind="stable")
    members = [by_volume[clusters[by_volume] == code] for code in np.flatnonzero(np.bincount(clusters) > 1)]
    members.sort(key=lambda graphs: np.median(volume[graphs]))
    squares = matrix**2
    joined = np.zeros((len(members), len(members)), bool)
    for (a, lighter), (b, heavier) in combinations(enumerate(members), 2):
        smaller, larger = sorted([len(lighter), len(heavier)])
        if larger < _FEWEST_FOR_A_STEP or np.quantile(volume[lighter], 0.75) >= np.quantile(volume[heavier], 0.25):
            # The members of a halo are no closer to each other than to the core.
            within = max(_mean_within(matrix, lighter), _mean_within(matrix, heavier))
            joined[a, b] = matrix[np.ix_(lighter, heavier)].mean() <= within
        else:
            joined[a, b] = smaller < _FEWEST_FOR_A_STEP or not _has_step(squares, lighter, heavier)
    return len(members) > 1 and connected_components(joined, directed=False)[0] > 1


def _has_step(squares: Floats, lighter: NDArray[Any], heavier: NDArray[Any]) -> bool:
    """Tell whether the graphs change much more between the two clusters than between the halves of either."""

    def step(first: NDArray[Any], second: NDArray[Any]) -> float:
        """Estimate the squared distance between the centroids of two sets, without the noise of their members."""
        own = _mean_within(squares, first) + _mean_within(squares, second)
        return float(squares[np.ix_(first, second)].mean()) - own / 2

    low, high = (np.array_split(graphs, 2) for graphs in (lighter[-_NEAR_THE_STEP:], heavier[:_NEAR_THE_STEP]))
    trend = max(step(*low), step(*high))
    return step(low[-1], high[0]) > max(_CLEAR_STEP * trend, _LEAST_STEP * squares[np.ix_(low[-1], high[0])].mean())


def _mean_within(matrix: Floats, graphs: NDArray[Any]) -> float:
    return float(matrix[np.ix_(graphs, graphs)].sum()) / (len(graphs) * (len(graphs) - 1))
