"""PageSim: two nodes are alike if they receive like amounts of PageRank from the same sources."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.reach import DENSE_NODES, MOST_ENTRIES, RowBlocks, nodes_within, walk_counts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from graphdist.numerics.links import Links

MOST_PATHS = 2e9
MOST_OVERLAPS = 2e10
# Up to this length, the paths are the walks less a few closed forms.
_CLOSED_FORM_HOPS = 3
# The dense kernels do this many steps in the time that the sparse ones take for one.
_DENSE_ADVANTAGE = 20
_FEW_NODES = 128


@dataclass(frozen=True)
class PageSim(Measure):
    """Changes in which nodes receive PageRank from the same nearby sources.

    Each node keeps its PageRank, and spreads it along the cycle-free paths of at most `hops` steps, split over the
    out-links by weight and damped by `decay` at each step. s(u, v) is the sum over sources of min²/max of what u and v
    received. A graph with more than 2·10⁹ paths to follow is refused. Lin, King and Lyu (2006), as Bhandaru (2018)
    uses it.
    """

    hops: Annotated[int, Meta(ge=1, le=100)] = 3
    decay: Annotated[float, Meta(gt=0, le=1)] = 0.8
    compare: Comparison = "cosine"

    treatment = Treatment(
        direction="follows out-links",
        weights="as shares of a node's out-strength",
        loops="take a share, and pass nothing on",
        disconnected="similarity 0 across components",
    )
    alternative = "pagesim:hops=1, rolx or deltacon:groups=32"

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def form(self, frame: Frame) -> Form:
        return Form(frame.n, symmetric=True, sparse=frame.n > DENSE_NODES, empty_diagonal=1 / max(frame.n, 1))

    def cost(self, frame: Frame, edges: float) -> Cost:
        entries = frame.n * (
            nodes_within(frame.n, frame.directed, edges, 2 * self.hops) if frame.n > DENSE_NODES else frame.n
        )
        return Cost(entries, 48 * entries + 128 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return self.rows(graph).whole() if graph.n > DENSE_NODES else self.similarity(graph)

    def similarity(self, graph: Graph) -> NDArray[Any]:
        """Return the n×n similarities of a graph with no negative weight."""
        from graphdist.measures.pagesim.paths import dense_overlaps, short_paths, sparse_overlaps

        steps, rank = self._steps(graph)
        if self.hops <= _CLOSED_FORM_HOPS and (
            graph.n <= _FEW_NODES or _DENSE_ADVANTAGE * walk_counts(steps.sparse(), self.hops).sum() > graph.n**3
        ):
            return dense_overlaps(rank[:, None] * short_paths(steps.dense(), self.hops))
        sent = self._received(steps, rank, np.arange(graph.n))
        if _DENSE_ADVANTAGE * np.sum(np.diff(sent.indptr) ** 2.0) > graph.n**3:
            return dense_overlaps(sent.toarray())
        return sparse_overlaps(sent.T.tocsr(), sent).toarray()

    def rows(self, graph: Graph, nodes: NDArray[Any] | None = None, most: float = MOST_ENTRIES) -> RowBlocks:
        """Compute the rows of these nodes, or of all. Only the sources that reach them are followed."""
        from graphdist.measures.pagesim.paths import sparse_overlaps

        steps, rank = self._steps(graph)
        if nodes is None:
            sources = np.arange(graph.n)
        else:
            sources = np.flatnonzero(walk_counts(steps.sparse(), self.hops, np.bincount(nodes, minlength=graph.n)))
        sent = self._received(steps, rank, sources)
        received = sent.T.tocsr()
        bounds = received.sign() @ np.diff(sent.indptr)
        _refuse_past((bounds if nodes is None else bounds[nodes]).sum(), MOST_OVERLAPS, "overlaps")
        return RowBlocks(lambda chosen: sparse_overlaps(received[chosen], sent), bounds, nodes, most, "pagesim")

    def _steps(self, graph: Graph) -> tuple[Links, NDArray[np.float64]]:
        from graphdist.numerics.links import links_of, pagerank, walk_along

        walk = walk_along(links_of(graph))
        return walk._replace(weights=self.decay * walk.weights), pagerank(walk, graph.directed)

    def _received(self, steps: Links, rank: NDArray[np.float64], sources: NDArray[Any]) -> csr_array:
        """Return a row for each source, with what each node receives from it."""
        from graphdist.measures.pagesim.paths import count_paths, follow_paths

        _refuse_past(count_paths(steps, self.hops, sources, MOST_PATHS), MOST_PATHS, "paths")
        bounds = walk_counts(steps.sparse(), self.hops)
        return RowBlocks(
            lambda chosen: follow_paths(steps, self.hops, chosen, rank, bounds),
            bounds,
            sources,
            MOST_ENTRIES,
            "pagesim",
        ).whole()


def _refuse_past(count: float, limit: float, things: str) -> None:
    if count > limit:
        raise TooLargeError(
            f"pagesim would go through about {count:.2g} {things}, past its limit of {limit:.2g}; "
            "lower hops, keep fewer edges with --threshold or --density, or use gsim"
        )
