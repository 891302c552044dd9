"""How surprising each graph of a sequence is, from the graphs before it alone."""

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.band import predecessors, values_at
from graphdist.analysis.robust import median, normal_equivalent, quantile

THRESHOLD = 3.5
LAGS = 3
LEVEL = 7
BASELINE = 48
WARM_UP = 8
_LARGEST_RATIO = 1000.0
_SMALLEST_SPREAD = 1e-4


def volume_scores(volume: NDArray[np.float64], empty: NDArray[np.bool_], period: int) -> NDArray[np.float64]:
    usual = median(values_at(volume, predecessors(empty, LEVEL, period)))
    return _standardise(_log_ratio(volume, usual), empty, period)


def structure_scores(band: NDArray[np.float64], empty: NDArray[np.bool_], period: int) -> NDArray[np.float64]:
    usual = median(values_at(band, predecessors(empty, LEVEL, period)).swapaxes(1, 2))
    return np.where(empty, np.nan, _standardise(median(_log_ratio(band, usual)), empty, period))


def _log_ratio(value: NDArray[np.float64], usual: NDArray[np.float64]) -> NDArray[np.float64]:
    floor = np.maximum(np.maximum(value, usual) / _LARGEST_RATIO, np.finfo(float).tiny)
    return np.log(np.maximum(value, floor) / np.maximum(usual, floor))


def _standardise(error: NDArray[np.float64], empty: NDArray[np.bool_], period: int) -> NDArray[np.float64]:
    past = np.abs(values_at(error, predecessors(empty | np.isnan(error), BASELINE)))
    count = np.count_nonzero(~np.isnan(past), axis=1)
    clipped = np.minimum(past, 2.5 * quantile(past, 0.8)[:, None])
    spread = np.sqrt(np.nansum(clipped**2, axis=1) / np.maximum(count, 1))
    scores = normal_equivalent(error / np.maximum(spread, _SMALLEST_SPREAD), np.maximum(count, 1))
    return np.where(count >= WARM_UP, scores, np.nan)
