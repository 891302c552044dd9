"""Using a run's stored graphs, embeddings and distances again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.distances.cells import CELLS
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import Roster
from graphdist.distances.route import FittedMeasure
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.dense import compact
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import PACKED
from graphdist.runs import layout
from graphdist.runs.manifest import FORMAT_VERSION
from graphdist.runs.run import Run


def current_catalogue(run: Run) -> pa.Table:
    """Give the catalogue with the digests that this release gives the same graphs."""
    if run.manifest.format_version == FORMAT_VERSION:
        return run.graphs
    digests = run.graphs["digest"].to_pylist()
    for position, graph in run.load_graphs(range(len(digests))):
        digests[position] = compact(graph).digest()
    return run.graphs.set_column(run.graphs.schema.get_field_index("digest"), "digest", pa.array(digests, pa.string()))


def stored_graphs(engine: Engine, run: Run, graphs: pa.Table | None = None) -> Data:
    """Load the packed rows of some rows of the catalogue, or of all. Rows of other graphs may be among them."""
    batches = None if graphs is None else graphs["batch"].to_numpy()
    return engine.load(run.stored_parts(layout.PACKED, run.manifest.packed, batches), PACKED)


def stored_cells(engine: Engine, run: Run, spec: str, fitted: FittedMeasure) -> tuple[FittedMeasure, Data] | None:
    """Load the stored embeddings, with the measure laid out like them, if they are whole and still usable."""
    stored = run.manifest.measures[spec]
    if not run.has_embeddings(spec) or (matching := fitted.matching(stored.rows_per_cell)) is None:
        return None
    return matching, engine.load(run.stored_parts(layout.embeddings(stored.key), stored.embeddings), CELLS)


def rows_without(engine: Engine, parts: list[str], schema: pa.Schema, graphs: pa.Array) -> Data:
    """Load rows of distances or of neighbours, less those that have one of these graphs at either end."""
    first, second = schema.names[1:3]

    def keep(batches: Batches) -> Batches:
        for rows in batches:
            yield rows.filter(pc.invert(pc.or_(pc.is_in(rows[first], graphs), pc.is_in(rows[second], graphs))))

    return engine.map(engine.load(parts, schema), keep, schema)


def distances_to_stored(
    engine: Engine, run: Run, spec: str, graphs: Sequence[Graph], frame_nodes: Sequence[str]
) -> NDArray[np.float64]:
    """Give a row for each of these graphs and a column for each of the run's. `frame_nodes` extends the run's nodes."""
    measure, frame = run.measure(spec)
    old = GraphSet(Roster.of(current_catalogue(run)), stored_graphs(engine, run))
    new = GraphSet.in_memory(engine, graphs, first_number=run.manifest.next_serial)
    fitted = FittedMeasure.restore(engine, measure, replace(frame, nodes=frame_nodes), old.roster)
    if (len(frame_nodes) == frame.n or measure.survives_new_nodes) and (
        cache := stored_cells(engine, run, spec, fitted)
    ):
        fitted, old = cache[0], old.with_cells(cache[1])
    return fitted.compare(new, old, among_new=False).matrix()
