"""What a measure will cost, known before any work."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from graphdist.distances.cells import CellLayout
from graphdist.engines.engine import Engine
from graphdist.measures.measure import Frame, Measure
from graphdist.units import format_size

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
    embedding_bytes = count * CellLayout.of(measure, frame, float(edges.sum()) / max(count, 1)).graph_bytes
    refusal = None
    if task_bytes > engine.lone_task_memory:
        refusal = (
            f"it needs about {format_size(task_bytes)} for one graph of {frame.n:,} nodes, and a task has "
            f"{format_size(engine.lone_task_memory)}; raise --memory, or use {measure.alternative}"
        )
    return Estimate(task_bytes, embedding_bytes, count * (count - 1) / 2 * _BYTES_PER_PAIR, refusal)


def refusals(
    engine: Engine,
    measures: Mapping[str, Measure],
    frame: Frame,
    edges: NDArray[Any],
    new: int,
    neighbors: int | None,
    free_bytes: float,
) -> dict[str, str]:
    """Why each measure that does not fit does not, when `new` of these graphs are added. The cheap get disk first."""
    reasons, written = {}, {}
    for spec, measure in measures.items():
        cost = estimate(measure, frame, edges, engine)
        if cost.refusal:
            reasons[spec] = cost.refusal
            continue
        new_share = new / len(edges)
        output = (
            len(edges) * neighbors * _BYTES_PER_PAIR if neighbors else cost.output_bytes * new_share * (2 - new_share)
        )
        written[spec] = output, measure.worth_storing * cost.embedding_bytes * new_share
    for spec, (output, embeddings) in sorted(written.items(), key=lambda item: sum(item[1])):
        if output + embeddings <= free_bytes:
            free_bytes -= output + embeddings
            continue
        mend = "--neighbors 10" if output > embeddings else measures[spec].alternative
        reasons[spec] = (
            f"it would write about {format_size(output + embeddings)}, and the disk has {format_size(free_bytes)} "
            f"left; make room, or use {mend}"
        )
    return reasons
