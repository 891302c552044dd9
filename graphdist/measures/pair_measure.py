"""The contract of a measure that needs both graphs at once, so that it is no sum over nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Cost, Form, Frame, Measure

type Prepared = tuple[NDArray[Any], ...]


@dataclass(frozen=True)
class PairMeasure(Measure):
    """A distance in two steps: `prepare` runs once for each graph, and `distances_to` for each pair.

    Unless the measure takes signs, the distance is that of the positive parts plus that of the negative parts.
    """

    per_node = False
    worth_storing = False

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        """Return what the pair step needs of a graph, which may have no edge, as arrays of any shape and type."""
        raise TypeError(f"{type(self).__name__} must define prepare")

    def prepare_each(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Prepared]:
        """Prepare each graph in turn. An override may batch them, but must raise an error only at its graph's turn."""
        return (self.prepare(graph, frame) for graph in graphs)

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        """Return the distances from one graph to a few megabytes of others. The arrays are read-only.

        The distance must be symmetric, as each pair is computed only one way round.
        """
        raise TypeError(f"{type(self).__name__} must define distances_to")

    def pair_seconds(self, frame: Frame, edges: float) -> float | None:
        """Estimate one core's time for a pair of graphs with this many edges. With None, a real pair is timed."""
        return None

    def cost(self, frame: Frame, edges: float) -> Cost:
        """Estimate the count of numbers that `prepare` returns, and the peak memory of either step."""
        return Cost(frame.n**2, 32 * frame.n**2 + 64 * edges)

    def form(self, frame: Frame) -> Form:
        return Form(1)

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        return total
