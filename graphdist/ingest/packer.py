"""One task of the pack stage: the pieces of some graphs in, their packed rows and facts out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches
from graphdist.errors import InputError
from graphdist.graphs.binary import binary_bytes, binary_column, binary_values, sliced_column
from graphdist.graphs.dense import LEAST_DENSE_EDGES, DenseGraph, cell_digest
from graphdist.graphs.graph import NARROW_NODES, Graph, distinct_ends, edge_digest, edge_keys, key_ends
from graphdist.graphs.packed import PACKED, pack
from graphdist.ingest.facts import MEASURED, Counts, dense_counts, listed_counts, per_graph
from graphdist.ingest.fragments import STACKED, WHOLE_FILE
from graphdist.ingest.survey import Graphs
from graphdist.readers.edges import Direction
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.indexing import Rows, finished_cells, finished_graph
from graphdist.readers.rules.merging import Weights, joined_rows, merge_rows
from graphdist.readers.rules.weights import apply_weight_rules, needs_whole_graph

DESCRIBED = pa.schema([*PACKED, *MEASURED])
BATCH_ROWS = 1 << 20
# A graph that is packed alone is not copied, which from this size saves more than another batch costs.
_LONE_EDGES = 1 << 16
# So many rows of small graphs are merged together, and so many cells are counted; more would leave the cache.
_ROWS_TOGETHER, _CELLS_TOGETHER = 1 << 16, 1 << 19
_NO_NODES = np.empty(0, np.int32)


class _Finished(NamedTuple):
    number: int
    graph: Graph
    counts: Counts
    silent: NDArray[np.int32]


@dataclass(frozen=True)
class Packer:
    """Packs the graphs `bounds[task]` to `bounds[task + 1]`: matrices as they are, and small graphs many at a time."""

    graphs: Graphs
    bounds: NDArray[Any]
    nodes: pa.Array
    directed: bool
    options: ReadOptions

    def __call__(self, task: int, batches: Batches) -> Batches:
        first, stop = self.bounds[task : task + 2]
        waiting = np.ones(stop - first, np.bool_)
        is_small = self.graphs.rows[first:stop] < (0 if needs_whole_graph(self.options) else LEAST_DENSE_EDGES)
        small: list[pa.RecordBatch] = []
        large: dict[int, list[tuple[NDArray[Any], Weights]]] = defaultdict(list)
        for batch in batches:
            places = batch["graph"].to_numpy() - first
            key_bytes, weight_bytes = (np.diff(binary_bytes(batch[name])[1]) for name in ("keys", "weights"))
            is_dense = (key_bytes == 0) & (weight_bytes > 0)
            waiting[places[is_dense]] = False
            yield from self._dense(_chosen(batch, is_dense))
            small.append(self._widened(_chosen(batch, is_small[places])))
            rest = self._widened(_chosen(batch, ~is_dense & ~is_small[places]))
            pieces = zip(rest["graph"].to_pylist(), *map(binary_values, (rest["keys"], rest["weights"])), strict=True)
            for number, keys, weights in pieces:
                large[number].append((keys.view(self._key_type), weights.view(np.float64) if len(weights) else None))
        yield from self._small(first + np.flatnonzero(is_small), small)
        numbers = (first + np.flatnonzero(waiting & ~is_small)).tolist()
        nothing = [(np.empty(0, self._key_type), None)]
        yield from _in_batches(self._one(number, *joined_rows(large.pop(number, nothing))) for number in numbers)

    @property
    def _key_type(self) -> np.dtype[Any]:
        return np.dtype(np.uint64 if len(self.nodes) > NARROW_NODES else np.uint32)

    def _widened(self, pieces: pa.RecordBatch) -> pa.RecordBatch:
        """Give all pieces the index's width of key. Stored events may be from when the nodes were fewer."""
        if self._key_type.itemsize == 4 or not pieces["wide"].false_count:
            return pieces
        content, bounds = binary_bytes(pieces["keys"])
        is_wide, sizes = pieces["wide"].to_numpy(zero_copy_only=False), np.diff(bounds) // 2
        # A narrow end becomes a wide one by a half of zeros after it.
        narrow_halves = np.flatnonzero(np.repeat(~is_wide, sizes))
        halves = np.insert(content.view(np.uint16), narrow_halves + 1, 0)
        keys = sliced_column(halves, np.r_[0, np.cumsum(np.where(is_wide, sizes, 2 * sizes))])
        return pieces.set_column(pieces.schema.get_field_index("keys"), "keys", keys)

    def _dense(self, pieces: pa.RecordBatch) -> Batches:
        """Pass on the cells of matrices, with no copy."""
        numbers, (content, bounds) = pieces["graph"].to_numpy(), binary_bytes(pieces["weights"])
        for start, stop in _runs(np.diff(bounds), self.graphs.directions[numbers]):
            cells = content[bounds[start] : bounds[stop]].view(np.float32).reshape(stop - start, -1)
            cells = finished_cells(cells, Direction(self.graphs.directions[numbers[start]]), self.directed)
            step, counts = max(1, _CELLS_TOGETHER // cells.shape[1]), []
            digests: list[str] = []
            for row in range(0, len(cells), step):
                counts.append(dense_counts(cells[row : row + step], self.directed))
                digests += map(cell_digest, cells[row : row + step])
            nothing = sliced_column(_NO_NODES, np.zeros(len(cells) + 1))
            weights = sliced_column(cells.ravel(), np.arange(len(cells) + 1) * cells.shape[1])
            packed = [pa.array(numbers[start:stop]), pa.array(np.zeros(len(cells), np.bool_)), nothing, weights]
            yield _described(packed, counts, digests, nothing)

    def _one(self, number: int, keys: NDArray[Any], weights: Weights) -> _Finished:
        try:
            said = Direction(self.graphs.directions[number])
            graph, repeats = finished_graph(keys, weights, said, self.directed, self.nodes, self.options)
        except InputError as error:
            name = self.graphs.names[number].as_py()
            whole_file = name.startswith(WHOLE_FILE) and STACKED not in name
            raise InputError(f"{name[1:] if whole_file else f'graph {self.graphs.ids[number]}'}: {error}") from None
        active = graph.active_nodes()
        if isinstance(graph, DenseGraph):
            counts = dense_counts(graph.cells[None], self.directed)
        else:
            counts = listed_counts(graph, np.array([0, graph.edges]), np.array([len(active)]))
        silent = self._silent(keys, graph, active, repeats, said).astype(np.int32)
        return _Finished(number, graph, counts | {"repeats": np.array([repeats])}, silent)

    def _silent(self, keys: NDArray[Any], graph: Graph, active: NDArray[Any], repeats: int, said: Direction) -> Any:
        """Return the nodes that are in some rows and have no edge in their graph."""
        doubled = self.directed and said == Direction.SYMMETRIC
        if len(active) == graph.n or (graph.edges + repeats == len(keys) and not doubled):
            return _NO_NODES
        return np.setdiff1d(distinct_ends(keys, graph.n), active, assume_unique=True)

    def _small(self, numbers: NDArray[Any], batches: Sequence[pa.RecordBatch]) -> Batches:
        if not len(numbers):
            return
        rows = _by_graph(numbers, batches, self._key_type)
        bounds, most_graphs = rows.bounds, (1 << 32) // len(self.nodes)
        for start, stop in _runs(
            bounds[:-1] // _ROWS_TOGETHER, np.arange(len(numbers)) // most_graphs, self.graphs.directions[numbers]
        ):
            part = _slice(rows, slice(start, stop), slice(bounds[start], bounds[stop]))
            try:
                yield self._together(numbers[start:stop], part)
            except InputError:
                # One at a time, the error names its graph, and a doubt that arose only from mixing graphs goes away.
                each = zip(numbers[start:stop].tolist(), pairwise(part.bounds.tolist()), strict=True)
                singles = ((number, _slice(part, slice(0), slice(*ends))) for number, ends in each)
                yield from _in_batches(self._one(number, own.keys, own.weights) for number, own in singles)

    def _together(self, numbers: NDArray[Any], rows: Rows) -> pa.RecordBatch:
        """Merge small graphs as one graph, their disjoint union, in which graph i has the nodes from i·n on."""
        n, said = len(self.nodes), Direction(self.graphs.directions[numbers[0]])
        firsts = np.arange(len(numbers) + 1, dtype=np.int64) * n
        shifts = np.repeat(firsts[:-1].astype(np.uint32), rows.counts)
        sources, targets = key_ends(rows.keys)
        keys = edge_keys(sources + shifts, targets + shifts, wide=True)
        union, repeats = merge_rows(keys, rows.weights, said, self.directed, range(firsts[-1]), self.options)
        union = apply_weight_rules(union, self.options)
        bounds, active = np.searchsorted(union.sources, firsts), union.active_nodes()
        counts = listed_counts(union, bounds, np.diff(np.searchsorted(active, firsts)))
        counts["repeats"] = np.r_[repeats, np.zeros(len(numbers) - 1, np.int64)]  # only their sum is used
        silent = self._silent(keys, union, active, repeats, said)
        silent_column = sliced_column((silent % n).astype(np.int32), np.searchsorted(silent, firsts))
        shifts = np.repeat(firsts[:-1].astype(np.uint32), counts["edges"])
        packed, digests = _canonical(numbers, union.sources - shifts, union.targets - shifts, union.weights, bounds)
        return _described(packed, [counts], digests, silent_column)


def _canonical(
    numbers: NDArray[Any], sources: NDArray[Any], targets: NDArray[Any], weights: Weights, bounds: NDArray[Any]
) -> tuple[list[pa.Array], list[str]]:
    """Return the packed columns and digests of graphs whose sorted edges follow one another, as `pack` would."""
    edges = np.diff(bounds)
    is_wide = per_graph(np.maximum, np.maximum(sources, targets), bounds) >= NARROW_NODES
    keys = edge_keys(sources, targets, wide=bool(is_wide.any()))
    halves, sizes = keys.view(np.uint16), edges * np.where(is_wide, 4, 2)
    if is_wide.any():
        # A graph whose nodes are all low has narrow keys, so the upper halves of its ends go.
        kept = np.ones((len(keys), 4), np.bool_)
        kept[:, 1::2] = np.repeat(is_wide, edges)[:, None]
        halves = halves[kept.ravel()]
    key_bounds = np.r_[0, np.cumsum(sizes)]
    is_weighted = np.zeros(len(edges), np.bool_) if weights is None else per_graph(np.logical_or, weights != 1, bounds)
    values = np.empty(0) if weights is None else weights[np.repeat(is_weighted, edges)]
    weight_bounds = np.r_[0, np.cumsum(np.where(is_weighted, edges, 0))]
    key_view, weight_view = halves.data, values.data
    spans = zip(edges.tolist(), pairwise(key_bounds.tolist()), pairwise(weight_bounds.tolist()), strict=True)
    digests = [
        edge_digest(count, key_view[start:stop], weight_view[low:high] if high > low else None)
        for count, (start, stop), (low, high) in spans
    ]
    binary = sliced_column(halves, key_bounds), sliced_column(values, weight_bounds)
    return [pa.array(numbers, pa.int32()), pa.array(is_wide), *binary], digests


def _by_graph(numbers: NDArray[Any], batches: Iterable[pa.RecordBatch], key_type: np.dtype[Any]) -> Rows:
    """Join the pieces of these graphs, in the graphs' order."""
    batches = [batch for batch in batches if len(batch)]
    if not batches:
        return Rows(np.zeros(len(numbers), np.int64), np.empty(0, key_type))
    pieces = pa.concat_batches([batch.select(PACKED.names).cast(PACKED) for batch in batches])
    if (np.diff(pieces["graph"].to_numpy()) < 0).any():
        pieces = pieces.sort_by("graph")
    (keys, key_bounds), (weights, weight_bounds) = binary_bytes(pieces["keys"]), binary_bytes(pieces["weights"])
    sizes = np.diff(key_bounds) // key_type.itemsize
    counts = np.bincount(np.searchsorted(numbers, pieces["graph"].to_numpy()), sizes, len(numbers)).astype(np.int64)
    if not len(weights):
        return Rows(counts, keys.view(key_type))
    values = np.ones(counts.sum())
    values[np.repeat(np.diff(weight_bounds) > 0, sizes)] = weights.view(np.float64)
    return Rows(counts, keys.view(key_type), values)


def _slice(rows: Rows, graphs: slice, edges: slice) -> Rows:
    return Rows(rows.counts[graphs], rows.keys[edges], None if rows.weights is None else rows.weights[edges])


def _runs(*columns: NDArray[Any]) -> Iterable[tuple[int, int]]:
    """Return the bounds of the runs of rows in which no column changes."""
    changes = np.flatnonzero(np.any([np.diff(column) != 0 for column in columns], axis=0)) + 1
    return pairwise([0, *changes.tolist(), len(columns[0])]) if len(columns[0]) else ()


def _chosen(batch: pa.RecordBatch, marks: NDArray[np.bool_]) -> pa.RecordBatch:
    return batch if marks.all() else batch.filter(marks) if marks.any() else batch.slice(0, 0)


def _in_batches(graphs: Iterator[_Finished]) -> Batches:
    waiting: list[_Finished] = []
    edges = 0
    for finished in graphs:
        waiting.append(finished)
        edges += finished.graph.edges
        if edges >= BATCH_ROWS or finished.graph.edges >= _LONE_EDGES:
            yield _packed(waiting)
            waiting, edges = [], 0
    if waiting:
        yield _packed(waiting)


def _packed(finished: Sequence[_Finished]) -> pa.RecordBatch:
    numbers, graphs, counts, silent = zip(*finished, strict=True)
    digests = [graph.digest() for graph in graphs]
    return _described(pack(numbers, graphs).columns, counts, digests, binary_column(silent))


def _described(
    packed: Sequence[pa.Array], counts: Sequence[Counts], digests: list[str], silent: pa.Array
) -> pa.RecordBatch:
    joined = {name: np.concatenate([part[name] for part in counts]) for name in counts[0]}
    joined.setdefault("repeats", np.zeros(len(digests), np.int64))
    facts = [pa.array(joined[field.name], field.type) for field in MEASURED if field.name in joined]
    return pa.record_batch([*packed, *facts, pa.array(digests, pa.string()), silent], names=DESCRIBED.names)
