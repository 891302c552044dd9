"""Taking out of the node index the nodes that only replaced or dropped graphs had, as a fresh run would lack them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.graphs.binary import binary_column, binary_values
from graphdist.graphs.dense import compact
from graphdist.graphs.packed import PACKED, pack, unpack
from graphdist.measures.measure import Frame
from graphdist.workflows.writing.catalogue import with_column

_NAMED = pa.schema([("side", pa.int32()), ("nodes", pa.binary())])
_RENUMBERED = pa.schema([*PACKED, ("digest", pa.string())])


def unused_nodes(
    engine: Engine, frame: Frame, removed: tuple[pa.Table, Data], new: tuple[pa.Table, Data], old: tuple[pa.Table, Data]
) -> NDArray[np.bool_]:
    """Mark the nodes that the removed graphs name and no other does. Each side is catalogue rows and packed rows."""
    unused = np.zeros(frame.n, bool)
    if any(_names_every_node(graphs, frame.n) for graphs, _ in (new, old)):
        return unused
    gone, added = _named_nodes(engine, frame, [removed, new])
    unused = gone & ~added
    # A window that has only grown names all its earlier nodes, so most nights read no other graph.
    if unused.any() and old[0].num_rows:
        unused &= ~_named_nodes(engine, frame, [old])[0]
    return np.zeros_like(unused) if unused.all() else unused


def renumber(
    engine: Engine, frame: Frame, graphs: pa.Table, packed: Data, numbers: NDArray[Any]
) -> tuple[pa.Table, Data]:
    """Give the catalogue and the persisted packed rows on a smaller index, from each node's new number."""
    n, directed, remaining, serials = frame.n, frame.directed, int(numbers.max()) + 1, graphs["serial"].to_numpy()

    def move(batches: Batches) -> Batches:
        for batch in batches:
            if moved := {
                serial: compact(graph.renumbered(numbers, remaining)) for serial, graph in unpack([batch], n, directed)
            }:
                digests = pa.array([graph.digest() for graph in moved.values()], pa.string())
                yield pack(list(moved), list(moved.values())).append_column("digest", digests)

    live = engine.assign(packed, "graph", {"graph": lookup_table(serials, serials)})
    rows = engine.persist(engine.map(live, move, _RENUMBERED))
    digests = engine.collect(engine.select(rows, ["graph", "digest"])).sort_by("graph")
    graphs = with_column(graphs, "digest", digests["digest"].take(np.searchsorted(digests["graph"], serials)))
    silent = [numbers[nodes].astype(np.int32) for nodes in _silent_nodes(graphs)]
    return with_column(graphs, "silent", binary_column(silent)), engine.select(rows, PACKED.names)


def _names_every_node(graphs: pa.Table, n: int) -> bool:
    """A matrix that is matched by position names all nodes, with or without an edge."""
    by_position = "positions" in graphs.column_names and graphs["positions"].null_count < graphs.num_rows
    return by_position or bool((graphs["active_nodes"].to_numpy() == n).any())


def _named_nodes(engine: Engine, frame: Frame, sides: Sequence[tuple[pa.Table, Data]]) -> NDArray[np.bool_]:
    """Mark, for each side, the nodes that its graphs have an edge at, or name without one."""
    n, directed, count = frame.n, frame.directed, len(sides)
    serials = np.concatenate([graphs["serial"].to_numpy() for graphs, _ in sides])
    side_of = lookup_table(serials, np.repeat(np.arange(count), [graphs.num_rows for graphs, _ in sides]))

    def mark(batches: Batches) -> Batches:
        marks = np.zeros((count, n), bool)
        for serial, graph in unpack(batches, n, directed):
            if (side := side_of[min(serial, len(side_of) - 1)]) >= 0:
                marks[side, graph.active_nodes()] = True
        nodes = binary_column([np.flatnonzero(row).astype(np.int32) for row in marks])
        yield pa.record_batch([np.arange(count, dtype=np.int32), nodes], schema=_NAMED)

    found = engine.collect(engine.map(engine.union([packed for _, packed in sides]), mark, _NAMED))
    named = np.zeros((count, n), bool)
    for side, nodes in zip(found["side"].to_pylist(), binary_values(found["nodes"].combine_chunks()), strict=True):
        named[side, nodes.view(np.int32)] = True
    for side, (graphs, _) in enumerate(sides):
        named[side, np.concatenate([np.empty(0, np.int32), *_silent_nodes(graphs)])] = True
    return named


def _silent_nodes(graphs: pa.Table) -> list[NDArray[np.int32]]:
    """List each graph's nodes that have no edge. A version-1 run did not record them."""
    column = (
        graphs["silent"] if "silent" in graphs.column_names else pa.chunked_array([pa.nulls(len(graphs), pa.binary())])
    )
    return [nodes.view(np.int32) for nodes in binary_values(column.fill_null(b"").combine_chunks())]
