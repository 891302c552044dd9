"""Similarities between the nodes of one graph, under gsim, simrank or pagesim."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, starmap
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import InputError, TooLargeError, UsageError
from graphdist.graphs.graph import Graph
from graphdist.measures.gsim.measure import GSim
from graphdist.measures.measure import Measure
from graphdist.measures.pagesim.measure import PageSim
from graphdist.measures.simrank import SimRank
from graphdist.numerics.reach import DENSE_NODES
from graphdist.units import format_size

type NodeMeasure = GSim | SimRank | PageSim
# The most non-zero similarities that a search for the best pairs will go through.
MOST_SCANNED = 5e9
_WORKING_BYTES_PER_PAIR = 40
_ROWS_AT_ONCE = 256
# Scores are ranked at this precision, so that rounding does not decide between equals.
_RANKED_BITS = 30


class NodePairs(NamedTuple):
    """Pairs of different nodes with a similarity above 0: the most similar first, and equals in the nodes' order."""

    first: NDArray[Any]
    second: NDArray[Any]
    similarity: NDArray[np.float64]


def similarity_matrix(measure: Measure, graph: Graph, memory: float = inf) -> NDArray[np.float64]:
    """Compute the whole n×n matrix, or refuse if that needs more than `memory` bytes."""
    checked = node_measure(measure)
    refuse_negative_weights(graph)
    if not _fits(graph, memory):
        raise TooLargeError(
            f"the similarities of all {graph.n:,} nodes need about {format_size(_WORKING_BYTES_PER_PAIR * graph.n**2)}"
            f", and there is {format_size(memory)}; ask about one node, or use gsim:hops=3"
        )
    return np.asarray(checked.similarity(graph), np.float64)


def similarity_row(measure: Measure, graph: Graph, node: int) -> NDArray[np.float64]:
    """Compute one node's similarity to every node. For a large graph the matrix is not formed."""
    checked = node_measure(measure)
    refuse_negative_weights(graph)
    if graph.n <= DENSE_NODES:
        return similarity_matrix(checked, graph)[node]
    if isinstance(checked, SimRank):
        from graphdist.similarity.simrank_row import simrank_row

        return simrank_row(checked, graph, node)
    return checked.rows(graph, np.array([node]), inf).whole().toarray()[0]


def most_similar(measure: Measure, graph: Graph, node: int, top: int) -> NodePairs:
    """List the nodes that are most similar to this one."""
    row = similarity_row(measure, graph, node)
    return _best_of_row(node, np.arange(graph.n), row, top)


def most_similar_to_each(measure: Measure, graph: Graph, top: int, memory: float = inf) -> NodePairs:
    """List the most similar nodes of every node in turn."""
    found = []
    for nodes, block in _row_blocks(node_measure(measure), graph, memory):
        rows = block.tocsr()
        spans = zip(nodes, starmap(slice, pairwise(rows.indptr)), strict=True)
        found.append(_joined(_best_of_row(node, rows.indices[span], rows.data[span], top) for node, span in spans))
    return _joined(found)


def top_pairs(measure: Measure, graph: Graph, top: int, memory: float = inf) -> NodePairs:
    """List the most similar pairs of the whole graph, each once. A measure with hops is scanned in sparse blocks."""
    best = NodePairs(np.empty(0, int), np.empty(0, int), np.empty(0))
    for nodes, rows in _row_blocks(node_measure(measure), graph, memory):
        cells = rows.tocoo()
        first, least = nodes[cells.row], best.similarity[-1] / 2 if len(best.first) == top else 0
        kept = (first < cells.col) & (cells.data > least)
        best = _best(_joined([best, NodePairs(first[kept], cells.col[kept], cells.data[kept])]), top)
    return best


def node_measure(measure: Measure) -> NodeMeasure:
    """Return the measure if it compares nodes, and refuse it otherwise."""
    if not isinstance(measure, GSim | SimRank | PageSim):
        raise UsageError("this measure does not compare the nodes of one graph; use gsim, simrank or pagesim")
    return measure


def refuse_negative_weights(graph: Graph) -> None:
    if graph.weights is not None and graph.weights.min() < 0:
        raise InputError(
            "node similarities follow random walks, which cannot take negative weights; "
            "drop those edges or their signs (--negative drop, --negative abs)"
        )


def _fits(graph: Graph, memory: float) -> bool:
    return _WORKING_BYTES_PER_PAIR * graph.n**2 <= memory


def _row_blocks(measure: NodeMeasure, graph: Graph, memory: float) -> Iterator[tuple[NDArray[Any], Any]]:
    from scipy.sparse import coo_array

    refuse_negative_weights(graph)
    if not isinstance(measure, SimRank) and measure.hops and (graph.n > DENSE_NODES or not _fits(graph, memory)):
        yield from measure.rows(graph, None, MOST_SCANNED).blocks()
        return
    matrix = similarity_matrix(measure, graph, memory)
    for start in range(0, graph.n, _ROWS_AT_ONCE):
        rows = matrix[start : start + _ROWS_AT_ONCE]
        yield start + np.arange(len(rows)), coo_array(rows)


def _joined(parts: Iterable[NodePairs]) -> NodePairs:
    return NodePairs(*map(np.concatenate, zip(*parts, strict=True)))


def _best_of_row(node: int, others: NDArray[Any], similarities: NDArray[Any], top: int) -> NodePairs:
    kept = np.flatnonzero((similarities > 0) & (others != node))
    return _best(NodePairs(np.full(len(kept), node), others[kept], similarities[kept]), top)


def _best(pairs: NodePairs, top: int) -> NodePairs:
    fractions, exponents = np.frexp(pairs.similarity)
    scores = np.ldexp(np.round(fractions * 2**_RANKED_BITS), exponents)
    kept = np.flatnonzero(scores >= (np.partition(scores, -top)[-top] if len(scores) > top else 0))
    order = kept[np.lexsort((pairs.second[kept], pairs.first[kept], -scores[kept]))[:top]]
    return NodePairs(*(column[order] for column in pairs))
