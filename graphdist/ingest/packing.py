"""The pack stage: fragments onto the shared node index, then each graph's pieces into one packed row."""

from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.binary import binary_values, sliced_column
from graphdist.graphs.dense import LEAST_DENSE_EDGES
from graphdist.graphs.graph import NARROW_NODES
from graphdist.graphs.ids import IdIndex
from graphdist.graphs.packed import PACKED
from graphdist.ingest.facts import MEASURED
from graphdist.ingest.fragments import Note, regrouped, rows_of
from graphdist.ingest.packer import BATCH_ROWS, DESCRIBED, Packer
from graphdist.ingest.survey import Graphs
from graphdist.readers.edges import Diagonal
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.indexing import NO_KEYS, index_numbers, on_index

# One graph's rows from one fragment, as they were read but on the run's node index. `times` are those of events.
PIECES = pa.schema([("file", pa.int32()), ("name", pa.string()), *list(PACKED)[1:], ("times", pa.binary())])
_ROUTED = pa.schema([*PACKED, ("key", pa.int32())])
_TASKS_PER_CORE = 4
_LEAST_TASK_ROWS, _MOST_TASK_ROWS = 1 << 18, 1 << 22
_TASK_BYTES_PER_ROW = 64
# What a graph costs a task besides its rows, in rows. Small graphs are packed many at a time.
_ROWS_PER_GRAPH, _ROWS_PER_SMALL_GRAPH = 2000, 20


def indexed_pieces(engine: Engine, fragments: Data, nodes: pa.Array, restored: Collection[Diagonal] = ()) -> Data:
    """Cut fragments into PIECES. Rows with a node that is not on the index are dropped."""

    def index(batches: Batches) -> Batches:
        for batch in regrouped(batches):
            # One look-up for a whole batch, as each call builds a hash table of all nodes.
            numbers = index_numbers(batch["nodes"].flatten(), nodes)
            starts = batch["nodes"].offsets.to_numpy() - batch["nodes"].offsets[0].as_py()
            arrays = zip(*(binary_values(batch[name]) for name in ("keys", "weights", "times")), strict=True)
            for row, (keys, weights, times) in enumerate(arrays):
                names, own = batch["graphs"][row].values, numbers[starts[row] : starts[row + 1]]
                note = msgspec.json.decode(batch["note"][row].as_py(), type=Note)
                if not (len(names) and note.origin):
                    continue
                rows = rows_of(batch["counts"][row].values.to_numpy(), keys, weights, len(own) > NARROW_NODES)
                rows = on_index(rows, note.origin, own, len(nodes), restored)
                bounds = rows.bounds if rows.cells is None else np.arange(len(names) + 1) * rows.cells.shape[1]
                columns = [
                    pa.array(np.resize(np.array(note.files, np.int32), len(names))),
                    names,
                    pa.array(np.full(len(names), len(nodes) > NARROW_NODES)),
                    _cut(rows.keys, bounds),
                    _cut(rows.weights if rows.cells is None else rows.cells.ravel(), bounds),
                    _cut(times.view(np.int64), bounds),
                ]
                yield pa.record_batch(columns, names=PIECES.names)

    return engine.map(fragments, index, PIECES)


def pack_graphs(
    engine: Engine, pieces: Data, graphs: Graphs, nodes: pa.Array, directed: bool, options: ReadOptions
) -> tuple[Data, pa.Table]:
    """Pack and persist the graphs, and return them with a row of FACTS each. Pieces of other graphs are dropped."""
    costs = graphs.rows + np.where(graphs.rows < LEAST_DENSE_EDGES, _ROWS_PER_SMALL_GRAPH, _ROWS_PER_GRAPH)
    rounds = np.clip(costs.sum() // (engine.cores * BATCH_ROWS), 1, _TASKS_PER_CORE)
    most = min(_MOST_TASK_ROWS, engine.task_memory // _TASK_BYTES_PER_ROW)
    share = max(_LEAST_TASK_ROWS, min(costs.sum() // (rounds * engine.cores) + 1, most))
    _, firsts, tasks = np.unique((np.cumsum(costs) - costs) // share, return_index=True, return_inverse=True)
    names, task_of = IdIndex(graphs.names), pa.array(tasks, pa.int32())

    def route(batches: Batches) -> Batches:
        for batch in regrouped(batches):
            numbers = names.find(batch["name"])
            columns = [numbers, *(batch[name] for name in PACKED.names[1:]), task_of.take(numbers)]
            rows = pa.record_batch(columns, names=_ROUTED.names)
            yield rows.filter(numbers.is_valid()) if numbers.null_count else rows

    packer = Packer(graphs, np.r_[firsts, len(costs)], nodes, directed, options)
    described = engine.persist(engine.group(engine.map(pieces, route, _ROUTED), len(firsts), packer, DESCRIBED))
    facts = engine.collect(engine.select(described, ["graph", *MEASURED.names])).sort_by("graph")
    diagonals = np.zeros(len(costs)) if graphs.diagonals is None else graphs.diagonals
    positions = np.zeros(len(costs)) if graphs.positions is None else graphs.positions
    facts = facts.append_column("diagonal", pa.array(diagonals.astype(np.int8)))
    facts = facts.append_column("positions", pa.array(positions.astype(np.int32), mask=positions == 0))
    return engine.select(described, PACKED.names), facts.drop_columns(["graph"])


def _cut(values: NDArray[Any] | None, bounds: NDArray[Any]) -> pa.Array:
    """Make a binary value for each graph; they are all empty if there are no values."""
    if values is None or not len(values):
        return sliced_column(NO_KEYS, np.zeros_like(bounds))
    return sliced_column(values, bounds)
