"""Finds the graphs that a name on the command line stands for."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.analysis.labels.variables import VOLUME
from graphdist.analysis.summary import LABEL
from graphdist.errors import UsageError, suggestion
from graphdist.readers.labels.resolve import GRAPH_NAME, graph_names
from graphdist.readers.rules.columns import plain
from graphdist.runs import layout
from graphdist.runs.run import Run


class Selection(NamedTuple):
    """A graph, a cluster, or the graphs that have one value in the label column `column`."""

    kind: str
    name: str
    positions: NDArray[Any]
    column: str | None = None


def find_graph(run: Run, name: str) -> int | None:
    """Find the graph with this id or name, or else the only one whose id goes on with a separator or a time."""
    ids = run.graphs["graph"].to_pylist()
    if name in ids:
        return ids.index(name)
    if len(named := [graph for graph, own in graph_names(run.graphs, run.labels).items() if own == name]) == 1:
        return ids.index(named[0])
    rests = ((k, graph[len(name) :]) for k, graph in enumerate(ids) if graph.startswith(name))
    longer = [k for k, rest in rests if not rest[0].isalnum() or (rest[0] == "T" and rest[1:2].isdigit())]
    return longer[0] if len(longer) == 1 else None


def find_column(run: Run, name: str) -> bool:
    """Tell whether this names a label column, and not a graph."""
    return plain(name) in map(plain, [*run.labels.column_names, VOLUME]) and find_graph(run, name) is None


def suggest_graph(run: Run, name: str) -> str:
    """Return advice for a name that was not found."""
    ids = run.graphs["graph"].to_pylist()
    labels = pc.unique(run.graphs["label"].drop_null()).to_pylist()
    return suggestion(name, [*run.labels.column_names, *labels, *ids], f"graph ids look like {ids[0]!r}")


def select_graphs(run: Run, spec: str, *names: str) -> list[Selection]:
    """Find what each name stands for. A kind that fits every name is preferred, and `KIND:NAME` forces a kind.

    The kinds are `graph`, `label`, `cluster` and the other label columns, of which the tested ones come first.
    """
    tested = [name for name in run.manifest.settings.get("test", []) if name in run.labels.column_names]
    others = [name for name in run.labels.column_names if name != GRAPH_NAME]
    kinds = list(dict.fromkeys(["graph", LABEL, "cluster", *tested, *others]))
    meanings = [_meanings(run, spec, kinds, name) for name in names]
    for kind in kinds:
        if all(kind in found for found in meanings):
            return [found[kind] for found in meanings]
    return [next(iter(found.values())) for found in meanings]


def _meanings(run: Run, spec: str, kinds: list[str], name: str) -> dict[str, Selection]:
    found = {kind: _select(run, spec, kind, name) for kind in kinds}
    kind, _, rest = name.partition(":")
    if kind in kinds and rest and not any(len(selection.positions) for selection in found.values()):
        found = {kind: _select(run, spec, kind, rest)}
    found = {kind: selection for kind, selection in found.items() if len(selection.positions)}
    if not found:
        raise UsageError(f"{run.root} has no graph, label or cluster {name!r}; {suggest_graph(run, name)}")
    return found


def _select(run: Run, spec: str, kind: str, name: str) -> Selection:
    if kind == "graph" and (position := find_graph(run, name)) is not None:
        return Selection(kind, run.graphs["graph"][position].as_py(), np.array([position]))
    if kind == "cluster" and name.isdecimal() and len(name) < 10 and run.parts(layout.CLUSTERS):
        rows = run.table(layout.CLUSTERS).filter((pc.field("measure") == spec) & (pc.field("cluster") == int(name)))
        if rows.num_rows:
            return Selection(kind, name, np.flatnonzero(pc.is_in(run.graphs["graph"], rows["graph"].combine_chunks())))
    if kind in run.labels.column_names:
        return Selection(kind, name, np.flatnonzero(pc.equal(run.labels[kind], name).fill_null(False)), kind)
    return Selection(kind, name, np.empty(0, np.intp))
