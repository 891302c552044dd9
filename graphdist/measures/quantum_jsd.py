"""The quantum Jensen-Shannon distance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Frame, Treatment
from graphdist.measures.pair_measure import PairMeasure, Prepared
from graphdist.numerics.active import active_part, most_active
from graphdist.numerics.blas import eigenvalues
from graphdist.numerics.laplacian import laplacian

# The eigenvalues sum to 1, so smaller ones than this are rounding errors.
_ZERO = 1e-15


@dataclass(frozen=True)
class QuantumJensenShannon(PairMeasure):
    """How much is lost by merging two graphs, from 0 to 1: the usual distance between the layers of a multiplex.

    √(h((ρ + σ)/2) − (h(ρ) + h(σ))/2), where ρ and σ are the Laplacians D − A scaled to trace 1, and h is −Σ λ·log₂λ
    over the eigenvalues. A graph with no edge is at 1 from any other. Each pair takes time n³, in the nodes that have
    an edge in either graph. De Domenico, Nicosia, Arenas and Latora (2015).
    """

    treatment = Treatment(
        direction="symmetrised", weights="as shares of the total", loops="ignored", disconnected="no effect"
    )
    alternative = "diffusion or jaccard"

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(most_active(frame.n, edges) ** 2, 32 * most_active(frame.n, 2 * edges) ** 2 + 64 * edges)

    def pair_seconds(self, frame: Frame, edges: float) -> float:
        nodes = most_active(frame.n, 2 * edges)
        return 6e-5 + 2.5e-8 * nodes**2 + 4e-11 * nodes**3

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        nodes, active = active_part(graph.without_loops())
        density = laplacian(active)
        density /= density.trace()
        return nodes, density, np.array([_entropy(density.copy())])

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        return np.sqrt(np.clip([_divergence(one, other) for other in others], 0, 1))


def _divergence(first: Prepared, second: Prepared) -> float:
    if not len(first[0]) or not len(second[0]):
        return 1.0 if len(first[0]) or len(second[0]) else 0.0
    union = np.union1d(first[0], second[0])
    mixture = np.zeros((len(union), len(union)))
    for nodes, density, _ in (first, second):
        places = np.searchsorted(union, nodes)
        mixture[np.ix_(places, places) if len(nodes) < len(union) else ...] += density
    mixture /= 2
    return _entropy(mixture) - (first[2][0] + second[2][0]) / 2


def _entropy(density: NDArray[np.float64]) -> float:
    """Return the von Neumann entropy in bits. The matrix is overwritten."""
    values = eigenvalues(density)
    values = values[values > _ZERO]
    return -float(values @ np.log2(values))
