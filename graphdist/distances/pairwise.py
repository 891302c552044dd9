"""Distances between graphs that the driver holds."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import Tile
from graphdist.distances.cells import CellLayout
from graphdist.distances.flatten import flat_embeddings
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.join import finish
from graphdist.distances.pairs import mirrored
from graphdist.distances.plan import BYTES_PER_PAIR, MAX_BLOCK
from graphdist.distances.route import FittedMeasure
from graphdist.distances.slab import is_small_work, new_slab
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.engines.engine import Engine
from graphdist.engines.machine import default_memory
from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.measures.adjacency import AdjacencyMeasure
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.pair_measure import PairMeasure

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

    With no engine, work that gains nothing from tasks runs as one tile, and other work on the embedded engine.
    """
    needs_fit = measure.fit_sample and not frame.state
    if engine is None and not needs_fit and (_is_small(measure, frame, graphs) or _is_one_product(measure, graphs)):
        return _inline(measure, frame, graphs, range(len(graphs)) if names is None else names)
    engine = engine or EmbeddedEngine()
    held = GraphSet.in_memory(engine, graphs, names)
    if needs_fit:
        return FittedMeasure.fit(engine, measure, frame, held).compare(held).matrix()
    return FittedMeasure.restore(engine, measure, frame, held.roster).compare(held).matrix()


def _is_small(measure: Measure, frame: Frame, graphs: Sequence[Graph]) -> bool:
    if isinstance(measure, PairMeasure) and len(graphs) > 2:
        return False
    working = measure.cost(frame, max(graph.edges for graph in graphs)).working_bytes
    return len(graphs) * (working + _BYTES_PER_CALL) <= _INLINE_BYTES


def _is_one_product(measure: Measure, graphs: Sequence[Graph]) -> bool:
    """Tell whether nearly all the work is one matrix product on the graphs' own cells, which BLAS spreads itself."""
    by_blas = isinstance(measure, AdjacencyMeasure) and measure.embeds_in_place and measure.comparator.squared
    if not by_blas or not all(isinstance(graph, DenseGraph) and graph.side == graph.n for graph in graphs):
        return False
    return len(graphs) <= MAX_BLOCK and BYTES_PER_PAIR * len(graphs) ** 2 <= default_memory() / 2


def _inline(measure: Measure, frame: Frame, graphs: Sequence[Graph], names: Sequence[Hashable]) -> NDArray[np.float64]:
    cell_layout = CellLayout.of(measure, frame, sum(graph.edges for graph in graphs) / len(graphs))
    tile = Tile(len(graphs))
    slab = new_slab(cell_layout, len(graphs))
    slab.add_embeddings(flat_embeddings(cell_layout, enumerate(graphs), lambda number: str(names[number])))
    digests = np.array([graph.digest() for graph in graphs])
    scalars = np.array([measure.scalars(graph) for graph in graphs], np.float64).T
    small = is_small_work(cell_layout, len(graphs), len(graphs) * (len(graphs) - 1) / 2)
    return mirrored(finish(cell_layout, tile, slab.totals(tile, digests, small), scalars, digests))
