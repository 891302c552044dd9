"""The cycles that a sequence may follow, as a phase for each graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.errors import UsageError
from graphdist.units import UNIT_SECONDS, parse_duration

_DAY, _WEEK = UNIT_SECONDS["d"], UNIT_SECONDS["w"]
# 1 January 1970 was a Thursday.
_FIRST_WEEKDAY, _SATURDAY = 3, 5
# From Friday evening to Monday morning is less than this.
_WEEKEND_SECONDS = 3 * _DAY


@dataclass(frozen=True, eq=False)
class Cycle:
    """Graphs of the same phase are expected to be alike.

    `length` is the number of graphs in one turn. A shorter stretch of empty graphs may be part of the cycle.
    """

    name: str
    phase: NDArray[Any]
    length: int

    def previous(self, usable: NDArray[np.bool_]) -> NDArray[np.int32]:
        """Return the latest usable graph before each graph at its phase, or -1. An extra last entry maps -1 to -1."""
        order = np.argsort(self.phase, kind="stable")
        latest = np.append(order[usable[order]], -1)[np.cumsum(usable[order]) - usable[order] - 1]
        found = np.full(len(order) + 1, -1, np.int32)
        found[order] = np.where(self.phase[latest] == self.phase[order], latest, -1)
        return found

    def predecessors(self, usable: NDArray[np.bool_], depth: int) -> NDArray[np.int32]:
        """List the latest `depth` usable graphs before each graph at its phase, latest first and padded with -1."""
        previous = self.previous(usable)
        columns = np.empty((depth, len(usable)), np.int32)
        columns[0] = previous[:-1]
        for lag in range(1, depth):
            columns[lag] = previous[columns[lag - 1]]
        return columns.T


def no_cycle(count: int) -> Cycle:
    return Cycle("none", np.zeros(count, np.int8), 1)


def candidate_cycles(graphs: pa.Table, period: str | int | None, timezone: str) -> list[Cycle]:
    """List the cycles that --period allows, each finer than the one before. Times count by the local clock.

    Under `auto` they are none, the time of day, the time of day on workdays or at weekends, and the time of week.
    Graphs without times may be daily, so every seventh counts as the same time of week.
    """
    count, period = graphs.num_rows, str("auto" if period is None else period).strip()
    if period.isdecimal() and int(period):
        length = min(int(period), count)
        return [Cycle("period", np.arange(count) % length, length)]
    timed = not graphs["time"].null_count
    seconds = None if period in ("auto", "none") else parse_duration(period, "--period")
    if seconds and not timed:
        raise UsageError(f"--period {period} needs graphs with times, from --window; give a number of graphs instead")
    if period == "auto" and not timed:
        return [no_cycle(count), Cycle("week", np.arange(count) % 7, 7)]
    if period == "none" or count < 2:
        return [no_cycle(count)]
    local = pc.local_timestamp(graphs["time"].cast(pa.timestamp("s", timezone), safe=False)).cast(pa.int64()).to_numpy()
    steps = np.diff(local)
    # A change of the clocks gives one step of another length.
    window = int(np.quantile(steps[steps > 0], 0.5, method="lower")) if (steps > 0).any() else UNIT_SECONDS["h"]
    if not seconds:
        return [no_cycle(count), *_calendar_cycles(local, window)]
    if seconds % window:
        raise UsageError(f"--period {period} is {seconds / window:.3g} windows; give a whole multiple of --window")
    return [Cycle("period", local % seconds // window, seconds // window)]


def _calendar_cycles(local: NDArray[np.int64], window: int) -> list[Cycle]:
    slot = min(window, _DAY)
    per_day = -(-_DAY // slot)
    time_of_day, weekday = local % _DAY // slot, (local // _DAY + _FIRST_WEEKDAY) % 7
    cycles = []
    if window < _DAY:
        cycles.append(Cycle("day", time_of_day, per_day))
    if window <= _DAY:
        phase = np.where(weekday >= _SATURDAY, per_day + time_of_day, time_of_day)
        cycles.append(Cycle("workday", phase, _WEEKEND_SECONDS // slot))
    if window < _WEEK:
        cycles.append(Cycle("week", weekday * per_day + time_of_day, 7 * per_day))
    return cycles
