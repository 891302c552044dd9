"""One measure's neighbour lists and sampled pairs under --neighbors. What is stored and still holds is kept."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.distances.graph_set import GraphSet
from graphdist.distances.route import Compared, FittedMeasure
from graphdist.distances.schemas import DISTANCE_ROWS, NEIGHBOR_ROWS
from graphdist.engines.engine import Batches, Data
from graphdist.runs import layout
from graphdist.runs.run import Run
from graphdist.workflows.stored import rows_without

_GRAPHS = pa.schema([("graph", pa.string())])


@dataclass(frozen=True)
class NeighborBatch:
    """`earlier` is None if no stored distance of this measure can be used, and all graphs are then new."""

    fitted: FittedMeasure
    spec: str
    every: GraphSet
    new: GraphSet
    earlier: Run | None
    removed: pa.Array  # graph ids

    def lists(self, keep: int) -> tuple[Compared, Data]:
        if self.earlier is None:
            compared = self.fitted.compare(self.every)
            return compared, compared.neighbor_rows(self.spec, keep)
        parts = self._parts(self.earlier, layout.NEIGHBORS)
        redone = self._bereft(parts)
        compared = self._compare(np.ones(len(self.every.roster.ids), np.bool_), redone)
        stale = pa.concat_arrays([self.removed, redone])
        known = rows_without(self.fitted.engine, parts, NEIGHBOR_ROWS, stale)
        return compared, compared.neighbor_rows(self.spec, keep, known)

    def sample(self, is_sampled: NDArray[np.bool_]) -> Data:
        if self.earlier is None:
            return self.fitted.compare(self.every.take(np.flatnonzero(is_sampled))).pair_rows(self.spec)
        engine, now = self.fitted.engine, self.every.roster.ids.filter(is_sampled)
        before = self.earlier.graphs["graph"].take(self.earlier.compared).combine_chunks()
        stale = pa.concat_arrays([self.removed, _others(before, now)])
        known = rows_without(engine, self._parts(self.earlier, layout.SAMPLE), DISTANCE_ROWS, stale)
        return engine.union([known, self._compare(is_sampled, _others(now, before)).pair_rows(self.spec)])

    def _parts(self, run: Run, folder: str) -> list[str]:
        return run.parts(folder, run.manifest.measures[self.spec].key)

    def _bereft(self, parts: list[str]) -> pa.Array:
        """Name the graphs that lose a neighbour. Their next nearest was not stored, so they are compared again."""
        engine, removed = self.fitted.engine, self.removed
        if not len(removed):
            return removed

        def owners(batches: Batches) -> Batches:
            return (rows.filter(pc.is_in(rows["neighbor"], removed)).select(_GRAPHS.names) for rows in batches)

        return engine.collect(engine.map(engine.load(parts, NEIGHBOR_ROWS), owners, _GRAPHS))["graph"].unique()

    def _compare(self, chosen: NDArray[np.bool_], redone: pa.Array) -> Compared:
        """Plan the pairs among the chosen graphs that have a new graph, or one of the `redone`."""
        roster = self.every.roster
        is_new = np.isin(roster.numbers, self.new.roster.numbers)
        is_redone = pc.is_in(roster.ids, redone).to_numpy(zero_copy_only=False) & ~is_new
        old = self.every.take(np.flatnonzero(chosen & ~is_new & ~is_redone))
        if is_redone.any():
            return self.fitted.compare(self.every.take(np.flatnonzero(chosen & (is_new | is_redone))), old)
        # The new graphs' own rows are found without a pass over the stored ones.
        return self.fitted.compare(self.new.take(np.flatnonzero(chosen[is_new])), old)


def _others(ids: pa.Array, known: pa.Array) -> pa.Array:
    return ids.filter(pc.invert(pc.is_in(ids, known)))
