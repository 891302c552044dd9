"""HIM: the Hamming and the Ipsen-Mikhailov distance in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph, edge_keys
from graphdist.measures.ipsen_mikhailov import IpsenMikhailov, density_change
from graphdist.measures.measure import Cost, Frame
from graphdist.measures.pair_measure import PairMeasure, Prepared
from graphdist.numerics.histograms import shared_keys

# The width lies between these for every number of nodes.
_WIDTHS = (0.25, 0.5)


@dataclass(frozen=True)
class HammingIpsenMikhailov(PairMeasure):
    """Changes in both the edges and the overall shape, from 0 to 1.

    √((H² + ξ·IM²)/(1 + ξ)), where H is `hamming`, ξ is `mix`, and IM is `ipsen-mikhailov` at the width that puts the
    empty and the complete graph at 1. Jurman, Visintainer, Filosi, Riccadonna and Furlanello (2015).
    """

    mix: Annotated[float, Meta(ge=0, le=1e6)] = 1.0

    treatment = IpsenMikhailov.treatment._replace(direction="kept by H, symmetrised by IM")
    takes_signs = True
    worth_storing = True
    alternative = "hamming"

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def cost(self, frame: Frame, edges: float) -> Cost:
        spectral = IpsenMikhailov(_WIDTHS[0]).cost(frame, edges)
        return Cost(spectral.entries + edges, spectral.working_bytes)

    def pair_seconds(self, frame: Frame, edges: float) -> float:
        return 2e-6 + 2e-8 * edges

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        proper = graph.without_loops()
        density = np.asarray(IpsenMikhailov(_unit_width(frame.n)).embed(graph, frame)).ravel()
        return edge_keys(proper.sources, proper.targets, wide=True), density

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        keys, densities = zip(*others, strict=True)
        shared = np.bincount(shared_keys(one[0], keys)[0], minlength=len(others))
        differing = len(one[0]) + np.array(list(map(len, keys))) - 2 * shared
        hamming = (differing if frame.directed else 2 * differing) / max(frame.n * (frame.n - 1), 1)
        gaps = np.array(densities) - one[1]
        return np.sqrt((hamming**2 + self.mix * np.vecdot(gaps, gaps)) / (1 + self.mix))


@lru_cache(maxsize=2)
def _unit_width(n: int) -> float:
    """Find by bisection the width at which the complete graph, with all frequencies √n, is at 1 from the empty one."""
    low, high = _WIDTHS
    while high - low > 1e-12:
        middle = (low + high) / 2
        distance = np.linalg.norm(density_change(n, middle, np.sqrt([n]), np.array([n - 1]))) if n > 1 else 1
        low, high = (middle, high) if distance > 1 else (low, middle)
    return low
