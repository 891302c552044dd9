"""The compare stage for one task, under a measure that needs both graphs at once."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import PairList, Pairs
from graphdist.distances.cells import FlatEmbedding
from graphdist.graphs.binary import binary_values
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.pair_measure import PairMeasure, Prepared

_BYTES_PER_CALL = 16 << 20


def encode_prepared(arrays: Prepared) -> NDArray[np.uint8]:
    """Pack arrays into the bytes of one cell. These may be stored in a run, so they are never a pickle."""
    content = msgspec.msgpack.encode([(array.dtype.str, array.shape, array.tobytes()) for array in arrays])
    return np.frombuffer(content, np.uint8)


def decode_prepared(content: NDArray[np.uint8]) -> Prepared:
    return tuple(np.frombuffer(raw, dtype).reshape(shape) for dtype, shape, raw in msgspec.msgpack.decode(content.data))


class PairSlab:
    """Collects the prepared graphs of a tile, which are numbered from 0 within it."""

    def __init__(self, measure: PairMeasure, frame: Frame, graphs: int) -> None:
        self._measure, self._frame, self._graphs = measure, frame, graphs
        self._by_sign: tuple[dict[int, Prepared], dict[int, Prepared]] = {}, {}
        self._largest = 1

    def add_rows(self, batch: pa.RecordBatch, graphs: NDArray[Any]) -> None:
        """Add rows of `CELLS`, skipping those whose number in `graphs` is negative."""
        rows = zip(graphs.tolist(), batch["cell"].to_pylist(), binary_values(batch["values"]), strict=True)
        for graph, sign, content in rows:
            if graph >= 0:
                self._add(graph, sign, content)

    def add_embeddings(self, embeddings: Iterable[FlatEmbedding]) -> None:
        for embedding in embeddings:
            self._add(embedding.graph, embedding.part, embedding.values)

    def totals(self, pairs: Pairs, digests: NDArray[Any], small: bool = False) -> NDArray[np.float64]:
        """Compute the distance of each pair, summed over the sign parts."""
        totals = np.zeros(pairs.shape)
        step = max(1, _BYTES_PER_CALL // self._largest)
        for parts in filter(None, self._by_sign):
            prepared = self._with_empty(parts)
            for one, others, sums in _by_graph(pairs, totals):
                # Copies are at 0, and so are two parts that have no edge.
                wanted = np.flatnonzero(digests[others] != digests[one]).tolist()
                if one not in parts:
                    wanted = [k for k in wanted if others[k] in parts]
                for start in range(0, len(wanted), step):
                    some = wanted[start : start + step]
                    partners = [prepared[other] for other in others[some].tolist()]
                    sums[some] += self._measure.distances_to(prepared[one], partners, self._frame)
        return totals

    def _add(self, graph: int, sign: int, content: NDArray[np.uint8]) -> None:
        self._by_sign[sign][graph] = decode_prepared(content)
        self._largest = max(self._largest, len(content))

    def _with_empty(self, parts: dict[int, Prepared]) -> list[Prepared]:
        """List every graph's part. One that was not sent has no edge."""
        empty: Prepared = ()
        if len(parts) < self._graphs:
            no_edges = Graph.empty(self._frame.n, self._frame.directed)
            empty = decode_prepared(encode_prepared(self._measure.prepare(no_edges, self._frame)))
        return [parts.get(graph, empty) for graph in range(self._graphs)]


def _by_graph(pairs: Pairs, totals: NDArray[np.float64]) -> Iterator[tuple[int, NDArray[Any], NDArray[np.float64]]]:
    """Yield each graph with its partners, and a view of their totals."""
    if isinstance(pairs, PairList):
        bounds = np.searchsorted(pairs.second, np.arange(pairs.graphs + 1)).tolist()
        for one in range(pairs.graphs):
            own = slice(bounds[one], bounds[one + 1])
            yield one, pairs.first[own], totals[own]
        return
    for one in range(pairs.rows):
        skipped = 0 if pairs.columns else one + 1
        yield one, np.arange(pairs.second.start + skipped, pairs.graphs), totals[one, skipped:]
