"""Graphs as positive definite matrices, and functions of such matrices."""

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.graphs.graph import Graph
from graphdist.numerics.blas import cholesky, eigenpairs, product
from graphdist.numerics.laplacian import symmetric_adjacency

# Dividing one matrix by another can square this ratio of eigenvalues, and float64 must still hold the result.
_MOST_CONDITION = 1e6


def correlation_matrix(graph: Graph) -> NDArray[np.float64]:
    """Return the symmetrised adjacency matrix with a unit diagonal."""
    matrix = symmetric_adjacency(graph)
    np.fill_diagonal(matrix, 1)
    return matrix


def definite_eigenpairs(graph: Graph, ridge: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Decompose the correlation matrix, then set its negative eigenvalues to 0 and add the ridge to all."""
    values, vectors = eigenpairs(correlation_matrix(graph))
    values = np.maximum(values, 0) + ridge
    if values[-1] > _MOST_CONDITION * values[0]:
        raise InputError(
            f"as a correlation matrix it has eigenvalues from {values[0]:.3g} to {values[-1]:.3g}, too far apart to "
            "compare accurately; bring the weights near ±1, for example with --weights log, or set a larger ridge"
        )
    return values, vectors


def definite_matrix(graph: Graph, ridge: float) -> NDArray[np.float64]:
    """Return the matrix that `definite_eigenpairs` describes."""
    matrix = correlation_matrix(graph)
    # A Cholesky factor shows that no eigenvalue needs changing, in a twentieth of the time that finding them takes.
    trial = matrix.copy()
    np.fill_diagonal(trial, 1 - max(0, (graph.n + ridge) / _MOST_CONDITION - ridge))
    try:
        cholesky(trial)
    except np.linalg.LinAlgError:
        return composed(*definite_eigenpairs(graph, ridge))
    np.fill_diagonal(matrix, 1 + ridge)
    return matrix


def definite_logarithm(graph: Graph, ridge: float) -> NDArray[np.float64]:
    """Return the matrix logarithm of `definite_matrix`."""
    values, vectors = definite_eigenpairs(graph, ridge)
    return composed(np.log(values), vectors)


def composed(values: NDArray[np.float64], vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the symmetric matrix with these eigenvalues, and with these rows as its eigenvectors."""
    return product(vectors.T, values[:, None] * vectors)
