"""What DeepWalk's skip-gram approximates, in closed form."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import NodeBlock, active_part, block_entries, most_active
from graphdist.numerics.polynomial import polynomial


@dataclass(frozen=True)
class WalkPmi(Measure):
    """Changes in which nodes meet on short random walks: DeepWalk without sampling or training.

    C = diag(strength)·Σ ((w − r + 1)/w)·Pʳ for r up to the window w, plus its transpose, scaled to sum 1, where P is
    the row-normalised adjacency matrix. The matrix is log(1 + C[i, j]/(rowsum[i]·rowsum[j])), so an isolated node is a
    zero row.
    """

    window: Annotated[int, Meta(ge=1, le=100)] = 5
    compare: Comparison = "cosine"

    treatment = Treatment(
        direction="walks follow it; meetings count both ways",
        weights="as shares of the total",
        loops="a walk may stay",
        disconnected="0 across components",
    )
    alternative = "deepwalk, rolx or deltacon:groups=32"

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(block_entries(frame.n, edges), 56 * most_active(frame.n, edges) ** 2 + 32 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        nodes, active = active_part(graph)
        flow = active.dense()
        flow /= flow.max()
        strength, factors = flow.sum(axis=1), range(self.window, 0, -1)
        if graph.directed:
            meetings = polynomial(flow * _reciprocal(strength)[:, None], factors, symmetric=False) * strength[:, None]
            meetings += meetings.T.copy()
        else:
            # diag(strength)·Pʳ = D^½·(D^-½·A·D^-½)ʳ·D^½, whose products need only one triangle.
            root = np.sqrt(strength)
            meetings = _scaled(polynomial(_scaled(flow, _reciprocal(root)), factors, symmetric=True), root)
        totals = meetings.sum(axis=1)
        return NodeBlock(nodes, np.log1p(_scaled(meetings, np.sqrt(totals.sum()) * _reciprocal(totals)), out=meetings))


def _reciprocal(values: NDArray[Any]) -> NDArray[Any]:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _scaled(matrix: NDArray[Any], factors: NDArray[Any]) -> NDArray[Any]:
    """Multiply each row and each column by its factor, in place."""
    matrix *= factors
    matrix *= factors[:, None]
    return matrix
