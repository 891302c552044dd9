"""SimRank: two nodes are alike if their in-neighbours are."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Form, Frame, Matrix, Measure, Treatment


@dataclass(frozen=True)
class SimRank(Measure):
    """Changes in which nodes share neighbours, whatever the scale of the weights.

    From S = I, each iteration sets S = decay·WᵀSW and resets the diagonal to 1, where W is the column-normalised
    adjacency matrix. Jeh and Widom (2002); Kyosev, Paun, Moshfeghi and Ntarmos (2020), Algorithm 2.
    """

    decay: Annotated[float, Meta(gt=0, lt=1)] = 0.8
    iterations: Annotated[int, Meta(ge=1, le=1000)] = 5
    compare: Comparison = "cosine"

    treatment = Treatment(
        direction="follows in-links",
        weights="as shares of a node's in-strength",
        loops="a node is its own neighbour",
        disconnected="similarity 0 across components",
    )

    @property
    def comparison(self) -> Comparison:
        return self.compare

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True, empty_diagonal=1.0)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return self.similarity(graph)

    def similarity(self, graph: Graph) -> NDArray[Any]:
        """The n×n similarities of a graph with no negative weight."""
        entering = graph.strengths()[1]
        walk = graph.dense() / np.where(entering > 0, entering, 1)
        similarity = np.eye(graph.n)
        for _ in range(self.iterations):
            similarity = self.decay * (walk.T @ similarity @ walk)
            np.fill_diagonal(similarity, 1)
        return similarity
