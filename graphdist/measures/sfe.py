"""Simple feature extraction: each node's strengths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import NodeBlock, active_part

_FEWEST_NODES_TO_LIST = 1024
_FEWEST_GRAPHS_AT_ONCE = 8  # fewer are not worth starting numba for


@dataclass(frozen=True)
class SimpleFeatures(Measure):
    """How much each node's in-strength and out-strength differ, whoever its neighbours are.

    A node's row is (in-strength, out-strength); the two are equal in an undirected graph.
    Kyosev, Paun, Moshfeghi and Ntarmos (2020).
    """

    compare: Comparison = "euclidean"

    treatment = Treatment(direction="kept", weights="kept", loops="add to the strengths", disconnected="no effect")
    alternative = "fewer edges with --threshold or --density"

    def form(self, frame: Frame) -> Form:
        return Form(2)

    def cost(self, frame: Frame, edges: float) -> Cost:
        entries = _most_entries(frame, edges) if _has_few_edges(frame, edges) else 2 * frame.n
        return Cost(entries, 32 * entries + 64 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        if not _has_few_edges(frame, graph.edges):
            leaving, entering = graph.strengths()
            return np.column_stack([entering, leaving])
        nodes, active = active_part(graph)
        leaving, entering = active.strengths()
        return NodeBlock(nodes, np.column_stack([entering, leaving]))

    def embed_each(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        listed = [_has_few_edges(frame, graph.edges) for graph in graphs]
        if sum(listed) < _FEWEST_GRAPHS_AT_ONCE or not self.comparator.keeps_rows:
            return super().embed_each(graphs, frame)
        from graphdist.numerics.strengths import strength_entries

        entries = strength_entries(list(compress(graphs, listed)), frame.n, frame.directed)
        return (next(entries) if few else self.embed(graph, frame) for graph, few in zip(graphs, listed, strict=True))


def _most_entries(frame: Frame, edges: float) -> float:
    return (2 if frame.directed else 4) * edges


def _has_few_edges(frame: Frame, edges: float) -> bool:
    """Tell whether under a quarter of the strengths can be filled, so that they are worth listing."""
    return frame.n >= _FEWEST_NODES_TO_LIST and _most_entries(frame, edges) < 2 * frame.n / 4
