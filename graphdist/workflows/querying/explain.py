"""Finds the nodes and edges that account for the distance between graphs, labels or clusters."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from graphdist.analysis.anomalies.outliers import neighbors_needed
from graphdist.analysis.anomalies.sequence import REFERENCES
from graphdist.analysis.anomalies.summary import WindowExplanation
from graphdist.analysis.explain.edge_changes import edge_changes
from graphdist.analysis.explain.effects import listed_entries
from graphdist.analysis.explain.explanation import COMPONENT_THRESHOLD, EdgeShift, Explanation, NodeShare, Side
from graphdist.analysis.explain.node_terms import Rows, excess_terms
from graphdist.analysis.summary import LABEL
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.rows import node_rows
from graphdist.engines.engine import Engine
from graphdist.errors import UsageError
from graphdist.runs import layout
from graphdist.runs.run import Run
from graphdist.workflows.querying.contrast import Contrast, named_edges, ranked_nodes
from graphdist.workflows.querying.lookup import Selection, find_column, find_graph, select_graphs
from graphdist.workflows.querying.nearest import nearest
from graphdist.workflows.querying.windows import explain_windows

# Embeddings with this many entries in all are kept, as nearby graphs share their references.
_EMBEDDED_ENTRIES = 1 << 24


def explain(
    run: Run,
    spec: str | None,
    a: str | None = None,
    b: str | None = None,
    top: int = 10,
    threshold: float = COMPONENT_THRESHOLD,
    engine: Engine | None = None,
) -> Explanation | WindowExplanation:
    """Explain two graphs or groups, a label column, or one graph. With no name, explain the label.

    One graph of a sequence is set against its past, and any other against its nearest graphs. The result has
    every node that has a share, largest first, and the `top` edges.
    """
    if engine is None:
        from graphdist.engines.embedded.engine import EmbeddedEngine

        engine = EmbeddedEngine()
    spec = run.choose(spec)
    if a is not None and b is not None:
        one, other = _disjoint(*select_graphs(run, spec, a, b))
        if min(len(one.positions), len(other.positions)) == 1:
            return _explain_graph(run, spec, one, other, top)
        contrast = Contrast.of_groups(engine, run, one, other, top=top, threshold=threshold)
    elif a is None or find_column(run, a):
        if a is None and LABEL not in run.labels.column_names:
            raise UsageError(f"{run.root} has no labels to explain; name a graph, or two graphs or clusters")
        contrast = Contrast.of_column(engine, run, a or LABEL, top=top, threshold=threshold)
    else:
        (one,) = select_graphs(run, spec, a)
        if one.kind != "graph":
            raise UsageError(f"name the graph or group to set {one.kind} {one.name} against")
        if run.parts(layout.ALERTS):
            return explain_windows(run, one.positions.tolist(), top)[0]
        return _explain_graph(run, spec, one, _nearest_graphs(engine, run, spec, one.name), top)
    sides = [side.positions for side in contrast.sides or []]
    return replace(contrast.explain(spec), distance=_mean_distance(run, spec, *sides) if sides else None)


def against_references(
    run: Run, spec: str, references: Mapping[int, Sequence[int]], top: int, top_nodes: int | None = None
) -> Iterator[tuple[int, list[NodeShare], list[EdgeShift]]]:
    """Yield each of some graphs with the nodes and the `top` edges that set it apart from its few references.

    The graphs are read in one pass. An edge's `weight_b` is its mean in the references.
    """
    if not references:
        return
    measure, frame = run.measure(spec)
    graphs = dict(run.load_graphs({*references, *(other for others in references.values() for other in others)}))

    edge_counts = np.array([graph.edges for graph in graphs.values()])
    entries = listed_entries(measure, frame, edge_counts) if measure.per_node else None

    @lru_cache(int(_EMBEDDED_ENTRIES // ((frame.n**2 if entries is None else entries) + 1)))
    def rows(position: int) -> Rows:
        return node_rows(measure, graphs[position], frame, dense=entries is None)

    for position, others in references.items():
        terms = excess_terms(rows(position), [*map(rows, others)], measure) if measure.per_node else np.zeros(0)
        changes = edge_changes([graphs[position]], [graphs[other] for other in others], top)
        edges = named_edges(run, *np.array([change[:2] for change in changes], np.intp).reshape(-1, 2).T)
        for edge, change in zip(edges, changes, strict=True):
            edge.weight_a, edge.weight_b = change.first, change.second
        yield position, ranked_nodes(run, terms, top_nodes), edges


def _explain_graph(run: Run, spec: str, one: Selection, other: Selection, top: int) -> Explanation:
    """Set one graph against another, or against a seeded sample of a group."""
    first, second = (
        np.sort(np.random.default_rng(0).permutation(side.positions)[:REFERENCES]) for side in (one, other)
    )
    alone, references = sorted((first, second), key=len)
    ((_, nodes, edges),) = against_references(run, spec, {int(alone[0]): references.tolist()}, top)
    if alone is second:
        edges = [replace(edge, weight_a=edge.weight_b, weight_b=edge.weight_a) for edge in edges]
    measure, frame = run.measure(spec)
    if len(references) == 1:
        graphs = dict(run.load_graphs([first[0], second[0]]))
        distance: float | None = float(
            distance_matrix(None, measure, frame, [graphs[first[0]], graphs[second[0]]])[0, 1]
        )
    else:
        distance = _mean_distance(run, spec, one.positions, other.positions)
    a, b = (
        Side(side.kind, side.name, len(side.positions), len(used)) for side, used in ((one, first), (other, second))
    )
    return Explanation(spec, a, b, distance, measure.per_node, nodes, edges)


def _nearest_graphs(engine: Engine, run: Run, spec: str, graph: str) -> Selection:
    """Select the neighbours that the graph is judged by as an outlier, or the first few of them."""
    count = min(neighbors_needed(run.graphs.num_rows) or REFERENCES, REFERENCES)
    if not (neighbors := nearest(engine, run, spec, graph, count, {}).neighbors):
        raise UsageError(f"{run.root} has no other graph to set {graph} against")
    return Selection("nearest", f"to {graph}", np.array([find_graph(run, found.neighbor) for found in neighbors]))


def _disjoint(one: Selection, other: Selection) -> tuple[Selection, Selection]:
    """Take the graphs that are on both sides out of the larger one."""
    if len(one.positions) > len(other.positions):
        return _disjoint(other, one)[::-1]
    if len(other.positions) == 1:
        return one, other
    rest = np.setdiff1d(other.positions, one.positions)
    if not len(rest):
        raise UsageError(
            f"{one.kind} {one.name} and {other.kind} {other.name} are the same graphs; name two that differ"
        )
    return one, other._replace(positions=rest)


def _mean_distance(run: Run, spec: str, first: NDArray[Any], second: NDArray[Any]) -> float | None:
    side = np.isin(run.compared, first).astype(np.int8) - np.isin(run.compared, second)
    total, count = 0.0, 0
    for pairs in run.distances(spec).stream():
        across = pairs.distance[side[pairs.first] * side[pairs.second] < 0]
        total, count = total + float(across.sum()), count + len(across)
    return total / count if count else None
