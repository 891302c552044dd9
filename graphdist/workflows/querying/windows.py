"""Explain a graph of a sequence against its baseline, the earlier graphs that it was judged by."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.analysis.anomalies.culprits import find_changes
from graphdist.analysis.anomalies.cycles import Cycle, candidate_cycles
from graphdist.analysis.anomalies.sentences import Amounts, describe_ordinary
from graphdist.analysis.anomalies.summary import EdgeChange, NodeChange, WindowExplanation
from graphdist.analysis.anomalies.timeline import RECENT
from graphdist.errors import UsageError
from graphdist.graphs.graph import Graph
from graphdist.ingest.logs.logbook import Logbook
from graphdist.runs import layout
from graphdist.runs.run import Run

_EDGES_AT_A_TIME = 1 << 23
# A graph in memory takes about as much as this many more edges.
_EDGES_A_GRAPH = 64


class Subject(NamedTuple):
    """A graph to explain. `first_nodes` are positions in the node index, to be named before any other."""

    position: int
    cycle: Cycle
    reason: str | None
    first_nodes: Sequence[int]


class Difference(NamedTuple):
    baseline: list[int]
    nodes: list[NodeChange]
    edges: list[EdgeChange]
    new_edges: int  # at the first node


def explain_windows(
    run: Run, positions: Sequence[int], top: int = 10, alerts: pa.Table | None = None
) -> list[WindowExplanation]:
    """Explain these graphs by their rows of `alerts/`, each with the nodes named there and its `top` edges.

    `alerts` is that table, for a run that has not published it yet.
    """
    if alerts is None and not run.parts(layout.ALERTS):
        raise UsageError(
            f"{run.root} has no alerts to explain one graph by; name a second graph to compare it with or, if the "
            "graphs are a sequence, run analyze --ordered first"
        )
    table = run.table(layout.ALERTS) if alerts is None else alerts
    ids, index = run.graphs["graph"], run.nodes["node"].combine_chunks()
    rows = table.take(pa.array(positions, pa.int64())).to_pylist()
    cycles = cycles_of(run, run.manifest.settings.get("period", "auto"))
    named = {cycle.name: cycle for cycle in cycles}
    subjects = [
        Subject(
            position,
            named.get(row["cycle"], cycles[0]),
            row["reason"],
            pc.index_in(pa.array(row["nodes"], index.type), index).drop_null().to_pylist(),
        )
        for position, row in zip(positions, rows, strict=True)
    ]
    differences, noun = compare_with_baselines(run, subjects, table["is_anomaly"].to_numpy(), top), volume_noun(run)
    return [
        WindowExplanation(
            **{name: row[name] for name in ("graph", "score", "is_anomaly", "reason")},
            description=row["description"]
            or describe_ordinary(Amounts(row["volume"], row["usual_volume"], noun), row["score"] is not None),
            baseline=[ids[position].as_py() for position in found.baseline],
            nodes=found.nodes[: len(row["nodes"]) or None],
            edges=found.edges,
        )
        for row, found in zip(rows, differences, strict=True)
    ]


def compare_with_baselines(
    run: Run, subjects: Sequence[Subject], flagged: NDArray[np.bool_], top: int = 0
) -> Iterator[Difference]:
    """Set each subject against the latest graphs at its phase that have edges and are not flagged."""
    edges = run.graphs["edges"].to_numpy()
    chains = {cycle: cycle.previous((edges > 0) & ~flagged) for cycle in {subject.cycle for subject in subjects}}
    groups = [[subject.position, *_follow(chains[subject.cycle], subject.position)] for subject in subjects]
    ids, names = run.nodes["node"].to_pylist(), run.nodes["name"].to_pylist()
    for places in _in_portions(np.array([edges[group].sum() for group in groups])):
        loaded = dict(run.load_graphs({position for place in places for position in groups[place]}))
        for place in places:
            subject, (graph, *baseline) = subjects[place], (loaded[position] for position in groups[place])
            nodes, links = find_changes(graph, baseline, subject.reason, subject.first_nodes)
            yield Difference(
                groups[place][1:],
                [NodeChange(ids[node], weight, usual, names[node]) for node, weight, usual in nodes.rows()],
                [
                    EdgeChange(ids[source], ids[target], weight, usual, names[source], names[target])
                    for (source, target), weight, usual in links.rows(top)
                ],
                int(np.count_nonzero(np.isin(links.ends, nodes.ends[:1]).any(axis=1) & (links.usual == 0))),
            )


def graphs_in_order(run: Run, positions: NDArray[Any]) -> Iterator[tuple[int, Graph]]:
    """Load the graphs at increasing positions, a portion at a time."""
    for places in _in_portions(run.graphs["edges"].to_numpy()[positions]):
        yield from sorted(run.load_graphs(positions[places].tolist()), key=lambda loaded: loaded[0])


def cycles_of(run: Run, period: str | int) -> list[Cycle]:
    return candidate_cycles(run.graphs, period, run.manifest.settings.get("timezone", "UTC"))


def volume_noun(run: Run) -> str | None:
    """Return what a graph's total weight counts, or None if it is a sum of other weights."""
    totals = run.graphs["total_weight"].to_numpy()
    if run.store.stat(path := run.path(layout.LOGBOOK)):
        logs = Logbook.decode(run.store.read(path)).logs.values()
        if totals.sum() == sum(sum(log.events.values()) for log in logs):
            return "event"
    return "edge" if (totals == run.graphs["edges"].to_numpy()).all() else None


def _follow(previous: NDArray[np.int32], position: int) -> Iterator[int]:
    for _ in range(RECENT):
        if (position := int(previous[position])) < 0:
            return
        yield position


def _in_portions(edges: NDArray[Any]) -> list[NDArray[np.intp]]:
    """Split items with these numbers of edges into runs that fit in memory."""
    portions = np.cumsum(edges + _EDGES_A_GRAPH) // _EDGES_AT_A_TIME
    return np.split(np.arange(len(edges)), np.flatnonzero(np.diff(portions)) + 1) if len(edges) else []
