"""The fit and embed stages, which turn packed graphs into a state, cells and scalars."""

from math import ceil

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.distances.cells import CELLS, CellLayout, FlatEmbedding, cell_rows
from graphdist.distances.estimate import sample_size
from graphdist.distances.flatten import flat_embeddings
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import keyed
from graphdist.distances.rows import sign_parts
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.graph import Graph
from graphdist.measures.fitted import decode_state, encode_state
from graphdist.measures.measure import Frame, Measure, State
from graphdist.measures.pair_measure import PairMeasure

_BYTES = pa.schema([("bytes", pa.binary())])
# Fresh memory is several times cheaper in arrays this large, for which NumPy asks for huge pages.
_BATCH_BYTES = 8 << 20
_LONE_BYTES = 1 << 20  # from this size, another batch costs less than a copy
_TASKS_PER_CORE = 12
_TASK_OUTPUT_BYTES = 256 << 20
# A task costs Spark some 40 ms, so a core is given several only if they are worth that.
_LEAST_TASK_BYTES = 8 << 20


def fit_state(engine: Engine, measure: Measure, frame: Frame, graphs: GraphSet) -> State:
    """Run the measure's fit in one task. The sample is picked by digest, so ids and order do not change it."""
    roster = graphs.roster
    _, distinct = np.unique(roster.digests, return_index=True)
    rows = distinct[roster.edges[distinct] > 0][: sample_size(measure, frame, roster.edges).graphs]
    sample, read = roster.numbers[rows].tolist(), graphs.reader(frame)

    def learn(_: int, batches: Batches) -> Batches:
        found = dict(read(batches))
        parts = [part for number in sample for _, part in sign_parts(measure, found[number])]
        yield pa.record_batch([[encode_state(measure.fit(parts, frame))]], schema=_BYTES)

    chosen = keyed(engine, graphs.packed, sample, np.zeros(len(sample)))
    return decode_state(engine.collect(engine.group(chosen, 1, learn, _BYTES))["bytes"][0].as_py())


def embed_graphs(engine: Engine, cell_layout: CellLayout, graphs: GraphSet, spread: bool = True) -> Data:
    """Embed the graphs, and cut the embeddings into cells. Unless `spread`, a shuffle is avoided if memory allows."""
    frame, roster, packed = cell_layout.frame, graphs.roster, graphs.packed
    read, names = graphs.reader(frame), roster.names()
    batch_bytes = min(_BATCH_BYTES, engine.task_memory // 16)

    def to_cells(batches: Batches) -> Batches:
        pending: list[FlatEmbedding] = []
        pending_bytes = 0
        for batch in batches:
            for embedding in flat_embeddings(cell_layout, read(iter([batch])), names.__getitem__):
                size = embedding.keys.nbytes + embedding.values.nbytes
                pending.append(embedding)
                pending_bytes += size
                if pending_bytes >= batch_bytes or size >= _LONE_BYTES:
                    yield cell_rows(pending)
                    pending, pending_bytes = [], 0
        if pending:
            yield cell_rows(pending)

    working = cell_layout.measure.cost(frame, float(roster.edges.max(initial=0))).working_bytes
    is_quick = not cell_layout.measure.worth_storing and not isinstance(cell_layout.measure, PairMeasure)
    if (is_quick or not spread) and working <= engine.task_memory:
        return engine.map(packed, to_cells, CELLS)
    # Embedding is the slow stage, so it is spread by graph, however the packed rows happen to be partitioned.
    count = len(roster.numbers)
    tasks = max(_TASKS_PER_CORE * engine.cores, ceil(count * cell_layout.graph_bytes / _TASK_OUTPUT_BYTES))
    rounds = ceil(count * (cell_layout.graph_bytes + 8192) / (engine.cores * _LEAST_TASK_BYTES))
    tasks = min(tasks, engine.cores * rounds)
    if working > engine.task_memory:
        tasks = int(engine.lone_task_memory // working)
    tasks = max(1, min(tasks, count))
    if tasks >= 4 * engine.cores:  # ever smaller tasks, so that all cores finish together
        task_of = (tasks * (1 - np.sqrt(1 - np.arange(count) / count))).astype(int)
    else:
        task_of = np.arange(count) * tasks // max(count, 1)
    dealt = keyed(engine, packed, roster.numbers, task_of)
    return engine.group(dealt, tasks, lambda _, batches: to_cells(batches), CELLS)


def graph_scalars(engine: Engine, cell_layout: CellLayout, graphs: GraphSet) -> NDArray[np.float64]:
    """Compute the measure's scalars: a row for each scalar and a column for each graph."""
    measure, frame, numbers = cell_layout.measure, cell_layout.frame, graphs.roster.numbers
    count = len(measure.scalars(Graph.empty(frame.n, frame.directed)))
    if not count or not len(numbers):
        return np.empty((count, len(numbers)))
    read = graphs.reader(frame)

    def compute(batches: Batches) -> Batches:
        rows = [(number, *measure.scalars(graph)) for number, graph in read(batches)]
        yield pa.record_batch([[np.array(rows, np.float64).tobytes()]], schema=_BYTES)

    content = b"".join(engine.collect(engine.map(graphs.packed, compute, _BYTES))["bytes"].to_pylist())
    rows = np.frombuffer(content).reshape(-1, 1 + count)
    rows = rows[np.argsort(rows[:, 0])]
    return rows[np.searchsorted(rows[:, 0], numbers), 1:].T
