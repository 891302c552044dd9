"""Turns the tiles of a join into rows of pairs, or into one matrix on the driver."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import PairList, Pairs, Tile
from graphdist.distances.join import Join
from graphdist.distances.schemas import DISTANCE_ROWS
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.binary import binary_column, binary_values

_PAIRS_PER_BATCH = 1 << 19
_TILES = pa.schema([("top", pa.int32()), ("left", pa.int32()), ("columns", pa.int32()), ("distances", pa.binary())])


def pair_rows(engine: Engine, join: Join, cells: Data, spec: str) -> Data:
    """Write each pair once, with the graph that comes first in the collection as `graph_a`."""
    all_ids, all_places = join.roster.ids, join.roster.places

    def to_rows(pairs: Pairs, members: NDArray[Any], distances: NDArray[np.float64]) -> Batches:
        ids, places = all_ids.take(members), all_places[members]
        in_order = (np.diff(places) > 0).all()
        for first, second, values in _in_batches(pairs, distances):
            if not in_order:
                swap = places[first] > places[second]
                first, second = np.where(swap, second, first), np.where(swap, first, second)
            text = [repeated(spec, len(first)), coded(first, ids), coded(second, ids)]
            yield pa.record_batch([*text, values], names=DISTANCE_ROWS.names)

    return join.run(engine, cells, to_rows, DISTANCE_ROWS)


def _in_batches(pairs: Pairs, distances: NDArray[np.float64]) -> Iterator[tuple[NDArray[Any], ...]]:
    """Yield the first graphs, second graphs and distances of a batch of pairs at a time."""
    if isinstance(pairs, PairList):
        for start in range(0, len(distances), _PAIRS_PER_BATCH):
            yield tuple(column[start : start + _PAIRS_PER_BATCH] for column in (pairs.first, pairs.second, distances))
        return
    columns = np.arange(pairs.second.start, pairs.graphs, dtype=np.int32)
    step = max(1, _PAIRS_PER_BATCH // len(columns))
    for top in range(0, pairs.rows, step):
        rows = np.arange(top, min(top + step, pairs.rows), dtype=np.int32)[:, None]
        wanted = rows < columns
        yield tuple(
            np.broadcast_to(side, wanted.shape)[wanted] for side in (rows, columns, distances[top : top + step])
        )


def pair_matrix(engine: Engine, join: Join, cells: Data) -> NDArray[np.float64]:
    """Collect the square matrix of all graphs or, if there are old ones, the old × new matrix."""

    def to_bytes(tile: Pairs, members: NDArray[Any], distances: NDArray[np.float64]) -> Batches:
        assert isinstance(tile, Tile)
        corner = [[members[0]], [members[tile.second.start]], [tile.shape[1]]]
        content = binary_column([distances if tile.columns else mirrored(distances)])
        yield pa.record_batch([*(pa.array(value, pa.int32()) for value in corner), content], names=_TILES.names)

    old, new = join.plan.old, join.plan.new
    matrix = np.zeros((old or new, new))
    for batch in engine.collect(join.run(engine, cells, to_bytes, _TILES)).to_batches():
        corners = (batch[name].to_pylist() for name in ("top", "left", "columns"))
        for top, left, columns, content in zip(*corners, binary_values(batch["distances"]), strict=True):
            distances = content.view(np.float64).reshape(-1, columns)
            down, across = slice(top, top + len(distances)), slice(left - old, left - old + columns)
            matrix[down, across] = distances
            if not old:
                matrix[across, down] = distances.T
    return matrix


def mirrored(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    upper = np.triu(distances, 1)
    return upper + upper.T


def coded(indices: NDArray[Any], texts: pa.Array) -> pa.DictionaryArray:
    """Make a dictionary-encoded text column, which Parquet stores without expanding it."""
    return pa.DictionaryArray.from_arrays(indices.astype(np.int32, copy=False), texts, safe=False)


def repeated(text: str, count: int) -> pa.DictionaryArray:
    return coded(np.zeros(count, np.int32), pa.array([text]))
