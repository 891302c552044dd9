"""The packed form: one Arrow row per graph."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from graphdist.graphs.binary import binary_column, binary_values
from graphdist.graphs.graph import Graph

PACKED = pa.schema([("graph", pa.int32()), ("wide", pa.bool_()), ("keys", pa.binary()), ("weights", pa.binary())])
# A graph that is packed alone is not copied, which from this size saves more than another batch costs.
LONE_EDGES = 1 << 16
_NO_WEIGHTS = np.empty(0)


def pack(numbers: Sequence[int], graphs: Sequence[Graph]) -> pa.RecordBatch:
    """Make one row for each graph, under the number that its collection knows it by."""
    columns = [
        pa.array(numbers, pa.int32()),
        pa.array([graph.keys.itemsize == 8 for graph in graphs], pa.bool_()),
        binary_column([graph.keys for graph in graphs]),
        binary_column([_NO_WEIGHTS if graph.weights is None else graph.weights for graph in graphs]),
    ]
    return pa.record_batch(columns, names=PACKED.names)


def unpack(batches: Iterable[pa.RecordBatch], n: int, directed: bool) -> Iterator[tuple[int, Graph]]:
    """Yield the numbers and graphs of packed rows. The graphs are read-only views of the batches."""
    for batch in batches:
        rows = zip(
            batch["graph"].to_pylist(),
            batch["wide"].to_pylist(),
            binary_values(batch["keys"]),
            binary_values(batch["weights"]),
            strict=True,
        )
        for number, wide, keys, weights in rows:
            typed_weights = weights.view(np.float64) if len(weights) else None
            yield number, Graph(n, directed, keys.view(np.uint64 if wide else np.uint32), typed_weights)
