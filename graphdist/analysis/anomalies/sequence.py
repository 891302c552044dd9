"""Anomalies and change points of graphs in time order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphdist.analysis.anomalies.band import gather_band
from graphdist.analysis.anomalies.change_points import change_points, depth_needed
from graphdist.analysis.anomalies.scores import LAGS, THRESHOLD, anomaly_scores
from graphdist.analysis.matrix.distances import Distances
from graphdist.errors import UsageError
from graphdist.units import parse_duration


class SequenceVerdicts(NamedTuple):
    """A row for each graph."""

    score: NDArray[np.float64]  # in standard normal deviates; NaN during warm-up
    is_anomaly: NDArray[np.bool_]
    reason: NDArray[Any]  # "volume", "structure" or None
    is_change_point: NDArray[np.bool_]  # the first graph of a new regime


def analyze_sequence(
    distances: Distances, volume: NDArray[Any], empty: NDArray[np.bool_], period: int | None
) -> SequenceVerdicts:
    """Judge graphs in time order; `volume` is each one's total absolute weight.

    All but the change points follow from a graph's past alone. The distances are read once.
    """
    period = max(min(period or 1, len(volume)), 1)
    volume, empty = np.asarray(volume, np.float64), np.asarray(empty, bool)
    band = gather_band(distances, empty, max(LAGS, depth_needed(period)), period)

    scores = anomaly_scores(band[:, :LAGS], volume, empty, period)
    score = np.fmax.reduce(scores)
    is_anomaly = score > THRESHOLD
    reason = np.where(scores.volume > np.fmin(scores.structure, THRESHOLD), "volume", "structure").astype(object)
    reason[~is_anomaly] = None

    is_change_point = np.zeros(len(score), bool)
    is_change_point[change_points(band, volume, empty, period)] = True
    return SequenceVerdicts(score, is_anomaly, reason, is_change_point)


def period_steps(period: str | None, times: ArrayLike | None) -> int | None:
    """Convert --period to a number of graphs. `times` holds the start of each window, if the graphs have times."""
    if period is None:
        return None
    if period.isdecimal() and int(period):
        return int(period)
    seconds = parse_duration(period, "--period")
    starts = np.asarray([] if times is None else times).astype("datetime64[ms]")
    if not len(starts) or np.isnat(starts).any():
        raise UsageError(f"--period {period} needs graphs with times, from --window; give a number of graphs instead")
    if len(starts) < 2:
        return None
    window = np.median(np.diff(starts).astype(np.int64)) / 1000
    steps = seconds / window
    if steps % 1:
        raise UsageError(f"--period {period} is {steps:.3g} windows; give a whole multiple of --window")
    return int(steps)
