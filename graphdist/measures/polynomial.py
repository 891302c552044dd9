"""The polynomial dissimilarity."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import NodeBlock, active_part, block_entries, most_active
from graphdist.numerics.polynomial import polynomial


@dataclass(frozen=True)
class PolynomialDissimilarity(Measure):
    """Changes in the number of short walks between each pair of nodes, with longer walks counting less.

    The Frobenius distance between the matrices Σ Aᵏ/(n − 1)^(α(k − 1)) for k up to `hops`, divided by n².
    Donnat and Holmes (2018).
    """

    hops: Annotated[int, Meta(ge=1, le=20)] = 5
    alpha: Annotated[float, Meta(ge=0, le=10)] = 1.0

    treatment = Treatment(
        direction="kept", weights="kept, with signs", loops="kept", disconnected="0 across components"
    )
    takes_signs = True

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=not frame.directed)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(block_entries(frame.n, edges), 56 * most_active(frame.n, edges) ** 2 + 32 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        nodes, active = active_part(graph)
        scale = max(frame.n - 1, 1) ** self.alpha
        factors = [scale / frame.n**2] * self.hops
        return NodeBlock(nodes, polynomial(active.dense() / scale, factors, symmetric=not frame.directed))
