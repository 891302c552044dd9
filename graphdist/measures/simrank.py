"""SimRank: two nodes are alike if their in-neighbours are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import NodeBlock, active_part, block_entries, density, most_active
from graphdist.numerics.stacks import STACKED_NODES, adjacency_stacks, diagonals, normalised

# Below this, compiled kernels do not repay the half second that numba takes to start.
_MANY_NODES = 160
_DENSE = 0.4


@dataclass(frozen=True)
class SimRank(Measure):
    """Changes in which nodes share neighbours, whatever the scale of the weights.

    From S = I, each iteration sets S = decay·WᵀSW and resets the diagonal to 1, where W is the column-normalised
    adjacency matrix. Jeh and Widom (2002); Kyosev, Paun, Moshfeghi and Ntarmos (2020), Algorithm 2. A `balance` below 1
    gives P-Rank: that term has this share, and the rest is the same term for the reversed graph, so that shared
    out-neighbours count too. Zhao, Han and Sun (2009).
    """

    decay: Annotated[float, Meta(gt=0, lt=1)] = 0.8
    iterations: Annotated[int, Meta(ge=1, le=1000)] = 5
    compare: Comparison = "cosine"
    balance: Annotated[float, Meta(ge=0, le=1)] = 1.0

    treatment = Treatment(
        direction="follows in-links, and out-links if balance < 1",
        weights="as shares of a node's in-strength",
        loops="a node is its own neighbour",
        disconnected="similarity 0 across components",
    )

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True, empty_diagonal=1.0)

    def cost(self, frame: Frame, edges: float) -> Cost:
        matrices = 1 + 3 * len(self._shares(frame.directed))
        return Cost(block_entries(frame.n, edges), 8 * matrices * most_active(frame.n, edges) ** 2 + 64 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return self._active_block(graph)

    def embed_each(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        if frame.n > STACKED_NODES:
            return super().embed_each(graphs, frame)
        stacks = adjacency_stacks(graphs, frame.n)
        return (matrix for _, stack in stacks for matrix in self._by_blas(stack, frame.directed))

    def similarity(self, graph: Graph) -> NDArray[Any]:
        """Return the n×n similarities of a graph with no negative weight, in float32 if the graph is large."""
        nodes, block = self._active_block(graph)
        matrix = np.identity(graph.n, block.dtype)
        matrix[np.ix_(nodes, nodes) if len(nodes) < graph.n else ...] = block
        return matrix

    def _active_block(self, graph: Graph) -> NodeBlock:
        nodes, active = active_part(graph)
        if active.n >= _MANY_NODES:
            return NodeBlock(nodes, self._by_kernels(active))
        return NodeBlock(nodes, self._by_blas(active.dense(), graph.directed))

    def _shares(self, directed: bool) -> list[tuple[bool, float]]:
        """List the terms that count: whether each follows in-links, and its share of the decay."""
        shares = [(True, self.balance), (False, 1 - self.balance)] if directed else [(True, 1.0)]
        return [(inward, share * self.decay) for inward, share in shares if share]

    def _by_blas(self, adjacency: NDArray[np.float64], directed: bool) -> NDArray[np.float64]:
        """Iterate with dense products, on one adjacency matrix or a stack of them."""
        walks = [
            share**0.5 * normalised(adjacency if inward else adjacency.mT, axis=-2)
            for inward, share in self._shares(directed)
        ]
        half_steps = [walk.copy() for walk in walks]
        similarity = np.empty_like(adjacency)
        for iteration in range(self.iterations):
            for walk, half_step in zip(walks, half_steps, strict=True):
                if iteration:
                    np.matmul(similarity, walk, out=half_step)
            np.matmul(walks[0].mT, half_steps[0], out=similarity)
            if len(walks) > 1:
                similarity += walks[1].mT @ half_steps[1]
            diagonals(similarity)[:] = 1
        return similarity

    def _by_kernels(self, graph: Graph) -> NDArray[np.float32]:
        """Iterate with compiled kernels. Float32 is enough: no term is negative, and long sums are kept in float64."""
        from graphdist.numerics import sparse_product as product
        from graphdist.numerics.links import links_of, walk_along

        links, size, terms = links_of(graph), product.whole_blocks(graph.n), []
        for inward, share in self._shares(graph.directed):
            starts, ends, chances = walk_along(links.reversed() if inward and graph.directed else links)
            rows = starts[:-1], starts[1:], ends, (chances * share**0.5).astype(np.float32)
            half_step, out, walk = (product.padded(graph.n, graph.n, np.float32) for _ in range(3))
            product.scatter(*rows, half_step)
            if is_dense := density(graph) > _DENSE:
                walk[:] = half_step
            terms.append((rows, walk, half_step, out))
        similarity = terms[0][-1]
        for iteration in range(self.iterations):
            for rows, walk, half_step, _ in terms if iteration else ():
                if is_dense:
                    product.dense_times(walk, graph.n, similarity, False, half_step)
                else:
                    product.times_symmetric(*rows, similarity, size, False, half_step)
            for rows, walk, half_step, out in terms:
                if is_dense:
                    product.dense_times(walk, graph.n, half_step, True, out)
                else:
                    product.times_transposed(*rows, half_step, size, out)
                if out is not similarity:
                    similarity += out
            np.fill_diagonal(similarity, 1)
        product.mirror_blocks(similarity)
        return similarity[: graph.n, : graph.n]
