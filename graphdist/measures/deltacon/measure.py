"""DeltaCon: node affinities by fast belief propagation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Annotated

import numpy as np
import xxhash
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.errors import InputError, UsageError
from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.measures.deltacon.affinity import MOST_NODES_TO_INVERT, BeliefSystem, stacked_roots, system_matrix
from graphdist.measures.measure import Cost, Form, Frame, Matrix, Measure, Treatment
from graphdist.numerics.active import NodeBlock, active_part, block_entries, density, most_active
from graphdist.numerics.stacks import STACKED_NODES, adjacency_stacks

# The system's smallest row sum bounds its conditioning; above this, float64 has digits to spare.
_SAFE_ROW_SUM = 1e-5
_MOST_ERROR = 5e-7
_FULL = 0.2
# The inverse makes many short calls, which more graphs should share than fit the nearest cache.
_CELLS_TOGETHER = 3 << 18


@dataclass(frozen=True)
class DeltaCon(Measure):
    """Changes in how well each pair of nodes is connected, over paths of every length.

    The Frobenius distance between the entrywise roots of S = (I + ε²D − εA)⁻¹, where D holds the out-strengths and
    ε = 1/(1 + max D) in each graph, unless `epsilon` fixes it. With `groups=K`, S is first summed over K groups of
    columns, chosen by a hash of the node ids: a different number, which takes time linear in the edges.
    Koutra, Vogelstein and Faloutsos (2013).
    """

    epsilon: float | None = None
    groups: Annotated[int, Meta(ge=1, le=1 << 16)] | None = None

    treatment = Treatment(direction="kept", weights="kept", loops="kept", disconnected="affinity 0 across components")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epsilon is not None and not 0 < self.epsilon < 1:
            raise UsageError("epsilon must lie between 0 and 1; 1/(1 + the largest strength), the default, is safe")

    def form(self, frame: Frame) -> Form:
        return Form(self.groups) if self.groups else Form(frame.n, symmetric=not frame.directed)

    def cost(self, frame: Frame, edges: float) -> Cost:
        if self.groups:
            inverse = 16 * frame.n**2 if frame.n <= MOST_NODES_TO_INVERT else 0
            return Cost(frame.n * self.groups, frame.n * (32 * self.groups + 768) + 128 * edges + inverse)
        return Cost(block_entries(frame.n, edges), 24 * most_active(frame.n, edges) ** 2 + 64 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return next(self.embed_each([graph], frame))

    def embed_each(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        for method, alike in groupby(graphs, self._method_for):
            yield from method(list(alike), frame)

    def _method_for(self, graph: Graph) -> Callable[[Sequence[Graph], Frame], Iterator[Matrix]]:
        if self.groups:
            return self._one_by_one
        if graph.n <= STACKED_NODES or (isinstance(graph, DenseGraph) and density(graph) > _FULL):
            return self._one_by_one if self.epsilon else self._by_stacks
        return self._by_components if graph.edges < graph.n else self._one_by_one

    def _by_stacks(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        """Embed graphs that are so small or so full that finding their active nodes and edges would not pay."""
        for some, stack in adjacency_stacks(graphs, frame.n, _CELLS_TOGETHER):
            strengths = stack.sum(axis=2)
            epsilons = 1 / (1 + strengths.max(axis=1, keepdims=True))
            if epsilons.min() < _SAFE_ROW_SUM:  # no row sum is below ε
                yield from self._one_by_one(some, frame)
            else:
                yield from stacked_roots(system_matrix(stack, epsilons, strengths), frame.directed)

    def _by_components(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        from graphdist.measures.deltacon.components import roots_by_components

        for graph, entries in zip(graphs, roots_by_components(graphs, self.epsilon, _MOST_ERROR), strict=True):
            yield entries or self._on_active_nodes(graph, frame)

    def _one_by_one(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        return (self._on_active_nodes(graph, frame) for graph in graphs)

    def _on_active_nodes(self, graph: Graph, frame: Frame) -> NodeBlock:
        nodes, active = active_part(graph)
        system = self._system(active)
        if system.row_sums.min() < _SAFE_ROW_SUM:
            self._check_precision(system)
        if not self.groups:
            return NodeBlock(nodes, system.roots_less_identity())
        group_of = node_groups(frame, self.groups)[nodes]
        sums = system.group_sums(group_of, self.groups)
        roots = np.sqrt(np.abs(sums, out=sums), out=sums)
        roots[np.arange(active.n), group_of] -= 1  # less the empty graph's
        return NodeBlock(nodes, roots)

    def _system(self, graph: Graph) -> BeliefSystem:
        strengths = graph.strengths()[0]
        largest = float(strengths.max())
        if self.epsilon and self.epsilon * (1 - self.epsilon) * largest >= 1:
            raise InputError(
                f"deltacon's epsilon={self.epsilon:g} is too large for a node of strength {largest:g}; "
                f"use epsilon={0.99 / (1 + largest):.3g} or less, or leave it out"
            )
        return BeliefSystem(graph, self.epsilon or 1 / (1 + largest), strengths)

    def _check_precision(self, system: BeliefSystem) -> None:
        """Refuse a system that float64 cannot solve: the inverse must map the row sums to 1."""
        row_sums = system.row_sums[:, None]
        try:
            with np.errstate(all="ignore"):
                ones = system.solve(row_sums) if self.groups else system.inverse() @ row_sums
        except np.linalg.LinAlgError:
            ones = row_sums
        if not np.abs(ones - 1).max() <= _MOST_ERROR:
            raise InputError(
                f"deltacon cannot be computed accurately with node strengths near {system.strengths.max():.3g}; "
                "use --weights log"
            )


@lru_cache(maxsize=2)
def node_groups(frame: Frame, groups: int) -> NDArray[np.intp]:
    """Assign each node to a group by its id alone, so that the groups survive any change of the node set."""
    return np.array([xxhash.xxh64_intdigest(node.encode()) % groups for node in frame.nodes], np.intp)
