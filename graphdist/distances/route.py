"""The one route from graphs to distances: check the size, fit, embed, and compare new graphs with old ones."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphdist.distances.cells import CellLayout
from graphdist.distances.embed import embed_graphs, fit_state, graph_scalars
from graphdist.distances.estimate import estimate
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.join import Join
from graphdist.distances.neighbors import neighbor_rows
from graphdist.distances.pairs import pair_matrix, pair_rows
from graphdist.distances.roster import Roster
from graphdist.engines.engine import Data, Engine
from graphdist.errors import TooLargeError
from graphdist.measures.measure import Frame, Measure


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
        return cls(engine, CellLayout.of(measure, frame, float(roster.edges.mean())))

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

    def compare(self, new: GraphSet, old: GraphSet | None = None, *, among_new: bool = True) -> Compared:
        """Plan the comparison of each new graph with each old one and, if `among_new`, with the other new ones."""
        sides = [side for side in (old, new) if side is not None and len(side.roster.numbers)] or [new]
        roster = sides[0].roster.followed_by(new.roster) if len(sides) > 1 else sides[0].roster
        scalars = np.hstack([graph_scalars(self.engine, self.cell_layout, side) for side in sides])
        cells = [self.embed(side) if side.cells is None else side.cells for side in sides]
        old_count = len(roster.numbers) - len(new.roster.numbers)
        join = Join.planned(self.engine, self.cell_layout, roster, scalars, old_count, among_new)
        return Compared(self.engine, join, cells[0] if cells[0] is cells[-1] else self.engine.union(cells))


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


def _refuse_too_large(engine: Engine, measure: Measure, frame: Frame, roster: Roster, fitting: bool) -> None:
    if refusal := estimate(measure, frame, roster.edges, engine, fitting).refusal:
        raise TooLargeError(f"the graphs are too large for this measure: {refusal}")
