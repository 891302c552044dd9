"""Limits the time that a report spends on explanations.

Times are seconds of one core. They are estimated from sizes and never measured, so that a run gives the same page on
every machine.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.timeline import RECENT
from graphdist.analysis.inputs import AnalysisInput
from graphdist.runs.run import Run

SECONDS = 1.4
# A long run may spend this share of its own time on top.
_SHARE_OF_RUN = 0.1

# The seconds that one unit of each kind of work takes.
_CALL = 0.01
_GRAPH = 1e-4
_ENTRY = 2.5e-8
_SLOW_EMBEDDING, _WORKING_BYTE = 1e-3, 2e-9
_STATISTIC = 1e-8
_MULTIPLICATION = 3e-11
_GRAPH_EXPLAINED, _ENTRY_COMPARED, _EDGE_SORTED = 2.5e-3, 2e-7, 1e-7
_WINDOW_EXPLAINED = 1e-3


class TimeBudget:
    """Each method that is named for a kind of work pays for it, or for as much of it as it can."""

    def __init__(self, run: Run, collection: AnalysisInput) -> None:
        self._measures = {spec: run.measure(spec) for spec in run.specs}
        self._edges, self._nodes = collection.column("edges"), run.nodes.num_rows
        self._cells = self._nodes**2 / (1 if run.manifest.directed else 2)
        typical, pairs = float(self._edges.mean()), len(collection.analyzed) ** 2 / 2
        entries = sum(measure.cost(frame, typical).entries for measure, frame in self._measures.values())
        own_time = entries * (len(self._edges) * _ENTRY + pairs * _MULTIPLICATION)
        self._scale = math.inf if collection.options.full_report else 1 + _SHARE_OF_RUN * own_time / SECONDS
        self._spent = self._limit = 0.0

    def allow(self, seconds: float, in_all: float = SECONDS) -> None:
        """Let the next questions take so long, as far as the whole report stays within `in_all`."""
        self._limit = min(self._spent + seconds * self._scale, in_all * self._scale)

    def windows(self, rows: NDArray[Any]) -> int:
        """Return how many of these windows can be explained."""
        edges = self._edges[rows] + RECENT * self._edges.mean()
        return self._pay_first(_WINDOW_EXPLAINED + edges * _EDGE_SORTED)

    def graphs(self, spec: str, groups: NDArray[Any]) -> int:
        """Return how many graphs can be explained. Each row of `groups` has a graph and its references."""
        if not len(groups):
            return 0
        edges = self._edges[groups]
        typical, firsts = float(edges.mean()), np.unique(groups, return_index=True)[1]
        embedded = np.bincount(firsts // groups.shape[1], minlength=len(groups)) * self._embedding(spec, typical)
        compared = _GRAPH_EXPLAINED + self._entries(spec, typical) * _ENTRY_COMPARED + edges.sum(axis=1) * _EDGE_SORTED
        return self._pay_first(embedded + compared)

    def contrast_nodes(self, spec: str, rows: NDArray[Any], permutations: int) -> bool:
        graphs, typical = len(rows), float(self._edges[rows].mean())
        measure, frame = self._measures[spec]
        columns = min(self._nodes * measure.form(frame).width, graphs * self._entries(spec, typical))
        # Long rows of few graphs are replaced by their inner products.
        by_products = self._nodes * graphs**2 * _MULTIPLICATION
        permuting = min(columns * (graphs * _MULTIPLICATION + _STATISTIC / 3), by_products) + graphs * _ENTRY
        return self._pay(_CALL + graphs * self._embedding(spec, typical) + permutations * permuting)

    def contrast_edges(self, rows: NDArray[Any], permutations: int) -> bool:
        graphs, edges = len(rows), float(self._edges[rows].sum())
        permuting = min(self._cells, edges) * (graphs * _MULTIPLICATION + _STATISTIC) + graphs * _ENTRY
        return self._pay(_CALL + graphs * _GRAPH / 2 + edges * _ENTRY + permutations * permuting)

    def _entries(self, spec: str, edges: float) -> float:
        """Return the entries of a graph's rows. Unless the measure is sparse, every node has a whole row."""
        measure, frame = self._measures[spec]
        form = measure.form(frame)
        return self._nodes * form.width if measure.per_node and not form.sparse else measure.cost(frame, edges).entries

    def _embedding(self, spec: str, edges: float) -> float:
        measure, frame = self._measures[spec]
        slow = _SLOW_EMBEDDING + measure.cost(frame, edges).working_bytes * _WORKING_BYTE
        return _GRAPH + self._entries(spec, edges) * _ENTRY + (slow if measure.worth_storing else 0)

    def _pay(self, seconds: float) -> bool:
        return self._pay_first(np.array([seconds])) == 1

    def _pay_first(self, seconds: NDArray[Any]) -> int:
        count = int(np.count_nonzero(np.cumsum(seconds) <= self._limit - self._spent))
        self._spent += float(seconds[:count].sum())
        return count
