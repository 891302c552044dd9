"""Which graphs a run holds once a collection has been added to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.ingest.collection import Collection, graph_order
from graphdist.runs.run import Run
from graphdist.workflows.settings import Settings

SAMPLED_GRAPHS = 2000


@dataclass(frozen=True)
class Changes:
    """Every version of a graph has a serial number of its own, so stored rows of a replaced one are just ignored."""

    graphs: pa.Table  # the whole catalogue, in order
    incoming_rows: NDArray[Any]  # of the collection: the graphs that are new or changed
    serials: NDArray[Any]  # what those get
    removed: pa.Table  # the catalogue rows of the versions that they replace, and of the graphs that are dropped

    def __bool__(self) -> bool:
        return bool(len(self.serials) or self.removed.num_rows)


def merge_catalogue(earlier: Run | None, collection: Collection, batch: int, settings: Settings) -> Changes:
    incoming, log = collection.graphs, collection.log
    if earlier and not incoming.num_rows:
        return Changes(earlier.graphs, np.empty(0, np.intp), np.empty(0, np.int32), earlier.graphs.slice(0, 0))
    # `own_label` came with the edges, and outlives a change of label file.
    incoming = incoming.append_column("own_label", incoming["label"])
    incoming = incoming.append_column("batch", pa.array(np.full(incoming.num_rows, batch, np.int32)))
    no_serials = pa.array([], pa.int32())
    stored = earlier.graphs if earlier else incoming.slice(0, 0).append_column("serial", no_serials)
    stored = stored.drop_columns(list({"sampled", "open"} & {*stored.column_names}))

    places = pc.index_in(incoming["graph"], stored["graph"].combine_chunks())
    # Events can leave their window's graph as it was, under --threshold, and still count later on.
    unchanged = pc.equal(stored["digest"].take(places), incoming["digest"]).fill_null(False).to_numpy()
    rows = np.flatnonzero(log.changed if log else ~unchanged)
    outdated = np.isin(np.arange(stored.num_rows), places.take(rows).drop_null().to_numpy())
    if log:
        times = stored["time"].cast(pa.int64()).to_numpy()
        outdated |= (times < log.times[0]) | (times > log.times[1])
    elif outdated.any() and not settings.append.replace:
        _refuse_to_replace(stored.filter(outdated))

    serials = ((earlier.manifest.next_serial if earlier else 0) + np.arange(len(rows))).astype(np.int32)
    added = incoming.take(rows).append_column("serial", pa.array(serials))
    graphs = pa.concat_tables([stored.filter(~outdated), added], promote_options="default")
    graphs = graphs.take(graph_order(graphs))
    if log:
        is_open = (np.arange(graphs.num_rows) == graphs.num_rows - 1) & log.logbook.is_open
        graphs = graphs.append_column("open", pa.array(is_open))
    if settings.compare.neighbors:
        graphs = graphs.append_column("sampled", _sampled(graphs))
    return Changes(graphs, rows, serials, stored.filter(outdated))


def _sampled(graphs: pa.Table) -> pa.Array:
    """Mark the graphs that are analyzed under --neighbors. They are drawn by id, so an append keeps most of them."""
    draws = np.array([xxhash.xxh64_intdigest(graph.encode()) for graph in graphs["graph"].to_pylist()], np.uint64)
    return pa.array(draws <= np.sort(draws)[:SAMPLED_GRAPHS][-1])


def with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Set a column, or add it at the end."""
    if name not in table.column_names:
        return table.append_column(name, values)
    return table.set_column(table.schema.get_field_index(name), name, values)


def _refuse_to_replace(replaced: pa.Table) -> None:
    more = f" (and {replaced.num_rows - 1:,} more)" if replaced.num_rows > 1 else ""
    raise InputError(
        f"graph {replaced['graph'][0].as_py()}{more} is in the run already, with other edges; add --replace to take "
        "the new version or, if it is another graph, append a folder that holds both, or give it another id"
    )
