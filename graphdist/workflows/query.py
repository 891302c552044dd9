"""Using a run's stored graphs and embeddings again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphdist.distances.cells import CELLS, CellLayout
from graphdist.distances.embed import embed, gather_scalars
from graphdist.distances.join import Join
from graphdist.distances.pairs import pair_matrix
from graphdist.distances.pairwise import packed_rows, roster_of
from graphdist.distances.roster import Roster
from graphdist.engines.engine import Data, Engine
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import PACKED
from graphdist.runs import layout
from graphdist.runs.run import Run
from graphdist.storage.parquet import parquet_parts, parquet_size


def stored_graphs(engine: Engine, run: Run) -> Data:
    """Packed rows by serial number, those of replaced versions among them."""
    return engine.load([part for batch in run.manifest.batches for part in run.packed_parts(batch.batch)], PACKED)


def stored_cells(engine: Engine, run: Run, spec: str, cell_layout: CellLayout) -> tuple[CellLayout, Data] | None:
    """The stored embeddings and how they are cut, if they are whole and still suit the collection."""
    stored = run.manifest.measures[spec]
    cell_layout = cell_layout.as_stored(stored.rows_per_cell)
    sizes = {run.path(layout.embedding_batch(stored.key, batch)): size for batch, size in stored.embedded_bytes.items()}
    if cell_layout.rows_per_cell != stored.rows_per_cell or any(
        parquet_size(run.store, at) != sizes[at] for at in sizes
    ):
        return None
    parts = [part for folder in sizes for part in parquet_parts(run.store, folder)]
    return cell_layout, engine.load(parts, CELLS, prefetch=True)


def distances_to_stored(
    engine: Engine, run: Run, spec: str, graphs: Sequence[Graph], frame_nodes: Sequence[str]
) -> NDArray[np.float64]:
    """A row for each of these graphs and a column for each of the run's. `frame_nodes` starts with the run's nodes."""
    measure, frame = run.measure(spec)
    unchanged = len(frame_nodes) == frame.n or measure.survives_new_nodes
    frame = replace(frame, nodes=frame_nodes)
    old = Roster.of(run.graphs)
    new = roster_of(graphs, first_number=int(old.numbers.max()) + 1)
    old_packed, new_packed = stored_graphs(engine, run), packed_rows(engine, new, graphs)
    cell_layout = CellLayout.of(measure, frame, float(old.edges.mean()))
    cached = stored_cells(engine, run, spec, cell_layout) if unchanged else None
    cell_layout, old_cells = cached or (cell_layout, embed(engine, cell_layout, old_packed, old))
    both = old.followed_by(new)
    scalars = gather_scalars(engine, measure, frame, engine.union([old_packed, new_packed]), both)
    join = Join.planned(engine, cell_layout, both, scalars, old=len(old.numbers), among_new=False)
    return pair_matrix(engine, join, engine.union([old_cells, embed(engine, cell_layout, new_packed, new)])).T
