"""Graph edit distance under known node correspondence."""

from dataclasses import dataclass

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment


@dataclass(frozen=True)
class GraphEditDistance(Measure):
    """The total change of weight that turns one graph into the other.

    Σ |A1 − A2| over the adjacency matrices, so an undirected edge counts twice and a loop once.
    Kyosev, Paun, Moshfeghi and Ntarmos (2020), Algorithm 1.
    """

    treatment = Treatment(direction="kept", weights="kept, with signs", loops="kept", disconnected="no effect")
    takes_signs = True
    worth_storing = False
    alternative = "sfe, or fewer edges with --threshold or --density"

    @property
    def comparison(self) -> Comparison:
        return "l1"

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=not frame.directed, sparse=True)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(edges if frame.directed else 2 * edges, 48 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return graph
