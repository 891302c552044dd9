"""The distance between heat kernels."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure
from graphdist.measures.normalised import NORMALISED
from graphdist.numerics.active import NodeBlock, active_part, block_entries, most_active
from graphdist.numerics.laplacian import normalised_laplacian
from graphdist.numerics.linalg import add_product
from graphdist.numerics.polynomial import polynomial

# The factors of X, X², ... X⁹ that give exp(X) − I to 1e-9 of its size while the eigenvalues of X are in [−2, 0].
_FIT = Chebyshev.interpolate(lambda x: np.expm1(x) / x, 8, [-2, 0])
_FACTORS = np.asarray(_FIT.convert(kind=Polynomial).coef, np.float64).tolist()


@dataclass(frozen=True)
class Diffusion(Measure):
    """Changes in where heat placed on each node has spread after a given time.

    The Frobenius distance between the kernels exp(−time·L), where L is the normalised Laplacian. An isolated node
    keeps its heat.
    """

    time: Annotated[float, Meta(gt=0, le=1e6)] = 1.0

    treatment = NORMALISED._replace(disconnected="no heat crosses components")

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(block_entries(frame.n, edges), 56 * most_active(frame.n, edges) ** 2 + 64 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        nodes, active = active_part(graph)
        return NodeBlock(nodes, _heat_less_identity(normalised_laplacian(active), self.time))


def _heat_less_identity(laplacian: NDArray[np.float64], time: float) -> NDArray[np.float64]:
    """Compute exp(−time·L) − I by scaling and squaring, which costs less than the eigenvectors."""
    squarings = max(0, math.ceil(math.log2(time)))  # the norm of L is at most 2
    laplacian *= -time / 2**squarings
    change = polynomial(laplacian, _FACTORS, symmetric=True)
    for _ in range(squarings):
        change = add_product(change, change, 2 * change, symmetric=True)
    return change
