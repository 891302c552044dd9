"""DeltaCon: node affinities by fast belief propagation."""

from dataclasses import dataclass

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.measures.linalg import invert_dominant, invert_positive_definite
from graphdist.measures.measure import Comparison, Form, Frame, Matrix, Measure, Treatment


@dataclass(frozen=True)
class DeltaCon(Measure):
    """Changes in how well each pair of nodes is connected, over paths of every length."""

    epsilon: float | None = None

    treatment = Treatment(direction="kept", weights="kept", loops="kept", disconnected="affinity 0 across components")

    @property
    def comparison(self) -> Comparison:
        return "frobenius"

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=not frame.directed, empty_diagonal=1.0)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        strengths = graph.strengths()[0]
        epsilon = self.epsilon or 1 / (1 + strengths.max())
        system = graph.dense()
        system *= -epsilon
        system.ravel()[:: graph.n + 1] += 1 + epsilon**2 * strengths
        affinity = invert_dominant(system) if graph.directed else invert_positive_definite(system)
        return np.sqrt(np.maximum(affinity, 0, out=affinity), out=affinity)
