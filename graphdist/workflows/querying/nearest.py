"""The graphs of a run that are nearest to one of its own, or to those of a file that is not added."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec import Struct
from numpy.typing import NDArray

from graphdist.engines.engine import Engine
from graphdist.errors import TooLargeError, UsageError
from graphdist.graphs.packed import unpack
from graphdist.runs import layout
from graphdist.runs.run import Run
from graphdist.workflows.querying.lookup import find_graph, suggest_graph
from graphdist.workflows.settings import reading_of_query
from graphdist.workflows.stored import distances_to_stored

MOST_QUERIES = 1000


class Neighbor(Struct):
    graph: str
    neighbor: str
    rank: int
    distance: float
    label: str | None  # the neighbour's


class NearestGraphs(Struct):
    measure: str
    neighbors: list[Neighbor]
    new_nodes: int = 0  # of the file, that the run does not know


def nearest(
    engine: Engine, run: Run, spec: str | None, query: str, top: int, given: Mapping[str, Any]
) -> NearestGraphs:
    """Find the nearest graphs to `query`: a graph's id, or else a path, or else the start of an id.

    `given` holds the reading flags for a path.
    """
    spec = run.choose(spec)
    position, path = find_graph(run, query), engine.store.absolute(query)
    is_id = position is not None and run.graphs["graph"][position].as_py() == query
    if not is_id and (engine.store.stat(path) or engine.store.glob(path)):
        return _to_file(engine, run, spec, query, top, given)
    if position is None:
        raise UsageError(f"{query!r} is neither a graph of {run.root} nor a file; {suggest_graph(run, query)}")
    name = run.graphs["graph"][position].as_py()
    return NearestGraphs(spec, _closest(run, name, _stored_row(engine, run, spec, position, top), top))


def _stored_row(engine: Engine, run: Run, spec: str, position: int, top: int) -> NDArray[np.float64]:
    """Return the distances from a graph to at least its `top` nearest. The others, and its own, are infinite."""
    row = np.full(run.graphs.num_rows, np.inf)
    kept = run.manifest.settings.get("neighbors")
    if not kept:
        for first, second, distance in run.distances(spec).stream():
            for own, other in ((first, second), (second, first)):
                hits = np.flatnonzero(own == position)
                row[other[hits]] = distance[hits]
    elif top <= kept:
        for file in run.parts(layout.NEIGHBORS, run.manifest.measures[spec].key):
            with run.store.fetch(file) as local:
                rows = pq.read_table(local, filters=pc.field("graph") == run.graphs["graph"][position])
            row[pc.index_in(rows["neighbor"], run.graphs["graph"].combine_chunks()).to_numpy()] = rows["distance"]
    else:
        graphs = [graph for _, graph in run.load_graphs([position])]
        row = distances_to_stored(engine, run, spec, graphs, run.nodes["node"].to_pylist())[0].copy()
        row[position] = np.inf
    return row


def _to_file(engine: Engine, run: Run, spec: str, path: str, top: int, given: Mapping[str, Any]) -> NearestGraphs:
    from graphdist.ingest.collection import Earlier, ingest
    from graphdist.readers.rules.alignment import Precedent

    nodes, directed = run.nodes["node"].to_pylist(), run.manifest.directed
    known = Earlier(nodes, directed, precedent=Precedent.of_run(nodes, directed, run.graphs))
    found = ingest(engine, [engine.store.absolute(path)], reading_of_query(run.manifest, given), known)
    for line in found.reading:
        engine.progress.say(line)
    if found.graphs.num_rows > MOST_QUERIES:
        raise TooLargeError(
            f"{path} holds {found.graphs.num_rows:,} graphs, and nearest takes at most {MOST_QUERIES:,}; "
            "split it, or use append"
        )
    graphs = dict(unpack(engine.collect(found.packed).to_batches(), len(found.nodes), found.directed))
    engine.release(found.packed)
    names = found.graphs["graph"].to_pylist()
    rows = distances_to_stored(engine, run, spec, [graphs[k] for k in range(len(names))], found.nodes)
    neighbors = [each for name, row in zip(names, rows, strict=True) for each in _closest(run, name, row, top)]
    return NearestGraphs(spec, neighbors, len(found.nodes) - run.nodes.num_rows)


def _closest(run: Run, name: str, row: NDArray[np.float64], top: int) -> list[Neighbor]:
    """List the `top` smallest distances of a row. Ties go to the graph that comes first."""
    order = np.argsort(row, kind="stable")[: min(top, np.count_nonzero(np.isfinite(row)))]
    chosen = run.graphs.select(["graph", "label"]).take(order).to_pylist()
    return [
        Neighbor(name, graph["graph"], rank, distance, graph["label"])
        for rank, (graph, distance) in enumerate(zip(chosen, row[order].tolist(), strict=True), 1)
    ]
