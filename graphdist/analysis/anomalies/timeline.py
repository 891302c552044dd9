"""What is known of the graphs of a sequence before any distance is read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.cycles import Cycle, no_cycle
from graphdist.analysis.anomalies.memory import Novelty
from graphdist.analysis.anomalies.robust import running_median
from graphdist.analysis.codes import Floats

# Forecasts are medians of this many graphs, so a shift becomes the norm after four.
RECENT = 7
# More than this share of the weight on nodes never seen before is a wave of newcomers.
_WAVE = 0.15


@dataclass(frozen=True)
class Timeline:
    """A row for each graph, in order. `volume` is the total absolute weight, and an open window is still filling."""

    volume: Floats
    edges: NDArray[np.int64]
    is_open: NDArray[np.bool_]
    cycles: list[Cycle]
    novelty: Novelty

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        return self.edges > 0

    @cached_property
    def previous(self) -> NDArray[np.int32]:
        """The last graph with edges before each graph, whatever its phase."""
        return no_cycle(len(self.edges)).previous(self.filled)

    @cached_property
    def previous_in_phase(self) -> list[NDArray[np.int32]]:
        """The last graph with edges at each graph's phase, for each cycle."""
        return [cycle.previous(self.filled) for cycle in self.cycles]

    @cached_property
    def previous_in_cycle(self) -> list[NDArray[np.int32]]:
        """The same with empty graphs, as an empty night is part of a cycle. A longer gap is an outage, and skipped."""
        positions = np.arange(len(self.edges))
        gap_length = positions - np.maximum.accumulate(np.where(self.filled, positions, -1))
        return [cycle.previous(gap_length < cycle.length) for cycle in self.cycles]

    @cached_property
    def is_wholesale(self) -> NDArray[np.bool_]:
        """Whether at least ten edges, and a tenth of them, differ from those of the graph before."""
        return self.novelty.changed_edges >= np.maximum(self.edges / 10, 10)

    @cached_property
    def memory(self) -> int:
        """The number of graphs over which forecasts are compared."""
        return max(200, 3 * self.cycles[-1].length)

    def recent(self, values: Floats) -> Floats:
        """Return the median of a series over the last few graphs with edges."""
        return running_median(values, self.previous, RECENT)

    def references(self, rows: NDArray[np.intp], cycle: NDArray[np.intp], count: int) -> NDArray[np.int32]:
        """List the graphs that each of `rows` is compared with under its cycle, latest first and padded with -1."""
        chains = np.array(self.previous_in_phase)
        columns = [chains[cycle, rows]]
        while len(columns) < count:
            columns.append(chains[cycle, columns[-1]])
        return np.column_stack(columns)

    def usual_cycle(self, *chosen: NDArray[np.intp]) -> Cycle:
        """Return the finest cycle that any of these forecasts mostly used in the last quarter of the sequence."""
        latest = len(self.edges) // 4 + 1
        return self.cycles[max(int(np.quantile(each[-latest:], 0.5, method="higher")) for each in chosen)]

    @property
    def windows_a_day(self) -> int:
        """It is 1 unless a daily cycle is being looked for."""
        return next((cycle.length for cycle in self.cycles if cycle.name == "day"), 1)

    def growth(self, cycle: NDArray[np.intp]) -> Floats:
        """Return the share of each graph's weight that newcomers account for, since the graphs it is compared with.

        Nodes that join a few at a time are no incident. A sudden wave of them is, so it does not count.
        """
        share = np.nan_to_num(self.novelty.newcomers)
        share = np.where(share > np.fmax(_WAVE, 3 * self.recent(share)), 0, share)
        share[self.previous[:-1] < 0] = 0
        middle = self.references(np.arange(len(share)), cycle, 3)[:, -1]
        running = np.append(np.cumsum(share), 0)
        return running[:-1] - running[middle]
