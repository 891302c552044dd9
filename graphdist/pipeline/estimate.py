"""What a measure will cost, known before any work."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import NDArray

from graphdist.measures.measure import Frame, Measure
from graphdist.pipeline.cells import Cutting
from graphdist.pipeline.engine import Engine
from graphdist.sizes import format_size

_BYTES_PER_PAIR = 10  # a double, and two ids as Parquet encodes them


class Estimate(NamedTuple):
    task_bytes: float  # to embed the largest graph
    embedding_bytes: float  # of all graphs
    output_bytes: float  # of all pairs
    refusal: str | None


def estimate(measure: Measure, frame: Frame, edges: NDArray[Any], engine: Engine) -> Estimate:
    """For graphs with these numbers of edges."""
    count = len(edges)
    task_bytes = measure.cost(frame, float(edges.max(initial=0))).working_bytes
    embedding_bytes = count * Cutting.of(measure, frame, float(edges.sum()) / max(count, 1)).graph_bytes
    refusal = None
    if task_bytes > engine.lone_task_memory:
        refusal = (
            f"it needs about {format_size(task_bytes)} for one graph of {frame.n:,} nodes, and a task has "
            f"{format_size(engine.lone_task_memory)}; raise --memory, or use {measure.alternative}"
        )
    return Estimate(task_bytes, embedding_bytes, count * (count - 1) / 2 * _BYTES_PER_PAIR, refusal)
