"""The columns of the rows that the compare stage gives."""

import pyarrow as pa

DISTANCE_ROWS = pa.schema(
    [("measure", pa.string()), ("graph_a", pa.string()), ("graph_b", pa.string()), ("distance", pa.float64())]
)
NEIGHBOR_ROWS = pa.schema(
    [
        ("measure", pa.string()),
        ("graph", pa.string()),
        ("neighbor", pa.string()),
        ("rank", pa.int32()),
        ("distance", pa.float64()),
    ]
)
