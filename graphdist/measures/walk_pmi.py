"""What DeepWalk's skip-gram approximates, in closed form."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.linalg import mirror_lower, symmetric_product
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment

# Below this, NumPy's whole product is quicker than a triangle's.
_FEWEST_NODES_FOR_TRIANGLES = 200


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

    @property
    def comparison(self) -> Comparison:
        return self.compare

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(frame.n**2, 48 * frame.n**2 + 32 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        flow = graph.dense()
        flow /= graph.values.max()
        strength = flow.sum(axis=1)
        if graph.directed:
            meetings = self._polynomial(flow * _reciprocal(strength)[:, None], symmetric=False) * strength[:, None]
            meetings += meetings.T.copy()
        else:
            # diag(strength)·Pʳ = D^½·(D^-½·A·D^-½)ʳ·D^½, whose products need only one triangle.
            root = np.sqrt(strength)
            triangles = graph.n >= _FEWEST_NODES_FOR_TRIANGLES
            meetings = _scaled(self._polynomial(_scaled(flow, _reciprocal(root)), triangles), root)
        totals = meetings.sum(axis=1)
        return np.log1p(_scaled(meetings, np.sqrt(totals.sum()) * _reciprocal(totals)), out=meetings)

    def _polynomial(self, step: NDArray[Any], symmetric: bool) -> NDArray[Any]:
        """Σ (w − r + 1)·stepʳ, by Horner's rule in step², which halves the products."""

        def product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
            if not symmetric:
                return left @ right
            out = np.empty_like(left)
            symmetric_product(left, right, out)
            return mirror_lower(out)

        if self.window == 1:
            return step
        square, total = product(step, step), None
        for power in reversed(range(1, self.window + 1, 2)):
            weight = self.window - power + 1
            terms = weight * step
            terms += (weight - 1) * square
            total = terms if total is None else np.add(terms, product(total, square), out=terms)
        assert total is not None
        return total


def _reciprocal(values: NDArray[Any]) -> NDArray[Any]:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _scaled(matrix: NDArray[Any], factors: NDArray[Any]) -> NDArray[Any]:
    """Multiply each row and each column by its factor, in place."""
    matrix *= factors
    matrix *= factors[:, None]
    return matrix
