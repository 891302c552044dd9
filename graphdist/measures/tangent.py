"""The tangent-space distance between correlation matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log1p
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.correlation_matrices import AS_CORRELATIONS, RIDGE, Ridge
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, State
from graphdist.numerics.blas import eigenpairs, product
from graphdist.numerics.definite import composed, definite_logarithm, definite_matrix

_SAMPLED_GRAPHS = 128
# Cells that vary by less than this are rounding errors, as when a graph is the reference itself.
_CONSTANT = 1e-10


@dataclass(frozen=True)
class Tangent(Measure):
    """How differently two correlation matrices depart from the collection's mean: the best for functional connectomes.

    S is the symmetrised adjacency matrix with a unit diagonal, its negative eigenvalues set to 0, plus ridge·I. The
    reference M = exp(mean of log S) is fitted on at most 128 graphs. The distance is 1 − the Pearson correlation of
    the off-diagonal cells of T = log(M^-½·S·M^-½): 0 if both are constant, and 1 if one is. `compare=frobenius` is the
    plain distance between the matrices T. Varoquaux, Baronnet, Kleinschmidt, Fillard and Thirion (2010).
    """

    ridge: Ridge = RIDGE
    compare: Literal["correlation", "frobenius"] = "correlation"

    treatment = AS_CORRELATIONS
    takes_signs = True
    embeds_empty = True
    alternative = "correlation"

    @property
    def comparison(self) -> Comparison:
        return "frobenius"

    @property
    def survives_new_nodes(self) -> bool:
        return self.compare == "frobenius"

    @property
    def fit_sample(self) -> int:
        return _SAMPLED_GRAPHS

    def fit(self, sample: Sequence[Graph], frame: Frame) -> State:
        graphs = sample or [Graph.empty(frame.n, frame.directed)]
        total = sum(definite_logarithm(graph, self.ridge) for graph in graphs)
        return {"nodes": np.array(frame.nodes, np.str_), "mean_logarithm": np.divide(total, len(graphs))}

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(frame.n**2, 72 * frame.n**2 + 32 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        whitening = _whitening(frame, self.ridge)
        values, vectors = eigenpairs(product(product(whitening, definite_matrix(graph, self.ridge)), whitening))
        tangent = composed(np.log(values), vectors)
        return tangent if self.compare == "frobenius" else _standardised(tangent)

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        return np.sqrt(total) if self.compare == "frobenius" else np.minimum(total / 2, 2)


@lru_cache(maxsize=2)
def _whitening(frame: Frame, ridge: float) -> NDArray[np.float64]:
    """Return M^-½ on the frame's nodes. They are matched by id, and one that the fit did not see was isolated then."""
    fitted = {node: place for place, node in enumerate(frame.state["nodes"].tolist())}
    places = np.array([fitted.get(str(node), -1) for node in frame.nodes])
    known = np.flatnonzero(places >= 0)
    logarithm = np.identity(frame.n) * log1p(ridge)
    logarithm[np.ix_(known, known)] = frame.state["mean_logarithm"][np.ix_(places[known], places[known])]
    values, vectors = eigenpairs(logarithm)
    return composed(np.exp(-values / 2), vectors)


def _standardised(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Centre the off-diagonal cells and scale them to length 1, so that half a squared distance is 1 − r."""
    n = len(matrix)
    matrix -= (matrix.sum() - matrix.trace()) / max(n * (n - 1), 1)
    np.fill_diagonal(matrix, 0)
    length = np.sqrt(np.square(matrix).sum())
    # Constant cells become a unit diagonal, which is uncorrelated with every other matrix here.
    return matrix / length if length > _CONSTANT * n else np.identity(n) / np.sqrt(n)
