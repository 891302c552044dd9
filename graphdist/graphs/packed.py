"""The packed form: one Arrow row per graph."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.graphs.binary import binary_column, binary_values
from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph

# `weights` are float64, and empty if all are 1. A DenseGraph has no keys, and its float32 cells in `weights`.
PACKED = pa.schema([("graph", pa.int32()), ("wide", pa.bool_()), ("keys", pa.binary()), ("weights", pa.binary())])
_NOTHING = np.empty(0, np.uint32)


def pack(numbers: Sequence[int], graphs: Sequence[Graph]) -> pa.RecordBatch:
    """Make one row for each graph, under the number that its collection knows it by."""
    keys, weights = zip(*map(_stored_arrays, graphs), strict=True) if graphs else ((), ())
    wide = pa.array([array.itemsize == 8 for array in keys], pa.bool_())
    columns = [pa.array(numbers, pa.int32()), wide, binary_column(keys), binary_column(weights)]
    return pa.record_batch(columns, names=PACKED.names)


def unpack(
    batches: Iterable[pa.RecordBatch], n: int, directed: bool, edges: Mapping[int, int] | None = None
) -> Iterator[tuple[int, Graph]]:
    """Yield the numbers and graphs of packed rows. The graphs are read-only views of the batches.

    Counts of `edges` that are known, by number, spare matrices a pass over their cells.
    """
    for batch in batches:
        rows = zip(
            batch["graph"].to_pylist(),
            batch["wide"].to_pylist(),
            binary_values(batch["keys"]),
            binary_values(batch["weights"]),
            strict=True,
        )
        for number, wide, keys, weights in rows:
            if len(weights) and not len(keys):
                yield number, DenseGraph(n, directed, weights.view(np.float32), edges.get(number) if edges else None)
            else:
                typed_weights = weights.view(np.float64) if len(weights) else None
                yield number, Graph(n, directed, keys.view(np.uint64 if wide else np.uint32), typed_weights)


def _stored_arrays(graph: Graph) -> tuple[NDArray[Any], NDArray[Any]]:
    if isinstance(graph, DenseGraph):
        return _NOTHING, graph.cells
    return graph.keys, _NOTHING if graph.weights is None else graph.weights
