"""The distance between effective resistances."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import NodeBlock, active_part, block_entries, most_active
from graphdist.numerics.laplacian import symmetric_adjacency
from graphdist.numerics.linalg import invert_positive_definite

# Past this ratio of the largest resistance to the smallest, differences of potentials keep under eight digits.
_MOST_SPREAD = 1e7
_DISCONNECTED = "resistance:bounded=false needs connected graphs, for each sign of weight; use plain resistance"


@dataclass(frozen=True)
class Resistance(Measure):
    """Changes in how easily current flows between each pair of nodes, so that bridges count most.

    The Frobenius distance between the effective resistances R, with weights as conductances, mapped to R/(R + 1),
    which is 1 across components. `bounded=false` compares R itself, and refuses a graph that is not connected.
    Monnig and Meyer (2018).
    """

    bounded: bool = True

    treatment = Treatment(
        direction="symmetrised",
        weights="conductances",
        loops="ignored",
        disconnected="1 across components; refused if not bounded",
    )

    @property
    def survives_new_nodes(self) -> bool:
        return self.bounded

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True, empty_diagonal=1.0 if self.bounded else 0.0)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(block_entries(frame.n, edges), 40 * most_active(frame.n, edges) ** 2 + 128 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        nodes, active = active_part(graph.without_loops())
        resistances = _resistances(active) if active.edges else np.zeros((0, 0))
        if self.bounded:
            # 1 − R/(R + 1) has the same differences, and is the identity for the empty graph.
            resistances += 1
            return NodeBlock(nodes, np.reciprocal(resistances, out=resistances))
        if graph.n > 1 and (active.n < graph.n or np.isinf(resistances[0]).any()):
            raise InputError(_DISCONNECTED)
        return NodeBlock(nodes, resistances)

    def scalars(self, graph: Graph) -> tuple[float, ...]:
        """Flag a graph with no edge: it never reaches `embed`, so `finish` has to refuse it."""
        return () if self.bounded else (float(graph.n > 1 and not graph.edges),)

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        if not self.bounded and (first[0].any() or second[0].any()):
            raise InputError(f"a graph has no edge: {_DISCONNECTED}")
        return np.sqrt(total)


def _resistances(graph: Graph) -> NDArray[np.float64]:
    """Compute the resistances of a graph with no loop or isolated node. They are infinite across components."""
    from scipy.sparse.csgraph import connected_components

    count, component = connected_components(graph.sparse(), directed=False)
    resistances = _by_grounding(symmetric_adjacency(graph), np.unique(component, return_index=True)[1])
    if resistances is None:
        resistances = _by_elimination(symmetric_adjacency(graph))
    if count > 1:
        resistances[component[:, None] != component] = np.inf
    return resistances


def _by_grounding(conductances: NDArray[np.float64], roots: NDArray[np.intp]) -> NDArray[np.float64] | None:
    """Invert the Laplacian with one node of each component grounded. Return None if that loses too many digits."""
    strengths = conductances.sum(axis=1)
    strengths[roots] *= 2
    laplacian = np.negative(conductances, out=conductances)
    np.fill_diagonal(laplacian, strengths)
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        potentials = invert_positive_definite(laplacian)
        own = potentials.diagonal().copy()
        if np.abs(own).max() * strengths.max() < _MOST_SPREAD:
            potentials *= -2
            potentials += own
            potentials += own[:, None]
            return potentials
    return None


def _by_elimination(conductances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Remove the nodes by star-mesh transforms, then put them back. This is slow, but accurate for any weights."""
    n = len(conductances)
    for k in range(n - 1, 0, -1):
        star = conductances[k, :k]
        if star.any():
            conductances[:k, :k] += np.outer(star, star / star.sum())
    resistances = np.zeros((n, n))
    for k in range(1, n):
        star = conductances[k, :k]
        if star.any():
            shares = star / star.sum()
            onward = resistances[:k, :k] @ shares
            resistances[k, :k] = resistances[:k, k] = 1 / star.sum() + onward - shares @ onward / 2
    return resistances
