"""Score each graph's total weight against its forecast."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.forecasts import Forecast, choose_forecast, measure_noise
from graphdist.analysis.anomalies.robust import past_quantiles, past_sums, running_median, values_at
from graphdist.analysis.anomalies.timeline import RECENT, Timeline
from graphdist.analysis.codes import Floats

# Volume is steady if its errors are below this share.
STEADY_NOISE = 0.15
_USUAL_RANGE, _RANGE_MEMORY = (0.2, 0.8), 200
# However steady the volume is, it must move by several per cent.
_SMALLEST_NOISE = 0.01
# A forecast has noise of its own, which adds to that of a count.
_FORECAST_NOISE = 1.1
# Empty windows are a habit once there have been this many unexpected gaps among the latest graphs.
_HABIT, _GAP_MEMORY = 3, 48
# With fewer windows a day, the start and end of office hours would be too large a share of a young log.
_SHORT_WINDOWS_A_DAY = 144
_MORNING, _EVENING = (5, 12), 15
_ROUNDING = 1e-6


class VolumeScores(NamedTuple):
    """Errors and noise are of the log of the volume."""

    deviate: Floats  # negative for a drop, and NaN during warm-up
    usual: Floats
    size: Floats  # the usual volume plus two edges, as the noise of a log stops growing at such counts
    error: Floats
    excused: Floats  # the part of the error that a habit or the end of an incident explains
    noise: Floats
    cycle: NDArray[np.intp]
    unforeseen: Floats  # the least noise of any other score, where the volume is off and the cycle not known yet


def score_volume(timeline: Timeline) -> VolumeScores:
    volume = timeline.volume
    edge_weight = np.nan_to_num(timeline.recent(volume / np.maximum(timeline.edges, 1)), nan=1)
    offset, unit = edge_weight / 2, np.minimum(edge_weight, 1)

    def error_from(expected: Floats) -> Floats:
        return np.log((volume + offset) / (expected + offset))

    def forecast_with(error: Floats) -> Floats:
        expected = (volume + offset) * np.exp(-error) - offset
        return np.where(expected < _ROUNDING * offset, 0, expected)

    medians = [running_median(volume, previous, RECENT) for previous in timeline.previous_in_cycle]
    by_cycle = np.array([error_from(each) for each in medians])
    forecast = choose_forecast(by_cycle, timeline)
    usual = forecast_with(forecast.error)
    size = usual + 2 * edge_weight
    noise = measure_noise(forecast, size, np.maximum(np.sqrt(unit / size), _SMALLEST_NOISE), timeline)

    acyclic = (forecast.cycle == 0) & (timeline.cycles[0].length == 1)
    first_visit, office_hours = _first_visits(timeline, by_cycle, forecast)
    # The end of an incident is no new incident, so the level from before it stays plausible for a while.
    before = timeline.references(np.arange(len(volume)), np.zeros(len(volume), np.intp), RECENT)[:, -1]
    former = np.where(acyclic, values_at(medians[0], before), np.nan)
    # Where volume swings with no known cycle, a level that it often reaches is no surprise.
    low, high = past_quantiles(np.where(timeline.filled, volume, np.nan), _USUAL_RANGE, _RANGE_MEMORY)
    common = np.where(acyclic & (noise.spread > STEADY_NOISE), np.clip(volume, low, high), np.nan)
    last = np.where(first_visit, np.append(np.nan, volume[:-1]), np.nan)
    # Workdays learn a new level sooner than weekends do, and the finest cycle carries it over.
    carried = np.where(acyclic, np.nan, forecast.errors[-1])
    error = forecast.unexplained_error(timeline, carried, *map(error_from, (former, common, last)))

    unforeseen = first_visit & (timeline.windows_a_day <= _SHORT_WINDOWS_A_DAY)
    deviate = noise.deviate(
        error, np.where(unforeseen & office_hours, 1, _SMALLEST_NOISE + timeline.growth(forecast.cycle))
    )
    # One event weighs as much as the noise suggests, but no more than an edge.
    event = np.clip(noise.spread**2 * size, unit, edge_weight)
    as_counts = _poisson_deviate(volume / event, np.maximum(forecast_with(error), offset) / event)
    deviate = np.sign(deviate) * np.minimum(np.abs(deviate), as_counts)

    ends_gap = timeline.filled & np.append(False, (~timeline.filled & (usual > offset))[:-1])
    habitual = ~timeline.filled & (past_sums(ends_gap, _GAP_MEMORY) >= _HABIT)
    return VolumeScores(
        np.where(habitual, np.maximum(deviate, 0), deviate),
        usual,
        size,
        forecast.error,
        np.abs(np.nan_to_num(forecast.error - error)),
        noise.spread,
        forecast.cycle,
        np.where(unforeseen, np.minimum(np.abs(np.nan_to_num(forecast.error)), 1), 0),
    )


def _first_visits(timeline: Timeline, by_cycle: Floats, forecast: Forecast) -> NDArray[np.bool_]:
    """Mark the first workday and the first day off, when the daily cycle cannot be known yet.

    The second row marks the errors that office hours would give: a rise in the morning, or a drop in the evening or
    at the weekend.
    """
    if (per_day := timeline.windows_a_day) == 1:
        return np.zeros((2, len(timeline.edges)), bool)
    day, workday = map([cycle.name for cycle in timeline.cycles].index, ("day", "workday"))
    is_weekend, slot = np.divmod(timeline.cycles[workday].phase, per_day)
    hour, rises = 24 * slot / per_day, forecast.error > 0
    in_time = np.where(rises, (hour >= _MORNING[0]) & (hour < _MORNING[1]), (hour >= _EVENING) | (hour < _MORNING[0]))
    after_workdays = (is_weekend == 1) & np.isfinite(by_cycle[day])
    return np.array([np.isnan(by_cycle[workday]), np.where(after_workdays, ~rises & (forecast.cycle > 0), in_time)])


def _poisson_deviate(count: Floats, expected: Floats) -> Floats:
    """Return the root of the deviance. Nothing is surprising that independent events would often do."""
    deviance = 2 * (count * np.log(np.where(count > 0, count, 1) / expected) - count + expected)
    return np.sqrt(np.maximum(deviance, 0)) / _FORECAST_NOISE
