"""Laplacians. A directed graph is taken as (A + Aᵀ)/2, so an edge held both ways equals an undirected one."""

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.numerics.active import active_part, most_active
from graphdist.numerics.blas import eigenvalues


def symmetric_adjacency(graph: Graph) -> NDArray[np.float64]:
    adjacency = graph.dense()
    return (adjacency + adjacency.T) / 2 if graph.directed else adjacency


def laplacian(graph: Graph) -> NDArray[np.float64]:
    """Return D − A for a graph with no loop."""
    matrix = np.negative(symmetric_adjacency(graph))
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix


def normalised_laplacian(graph: Graph) -> NDArray[np.float64]:
    """Return D^-½ (D − A) D^-½ for a graph with no isolated node."""
    matrix = symmetric_adjacency(graph)
    loops = matrix.diagonal().copy()
    np.fill_diagonal(matrix, 0)
    outward = matrix.sum(axis=1)
    scale = (outward + loops) ** -0.5
    matrix *= -scale
    matrix *= scale[:, None]
    np.fill_diagonal(matrix, outward / (outward + loops))
    return matrix


def spectrum(graph: Graph) -> NDArray[np.float64]:
    """Return the normalised Laplacian's eigenvalues, largest first, without the 0 of each isolated node."""
    return np.maximum(eigenvalues(normalised_laplacian(active_part(graph)[1]))[::-1], 0)


def spectrum_bytes(n: int, edges: float) -> float:
    return 24 * most_active(n, edges) ** 2 + 64 * edges + 32 * n
