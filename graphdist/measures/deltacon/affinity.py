"""DeltaCon's linear system I + ε²D − εA, and the ways to solve it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.cells import diagonal_places
from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.numerics.active import density
from graphdist.numerics.linalg import invert_dominant, invert_positive_definite, mirror_lower
from graphdist.numerics.stacks import STACKED_NODES, diagonals, lower_triangles

# Up to this size a dense inverse is quicker than iterating, and than starting numba.
_SMALL = 384
_FULL, _SMALL_IF_FULL = 0.7, 512
_COLUMNS = 8
_MOST_ITERATIONS = 400
# An iteration spends as long on an edge and a column as the dense inverse does on this many of its n³ steps.
_INVERSE_ADVANTAGE = 1000
MOST_NODES_TO_INVERT = 2048
_MOST_SHRINKING_FOR_SWEEPS = 0.85
_ROOT_ERROR = 3e-8
# Past this size, one matrix at a time is quicker, as half of each symmetric product is then skipped.
_MOST_NODES_TOGETHER = 512
_MOST_FLOAT32_ERROR = 2.5e-7
# With row sums nearer 1, the inverse is so close to I that the rounding of its diagonal would show.
_MOST_ROW_SUM_FOR_FLOAT32 = 0.75


def system_diagonal(epsilon: Any, strengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the diagonal of I + ε²D."""
    return 1 + epsilon * (epsilon * strengths)


def system_matrix(adjacency: NDArray[np.float64], epsilon: Any, strengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Overwrite an adjacency matrix with I + ε²D − εA. For a stack of matrices, ε is a column."""
    adjacency *= -np.expand_dims(epsilon, -1)
    diagonals(adjacency)[:] += system_diagonal(epsilon, strengths)
    return adjacency


def stacked_roots(systems: NDArray[np.float64], directed: bool) -> list[DenseGraph]:
    """Return √inverse − I for each of a stack of system matrices, which is overwritten."""
    n = systems.shape[1]
    inverses = _inverses(systems, directed)
    roots = _roots(inverses.reshape(len(inverses), -1) if directed else lower_triangles(inverses))
    roots[:, diagonal_places(n, directed)] = np.sqrt(diagonals(inverses), dtype=np.float64) - 1
    return [DenseGraph(n, directed, row) for row in roots]


def _inverses(systems: NDArray[np.float64], directed: bool) -> NDArray[Any]:
    if not directed and systems.shape[1] > STACKED_NODES and (rounded := _float32_inverses(systems)) is not None:
        return rounded
    return _invert_stack(systems, directed)


def _float32_inverses(systems: NDArray[np.float64]) -> NDArray[Any] | None:
    """Invert symmetric systems in half the time, or return None where float32 is not accurate enough.

    Rounding errors cancel in most graphs, but add up where many weights are alike. An exact inverse maps the row sums
    to 1, and how far this one misses is close to the relative error of its roots.
    """
    row_sums = systems.sum(axis=2)
    if row_sums.mean(axis=1).max() > _MOST_ROW_SUM_FOR_FLOAT32:
        return None
    try:
        inverses = _invert_stack(systems.astype(np.float32), directed=False)
    except np.linalg.LinAlgError:
        return None
    misses = np.einsum("gij,gj->gi", inverses, row_sums) - 1
    return inverses if np.mean(misses**2, axis=1).max() <= _MOST_FLOAT32_ERROR**2 else None


def _invert_stack(systems: NDArray[Any], directed: bool) -> NDArray[Any]:
    for some in [systems] if systems.shape[1] <= _MOST_NODES_TOGETHER else systems:
        _invert(some, directed)
    return systems


def _invert(system: NDArray[Any], directed: bool) -> NDArray[Any]:
    return invert_dominant(system) if directed else invert_positive_definite(system)


def _roots(affinities: NDArray[np.float64]) -> NDArray[np.float32]:
    """Take entrywise roots. The diagonal is close to 1, so callers redo it and subtract that 1 before rounding."""
    # An affinity can be below zero only by rounding.
    return np.sqrt(np.abs(affinities, out=affinities), out=np.empty(affinities.shape, np.float32))


@dataclass(frozen=True)
class BeliefSystem:
    """The linear system of one graph, with the solvers that suit its size and density."""

    graph: Graph
    epsilon: float
    strengths: NDArray[np.float64]

    @property
    def diagonal(self) -> NDArray[np.float64]:
        return system_diagonal(self.epsilon, self.strengths)

    @property
    def row_sums(self) -> NDArray[np.float64]:
        return 1 - self.epsilon * (1 - self.epsilon) * self.strengths

    @property
    def _is_for_blas(self) -> bool:
        """Tell whether BLAS beats bordering, which gains little on a full matrix unless it is large and symmetric."""
        graph = self.graph
        return graph.n <= _SMALL or (density(graph) > _FULL and (graph.directed or graph.n <= _SMALL_IF_FULL))

    def inverse(self) -> NDArray[np.float64]:
        n = self.graph.n
        if not self._is_for_blas:
            from graphdist.measures.deltacon.bordering import bordered_inverse

            inverse = bordered_inverse(self.diagonal, self.graph, self.epsilon)[:n, :n]
            return inverse if self.graph.directed else mirror_lower(inverse)
        return _invert(system_matrix(self.graph.dense(), self.epsilon, self.strengths), self.graph.directed)

    def roots_less_identity(self) -> NDArray[np.float32]:
        """Return √inverse − I. For an undirected graph, only the lower triangle is sure to be filled."""
        n = self.graph.n
        if self._is_for_blas:
            inverse = self.inverse()
            roots = _roots(inverse)
        else:
            from graphdist.measures.deltacon import bordering

            inverse = bordering.bordered_inverse(self.diagonal, self.graph, self.epsilon)
            roots = bordering.roots(inverse, n, self.graph.directed)
        roots.ravel()[:: n + 1] = np.sqrt(inverse.diagonal()[:n]) - 1
        return roots

    def group_sums(self, group_of: NDArray[np.intp], groups: int) -> NDArray[np.float64]:
        """Return the inverse, summed over these groups of its columns."""
        n = self.graph.n
        # εA shrinks a vector by about this much, which sets the pace of sweeps.
        shrinking = self.epsilon * np.sqrt(np.mean(self.strengths**2))
        if not self._inverse_is_quicker(groups) and shrinking < _MOST_SHRINKING_FOR_SWEEPS:
            from graphdist.measures.deltacon.relaxation import relaxed
            from graphdist.numerics.links import links_of

            links = links_of(self.graph)
            links = links._replace(weights=self.epsilon * links.weights)
            # The slowest part of the error loses at least the smallest row sum of itself in a sweep.
            found = relaxed(self.diagonal, links, group_of, groups, _ROOT_ERROR * self.row_sums.min())
            if found is not None:
                return found
        members = np.zeros((n, groups))
        members[np.arange(n), group_of] = 1
        return self.solve(members)

    def _inverse_is_quicker(self, columns: int) -> bool:
        n = self.graph.n
        return n <= _SMALL or (n <= MOST_NODES_TO_INVERT and n**3 < _INVERSE_ADVANTAGE * self.graph.edges * columns)

    def solve(self, right: NDArray[np.float64]) -> NDArray[np.float64]:
        """Multiply a few columns by the inverse, in time and memory that follow the edges."""
        if self._inverse_is_quicker(right.shape[1]):
            return self.inverse() @ right
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import LinearOperator, bicgstab, cg, splu

        matrix = (diags_array(self.diagonal) - self.epsilon * self.graph.sparse()).tocsr()
        krylov = bicgstab if self.graph.directed else cg
        solution = np.empty_like(right)
        # A few columns are solved as one long vector: each pass over the edges then serves all, from the cache.
        for start in range(0, right.shape[1], _COLUMNS):
            columns = np.ascontiguousarray(right[:, start : start + _COLUMNS])
            operator = LinearOperator(
                (columns.size, columns.size),
                lambda flat: (matrix @ flat.reshape(self.graph.n, -1)).ravel(),
                dtype=float,
            )
            # The solver gets what a first guess leaves over, at unit scale, so that faint weights keep their digits.
            rest = (columns - matrix @ columns).ravel()
            scale = np.abs(rest).max() or 1.0
            # The square root that follows magnifies errors near zero, hence the tolerance.
            found, _ = krylov(operator, rest / scale, rtol=1e-14, maxiter=_MOST_ITERATIONS)
            if not np.abs(operator @ found - rest / scale).max() <= 1e-12 * np.abs(found).max():
                # Iteration is slow on long, evenly heavy chains and lattices, whose factors stay sparse.
                return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(right)
            solution[:, start : start + _COLUMNS] = columns + scale * found.reshape(columns.shape)
        return solution
