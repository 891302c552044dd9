"""What the measures that compare adjacency matrices directly have in common."""

from dataclasses import dataclass
from typing import ClassVar

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure, Treatment


@dataclass(frozen=True)
class AdjacencyMeasure(Measure):
    """A measure whose matrix is the adjacency matrix, or a function of it that keeps zeros."""

    treatment = Treatment(direction="kept", weights="kept, with signs", loops="kept", disconnected="no effect")
    takes_signs = True
    worth_storing = False
    # True: embedding a full matrix makes no copy of it.
    embeds_in_place: ClassVar[bool] = True
    alternative = "sfe, or fewer edges with --threshold or --density"

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=not frame.directed, sparse=True)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(edges if frame.directed else 2 * edges, 48 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return graph
