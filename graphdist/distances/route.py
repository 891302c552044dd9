"""The one route from graphs to distances: check the size, fit, embed, and compare new graphs with old ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import PairList
from graphdist.distances.cells import CellLayout
from graphdist.distances.embed import embed_graphs, fit_state, graph_scalars
from graphdist.distances.estimate import estimate, time_refusal
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.in_place import InPlaceJoin, in_place_plan
from graphdist.distances.join import Join, graph_bytes
from graphdist.distances.neighbors import neighbor_rows
from graphdist.distances.pairs import pair_matrix, pair_rows
from graphdist.distances.plan import Plan, plan_join, without_unpaired
from graphdist.distances.probes import sampled_layout, timed_pair
from graphdist.distances.roster import Roster
from graphdist.distances.stream import StreamedJoin, streamed_plan
from graphdist.engines.engine import Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.errors import TooLargeError
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.pair_measure import PairMeasure

_PAIRS_WORTH_TIMING = 100
_UNTIMED_PAIR_SECONDS = 0.01


@dataclass(frozen=True, eq=False)
class FittedMeasure:
    """A measure that is ready to embed and compare the graphs of one collection on one engine."""

    engine: Engine
    cell_layout: CellLayout

    @classmethod
    def fit(cls, engine: Engine, measure: Measure, frame: Frame, graphs: GraphSet) -> FittedMeasure:
        """Learn the measure's state, if it has any, from a sample of the graphs. Refuse work that is too large."""
        if measure.fit_sample:
            _refuse_too_large(engine, measure, frame, graphs.roster, fitting=True)
            frame = replace(frame, state=fit_state(engine, measure, frame, graphs))
        return cls.restore(engine, measure, frame, graphs.roster)

    @classmethod
    def restore(cls, engine: Engine, measure: Measure, frame: Frame, roster: Roster) -> FittedMeasure:
        """Use the state that `frame` has from an earlier fit. Refuse if the roster's graphs are too large."""
        _refuse_too_large(engine, measure, frame, roster, fitting=False)
        return cls(engine, CellLayout.of(measure, frame, roster.edges))

    @property
    def frame(self) -> Frame:
        return self.cell_layout.frame

    @property
    def rows_per_cell(self) -> int:
        """The one fact about embeddings that must be stored with them."""
        return self.cell_layout.rows_per_cell

    def matching(self, rows_per_cell: int) -> FittedMeasure | None:
        """Return this measure laid out like stored embeddings, or None if those can no longer be used."""
        cell_layout = self.cell_layout.as_stored(rows_per_cell)
        return replace(self, cell_layout=cell_layout) if cell_layout.rows_per_cell == rows_per_cell else None

    def embed(self, graphs: GraphSet) -> Data:
        """Return the graphs' embeddings as lazy rows of `CELLS`, for a caller that keeps them."""
        return embed_graphs(self.engine, self.cell_layout, graphs)

    def compare(
        self,
        new: GraphSet,
        old: GraphSet | None = None,
        *,
        among_new: bool = True,
        pairs: tuple[NDArray[Any], NDArray[Any]] | None = None,
    ) -> Compared:
        """Plan the comparison of each new graph with each old one and, if `among_new`, with the other new ones.

        With `pairs`, two arrays of places in the collection, only those pairs that have a new graph are compared.
        Work that would take too long is refused.
        """
        engine, layout = self.engine, sampled_layout(self.engine, self.cell_layout, new)
        old, listed = old or new.take(np.arange(0)), None
        if pairs is not None:
            new, old, listed = _listed(new, old, *pairs)
        roster, counts = old.roster.followed_by(new.roster), (len(old.roster.numbers), len(new.roster.numbers))
        sides = [side for side in (old, new) if len(side.roster.numbers)] or [new]
        seconds = self._pair_seconds(sides[0], roster, Plan(*counts, among_new, 1, 1, listed).pairs)
        scalars = np.hstack([graph_scalars(engine, layout, side) for side in sides])
        is_all_pairs = listed is None and among_new and not counts[0]
        if is_all_pairs and (plan := in_place_plan(engine, layout, roster)):
            return Compared(engine, InPlaceJoin(layout, roster, scalars, plan, new.reader(self.frame)), new.packed)
        may_stream = listed is None and old.held is None
        if may_stream and (plan := streamed_plan(engine, layout, roster, counts[0], among_new)):
            join = StreamedJoin(layout, roster, scalars, plan, self._cells(new))
            return Compared(engine, join, self._cells(old, spread=False))
        cells = [self._cells(side) for side in sides]
        each = graph_bytes(layout, roster)
        plan = plan_join(layout, *counts, among_new, each, engine.cores, engine.task_memory, listed, seconds)
        all_cells = cells[0] if cells[0] is cells[-1] else engine.union(cells)
        return Compared(engine, Join(layout, roster, scalars, plan), all_cells)

    def _cells(self, graphs: GraphSet, spread: bool = True) -> Data:
        return embed_graphs(self.engine, self.cell_layout, graphs, spread) if graphs.cells is None else graphs.cells

    def _pair_seconds(self, graphs: GraphSet, roster: Roster, pairs: int) -> float:
        """Estimate a pair measure's time for one pair, and refuse if all pairs would take too long."""
        measure = self.cell_layout.measure
        if not isinstance(measure, PairMeasure) or not pairs:
            return 0.0
        seconds = measure.pair_seconds(self.frame, float(roster.edges.mean()))
        if seconds is None:
            worth_timing = pairs > _PAIRS_WORTH_TIMING
            seconds = timed_pair(self.engine, measure, self.frame, graphs) if worth_timing else _UNTIMED_PAIR_SECONDS
        if refusal := time_refusal(measure, seconds, pairs, self.engine.cores):
            raise TooLargeError(f"there are too many graphs for this measure: {refusal}")
        return seconds


@dataclass(frozen=True, eq=False)
class Compared:
    """A planned comparison. Each method runs it into one kind of result."""

    engine: Engine
    join: Join
    cells: Data

    @property
    def shuffle_bytes(self) -> int:
        return self.join.shuffle_bytes

    def pair_rows(self, spec: str) -> Data:
        """Return each pair once, as rows of `DISTANCE_ROWS`."""
        return pair_rows(self.engine, self.join, self.cells, spec)

    def neighbor_rows(self, spec: str, keep: int, earlier: Data | None = None) -> Data:
        """Return each graph's nearest, as rows of `NEIGHBOR_ROWS`. `earlier` has the old graphs' own lists."""
        return neighbor_rows(self.engine, self.join, self.cells, spec, keep, earlier)

    def matrix(self) -> NDArray[np.float64]:
        """Return a row for each new graph, and a column for each old one or, if there are none, each new one."""
        matrix = pair_matrix(self.engine, self.join, self.cells)
        return np.ascontiguousarray(matrix.T) if self.join.plan.old else matrix


def _listed(
    new: GraphSet, old: GraphSet, earlier: NDArray[Any], later: NDArray[Any]
) -> tuple[GraphSet, GraphSet, PairList]:
    """Keep the pairs that have a new graph, and the graphs that are in them. Number the old graphs first."""
    places, old_count = np.r_[old.roster.places, new.roster.places], len(old.roster.places)
    row_of = lookup_table(places, np.arange(len(places)))
    ends = row_of.take(earlier, mode="clip"), row_of.take(later, mode="clip")
    first, second = np.minimum(*ends), np.maximum(*ends)
    wanted = np.flatnonzero((first >= 0) & (second >= old_count))
    wanted = wanted[np.argsort(second[wanted], kind="stable")]
    listed, rows = without_unpaired(PairList(len(places), first[wanted], second[wanted]))
    return new.take(rows[rows >= old_count] - old_count), old.take(rows[rows < old_count]), listed


def _refuse_too_large(engine: Engine, measure: Measure, frame: Frame, roster: Roster, fitting: bool) -> None:
    if refusal := estimate(measure, frame, roster.edges, engine, fitting, pairs=0).refusal:
        raise TooLargeError(f"the graphs are too large for this measure: {refusal}")
