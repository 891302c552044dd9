"""SimRank: two nodes are alike if their in-neighbours are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import active_part, among_all, density
from graphdist.numerics.stacks import STACKED_NODES, adjacency_stacks, diagonals, normalised

# Below this, compiled kernels do not repay the half second that numba takes to start.
_MANY_NODES = 160
_DENSE = 0.4


@dataclass(frozen=True)
class SimRank(Measure):
    """Changes in which nodes share neighbours, whatever the scale of the weights.

    From S = I, each iteration sets S = decay·WᵀSW and resets the diagonal to 1, where W is the column-normalised
    adjacency matrix. Jeh and Widom (2002); Kyosev, Paun, Moshfeghi and Ntarmos (2020), Algorithm 2.
    """

    decay: Annotated[float, Meta(gt=0, lt=1)] = 0.8
    iterations: Annotated[int, Meta(ge=1, le=1000)] = 5
    compare: Comparison = "cosine"

    treatment = Treatment(
        direction="follows in-links",
        weights="as shares of a node's in-strength",
        loops="a node is its own neighbour",
        disconnected="similarity 0 across components",
    )

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True, empty_diagonal=1.0)

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(frame.n**2, 32 * frame.n**2 + 64 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return self.similarity(graph)

    def embed_each(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        if frame.n > STACKED_NODES:
            return super().embed_each(graphs, frame)
        return (matrix for _, stack in adjacency_stacks(graphs, frame.n) for matrix in self._by_blas(stack))

    def similarity(self, graph: Graph) -> NDArray[Any]:
        """Return the n×n similarities of a graph with no negative weight, in float32 if the graph is large."""
        nodes, active = active_part(graph)
        block = self._by_kernels(active) if active.n >= _MANY_NODES else self._by_blas(active.dense())
        return among_all(block, nodes, graph.n, diagonal=1)

    def _by_blas(self, adjacency: NDArray[np.float64]) -> NDArray[np.float64]:
        """Iterate with dense products, on one adjacency matrix or a stack of them."""
        walk = normalised(adjacency, axis=-2)
        walk *= self.decay**0.5
        similarity, half_step = walk.mT @ walk, np.empty_like(walk)
        diagonals(similarity)[:] = 1
        for _ in range(self.iterations - 1):
            np.matmul(walk.mT, np.matmul(similarity, walk, out=half_step), out=similarity)
            diagonals(similarity)[:] = 1
        return similarity

    def _by_kernels(self, graph: Graph) -> NDArray[np.float32]:
        """Iterate with compiled kernels. Float32 is enough: no term is negative, and long sums are kept in float64."""
        from graphdist.numerics import sparse_product as product
        from graphdist.numerics.links import links_of, walk_along

        links = links_of(graph)
        starts, ends, shares = walk_along(links.reversed() if graph.directed else links)
        weights = (shares * self.decay**0.5).astype(np.float32)
        rows, size = (starts[:-1], starts[1:], ends, weights), product.whole_blocks(graph.n)
        similarity, half_step = (product.padded(graph.n, graph.n, np.float32) for _ in range(2))
        product.scatter(*rows, half_step)
        walk = None
        if density(graph) > _DENSE:
            walk = product.padded(graph.n, graph.n, np.float32)
            walk[:] = half_step
        for iteration in range(self.iterations):
            if walk is None:
                if iteration:
                    product.times_symmetric(*rows, similarity, size, False, half_step)
                product.times_transposed(*rows, half_step, size, similarity)
            else:
                if iteration:
                    product.dense_times(walk, graph.n, similarity, False, half_step)
                product.dense_times(walk, graph.n, half_step, True, similarity)
            np.fill_diagonal(similarity, 1)
        product.mirror_blocks(similarity)
        return similarity[: graph.n, : graph.n]
