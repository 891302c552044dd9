"""Simple feature extraction: each node's strengths."""

from dataclasses import dataclass

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Form, Frame, Matrix, Measure, Treatment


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

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        leaving, entering = graph.strengths()
        return np.column_stack([entering, leaving])
