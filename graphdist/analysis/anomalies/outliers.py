"""Find the outlying graphs of a collection that has no order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.matrix.distances import Neighbors

THRESHOLD = 5.0
FEWEST_GRAPHS = 6
FEWEST_NEIGHBORS, _MOST_NEIGHBORS = 3, 15
# The spread of the log ratios has a floor in this range. So an outlier is at least 5% more isolated than its
# neighbours, however alike the others are, and up to three times as isolated where distances come in coarse steps.
_LEAST_SPREADS = 0.01, 0.2
_ROUNDING = 1e-5
_NORMAL_90TH_PERCENTILE = 1.2816


class Outliers(NamedTuple):
    score: Floats
    is_anomaly: NDArray[np.bool_]
    reason: list[str | None]


def neighbors_needed(count: int) -> int:
    """Return the number of neighbours to compare with. A larger set of similar graphs counts as a cluster."""
    return 0 if count < FEWEST_GRAPHS else min(max(count // 8, FEWEST_NEIGHBORS), _MOST_NEIGHBORS)


def find_outliers(neighbors: Neighbors, volume: Floats) -> Outliers:
    """Score how much farther each graph is from its neighbours than they are from theirs, in standard deviations.

    The comparison is local, so a loose group beside a tight one is not flagged. The reason is `volume` where the
    graph's volume is as unlike its neighbours'.
    """
    count = len(volume)
    if count < FEWEST_GRAPHS:
        return Outliers(np.full(count, np.nan), np.zeros(count, bool), [None] * count)
    distances = neighbors.distances
    # Tiny graphs are copies by chance, so a heap of copies counts as no tighter than graphs one step apart.
    isolation = np.where(distances[:, -1] > 0, distances.mean(axis=1), _step(distances, 0))
    step = _step(distances, np.quantile(distances, 0.5, method="lower"))
    # Where most distances tie their spread says nothing, and being a step or two farther is no sign of an outlier.
    least_spread = step / (2 * (np.median(isolation) + step)) if step else 0
    score = _upper_scores(_log_ratio(isolation, neighbors, step), float(np.clip(least_spread, *_LEAST_SPREADS)))
    flagged = score > THRESHOLD
    by_volume = _upper_scores(np.abs(_log_ratio(volume, neighbors))) > THRESHOLD
    reasons = np.where(by_volume, "volume", "structure").tolist()
    return Outliers(score, flagged, [why if odd else None for why, odd in zip(reasons, flagged, strict=True)])


def _step(distances: Floats, start: float) -> float:
    """Return the gap between `start` and the next larger distance that several graphs have, or 0 if there is none."""
    above = np.where(distances > start * (1 + _ROUNDING), distances, np.inf).min(axis=1)
    common = np.sort(above)[distances.shape[1]]
    return float(common - start) if np.isfinite(common) else 0.0


def _log_ratio(values: Floats, neighbors: Neighbors, step: float = 0) -> Floats:
    """Compare each value with its neighbours' median. The offset keeps copies and empty graphs finite."""
    offset = max(0.25 * np.median(values), 1e-3 * values.mean(), step) or 1.0
    return np.log((values + offset) / (np.median(values[neighbors.graphs], axis=1) + offset))


def _upper_scores(values: Floats, least_spread: float = _LEAST_SPREADS[0]) -> Floats:
    """Standardize by the spread of the upper half, which has the longer tail. Small samples get a wider spread."""
    middle = np.median(values)
    spread = (np.quantile(values, 0.9, method="lower") - middle) / _NORMAL_90TH_PERCENTILE
    return (values - middle) / (max(spread, least_spread) * (1 + 20 / len(values)))
