"""The fit and embed stages: packed graphs in, cells out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.distances.cells import CELLS, CellLayout, FlatEmbedding, cell_rows, flat_embeddings
from graphdist.distances.roster import Roster, keyed
from graphdist.distances.rows import sign_parts
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import unpack
from graphdist.measures.fitted import decode_state, encode_state
from graphdist.measures.measure import Frame, Measure, State

_BYTES = pa.schema([("bytes", pa.binary())])
_BATCH_BYTES = 1 << 20
_TASKS_PER_CORE = 12
_TASK_OUTPUT_BYTES = 256 << 20
# A task costs Spark some 40 ms, so a core is given several only if they are worth that.
_LEAST_TASK_BYTES = 8 << 20


def fit_sample(measure: Measure, frame: Frame, roster: Roster, memory: float) -> NDArray[Any]:
    """The positions to learn from. They are picked by content, so neither ids nor order change what is learned."""
    _, distinct = np.unique(roster.digests, return_index=True)
    filled = distinct[roster.edges[distinct] > 0]
    each = 64 * float(roster.edges.mean()) + 8 * measure.cost(frame, float(roster.edges.mean())).entries
    return filled[: max(1, int(min(measure.fit_sample, memory / 2 / max(each, 1))))]


def fitted_state(measure: Measure, frame: Frame, sample: Sequence[Graph]) -> State:
    parts = [part for graph in sample for _, part in sign_parts(measure, graph)]
    return measure.fit(parts, frame)


def fit(engine: Engine, measure: Measure, frame: Frame, packed: Data, roster: Roster) -> Frame:
    """The frame with what the measure learns, in one task, from a sample of the graphs."""
    if not measure.fit_sample:
        return frame
    sample = roster.numbers[fit_sample(measure, frame, roster, engine.lone_task_memory)].tolist()

    def learn(_: int, batches: Batches) -> Batches:
        graphs = dict(unpack(batches, frame.n, frame.directed))
        state = fitted_state(measure, frame, [graphs[number] for number in sample])
        yield pa.record_batch([[encode_state(state)]], schema=_BYTES)

    chosen = keyed(engine, packed, sample, np.zeros(len(sample)))
    learned = engine.collect(engine.group(chosen, 1, learn, _BYTES))["bytes"][0].as_py()
    return replace(frame, state=decode_state(learned))


def embed(engine: Engine, cell_layout: CellLayout, packed: Data, roster: Roster) -> Data:
    """The cells of the roster's graphs. Other packed rows are passed over."""
    frame, names = cell_layout.frame, dict(zip(roster.numbers.tolist(), roster.ids.to_pylist(), strict=True))

    def to_cells(batches: Batches) -> Iterator[pa.RecordBatch]:
        pending: list[FlatEmbedding] = []
        pending_bytes = 0
        for batch in batches:
            wanted = (entry for entry in unpack([batch], frame.n, frame.directed) if entry[0] in names)
            for cut in flat_embeddings(cell_layout, wanted, names.__getitem__):
                pending.append(cut)
                pending_bytes += cut.keys.nbytes + cut.values.nbytes
                if pending_bytes >= _BATCH_BYTES:
                    yield cell_rows(pending)
                    pending, pending_bytes = [], 0
        if pending:
            yield cell_rows(pending)

    working = cell_layout.measure.cost(frame, float(roster.edges.max(initial=0))).working_bytes
    if not cell_layout.measure.worth_storing and working <= engine.task_memory:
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
    spread = keyed(engine, packed, roster.numbers, task_of)
    return engine.group(spread, tasks, lambda _, batches: to_cells(batches), CELLS)


def gather_scalars(engine: Engine, measure: Measure, frame: Frame, packed: Data, roster: Roster) -> NDArray[np.float64]:
    """The measure's scalars, a row for each and a column for each of the roster's graphs."""
    count = len(measure.scalars(Graph(frame.n, frame.directed, np.empty(0, np.uint32))))
    if not count:
        return np.empty((0, len(roster.numbers)))

    def compute(batches: Batches) -> Batches:
        rows = [(number, *measure.scalars(graph)) for number, graph in unpack(batches, frame.n, frame.directed)]
        yield pa.record_batch([[np.array(rows, np.float64).tobytes()]], schema=_BYTES)

    content = b"".join(engine.collect(engine.map(packed, compute, _BYTES))["bytes"].to_pylist())
    rows = np.frombuffer(content).reshape(-1, 1 + count)
    rows = rows[np.argsort(rows[:, 0])]
    return rows[np.searchsorted(rows[:, 0], roster.numbers), 1:].T
