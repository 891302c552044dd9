"""The log-Euclidean distance between correlation matrices."""

from dataclasses import dataclass
from math import log1p

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.measures.correlation_matrices import AS_CORRELATIONS, RIDGE, Ridge
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure
from graphdist.numerics.active import NodeBlock, active_part, block_entries, most_active
from graphdist.numerics.definite import definite_logarithm


@dataclass(frozen=True)
class LogEuclidean(Measure):
    """Changes in a correlation matrix, with weak modes counting as much as strong ones. Nothing is fitted.

    The Frobenius distance between the matrix logarithms of S: the symmetrised adjacency matrix with a unit diagonal,
    its negative eigenvalues set to 0, plus ridge·I. Arsigny, Fillard, Pennec and Ayache (2006).
    """

    ridge: Ridge = RIDGE

    treatment = AS_CORRELATIONS
    takes_signs = True
    alternative = "correlation"

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(block_entries(frame.n, edges), 56 * most_active(frame.n, edges) ** 2 + 32 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        nodes, active = active_part(graph)
        logarithm = definite_logarithm(active, self.ridge)
        # The empty graph's logarithm comes off.
        np.fill_diagonal(logarithm, logarithm.diagonal() - log1p(self.ridge))
        return NodeBlock(nodes, logarithm)
