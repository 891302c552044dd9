"""Distances between graphs that the driver holds."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import Tile
from graphdist.distances.cells import CellLayout, flat_embeddings
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.join import finish
from graphdist.distances.pairs import mirrored
from graphdist.distances.route import FittedMeasure
from graphdist.distances.slab import Slab
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.engines.engine import Engine
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame, Measure

# Below this much work in all, starting threads costs more than it saves.
_INLINE_BYTES, _BYTES_PER_CALL = 16 << 20, 1 << 16


def distance_matrix(
    engine: Engine | None,
    measure: Measure,
    frame: Frame,
    graphs: Sequence[Graph],
    names: Sequence[Hashable] | None = None,
) -> NDArray[np.float64]:
    """Compute all pairs, after fitting the measure unless `frame` has a state already.

    With no engine, small work runs in the calling thread as one tile, and larger work on the embedded engine.
    """
    needs_fit = measure.fit_sample and not frame.state
    if engine is None and not needs_fit and _is_small(measure, frame, graphs):
        return _inline(measure, frame, graphs, range(len(graphs)) if names is None else names)
    engine = engine or EmbeddedEngine()
    held = GraphSet.in_memory(engine, graphs, names)
    if needs_fit:
        return FittedMeasure.fit(engine, measure, frame, held).compare(held).matrix()
    return FittedMeasure.restore(engine, measure, frame, held.roster).compare(held).matrix()


def _is_small(measure: Measure, frame: Frame, graphs: Sequence[Graph]) -> bool:
    working = measure.cost(frame, max(graph.edges for graph in graphs)).working_bytes
    return len(graphs) * (working + _BYTES_PER_CALL) <= _INLINE_BYTES


def _inline(measure: Measure, frame: Frame, graphs: Sequence[Graph], names: Sequence[Hashable]) -> NDArray[np.float64]:
    cell_layout = CellLayout.of(measure, frame, sum(graph.edges for graph in graphs) / len(graphs))
    tile = Tile(len(graphs))
    slab = Slab(cell_layout, tile)
    slab.add_embeddings(flat_embeddings(cell_layout, enumerate(graphs), lambda number: str(names[number])))
    digests = np.array([graph.digest() for graph in graphs])
    scalars = np.array([measure.scalars(graph) for graph in graphs], np.float64).T
    return mirrored(finish(cell_layout, tile, slab.totals(digests), scalars, digests))
