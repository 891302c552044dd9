"""The distance between Laplacian spectra."""

from dataclasses import dataclass

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure
from graphdist.measures.normalised import NORMALISED
from graphdist.numerics.laplacian import spectrum, spectrum_bytes


@dataclass(frozen=True)
class Spectral(Measure):
    """Overall shape, whichever node is which: a baseline that ignores node identity.

    The Euclidean distance between the sorted eigenvalues of the normalised Laplacians.
    """

    treatment = NORMALISED
    per_node = False

    def form(self, frame: Frame) -> Form:
        return Form(frame.n)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(frame.n, spectrum_bytes(frame.n, edges))

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        # Largest first, so that a later node's 0 goes at the end.
        values = spectrum(graph)
        return np.pad(values, (0, graph.n - len(values)))[None]
