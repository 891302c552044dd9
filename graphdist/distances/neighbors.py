"""Finds each graph's K nearest tile by tile, for collections whose full matrix is too large to keep."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.compare.tile import PairList, Pairs
from graphdist.distances.join import Join
from graphdist.distances.pairs import mirrored, repeated
from graphdist.distances.schemas import NEIGHBOR_ROWS
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.binary import binary_column, binary_values

# Graphs go by their place in the collection, and `key` is the stretch of places that one task merges.
_CANDIDATES = pa.schema(
    [("key", pa.int32()), ("graphs", pa.binary()), ("neighbors", pa.binary()), ("distances", pa.binary())]
)
_PLACES_PER_TASK = 2048


def neighbor_rows(engine: Engine, join: Join, cells: Data, spec: str, keep: int, earlier: Data | None) -> Data:
    """Make the lists of the whole collection. `earlier` holds the old graphs' lists among themselves."""
    from graphdist.compare.nearest import Nearest

    places = join.roster.places.astype(np.int32)
    ids = join.roster.ids.take(np.argsort(places))
    keep = max(1, min(keep, len(places) - 1))

    def best_of_tile(tile: Pairs, members: NDArray[Any], distances: NDArray[np.float64]) -> Batches:
        if isinstance(tile, PairList):
            nearest = Nearest(len(members), keep)
            for own, other in ((tile.first, tile.second), (tile.second, tile.first)):
                nearest.offer(own, places[members[other]], distances)
            rows, _, neighbors, found = nearest.found()
            yield from _candidates(places[members[rows]], neighbors, found)
            return
        first, second = places[members[tile.first]], places[members[tile.second]]
        if tile.columns:
            sides = [(distances, first, second), (distances.T, second, first)]
        else:
            sides = [(mirrored(distances), first, first)]
            np.fill_diagonal(sides[0][0], np.inf)
        for offers, graphs, others in sides:
            nearest = Nearest(len(graphs), min(keep, len(others)))
            nearest.offer_matrix(offers, others)
            rows, _, neighbors, found = nearest.found()
            yield from _candidates(graphs[rows], neighbors, found)

    def from_stored(batches: Batches) -> Batches:
        for batch in batches:
            graphs, neighbors = (pc.index_in(batch[name], ids).to_numpy() for name in ("graph", "neighbor"))
            yield from _candidates(graphs, neighbors, batch["distance"].to_numpy())

    def merge(task: int, batches: Batches) -> Batches:
        start = task * _PLACES_PER_TASK
        nearest = Nearest(min(_PLACES_PER_TASK, len(ids) - start), keep)
        for batch in batches:
            columns = (binary_values(batch[name]) for name in _CANDIDATES.names[1:])
            for graphs, neighbors, distances in zip(*columns, strict=True):
                nearest.offer(graphs.view(np.int32) - start, neighbors.view(np.int32), distances.view(np.float64))
        rows, ranks, neighbors, found = nearest.found()
        text = [repeated(spec, len(rows)), ids.take(start + rows), ids.take(neighbors)]
        yield pa.record_batch([*text, (ranks + 1).astype(np.int32), found], names=NEIGHBOR_ROWS.names)

    candidates = join.run(engine, cells, best_of_tile, _CANDIDATES, nearest=keep)
    if earlier is not None:
        candidates = engine.union([candidates, engine.persist(engine.map(earlier, from_stored, _CANDIDATES))])
    return engine.group(candidates, -(-len(ids) // _PLACES_PER_TASK), merge, NEIGHBOR_ROWS)


def _candidates(graphs: NDArray[np.int32], neighbors: NDArray[np.int32], distances: NDArray[np.float64]) -> Batches:
    keys = graphs // _PLACES_PER_TASK
    for key in np.unique(keys).tolist():
        contents = (binary_column([column[keys == key]]) for column in (graphs, neighbors, distances))
        yield pa.record_batch([pa.array([key], pa.int32()), *contents], names=_CANDIDATES.names)
