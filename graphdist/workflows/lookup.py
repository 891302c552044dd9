"""Finds the graphs that a name on the command line stands for."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.errors import UsageError, suggestion
from graphdist.runs import layout
from graphdist.runs.run import Run

KINDS = ("graph", "label", "cluster")


class Selection(NamedTuple):
    kind: str
    name: str
    positions: NDArray[Any]


def find_graph(run: Run, name: str) -> int | None:
    """Find the graph with this id, or else the only one whose id is this name followed by a separator or a time."""
    ids = run.graphs["graph"].to_pylist()
    if name in ids:
        return ids.index(name)
    rests = ((k, graph[len(name) :]) for k, graph in enumerate(ids) if graph.startswith(name))
    longer = [k for k, rest in rests if not rest[0].isalnum() or (rest[0] == "T" and rest[1:2].isdigit())]
    return longer[0] if len(longer) == 1 else None


def suggest_graph(run: Run, name: str) -> str:
    """Return advice for a name that was not found."""
    ids = run.graphs["graph"].to_pylist()
    labels = pc.unique(run.graphs["label"].drop_null()).to_pylist()
    return suggestion(name, [*labels, *ids], f"graph ids look like {ids[0]!r}")


def select_graphs(run: Run, spec: str, *names: str) -> list[Selection]:
    """Find what each name stands for. A kind that fits every name is preferred, and `label:NAME` forces a kind."""
    meanings = [_meanings(run, spec, name) for name in names]
    for kind in KINDS:
        if all(kind in found for found in meanings):
            return [found[kind] for found in meanings]
    return [next(iter(found.values())) for found in meanings]


def _meanings(run: Run, spec: str, name: str) -> dict[str, Selection]:
    found = {kind: _select(run, spec, kind, name) for kind in KINDS}
    kind, _, rest = name.partition(":")
    if kind in KINDS and rest and not any(len(selection.positions) for selection in found.values()):
        found = {kind: _select(run, spec, kind, rest)}
    found = {kind: selection for kind, selection in found.items() if len(selection.positions)}
    if not found:
        raise UsageError(f"{run.root} has no graph, label or cluster {name!r}; {suggest_graph(run, name)}")
    return found


def _select(run: Run, spec: str, kind: str, name: str) -> Selection:
    positions = np.empty(0, np.intp)
    if kind == "label":
        positions = np.flatnonzero([label == name for label in run.graphs["label"].to_pylist()])
    elif kind == "graph" and (position := find_graph(run, name)) is not None:
        positions, name = np.array([position]), run.graphs["graph"][position].as_py()
    elif kind == "cluster" and name.isdecimal() and len(name) < 10 and run.parts(layout.CLUSTERS):
        rows = run.table(layout.CLUSTERS).filter((pc.field("measure") == spec) & (pc.field("cluster") == int(name)))
        positions = np.flatnonzero(pc.is_in(run.graphs["graph"], rows["graph"].combine_chunks()))
    return Selection(kind, name, positions)
