"""Distances between graphs that the driver holds."""

from collections.abc import Hashable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import Tile
from graphdist.distances.cells import CellLayout, flat_embeddings
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.join import finish
from graphdist.distances.pairs import mirrored
from graphdist.distances.roster import Roster
from graphdist.distances.route import FittedMeasure
from graphdist.distances.slab import Slab
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.engines.engine import Data, Engine
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import LONE_EDGES, PACKED, pack
from graphdist.measures.measure import Frame, Measure

# Below this much work in all, starting threads costs more than it saves.
_INLINE_BYTES, _BYTES_PER_CALL = 16 << 20, 1 << 16
_PARTITIONS_PER_CORE = 4


def fit_frame(measure: Measure, frame: Frame, graphs: Sequence[Graph]) -> Frame:
    engine = EmbeddedEngine()
    return FittedMeasure.fit(engine, measure, frame, GraphSet.in_memory(engine, graphs)).frame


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


def roster_of(graphs: Sequence[Graph], first_number: int = 0) -> Roster:
    places = np.arange(len(graphs))
    digests = np.array([graph.digest() for graph in graphs], np.bytes_)
    edges = np.array([graph.edges for graph in graphs])
    signed = any(graph.weights is not None and graph.weights.min() < 0 for graph in graphs)
    return Roster(first_number + places, pa.array(places).cast(pa.string()), places, digests, edges, signed)


def packed_rows(engine: Engine, roster: Roster, graphs: Sequence[Graph]) -> Data:
    step = -(-len(graphs) // (_PARTITIONS_PER_CORE * engine.cores))
    if roster.edges.mean() >= LONE_EDGES:
        step = 1
    pieces = [slice(start, start + step) for start in range(0, len(graphs), step)]
    return engine.from_batches([pack(roster.numbers[piece].tolist(), graphs[piece]) for piece in pieces], PACKED)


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
