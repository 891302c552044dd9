"""How surprising each graph of a sequence is, from the graphs before it alone.

A score is the error of a forecast, on a log scale and in either direction, against the errors before it. So it
needs no model of how graphs depend on their predecessors. It is given as a standard normal deviate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.band import predecessors, values_at
from graphdist.analysis.anomalies.robust import known, median, normal_equivalent, spread
from graphdist.analysis.codes import Floats

THRESHOLD = 3.3
# A graph is set against this many predecessors; the median passes over those that were odd themselves.
LAGS = 7
_BASELINE = 48
_WARM_UP = 8
_POWERS = (0, 0.25, 0.5)
_LARGEST_RATIO = 1000.0
# Where volume swings by more than this share, a plain distance only repeats it, with a heavier tail.
_STEADY_VOLUME = 0.1
# The power law is rough, and the more so the farther a volume is from the usual.
_POWER_MISFIT = 0.25
# Smaller relative differences may be rounding.
_SMALLEST_SPREAD = 1e-4
# What has happened this often is a habit: gaps among the last `_GAP_MEMORY` windows, or cycles with an empty phase.
_HABIT = 3
_GAP_MEMORY = 200


class Scores(NamedTuple):
    """NaN during warm-up."""

    volume: Floats
    distance: Floats  # to the predecessors, where volume is steady
    structure: Floats  # the same, less what the volume accounts for


def anomaly_scores(band: Floats, volume: Floats, empty: NDArray[np.bool_], period: int) -> Scores:
    """The band holds each graph's distances to its first `LAGS` predecessors."""
    earlier = predecessors(empty, LAGS, period)

    def errors(table: Floats) -> Floats:
        return median(_log_ratio(table, median(values_at(table, earlier).swapaxes(1, 2))))

    usual = median(values_at(volume, earlier))
    # A phase that has always been empty is expected to stay so.
    silent = np.isnan(usual) & (np.arange(len(usual)) >= _HABIT * period) & (period > 1)
    surprise = _log_ratio(volume, np.where(silent, 0, usual))
    surprise[empty & _is_often_empty(empty, period)] = 0
    baseline = predecessors(empty | np.isnan(usual), _BASELINE)
    weights = _weights(values_at(surprise, baseline), values_at(usual, baseline) / usual[:, None])

    def past(values: Floats) -> Floats:
        return values_at(values, baseline) * weights

    error, growth = errors(band), errors(volume[:, None] + values_at(volume, earlier))
    past_error, past_growth = past(error), past(growth)
    return Scores(
        _score(surprise, past(surprise)),
        np.where(spread(past_growth) < _STEADY_VOLUME, _score(error, past_error), np.nan),
        _score_of_rest(error, past_error, growth, past_growth),
    )


def _weights(errors: Floats, sizes: Floats) -> Floats:
    """What makes errors at other volumes comparable: a quiet night varies more, in proportion, than a busy day.

    That is a power of the volume, from 0 where everything swings together to ½ for independent events.
    """
    logs = np.log(np.where(sizes > 0, sizes, 1))
    centred = logs - (logs.sum(axis=1) / np.maximum(known(errors), 1))[:, None]
    likeliest = np.argmin([spread(errors * np.exp(power * centred)) for power in _POWERS], axis=0)
    return np.exp(np.take(_POWERS, likeliest)[:, None] * logs)


def _score(error: Floats, past: Floats, smallest: Floats | float = 0, fitted: int = 0) -> Floats:
    count = known(past)
    freedom = np.maximum(count - fitted, 1)
    scale = np.maximum(spread(past) * np.sqrt(count / freedom), np.maximum(smallest, _SMALLEST_SPREAD))
    return np.where(count >= _WARM_UP, normal_equivalent(error / scale, freedom), np.nan)


def _score_of_rest(error: Floats, past: Floats, growth: Floats, past_growth: Floats) -> Floats:
    """Most distances grow as some power of the two volumes; it is fitted to the baseline and taken off."""
    squares = np.nansum(past_growth**2, axis=1) + _SMALLEST_SPREAD**2
    power = np.clip(np.nansum(past * past_growth, axis=1) / squares, 0, 2)
    smallest = _POWER_MISFIT * np.hypot(spread(past), 2 * growth)
    return _score(error - power * growth, past - power[:, None] * past_growth, smallest, fitted=1)


def _is_often_empty(empty: NDArray[np.bool_], period: int) -> NDArray[np.bool_]:
    """Whether an empty window would be nothing new. A gap counts once, at its end, so a long outage stays odd."""
    steps = np.arange(len(empty))
    ends_gap = ~empty & (steps >= period) & np.roll(empty, period)
    before = predecessors(np.zeros(len(empty), bool), _GAP_MEMORY if empty.any() else 1, period)
    often = np.count_nonzero(ends_gap[before] & (before >= 0), axis=1) >= _HABIT
    if period > 1:
        often |= median(values_at(empty, before[:, :LAGS])) > 0.5
    return often


def _log_ratio(value: Floats, usual: Floats) -> Floats:
    floor = np.maximum(np.maximum(value, usual) / _LARGEST_RATIO, np.finfo(float).tiny)
    return np.log(np.maximum(value, floor) / np.maximum(usual, floor))
