"""GSim: two nodes are alike if walks from the same places reach both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.gsim.factor import inverse_of_term
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.pagerank import solved_pagerank
from graphdist.numerics.reach import DENSE_NODES, MOST_ENTRIES, RowBlocks, nodes_within, unit_rows, walk_counts
from graphdist.numerics.stacks import STACKED_NODES, adjacency_stacks, normalised

if TYPE_CHECKING:
    from graphdist.numerics.links import Links

# Up to PageRank's own damping, S⁻¹ is well conditioned once its diagonal is scaled.
_MOST_ALPHA_FOR_ONE_INVERSE = 0.85
_NEGLIGIBLE = 1e-13


class OneWayTerm(NamedTuple):
    """One term of equation 3.12."""

    walk: Links
    centrality: NDArray[np.float64]  # times the term's share, λ or 1 − λ


@dataclass(frozen=True)
class GSim(Measure):
    """Changes in which nodes are reached together by walks from central nodes.

    S = λ·R₁ᵀC₁R₁ + (1−λ)·R₂ᵀC₂R₂, where R = (I − αW)⁻¹, W is the row-normalised adjacency matrix, index 2 is the
    reversed graph and λ is `balance`. The diagonal C sums to 1, and holds that direction's PageRank, each node's share
    of all strength (`degree`), or 1/n (`uniform`). With `hops`, R is the sum of (αW)^l up to that length, and S is
    sparse. At balance=0.5 a graph equals its reverse. Bhandaru (2018), equation 3.12.
    """

    alpha: Annotated[float, Meta(gt=0, le=0.999)] = 0.8
    balance: Annotated[float, Meta(ge=0, le=1)] = 0.5
    centrality: Literal["pagerank", "degree", "uniform"] = "pagerank"
    hops: Annotated[int, Meta(ge=1, le=100)] | None = None
    compare: Comparison = "cosine"

    treatment = Treatment(
        direction="both ways, mixed by balance",
        weights="as shares of a node's strength",
        loops="a walk may stay",
        disconnected="similarity 0 across components",
    )
    alternative = "gsim:hops=1, rolx or deltacon:groups=32"

    @property
    def survives_new_nodes(self) -> bool:
        return self.centrality == "degree" and self.hops is None

    def form(self, frame: Frame) -> Form:
        alone = 0.0 if self.centrality == "degree" else 1 / max(frame.n, 1)
        return Form(frame.n, symmetric=True, sparse=self._is_sparse(frame.n), empty_diagonal=alone)

    def cost(self, frame: Frame, edges: float) -> Cost:
        if self.hops and self._is_sparse(frame.n):
            reached = nodes_within(frame.n, frame.directed, edges, 2 * self.hops)
            entries = frame.n * min(2 * reached if frame.directed else reached, frame.n)
            return Cost(entries, 48 * entries + 128 * edges)
        return Cost(frame.n**2, 32 * frame.n**2 + 128 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        if self._is_sparse(graph.n):
            return self.rows(graph).whole()
        return self.similarity(graph, for_cosine=self.compare == "cosine")

    def embed_each(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        if frame.n > STACKED_NODES or not self._takes_one_inverse:
            yield from super().embed_each(graphs, frame)
            return
        for _, stack in adjacency_stacks(graphs, frame.n):
            total = np.zeros_like(stack)
            for share, adjacencies in zip(self.shares(frame.directed), (stack, stack.mT), strict=True):
                if share:
                    walks = normalised(adjacencies, axis=-1)
                    total += share * np.linalg.inv(inverse_of_term(walks, solved_pagerank(walks), self.alpha))
            yield from total

    def similarity(self, graph: Graph, for_cosine: bool = False) -> NDArray[Any]:
        """Return the n×n similarities of a graph with no negative weight.

        `for_cosine` allows float32 where a check shows that it is enough, which is nearly twice as fast.
        """
        terms = (self._term(direction, for_cosine) for direction in self._directions(graph))
        total = next(terms)
        for term in terms:
            total = np.add(total, term, out=total if total.dtype == term.dtype else None)
        return total

    def rows(self, graph: Graph, nodes: NDArray[Any] | None = None, most: float = MOST_ENTRIES) -> RowBlocks:
        """Compute the rows of these nodes, or of all, by propagation, without forming an n×n matrix."""
        directions = [(self.alpha * walk.sparse(), centrality) for walk, centrality in self._directions(graph)]
        steps = self.hops or ceil(log(_NEGLIGIBLE * (1 - self.alpha), self.alpha))
        backward = [step.T.tocsr() if self.hops else step.T for step, _ in directions]

        def block(chosen: NDArray[Any]) -> Any:
            start = unit_rows(chosen, graph.n)
            terms = [
                _spread(_spread(start if self.hops else start.toarray(), back, steps) * centrality, step, steps)
                for (step, centrality), back in zip(directions, backward, strict=True)
            ]
            return sum(terms[1:], start=terms[0])

        bounds = np.full(graph.n, np.inf)
        if self.hops:
            pairs = zip(directions, backward, strict=True)
            bounds = np.sum([walk_counts(back, steps, walk_counts(step, steps)) for (step, _), back in pairs], axis=0)
        return RowBlocks(block, bounds, nodes, most, "gsim")

    def shares(self, directed: bool) -> tuple[float, float]:
        """Return the weights of the two terms: that of the graph, and that of its reverse."""
        return (self.balance, 1 - self.balance) if directed else (1.0, 0.0)

    @property
    def _takes_one_inverse(self) -> bool:
        return self.hops is None and self.centrality == "pagerank" and self.alpha <= _MOST_ALPHA_FOR_ONE_INVERSE

    def _is_sparse(self, n: int) -> bool:
        return self.hops is not None and n > DENSE_NODES

    def _directions(self, graph: Graph) -> Iterator[OneWayTerm]:
        from graphdist.numerics.links import links_of, pagerank, walk_along

        links = links_of(graph)
        for reverse, share in zip((False, True), self.shares(graph.directed), strict=True):
            if not share:
                continue
            walk = walk_along(links.reversed() if reverse else links)
            if self.centrality == "pagerank":
                centrality = pagerank(walk, graph.directed)
            else:
                centrality = np.add(*graph.strengths()) if self.centrality == "degree" else np.ones(graph.n)
            yield OneWayTerm(walk, share * (centrality / (centrality.sum() or 1)))

    def _term(self, direction: OneWayTerm, for_cosine: bool) -> NDArray[Any]:
        from graphdist.measures.gsim.dense import by_one_inverse, by_reach, by_substitution

        if self.hops is None and (acyclic := by_substitution(*direction, self.alpha)) is not None:
            return acyclic
        if self._takes_one_inverse:
            return by_one_inverse(*direction, self.alpha, for_cosine)
        return by_reach(*direction, self.alpha, self.hops)


def _spread(start: Any, step: Any, steps: int) -> Any:
    """Return start·(I + step + step² + ...), for dense or sparse rows."""
    total = start
    for _ in range(steps):
        total = start + total @ step
    return total
