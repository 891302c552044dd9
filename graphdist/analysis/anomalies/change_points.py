"""Find, in hindsight, where a sequence changes for good.

Distances are taken as squared lengths, as in the energy statistic. At each cut, F is the analysis-of-variance ratio
between a few graphs before it and as many after. Edges that persist raise F at every cut alike, so it is divided by
its median. What is left varies as χ²/ν, where ν is the number of independent ways in which the graphs vary; and ν
shows in the angles between the sequence's steps, which a change hardly touches. Shuffling the graphs, the usual
test, would take persistence for change. Volume is tested on its own, as most distances are slow to see
it shift, and its part is taken out of them: one direction that outweighs the others gives F a longer tail than χ².

Under a period, each phase is a sequence of its own, and the sums of squares are added over one cycle.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.cycles import Cycle
from graphdist.analysis.anomalies.robust import known, median, normal_equivalent, spread, values_at
from graphdist.analysis.anomalies.timeline import Timeline
from graphdist.analysis.codes import Floats

# Graphs on either side of a cut: few for brief regimes, more for faint changes.
_SIDES = (6, 12, 24)
_ANGLE_LAGS = 8
_CLEAR_AGREEMENT = 4  # standard errors
# In a shorter log, the parts of the day are regimes of their own.
_FEWEST_DAYS = 3
# The chance of any false change point if the model held exactly, and the allowance for its being approximate.
_LEVEL, _MARGIN = 0.05, 1.6
# Smaller relative differences may be rounding.
_SMALLEST_NOISE = 1e-3
# So volume must shift by several per cent, however steady it is.
_SMALLEST_VOLUME_NOISE = 0.01
_MEDIAN_TO_DEVIATION = 1.4826


def cycle_for_changes(timeline: Timeline, *chosen: NDArray[np.intp]) -> Cycle:
    """Return the cycle that these forecasts have settled on, if it has had a few turns."""
    if len(timeline.edges) < _FEWEST_DAYS * timeline.windows_a_day:
        return timeline.cycles[0]
    cycle = timeline.usual_cycle(*chosen)
    # Workdays and weekends do not take turns evenly, so they are told apart by the week.
    return timeline.cycles[-1] if cycle.name == "workday" else cycle


def change_points(band: Floats, volume: Floats, usable: NDArray[np.bool_], cycle: Cycle) -> list[int] | None:
    """Find the graphs that start a new regime, or return None if there are too few cuts for one to stand out.

    The band holds each graph's distances to its predecessors under the cycle.
    """
    filled, period = np.flatnonzero(usable), cycle.length
    at_each_phase = np.unique_counts(cycle.phase[filled]).counts
    if at_each_phase.max(initial=0) < 2.5 * _sides(period)[0]:
        return None
    earlier, phases = cycle.predecessors(usable, band.shape[1]), len(at_each_phase)
    band = _without_volume(np.where(usable[:, None], band, np.nan), volume, earlier)
    limit = np.sqrt(2 * np.log(len(filled) / _LEVEL))
    sides, noise = _sides(period), _step_noise(band, earlier, period)
    tests = [(side, _distance_evidence(band, earlier, side, period, *noise) / _MARGIN) for side in sides]
    tests.insert(1, (sides[0], _volume_evidence(np.where(usable, volume, np.nan), earlier, sides[0], period)))
    found: list[int] = []
    for side, every in tests:
        evidence, reach = every[filled], side * phases
        # The narrowest side that sees a change places it best, and wider ones keep clear of it.
        taken = np.zeros(len(filled), bool)
        for cut in found:
            taken[max(cut - reach + 1, 0) : cut + reach] = True
        strong = np.flatnonzero(evidence > limit)
        for cut in strong[np.argsort(-evidence[strong], kind="stable")].tolist():
            if not taken[cut]:
                found.append(cut)
                taken[max(cut - reach + 1, 0) : cut + reach] = True
    return filled[sorted(found)].tolist()


def _sides(period: int) -> list[int]:
    """Return the lengths to try for each side of a cut, in cycles."""
    return sorted({max(-(-side // period), 2) for side in _SIDES})


def _without_volume(band: Floats, volume: Floats, earlier: NDArray[Any]) -> Floats:
    """Remove the direction in which graphs move as their volume swings, if steps of volume clearly point that way."""
    level = np.sqrt(np.maximum(volume, 0))
    gaps = (level[:, None] - values_at(level, earlier)) ** 2
    found, expected = (np.concatenate(list(_step_products(table, earlier))) for table in (band, gaps))
    both = ~np.isnan(found + expected)
    found, expected = found[both], expected[both]
    agreement = found * expected
    if agreement.sum() <= _CLEAR_AGREEMENT * np.linalg.norm(agreement):
        return band
    return np.maximum(band - agreement.sum() / (expected @ expected) * gaps, 0)


def _step_products(band: Floats, earlier: NDArray[Any]) -> Iterator[Floats]:
    """Yield the inner product of each graph's step with the step 2, 3 and more graphs before it."""
    for lag in range(2, min(_ANGLE_LAGS + 2, band.shape[1])):
        before = values_at(band[:, lag - 2] - band[:, lag - 1], earlier[:, 0])
        yield (band[:, lag] - band[:, lag - 1] + before) / 2


def _distance_evidence(
    band: Floats, earlier: NDArray[Any], side: int, period: int, angles: float, lengths: float
) -> Floats:
    """Score the cut before each graph as a normal deviate, or NaN where a side does not fit."""
    between, within = (_over_cycle(squares, period) for squares in _mean_squares(band, earlier, side))
    # Among copies, a change counts for as much as changes are rare.
    ratio = _divide(between, np.where(within == 0, np.nansum(within) / np.maximum(known(within), 1), within))
    usual = np.fmax(median(ratio), 1)
    # As far as graphs persist, a long step stays in all that follow, and passes for a change.
    noise = np.sqrt(2 * angles**2 + (1 - 1 / usual) ** 2 * lengths**2 / side)
    # Wilson and Hilferty: the cube root of a χ² is close to normal.
    return 3 * (np.cbrt(ratio / usual) - 1) / np.maximum(noise, _SMALLEST_NOISE)


def _volume_evidence(volume: Floats, earlier: NDArray[Any], side: int, period: int) -> Floats:
    """Score the shift in mean log volume at each cut. One number has no angles, so the other cuts give the noise."""
    chain = np.column_stack([np.arange(len(volume)), earlier[:, : 2 * side - 1]])
    logs = values_at(np.log(np.maximum(volume, np.finfo(float).tiny)), chain)
    last = np.flatnonzero(~np.isnan(logs).any(axis=1))
    after, before = logs[last, :side], logs[last, side:]
    shift, variance = np.full((2, len(volume)), np.nan)
    shift[chain[last, side - 1]] = after.mean(axis=1) - before.mean(axis=1)
    variance[chain[last, side - 1]] = (after.var(axis=1, ddof=1) + before.var(axis=1, ddof=1)) / 2
    shift = np.abs(_over_cycle(shift, period))
    # The variance within the sides holds back a single spike, and a steady trend.
    noise = np.maximum(_MEDIAN_TO_DEVIATION * median(shift), np.sqrt(np.abs(_over_cycle(variance, period)) / 2))
    return normal_equivalent(shift / np.maximum(noise, _SMALLEST_VOLUME_NOISE), max(len(last) / _SIDES[0], 1))


def _mean_squares(band: Floats, earlier: NDArray[Any], side: int) -> tuple[Floats, Floats]:
    """Return the mean squares between and within the two sides of the cut before each graph, at its phase alone."""
    chain = np.column_stack([np.arange(len(band)), earlier])
    reaching = np.cumsum(band, axis=1)

    def squares(size: int) -> Floats:
        """Sum the squared deviations from their mean of the `size` graphs that end with each graph."""
        return np.sum([values_at(reaching[:, size - 2 - k], chain[:, k]) for k in range(size - 1)], axis=0) / size

    one_side, total = squares(side), squares(2 * side)
    last = np.flatnonzero(~np.isnan(total))
    first = chain[last, side - 1]
    between, within = np.full((2, len(band)), np.nan)
    within[first] = one_side[last] + one_side[chain[last, side]]
    between[first] = total[last] - within[first]
    return between, within / (2 * side - 2)


def _step_noise(band: Floats, earlier: NDArray[Any], period: int) -> tuple[float, float]:
    """Estimate the spread of the cosines between disjoint steps, 1/√ν, and the relative spread of their lengths."""
    cosines = []
    for lag, product in enumerate(_step_products(band, earlier), 2):
        # The lengths are averaged over the same graphs as the product.
        one, other = np.where(np.isnan(product), np.nan, [band[:, 0], values_at(band[:, 0], earlier[:, lag - 1])])
        cosine = _divide(_over_cycle(product, period), np.sqrt(_over_cycle(one, period) * _over_cycle(other, period)))
        cosines.append(cosine - median(cosine))
    one, other = _over_cycle(band[:, 0], period), _over_cycle(values_at(band[:, 0], earlier[:, 0]), period)
    # Sparse graphs seldom overlap, and those rare large cosines are most of F's variance, so they are not clipped.
    every = np.concatenate(cosines)
    angles = np.sqrt(np.nansum(every**2) / np.maximum(known(every), 1))
    return float(angles), float(spread(_divide(one - other, one + other)) * np.sqrt(2))


def _over_cycle(values: Floats, period: int) -> Floats:
    """Average over the cycle that starts with each graph. It is NaN if that graph, or many others, have no value."""
    if period == 1:
        return values
    has_value = ~np.isnan(values)
    running = np.cumsum(np.pad([np.nan_to_num(values), has_value], [(0, 0), (1, period - 1)]), axis=1)
    sums, counts = running[:, period:] - running[:, :-period]
    return np.where(has_value & (counts >= 0.75 * counts.max()), sums / np.maximum(counts, 1), np.nan)


def _divide(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
