"""Graphs that others are compared with again and again, embedded once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.api.loading import Loaded
from graphdist.api.matrices import refuse_matrix_past_memory
from graphdist.distances.cells import CELLS, CellLayout
from graphdist.distances.embed import embed
from graphdist.distances.join import Join
from graphdist.distances.pairs import pair_matrix
from graphdist.distances.pairwise import fit_frame, packed_rows, refuse_too_large, roster_of, scalars_of
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.engines.engine import Data
from graphdist.errors import InputError
from graphdist.measures.measure import Measure


@dataclass(frozen=True, eq=False)
class Reference:
    loaded: Loaded
    cell_layout: CellLayout  # with the measure, and the frame that was fitted to these graphs
    cells: pa.Table | None  # None if they are quick to make again, or too large to keep

    @classmethod
    def fitted(cls, measure: Measure, loaded: Loaded) -> Reference:
        engine, roster = EmbeddedEngine(), roster_of(loaded.graphs)
        cost = refuse_too_large(engine, measure, loaded.frame, roster)
        cell_layout = CellLayout.of(
            measure, fit_frame(measure, loaded.frame, loaded.graphs), float(roster.edges.mean())
        )
        if not measure.worth_storing or (1 + roster.signed) * cost.embedding_bytes > engine.driver_memory:
            return cls(loaded, cell_layout, None)
        cells = embed(engine, cell_layout, packed_rows(engine, roster, loaded.graphs), roster)
        return cls(loaded, cell_layout, engine.collect(cells))

    def distances(self, others: Loaded | None = None) -> NDArray[np.float64]:
        """A row for each of the others, or else of these graphs, and a column for each of these."""
        engine, measure, frame = EmbeddedEngine(), self.cell_layout.measure, self.cell_layout.frame
        new = others.graphs if others else []
        refuse_matrix_past_memory(len(new or self.loaded.graphs), len(self.loaded.graphs))
        if others and others.frame.n > frame.n:
            if not measure.survives_new_nodes:
                raise InputError(
                    f"node {others.frame.nodes[frame.n]} is in none of the fitted graphs, and a new node would change "
                    "every distance under this measure; list all nodes in nodes="
                )
            frame = replace(frame, nodes=others.frame.nodes)
        graphs = [*(replace(graph, n=frame.n) for graph in self.loaded.graphs), *new]
        roster, old = roster_of(graphs), len(self.loaded.graphs)
        cell_layout = CellLayout.of(measure, frame, float(roster.edges.mean())).as_stored(
            self.cell_layout.rows_per_cell
        )
        parts: list[Data] = []
        first = 0
        if self.cells is not None and cell_layout.rows_per_cell == self.cell_layout.rows_per_cell:
            parts, first = [engine.from_batches(self.cells.to_batches(), CELLS)], old
        if first < len(graphs):
            rest = roster.take(np.arange(first, len(graphs)))
            parts.append(embed(engine, cell_layout, packed_rows(engine, rest, graphs[first:]), rest))
        join = Join.planned(
            engine, cell_layout, roster, scalars_of(measure, graphs), old if new else 0, among_new=not new
        )
        return np.ascontiguousarray(pair_matrix(engine, join, engine.union(parts)).T)
