"""Fit, embed and compare in one call, with no run folder."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import Tile
from graphdist.distances.cells import CellLayout, flat_embeddings
from graphdist.distances.embed import embed, fit, fit_sample, fitted_state, gather_scalars
from graphdist.distances.estimate import Estimate, estimate
from graphdist.distances.join import Join, finish
from graphdist.distances.pairs import mirrored, pair_matrix, pair_rows
from graphdist.distances.roster import Roster
from graphdist.distances.slab import Slab
from graphdist.engines.engine import Data, Engine
from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import LONE_EDGES, PACKED, pack
from graphdist.measures.measure import Frame, Measure

if TYPE_CHECKING:
    from graphdist.ingest.collection import Collection

_PARTITIONS_PER_CORE = 4


def fit_frame(measure: Measure, frame: Frame, graphs: Sequence[Graph]) -> Frame:
    """The frame with what the measure learns from these graphs, just as a run would."""
    if not measure.fit_sample:
        return frame
    sample = [graphs[position] for position in fit_sample(measure, frame, roster_of(graphs), inf)]
    return replace(frame, state=fitted_state(measure, frame, sample))


def distance_matrix(
    engine: Engine | None, measure: Measure, frame: Frame, graphs: Sequence[Graph]
) -> NDArray[np.float64]:
    """All pairs under a fitted frame. With no engine, inline and as one tile."""
    cell_layout = CellLayout.of(measure, frame, sum(graph.edges for graph in graphs) / len(graphs))
    if engine is None:
        return _inline(cell_layout, graphs)
    roster = roster_of(graphs)
    refuse_too_large(engine, measure, frame, roster)
    join = Join.planned(engine, cell_layout, roster, scalars_of(measure, graphs))
    return pair_matrix(engine, join, embed(engine, cell_layout, packed_rows(engine, roster, graphs), roster))


def distance_rows(engine: Engine, spec: str, measure: Measure, collection: Collection) -> Data:
    """Every pair of a collection as rows of `distances/`. Only the fit and the scalars are computed at once."""
    roster, packed = Roster.of(collection.graphs), collection.packed
    frame = Frame(collection.nodes, collection.directed)
    refuse_too_large(engine, measure, frame, roster)
    frame = fit(engine, measure, frame, packed, roster)
    cell_layout = CellLayout.of(measure, frame, float(roster.edges.mean()))
    join = Join.planned(engine, cell_layout, roster, gather_scalars(engine, measure, frame, packed, roster))
    return pair_rows(engine, join, embed(engine, cell_layout, packed, roster), spec)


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


def scalars_of(measure: Measure, graphs: Sequence[Graph]) -> NDArray[np.float64]:
    return np.array([measure.scalars(graph) for graph in graphs], np.float64).T


def refuse_too_large(engine: Engine, measure: Measure, frame: Frame, roster: Roster) -> Estimate:
    cost = estimate(measure, frame, roster.edges, engine)
    if cost.refusal:
        raise TooLargeError(f"the graphs are too large for this measure: {cost.refusal}")
    return cost


def _inline(cell_layout: CellLayout, graphs: Sequence[Graph]) -> NDArray[np.float64]:
    tile = Tile(len(graphs))
    slab = Slab(cell_layout, tile)
    slab.add_cuts(flat_embeddings(cell_layout, enumerate(graphs), str))
    contents = np.array([graph.digest() for graph in graphs])
    return mirrored(finish(cell_layout, tile, slab.totals(contents), scalars_of(cell_layout.measure, graphs), contents))
