"""What a measure will cost, known before any work."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from graphdist.distances.cells import CellLayout
from graphdist.engines.engine import Engine
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.pair_measure import PairMeasure
from graphdist.units import format_size

_BYTES_PER_PAIR = 10  # a double, and two ids as Parquet encodes them
_MOST_DAYS = 1
_SAMPLE_BYTES = 256 << 20  # fits the default task of either engine


class Estimate(NamedTuple):
    task_bytes: float  # to embed the largest graph
    embedding_bytes: float  # of all graphs
    output_bytes: float  # of all pairs
    refusal: str | None


class SampleSize(NamedTuple):
    graphs: int
    task_bytes: float


def sample_size(measure: Measure, frame: Frame, edges: NDArray[Any]) -> SampleSize:
    """Choose how many graphs a fit learns from. Memory has no say, or the same data would give other distances."""
    mean_edges = float(edges.sum()) / max(len(edges), 1)
    each = 64 * mean_edges + 8 * measure.cost(frame, mean_edges).entries
    graphs = min(measure.fit_sample, len(edges), max(1, int(_SAMPLE_BYTES / max(each, 1))))
    return SampleSize(graphs, graphs * each)


def estimate(
    measure: Measure,
    frame: Frame,
    edges: NDArray[Any],
    engine: Engine,
    fitting: bool = True,
    pairs: float | None = None,
) -> Estimate:
    """Estimate the cost for graphs with these numbers of edges, and say why it is too high if it is.

    `pairs` is how many pairs are compared; by default, all.
    """
    count = len(edges)
    pairs = count * (count - 1) / 2 if pairs is None else pairs
    task_bytes = measure.cost(frame, float(edges.max(initial=0))).working_bytes
    embedding_bytes = count * CellLayout.of(measure, frame, edges).graph_bytes
    needed, purpose = task_bytes, f"for one graph of {frame.n:,} nodes"
    if fitting and (sample := sample_size(measure, frame, edges)).task_bytes > needed:
        needed, purpose = sample.task_bytes, f"to learn from {sample.graphs:,} graphs"
    refusal = None
    if needed > engine.lone_task_memory:
        refusal = (
            f"it needs about {format_size(needed)} {purpose}, and a task has "
            f"{format_size(engine.lone_task_memory)}; raise --memory, or use {measure.alternative}"
        )
    elif isinstance(measure, PairMeasure) and pairs:
        refusal = time_refusal(measure, measure.pair_seconds(frame, float(edges.mean())) or 0, pairs, engine.cores)
    return Estimate(task_bytes, embedding_bytes, pairs * _BYTES_PER_PAIR, refusal)


def time_refusal(measure: Measure, pair_seconds: float, pairs: float, cores: int) -> str | None:
    """Say why this many pairs would take too long, or return None if they would not."""
    days = pair_seconds * pairs / cores / 86400
    if days <= _MOST_DAYS:
        return None
    return (
        f"its {pairs:,.0f} pairs would take about {days:,.1f} days on {cores:,} cores, and the limit is one day; "
        f"use fewer graphs, more cores, or {measure.alternative}"
    )


def refusals(
    engine: Engine,
    measures: Mapping[str, Measure],
    frame: Frame,
    edges: NDArray[Any],
    new: int,
    neighbors: int | None,
    free_bytes: float,
    pairs: int | None = None,
) -> dict[str, str]:
    """Give the reason for each measure that is too large when `new` of these graphs are added.

    `pairs` counts the pairs to compare, if not all with a new graph. The measures that write least get the disk first.
    """
    reasons, written = {}, {}
    pairs = new * (len(edges) - new) + new * (new - 1) // 2 if pairs is None else pairs
    for spec, measure in measures.items():
        cost = estimate(measure, frame, edges, engine, fitting=new == len(edges), pairs=pairs)
        if cost.refusal:
            reasons[spec] = cost.refusal
            continue
        new_share = new / len(edges)
        output = len(edges) * neighbors * _BYTES_PER_PAIR if neighbors else cost.output_bytes
        written[spec] = output, cost.embedding_bytes * new_share if measure.worth_storing else 0
    for spec, (output, embeddings) in sorted(written.items(), key=lambda item: sum(item[1])):
        if output + embeddings <= free_bytes:
            free_bytes -= output + embeddings
            continue
        advice = "--neighbors 10" if output > embeddings else measures[spec].alternative
        reasons[spec] = (
            f"it would write about {format_size(output + embeddings)}, and the disk has {format_size(free_bytes)} "
            f"left; make room, or use {advice}"
        )
    return reasons
