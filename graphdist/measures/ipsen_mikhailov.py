"""The Ipsen-Mikhailov distance between spectral densities."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, sqrt
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure
from graphdist.measures.unweighted import UNWEIGHTED, unweighted
from graphdist.numerics.active import active_part, most_active
from graphdist.numerics.blas import eigenvalues
from graphdist.numerics.laplacian import laplacian, spectrum_bytes

# With so many points on each piece as wide as a peak, the integral is good to a relative 1e-7.
_GAUSS_POINTS, _TAIL_PIECES = 12, 20
# A square root would magnify the rounding error of an eigenvalue 0.
_ZERO = 1e-10


@dataclass(frozen=True)
class IpsenMikhailov(Measure):
    """Changes in how the graph would vibrate if its edges were springs, whichever node is which.

    The frequencies are the roots of the eigenvalues of the Laplacian D − A, without its first 0. Each becomes a
    Lorentzian peak of half-width `width`, and their sum is scaled to a density on ω ≥ 0. The distance is the L2 norm of
    the difference between two densities. Ipsen and Mikhailov (2002).
    """

    width: Annotated[float, Meta(ge=0.01, le=100)] = 0.08

    treatment = UNWEIGHTED._replace(disconnected="a frequency 0 for each further component")
    takes_signs = True
    per_node = False
    alternative = "degree-divergence or netsimile"

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def form(self, frame: Frame) -> Form:
        return Form(len(_quadrature(frame.n, self.width)[0]))

    def cost(self, frame: Frame, edges: float) -> Cost:
        points = self.form(frame).width
        return Cost(points, spectrum_bytes(frame.n, edges) + 8 * points * (8 + most_active(frame.n, edges)))

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        values = eigenvalues(laplacian(active_part(unweighted(graph))[1]))
        frequencies = np.sqrt(values[values > _ZERO])
        return density_change(frame.n, self.width, frequencies, np.ones(len(frequencies)))[None]


def density_change(n: int, width: float, frequencies: NDArray[Any], counts: NDArray[Any]) -> NDArray[np.float64]:
    """Sample a density minus the empty graph's, scaled so that Euclidean distances between samples are L2 norms.

    Each frequency occurs `counts` times, and the rest of the n − 1 are 0.
    """
    points, scales = _quadrature(n, width)
    if not len(frequencies):
        return np.zeros(len(points))
    frequencies, counts = np.append(frequencies, 0), np.append(counts, n - 1 - counts.sum())
    peaks = np.subtract.outer(frequencies, points)
    peaks *= peaks
    peaks += width**2
    np.divide(width, peaks, out=peaks)
    areas = np.pi / 2 + np.arctan(frequencies / width)
    return scales * (counts @ peaks / (counts @ areas) - peaks[-1] / areas[-1])


@lru_cache(maxsize=2)
def _quadrature(n: int, width: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return Gauss-Legendre points on ω ≥ 0, and the roots of their weights. Past √n there is no peak."""
    steps = 2 * width * np.append(np.ones(ceil(sqrt(n) / (2 * width))), 2.0 ** np.arange(_TAIL_PIECES))[:, None]
    points, weights = np.polynomial.legendre.leggauss(_GAUSS_POINTS)
    return (steps.cumsum(axis=0) - steps * (1 - points) / 2).ravel(), np.sqrt(steps * weights / 2).ravel()
