"""Compute the facts about a collection that `inspect` shows and a run does not need."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Engine
from graphdist.graphs.binary import binary_column, binary_values
from graphdist.graphs.packed import unpack
from graphdist.ingest.collection import Collection

_TOTALS = pa.schema([("loops", pa.int64()), ("lowest", pa.float64()), ("highest", pa.float64()), ("uses", pa.binary())])
_OVERLAPS = pa.schema([("graph", pa.int32()), ("shared", pa.float64())])
# A graph has low overlap if under this share of its nodes are in common use.
_LEAST_OVERLAP = 0.2


class Inspection(NamedTuple):
    loops: int
    weights: tuple[float, float] | None  # the lowest and the highest
    isolated: int  # nodes with no edge in any graph
    low_overlap: NDArray[Any]  # the rows of graphs whose nodes are hardly in any other


def inspect_collection(engine: Engine, collection: Collection) -> Inspection:
    n, directed = len(collection.nodes), collection.directed

    def total(batches: Batches) -> Batches:
        loops, lowest, highest, uses = 0, np.inf, -np.inf, np.zeros(n, np.int32)
        for _, graph in unpack(batches, n, directed):
            loops += int(np.count_nonzero(graph.sources == graph.targets))
            lowest, highest = graph.values.min(initial=lowest), graph.values.max(initial=highest)
            uses[graph.active_nodes()] += 1
        yield pa.record_batch([[loops], [lowest], [highest], binary_column([uses])], schema=_TOTALS)

    totals = engine.collect(engine.map(collection.packed, total, _TOTALS))
    uses = np.sum([part.view(np.int32) for part in binary_values(totals["uses"].combine_chunks())], axis=0)
    # A few graphs with the same wrong ids must not vouch for each other.
    common = uses > max(1, min(0.1 * collection.graphs.num_rows, 0.25 * np.median(uses)))

    def overlap(batches: Batches) -> Batches:
        graphs = (entry for entry in unpack(batches, n, directed) if entry[1].edges)
        shares = {number: common[graph.active_nodes()].mean() for number, graph in graphs}
        yield pa.record_batch([list(shares), list(shares.values())], schema=_OVERLAPS)

    overlaps = engine.collect(engine.map(collection.packed, overlap, _OVERLAPS)).sort_by("graph")
    low_overlap = overlaps["graph"].to_numpy()[overlaps["shared"].to_numpy() < _LEAST_OVERLAP]
    lowest, highest = totals["lowest"].to_numpy().min(), totals["highest"].to_numpy().max()
    return Inspection(
        int(totals["loops"].to_numpy().sum()),
        (float(lowest), float(highest)) if lowest <= highest else None,
        int((uses == 0).sum()),
        low_overlap if len(overlaps) > 1 else low_overlap[:0],
    )
