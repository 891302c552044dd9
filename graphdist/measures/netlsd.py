"""NetLSD: the heat trace signature."""

from dataclasses import dataclass

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure
from graphdist.measures.normalised import NORMALISED
from graphdist.numerics.laplacian import spectrum, spectrum_bytes

_TIMES = np.logspace(-2, 2, 256)


@dataclass(frozen=True)
class NetLsd(Measure):
    """Shape at every scale from local to global, whichever node is which: a baseline that ignores node identity.

    The Euclidean distance between the heat traces Σ exp(−tλ) of the normalised Laplacians, at 256 times t from 0.01
    to 100, not divided by n. Tsitsulin, Mottin, Karras, Bronstein and Müller (2018).
    """

    treatment = NORMALISED
    per_node = False

    def form(self, frame: Frame) -> Form:
        return Form(len(_TIMES))

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(len(_TIMES), spectrum_bytes(frame.n, edges))

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        # Less the empty graph's trace, which is 1 for each node.
        return np.expm1(np.outer(-_TIMES, spectrum(graph))).sum(axis=1)[None]
