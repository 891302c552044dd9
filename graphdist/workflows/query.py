"""Using a run's stored graphs and embeddings again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphdist.distances.cells import CELLS
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import Roster
from graphdist.distances.route import FittedMeasure
from graphdist.engines.engine import Data, Engine
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import PACKED
from graphdist.runs import layout
from graphdist.runs.run import Run


def stored_graphs(engine: Engine, run: Run) -> Data:
    """Load the packed rows, which go by serial number. Those of replaced versions are among them."""
    return engine.load([part for batch in run.manifest.batches for part in run.packed_parts(batch.batch)], PACKED)


def stored_cells(engine: Engine, run: Run, spec: str, fitted: FittedMeasure) -> tuple[FittedMeasure, Data] | None:
    """Load the stored embeddings, with the measure laid out like them, if they are whole and still usable."""
    stored = run.manifest.measures[spec]
    if not run.has_embeddings(spec) or (matching := fitted.matching(stored.rows_per_cell)) is None:
        return None
    folders = [layout.embedding_batch(stored.key, batch) for batch in stored.embedded_bytes]
    return matching, engine.load([part for folder in folders for part in run.parts(folder)], CELLS)


def distances_to_stored(
    engine: Engine, run: Run, spec: str, graphs: Sequence[Graph], frame_nodes: Sequence[str]
) -> NDArray[np.float64]:
    """Give a row for each of these graphs and a column for each of the run's. `frame_nodes` extends the run's nodes."""
    measure, frame = run.measure(spec)
    old = GraphSet(Roster.of(run.graphs), stored_graphs(engine, run))
    new = GraphSet.in_memory(engine, graphs, first_number=int(old.roster.numbers.max()) + 1)
    fitted = FittedMeasure.restore(engine, measure, replace(frame, nodes=frame_nodes), old.roster)
    if (len(frame_nodes) == frame.n or measure.survives_new_nodes) and (
        cache := stored_cells(engine, run, spec, fitted)
    ):
        fitted, old = cache[0], old.with_cells(cache[1])
    return fitted.compare(new, old, among_new=False).matrix()
