"""The pack stage: fragments onto the shared node index, then each graph's pieces into one packed row."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.errors import InputError
from graphdist.graphs.binary import binary_values, sliced_column
from graphdist.graphs.graph import NARROW_NODES, Graph
from graphdist.graphs.packed import LONE_EDGES, PACKED, pack
from graphdist.ingest.fragments import STACKED, WHOLE_FILE, Note, regrouped
from graphdist.ingest.survey import Graphs
from graphdist.readers.edges import Direction, present
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.merging import joined_rows, merge_rows
from graphdist.readers.rules.weights import apply_weight_rules

# One graph's rows from one fragment, as they were read but on the run's node index.
PIECES = pa.schema(
    [("file", pa.int32()), ("name", pa.string()), ("wide", pa.bool_()), ("keys", pa.binary()), ("weights", pa.binary())]
)
FACTS = pa.schema(
    [
        ("active_nodes", pa.int64()),
        ("edges", pa.int64()),
        ("total_weight", pa.float64()),
        ("negative_weight", pa.float64()),
        ("digest", pa.string()),
        ("repeats", pa.int64()),
    ]
)
_ROUTED = pa.schema([*PACKED, ("key", pa.int32())])
_DESCRIBED = pa.schema([*PACKED, *FACTS])
_TASKS_PER_CORE = 4
_TASK_ROWS = (1 << 18, 1 << 22)
# What a graph costs a task however small it is, in rows.
_ROWS_PER_GRAPH = 2000
_BATCH_ROWS = 1 << 20


def indexed_pieces(engine: Engine, fragments: Data, nodes: pa.Array) -> Data:
    wide = len(nodes) > NARROW_NODES

    def index(batches: Batches) -> Batches:
        for batch in regrouped(batches):
            # One look-up for a whole batch, as each call builds a hash table of all nodes.
            local = batch["nodes"]
            numbers = pc.index_in(local.flatten(), nodes).fill_null(-1).to_numpy()
            starts = local.offsets.to_numpy() - local.offsets[0].as_py()
            arrays = zip(binary_values(batch["keys"]), binary_values(batch["weights"]), strict=True)
            for row, (keys, weights) in enumerate(arrays):
                names, bounds = batch["graphs"][row].values, np.r_[0, np.cumsum(batch["counts"][row].values.to_numpy())]
                if len(names):
                    files = msgspec.json.decode(batch["note"][row].as_py(), type=Note).files
                    columns = [
                        pa.array(np.resize(np.array(files, np.int32), len(names))),
                        names,
                        pa.array(np.full(len(names), wide)),
                        sliced_column(_renumbered(keys, numbers[starts[row] : starts[row + 1]], wide), bounds),
                        sliced_column(weights.view(np.float64), bounds if len(weights) else np.zeros_like(bounds)),
                    ]
                    yield pa.record_batch(columns, names=PIECES.names)

    return engine.map(fragments, index, PIECES)


def pack_graphs(
    engine: Engine, pieces: Data, graphs: Graphs, nodes: pa.Array, directed: bool, options: ReadOptions
) -> tuple[Data, pa.Table]:
    """Pack and persist the graphs, and return them with a row of FACTS each. Pieces of other graphs are dropped."""
    costs = graphs.rows + _ROWS_PER_GRAPH
    rounds = np.clip(costs.sum() // (engine.cores * _BATCH_ROWS), 1, _TASKS_PER_CORE)
    share = int(np.clip(costs.sum() // (rounds * engine.cores) + 1, *_TASK_ROWS))
    _, firsts, tasks = np.unique((np.cumsum(costs) - costs) // share, return_index=True, return_inverse=True)
    names, task_of = graphs.names, pa.array(tasks, pa.int32())

    def route(batches: Batches) -> Batches:
        for batch in regrouped(batches):
            numbers = pc.index_in(batch["name"], names)
            rows = pa.record_batch([numbers, *batch.columns[2:], task_of.take(numbers)], names=_ROUTED.names)
            yield rows.filter(numbers.is_valid()) if numbers.null_count else rows

    packer = _Packer(graphs, np.r_[firsts, len(costs)], nodes, directed, options)
    described = engine.persist(engine.group(engine.map(pieces, route, _ROUTED), len(firsts), packer, _DESCRIBED))
    facts = engine.collect(engine.select(described, ["graph", *FACTS.names]))
    return engine.select(described, PACKED.names), facts.sort_by("graph").drop_columns(["graph"])


def active_nodes(graph: Graph) -> NDArray[Any]:
    ends = graph.keys.view(np.uint16 if graph.keys.itemsize == 4 else np.uint32)
    if graph.n > 64 * len(ends) + 4096:
        return np.unique(ends)
    return present([graph.sources, graph.targets], graph.n).nonzero()[0]


@dataclass(frozen=True)
class _Packer:
    graphs: Graphs
    bounds: NDArray[Any]  # the first graph of each task
    nodes: pa.Array
    directed: bool
    options: ReadOptions

    def __call__(self, task: int, batches: Batches) -> Batches:
        numbers: list[int] = []
        graphs: list[Graph] = []
        facts: list[tuple[Any, ...]] = []
        edges, stop = 0, self.bounds[task + 1]
        for number, graph, repeats in self._merged(task, batches):
            total, negative = float(graph.edges), 0.0
            if graph.weights is not None:
                total = float(graph.weights.sum())
                negative = -float(graph.weights[graph.weights < 0].sum()) if graph.weights.min() < 0 else 0.0
            numbers.append(number)
            graphs.append(graph)
            facts.append((len(active_nodes(graph)), graph.edges, total, negative, graph.digest(), repeats))
            edges += graph.edges
            if edges >= _BATCH_ROWS or graph.edges >= LONE_EDGES or number + 1 == stop:
                columns = [
                    pa.array(values, field.type) for values, field in zip(zip(*facts, strict=True), FACTS, strict=True)
                ]
                yield pa.record_batch([*pack(numbers, graphs).columns, *columns], names=_DESCRIBED.names)
                numbers, graphs, facts, edges = [], [], [], 0

    def _merged(self, task: int, batches: Batches) -> Iterator[tuple[int, Graph, int]]:
        kind = np.dtype(np.uint64 if len(self.nodes) > NARROW_NODES else np.uint32)
        pieces: dict[int, list[tuple[NDArray[Any], NDArray[Any] | None]]] = defaultdict(list)
        for batch in batches:
            arrays = binary_values(batch["keys"]), binary_values(batch["weights"])
            for number, wide, keys, weights in zip(
                batch["graph"].to_pylist(), batch["wide"].to_pylist(), *arrays, strict=True
            ):
                # Stored events may be from when the nodes were fewer.
                widened = keys.view(np.uint16).astype(np.uint32) if kind.itemsize == 8 and not wide else keys
                pieces[number].append((widened.view(kind), weights.view(np.float64) if len(weights) else None))
        for number in range(self.bounds[task], self.bounds[task + 1]):
            rows = joined_rows(pieces.pop(number, [(np.empty(0, kind), None)]))
            try:
                said = Direction(self.graphs.directions[number])
                graph, repeats = merge_rows(*rows, said, self.directed, self.nodes, self.options)
            except InputError as error:
                name = self.graphs.names[number].as_py()
                whole_file = name.startswith(WHOLE_FILE) and STACKED not in name
                raise InputError(f"{name[1:] if whole_file else f'graph {self.graphs.ids[number]}'}: {error}") from None
            yield number, apply_weight_rules(graph, self.options), repeats


def _renumbered(keys: NDArray[np.uint8], numbers: NDArray[Any], wide: bool) -> NDArray[Any]:
    """Move keys from a fragment's own node numbers to the index, looking up both ends of each at once."""
    ends: NDArray[Any] = keys.view(np.uint32 if len(numbers) > NARROW_NODES else np.uint16)
    half = np.uint32 if wide else np.uint16
    unchanged = ((numbers == np.arange(len(numbers))) | (numbers < 0)).all()
    ends = ends.astype(half, copy=False) if unchanged else numbers.astype(half).take(ends)
    return ends.view(np.uint64 if wide else np.uint32)
