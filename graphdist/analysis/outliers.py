"""The outlying graphs of a collection that has no order."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.groups import Floats
from graphdist.analysis.space import Neighbors

THRESHOLD = 5.0
FEWEST_GRAPHS = 6
FEWEST_NEIGHBORS, _MOST_NEIGHBORS = 3, 15
# Of a logarithm: so a graph must be about 5% more isolated than its neighbours, however alike the others are.
_LEAST_SPREAD = 0.01
_NORMAL_90TH_PERCENTILE = 1.2816


class Outliers(NamedTuple):
    score: Floats
    is_anomaly: NDArray[np.bool_]
    reason: list[str | None]


def neighbors_needed(count: int) -> int:
    """So many alike graphs, and one more, are a group rather than outliers."""
    return 0 if count < FEWEST_GRAPHS else min(max(count // 8, FEWEST_NEIGHBORS), _MOST_NEIGHBORS)


def find_outliers(neighbors: Neighbors, volume: Floats) -> Outliers:
    """Score how much farther each graph is from its neighbours than they are from theirs, in standard deviations.

    The comparison is local, so a loose group beside a tight one is not flagged. The reason is `volume` where the
    graph's volume is as unlike its neighbours'.
    """
    count = len(volume)
    if count < FEWEST_GRAPHS:
        return Outliers(np.full(count, np.nan), np.zeros(count, bool), [None] * count)
    score = _upper_scores(_log_ratio(neighbors.distances.mean(axis=1), neighbors))
    flagged = score > THRESHOLD
    by_volume = _upper_scores(np.abs(_log_ratio(volume, neighbors))) > THRESHOLD
    reasons = np.where(by_volume, "volume", "structure").tolist()
    return Outliers(score, flagged, [why if odd else None for why, odd in zip(reasons, flagged, strict=True)])


def _log_ratio(values: Floats, neighbors: Neighbors) -> Floats:
    """Each value against its neighbours' median. The offset keeps copies and empty graphs finite."""
    offset = max(0.25 * np.median(values), 1e-3 * values.mean()) or 1.0
    return np.log((values + offset) / (np.median(values[neighbors.graphs], axis=1) + offset))


def _upper_scores(values: Floats) -> Floats:
    """Standard scores with the spread of the upper half, which is the longer one; few values earn a wider spread."""
    middle = np.median(values)
    spread = (np.quantile(values, 0.9, method="lower") - middle) / _NORMAL_90TH_PERCENTILE
    return (values - middle) / (max(spread, _LEAST_SPREAD) * (1 + 20 / len(values)))
