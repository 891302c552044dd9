"""Score each graph's distances to its predecessors against the usual distances at those lags.

Edges that persist need no setting, as they are in the usual distances too.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.forecasts import Forecast, allow_for_tail, choose_forecast, measure_noise, with_levels
from graphdist.analysis.anomalies.robust import median, past_sums, running_median, values_at
from graphdist.analysis.anomalies.timeline import Timeline
from graphdist.analysis.anomalies.volume import STEADY_NOISE, VolumeScores
from graphdist.analysis.codes import Floats

# The median over the lags ignores predecessors that were odd themselves.
LAGS = 5
# One change raises a lag's distance for up to `LAGS` graphs, which must stay a minority.
_USUAL_OF = 2 * LAGS + 1
_LARGEST_RATIO = 1000.0
# The power law is rough, and the more so the farther a volume is from the usual.
_POWER_MISFIT = 0.5
# Larger swings of volume count for no more in fitting the power.
_LARGE_GROWTH = 0.1
# A graph whose volume has a larger deviate does not count towards the usual distances.
_ODD_VOLUME = 4.0
_SMALLEST_NOISE = 0.005
_NEWCOMER_NOISE = 0.7
_EDIT_MEMORY = 100


class StructureScores(NamedTuple):
    """Deviates are negative for a graph that is too like its predecessors, and NaN if empty, open or in warm-up."""

    beyond_volume: Floats  # the deviate of the distances, less what the volumes account for
    plain: Floats  # the deviate with nothing taken off, where volume is steady
    ratio: Floats  # of the distances to the usual ones
    cycle: NDArray[np.intp]


def volume_growth(timeline: Timeline, scores: VolumeScores) -> Floats:
    """Compare the summed volume of each graph and its predecessors with the usual, in a row for each cycle."""
    volume = np.where(timeline.filled, timeline.volume, np.nan)
    bands = (
        volume[:, None] + values_at(volume, cycle.predecessors(timeline.filled, LAGS)) for cycle in timeline.cycles
    )
    return _errors(bands, timeline, scores)


def score_structure(
    bands: Sequence[Floats], growth: Floats, timeline: Timeline, volume: VolumeScores
) -> StructureScores:
    """For each cycle, a band holds each graph's distances to its predecessors at that phase."""
    plain = _errors(bands, timeline, volume)
    powers = [_fitted_power(row, swing, timeline.memory) for row, swing in zip(plain, growth, strict=True)]
    # Where edges persist, distances over a whole cycle are steadier only because they are larger.
    typical = [median(band[:, :LAGS]) for band in bands]
    nearer = np.array([past_sums(each - typical[0], timeline.memory) <= 0 for each in typical])
    forecast = choose_forecast(plain - powers * growth, timeline, nearer)
    # The distances of a graph with few edges come in coarse steps.
    coarseness = np.maximum(np.maximum(timeline.edges, 1) ** -0.75, _SMALLEST_NOISE)
    newcomers = _NEWCOMER_NOISE * np.sqrt(timeline.growth(forecast.cycle))
    # What a habit explains of the volume, it explains of the distances too, as far as that is more than noise.
    floor = np.maximum.reduce([coarseness, newcomers, volume.unforeseen, volume.excused - 3 * volume.noise])

    routine = _is_routine_edit(timeline)

    def deviate(of: Forecast, unexplained_growth: Floats) -> Floats:
        noise = measure_noise(of, volume.size, coarseness, timeline)
        error = np.where(routine & np.isfinite(of.error), 0, of.unexplained_error(timeline))
        found = noise.deviate(error, np.fmax(floor, _POWER_MISFIT * np.abs(unexplained_growth)))
        return allow_for_tail(np.where(timeline.is_open, np.nan, found))

    swing = np.choose(forecast.cycle, growth)
    rest = deviate(forecast, swing)
    # The graph's own volume may show in its plain distances, but that of its predecessors must not.
    own_swing = np.log((1 + np.exp(volume.error)) / 2)
    whole = deviate(Forecast(with_levels(plain, timeline), forecast.chosen), swing - own_swing)
    # Where volume swings, a plain distance only repeats it, with a heavier tail.
    whole = np.where(volume.noise < STEADY_NOISE, whole, np.nan)
    return StructureScores(rest, whole, np.exp(np.choose(forecast.cycle, plain)), forecast.cycle)


def _is_routine_edit(timeline: Timeline) -> NDArray[np.bool_]:
    """Mark, in a sequence of mostly copies, the graphs that differ no more than several recent ones did."""
    changed = timeline.novelty.changed_edges
    edits = np.where((changed > 0) & ~timeline.is_wholesale, changed, np.nan)
    count, copies = past_sums(np.isfinite(edits), _EDIT_MEMORY), past_sums(changed == 0, _EDIT_MEMORY)
    return (count >= 2) & (2 * copies > count) & (changed * count <= 3 * past_sums(edits, _EDIT_MEMORY))


def _errors(bands: Iterable[Floats], timeline: Timeline, volume: VolumeScores) -> Floats:
    """Take the median over the lags of each value's log ratio to the usual one, in a row for each cycle."""
    odd = np.append(np.abs(volume.deviate) > _ODD_VOLUME, False)
    rows = []
    for band, previous in zip(bands, timeline.previous_in_phase, strict=True):
        ratios, partner = np.empty((len(band), LAGS)), np.arange(len(band), dtype=np.int32)
        odd_partner = np.empty(ratios.shape, bool)
        for lag, values in enumerate(band.T[:LAGS]):
            partner = previous[partner]
            odd_partner[:, lag] = odd[partner]
            ordinary = np.where(odd[:-1] | odd[partner], np.nan, values)
            ratios[:, lag] = _log_ratio(values, running_median(ordinary, previous, _USUAL_OF))
        # Odd predecessors are skipped, unless they are so many that they are the new norm.
        ratios[odd_partner & (odd_partner.sum(axis=1) <= LAGS // 2)[:, None]] = np.nan
        rows.append(median(ratios))
    return np.array(rows)


def _fitted_power(error: Floats, growth: Floats, memory: int) -> Floats:
    """Most distances grow as some power of the two volumes. Fit it to the earlier graphs."""
    weighted = np.where(np.isnan(error), np.nan, growth) / np.maximum(np.abs(growth), _LARGE_GROWTH) ** 2
    return np.clip(past_sums(weighted * error, memory) / (past_sums(weighted * growth, memory) + 1e-3), 0, 2)


def _log_ratio(value: Floats, usual: Floats) -> Floats:
    floor = np.maximum(np.maximum(value, usual) / _LARGEST_RATIO, np.finfo(float).tiny)
    return np.log(np.maximum(value, floor) / np.maximum(usual, floor))
