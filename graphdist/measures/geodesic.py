"""The geodesic distance between correlation matrices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.correlation_matrices import AS_CORRELATIONS, RIDGE, Ridge
from graphdist.measures.measure import Cost, Frame
from graphdist.measures.pair_measure import PairMeasure, Prepared
from graphdist.numerics.blas import cholesky, triangular_inverse, triangular_times
from graphdist.numerics.definite import definite_matrix

# The points s of `_squared_logarithms`, a whole step apart in log(s/(1 − s)), and then 1.
_POINTS = np.append(1 / (1 + np.exp(-np.arange(-27, 28))), 1)


@dataclass(frozen=True)
class Geodesic(PairMeasure):
    """The length of the shortest path between two correlation matrices, in the affine-invariant metric.

    √Σ log²λ over the eigenvalues λ of S₁⁻¹S₂, where S is the symmetrised adjacency matrix with a unit diagonal, its
    negative eigenvalues set to 0, plus ridge·I. Each pair takes time n³; `tangent:compare=frobenius` approximates it.
    Förstner and Moonen (2003); Venkatesh, Jaja and Pessoa (2020).
    """

    ridge: Ridge = RIDGE

    treatment = AS_CORRELATIONS
    takes_signs = True
    alternative = "tangent or log-euclidean"

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(frame.n**2, 56 * frame.n**2 + 32 * edges)

    def pair_seconds(self, frame: Frame, edges: float) -> float:
        return 4e-5 + 1e-8 * frame.n**2 + 6e-11 * frame.n**3

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        matrix = definite_matrix(graph, self.ridge)
        cholesky(matrix)
        return (np.tril(matrix),)

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        from graphdist.numerics.householder import tridiagonal

        inverse, bands = triangular_inverse(one[0].copy()), np.empty((2, frame.n, len(others)))
        for place, (factor,) in enumerate(others):
            # With S = L·Lᵀ, the symmetric (L₁⁻¹L₂)·(L₁⁻¹L₂)ᵀ has the eigenvalues of S₁⁻¹S₂.
            quotient = triangular_times(inverse, factor.copy())
            change = quotient @ quotient.T
            change.ravel()[:: frame.n + 1] -= 1
            bands[:, :, place] = tridiagonal(change)
        return np.sqrt(np.maximum(_squared_logarithms(*bands), 0))


def _squared_logarithms(diagonals: NDArray[np.float64], beside: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return Σ log²λ over the eigenvalues of I + E, for tridiagonal matrices E that are given a column each.

    With g(s) = log det(I + sE), the sum is 2∫ (g(s) − s·g(1))/(s(1 − s)) ds from 0 to 1. The trapezoid rule gets that
    to about seven digits, and the determinants take a fraction of the time that the eigenvalues would.
    """
    points = _POINTS[:, None]
    logarithms, excess = np.zeros((2, len(points), diagonals.shape[1]))
    for diagonal, square in zip(diagonals, beside**2, strict=True):
        # A pivot is held as its excess over 1, so that close matrices keep their digits.
        excess = points * (diagonal - points * square / (1 + excess))
        logarithms += np.log1p(excess)
    return 2 * (logarithms - points * logarithms[-1]).sum(axis=0)
