"""Choose among the cycles by how well each has forecast a series so far, and measure the noise of that forecast.

A forecast's error is a log ratio. Everything here uses earlier graphs alone, so an append changes no old result.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from graphdist.analysis.anomalies.robust import known, normal_equivalent, past_sums, running_median, spread, values_at
from graphdist.analysis.anomalies.timeline import RECENT, Timeline
from graphdist.analysis.codes import Floats

WARM_UP = 8
_BASELINE = 48
# The noise is measured at a like volume once there are this many such graphs.
_FEWEST_ALIKE = 12
# A finer forecast takes over when it has been better by this many standard errors.
_CLEARLY_BETTER = 2.0
# An error is gross at this many times the median error, and at this many times the floor of the noise.
_GROSS_TO_MEDIAN, _GROSS_TO_FLOOR, _GROSS_MEMORY = 7, 4, 25
# Another forecast explains an error if it leaves less than this share of it.
_EXPLAINED = 0.6
# The range of mild outliers, and how many of them may be chance among the latest deviates.
_MILD, _MILD_BY_CHANCE, _TAIL_MEMORY = (2.7, 5.0), 2, 300
_TAIL_DECAY = 2.0
_ROWS_AT_A_TIME = 1 << 13


class Forecast(NamedTuple):
    """`errors` has a row for each way to forecast: each cycle as it is, and then moved to the recent level."""

    errors: Floats
    chosen: NDArray[np.intp]

    @property
    def cycle(self) -> NDArray[np.intp]:
        return self.chosen // 2

    @property
    def error(self) -> Floats:
        return self.errors[self.chosen, np.arange(len(self.chosen))]

    def unexplained_error(self, timeline: Timeline, *others: Floats) -> Floats:
        """Shrink the error where a habit explains most of it, or one of the other forecasts, given by their errors.

        An error that recurs at the same phase of a finer cycle is a habit. So a weekly job is no surprise even if it
        is too brief to make the week the best cycle.
        """
        error, cycle = self.error, self.cycle
        # While a shift is becoming the norm, anything between the old and the new level is expected.
        bare, moved = (np.choose(cycle, self.errors[start::2]) for start in (0, 1))
        size = np.where(bare * moved < 0, 0, np.fmin.reduce(np.abs([bare, moved, *others])))
        for coarse, fine in combinations(range(len(timeline.cycles)), 2):
            if (used := cycle == coarse).any():
                habit = running_median(self.errors[2 * coarse], timeline.previous_in_cycle[fine], RECENT)
                size = np.where(used, np.fmin(size, np.abs(bare - habit)), size)
        # Of several forecasts, one is always somewhat closer by chance.
        return np.where(size < _EXPLAINED * np.abs(error), np.sign(error) * size, error)


class Noise(NamedTuple):
    """The spread of earlier errors, and how many there are."""

    spread: Floats
    samples: NDArray[np.intp]

    def deviate(self, error: Floats, floor: Floats) -> Floats:
        """Convert errors to signed normal deviates that allow for a short history. They are NaN during warm-up."""
        size = normal_equivalent(error / np.maximum(self.spread, floor), np.maximum(self.samples, 1))
        return np.where(self.samples >= WARM_UP, np.sign(error) * size, np.nan)


def allow_for_tail(deviate: Floats) -> Floats:
    """Shrink the deviates of a series whose past has had more mild outliers than normal noise gives.

    Its tail is then taken to be exponential. Gross outliers are incidents, and do not count.
    """
    size = np.abs(deviate)
    starts = (size > _MILD[0]) & ~np.append(False, size[:-1] > _MILD[0])
    mild = past_sums(starts & (size < _MILD[1]), _TAIL_MEMORY) - _MILD_BY_CHANCE
    share = np.maximum(mild, 0) / np.maximum(past_sums(np.isfinite(size), _TAIL_MEMORY), _BASELINE)
    tail = np.minimum(share * np.exp(-_TAIL_DECAY * (size - _MILD[0])), 1)
    return np.where(size > _MILD[0], np.sign(deviate) * np.clip(-ndtri(tail / 2), _MILD[0], size), deviate)


def with_levels(by_cycle: Floats, timeline: Timeline) -> Floats:
    """Add after each cycle's errors those of its forecast moved to the recent level."""
    return np.array([errors for row in by_cycle for errors in (row, row - timeline.recent(row))])


def choose_forecast(by_cycle: Floats, timeline: Timeline, allowed: NDArray[np.bool_] | bool = True) -> Forecast:
    """Take for each graph the simplest forecast that no finer one has clearly beaten, among the cycles allowed."""
    errors = with_levels(by_cycle, timeline)
    chosen = np.zeros(errors.shape[1], np.intp)
    sizes, usable = np.abs(errors), np.repeat(allowed & np.isfinite(by_cycle), 2, axis=0) & np.isfinite(errors)
    for way in range(1, len(errors)):
        for holder in np.unique(chosen):
            gain = sizes[holder] - sizes[way]
            total, squares, count = (past_sums(each, timeline.memory) for each in (gain, gain**2, np.isfinite(gain)))
            better = (total > _CLEARLY_BETTER * np.sqrt(np.maximum(squares, 0)) + 1e-6) & (count >= 2 * WARM_UP)
            chosen[(chosen == holder) & better & usable[way]] = way
    return Forecast(errors, chosen)


def measure_noise(forecast: Forecast, volume: Floats, floor: Floats, timeline: Timeline) -> Noise:
    """Measure the chosen forecast's earlier errors where the expected `volume` was alike, or else the latest ones.

    A quiet night varies more, in proportion, than a busy day. The aftermath of an incident is left out.
    """
    size = np.abs(forecast.error)
    usual = running_median(size, timeline.previous, _GROSS_MEMORY)
    gross = size > np.maximum(_GROSS_TO_MEDIAN * usual, _GROSS_TO_FLOOR * floor)
    aftermath = gross & np.append(gross, False)[timeline.previous[:-1]]
    usable = timeline.filled & np.isfinite(size) & ~aftermath
    root = np.sqrt(np.nan_to_num(volume, nan=1))
    alike, latest = _Earlier.near(np.floor(np.log2(root**2)), usable), _Earlier.near(np.zeros(len(size)), usable)
    # Among copies, small changes are measured against each other, but a wholesale one against the copies.
    wholesale = timeline.is_wholesale
    noise = Noise(np.empty(len(size)), np.empty(len(size), np.intp))

    def errors_before(rows: NDArray[Any], earlier: _Earlier) -> Floats:
        positions = earlier.positions(rows)
        errors = forecast.errors.take(forecast.chosen[rows, None] * len(size) + positions)
        return errors * np.maximum(values_at(root, positions) / root[rows, None], 1)

    for rows in np.array_split(np.arange(len(size)), len(size) // _ROWS_AT_A_TIME + 1):
        past = errors_before(rows, alike)
        few = known(past) < _FEWEST_ALIKE
        past[few] = errors_before(rows[few], latest)
        noise.spread[rows], noise.samples[rows] = spread(past, count_zeros=wholesale[rows]), known(past)
    return noise


class _Earlier(NamedTuple):
    """The earlier graphs of graph k are members[start[k]:stop[k]]."""

    members: NDArray[np.intp]
    start: NDArray[np.intp]
    stop: NDArray[np.intp]

    @classmethod
    def near(cls, levels: Floats, usable: NDArray[np.bool_]) -> _Earlier:
        """Index the usable graphs whose level is within 1 of each graph's."""
        groups, offset = [np.array([-1])], 1
        start, stop = np.zeros((2, len(levels)), np.intp)
        for level in np.unique(levels):
            rows = np.flatnonzero(levels == level)
            groups.append(np.flatnonzero(usable & (np.abs(levels - level) <= 1)))
            start[rows], stop[rows] = offset, offset + np.searchsorted(groups[-1], rows)
            offset += len(groups[-1])
        return cls(np.concatenate(groups), start, stop)

    def positions(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        places = self.stop[rows, None] - np.arange(1, _BASELINE + 1)
        return self.members[np.where(places >= self.start[rows, None], places, 0)]
