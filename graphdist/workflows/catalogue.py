"""Which graphs a run holds once a collection has been added to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.ingest.collection import graph_order
from graphdist.runs.layout import GRAPH_COLUMNS

# `own_label` came with the edges, and outlives a change of label file.
_COLUMNS = [*GRAPH_COLUMNS, "negative_weight", "digest", "own_label", "batch", "serial"]
SAMPLED_GRAPHS = 2000


@dataclass(frozen=True)
class Changes:
    """Every version of a graph has a serial number of its own, so stored rows of a replaced one are just ignored."""

    graphs: pa.Table  # the whole catalogue, in order
    incoming_rows: NDArray[Any]  # of the collection: the graphs that are new or changed
    serials: NDArray[Any]  # what those get
    replaced: pa.Table  # the catalogue rows of the versions that they replace


def merge_catalogue(stored: pa.Table | None, incoming: pa.Table, batch: int, replace: bool) -> Changes:
    incoming = incoming.append_column("own_label", incoming["label"])
    incoming = incoming.append_column("batch", pa.array(np.full(incoming.num_rows, batch, np.int32)))
    if stored is None:
        rows = np.arange(incoming.num_rows, dtype=np.int32)
        graphs = incoming.append_column("serial", pa.array(rows)).select(_COLUMNS)
        return Changes(graphs, rows, rows, graphs.slice(0, 0))
    stored = stored.select(_COLUMNS)
    earlier = pc.index_in(incoming["graph"], stored["graph"].combine_chunks())
    unchanged = pc.equal(stored["digest"].take(earlier), incoming["digest"]).fill_null(False).to_numpy()
    rows = np.flatnonzero(~unchanged)
    outdated = np.isin(np.arange(stored.num_rows), earlier.take(rows).drop_null().to_numpy())
    replaced = stored.filter(outdated)
    if replaced.num_rows and not replace:
        more = f" (and {replaced.num_rows - 1:,} more)" if replaced.num_rows > 1 else ""
        raise InputError(
            f"graph {replaced['graph'][0].as_py()}{more} is in the run already, with other edges; "
            "add --replace to take the new version, or give it another id"
        )
    serials = (pc.max(stored["serial"]).as_py() + 1 + np.arange(len(rows))).astype(np.int32)
    added = incoming.take(rows).append_column("serial", pa.array(serials)).select(_COLUMNS).cast(stored.schema)
    graphs = pa.concat_tables([stored.filter(~outdated), added])
    return Changes(graphs.take(graph_order(graphs)), rows, serials, replaced)


def with_sample(graphs: pa.Table) -> pa.Table:
    """Mark the graphs that are analyzed under --neighbors. They are drawn by id, so an append keeps most of them."""
    draws = np.array([xxhash.xxh64_intdigest(graph.encode()) for graph in graphs["graph"].to_pylist()], np.uint64)
    return graphs.append_column("sampled", pa.array(draws <= np.sort(draws)[:SAMPLED_GRAPHS][-1]))
