"""Measures on a few real graphs what a plan needs to know and a measure cannot estimate."""

from dataclasses import replace
from time import perf_counter

import numpy as np
import pyarrow as pa

from graphdist.distances.cells import CellLayout
from graphdist.distances.flatten import flat_embeddings
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import keyed
from graphdist.engines.engine import Batches, Engine
from graphdist.measures.adjacency import AdjacencyMeasure
from graphdist.measures.measure import Frame
from graphdist.measures.pair_measure import PairMeasure

_NUMBER = pa.schema([("number", pa.float64())])
_ONE_SAMPLED_IN, _MOST_SAMPLED = 32, 64


def timed_pair(engine: Engine, measure: PairMeasure, frame: Frame, graphs: GraphSet) -> float:
    """Measure the seconds that one task takes for a pair of graphs of middling size."""
    by_size = graphs.roster.numbers[np.argsort(graphs.roster.edges)]
    sample, read = by_size[(len(by_size) - 1) // 2 :][:2], graphs.reader(frame)

    def time_it(_: int, batches: Batches) -> Batches:
        parts = [graph if measure.takes_signs else graph.sign_parts()[0] for _, graph in read(batches)]
        prepared = [measure.prepare(part, frame) for part in parts]
        times = []
        for _ in range(2):  # the first call may import or compile
            began = perf_counter()
            measure.distances_to(prepared[0], prepared[-1:], frame)
            times.append(perf_counter() - began)
        yield pa.record_batch([[min(times)]], schema=_NUMBER)

    chosen = keyed(engine, graphs.packed, sample, np.zeros(len(sample)))
    return float(engine.collect(engine.group(chosen, 1, time_it, _NUMBER))["number"][0].as_py())


def sampled_layout(engine: Engine, cell_layout: CellLayout, graphs: GraphSet) -> CellLayout:
    """Correct the expected size of sparse embeddings by making a few, as hubs can fill far more than was estimated."""
    count, measure = len(graphs.roster.numbers), cell_layout.measure
    cannot_overflow = 4 * count * cell_layout.dense_values <= engine.task_memory / 16
    is_uncertain = cell_layout.sparse and not isinstance(measure, AdjacencyMeasure)
    if not is_uncertain or cannot_overflow or count < 2 * _ONE_SAMPLED_IN:
        return cell_layout
    size = min(count // _ONE_SAMPLED_IN, _MOST_SAMPLED)
    sample = graphs.take(np.argsort(graphs.roster.edges)[(2 * np.arange(size) + 1) * count // (2 * size)])
    read, names = sample.reader(cell_layout.frame), sample.roster.names()

    def count_entries(batches: Batches) -> Batches:
        embeddings = flat_embeddings(cell_layout, read(batches), names.__getitem__)
        yield pa.record_batch([[float(sum(embedding.bounds[-1] for embedding in embeddings))]], schema=_NUMBER)

    entries = engine.collect(engine.map(sample.packed, count_entries, _NUMBER))["number"].to_numpy().sum() / size
    return replace(cell_layout, entries=max(cell_layout.entries, float(entries)))
