"""Simple feature extraction: each node's strengths."""

from dataclasses import dataclass

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import NodeBlock, active_part

_FEWEST_NODES_TO_LIST = 1024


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
        rows = 2 * edges if _has_few_edges(frame.n, edges) else frame.n
        return Cost(2 * rows, 64 * (rows + edges))

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        if not _has_few_edges(graph.n, graph.edges):
            leaving, entering = graph.strengths()
            return np.column_stack([entering, leaving])
        nodes, active = active_part(graph)
        leaving, entering = active.strengths()
        return NodeBlock(nodes, np.column_stack([entering, leaving]))


def _has_few_edges(n: int, edges: float) -> bool:
    """Tell whether so few nodes can have an edge that their rows are worth listing."""
    return n >= _FEWEST_NODES_TO_LIST and 8 * edges < n
