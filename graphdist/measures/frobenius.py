"""The Frobenius distance between adjacency matrices."""

from dataclasses import dataclass

from graphdist.measures.adjacency import AdjacencyMeasure


@dataclass(frozen=True)
class Frobenius(AdjacencyMeasure):
    """The root of the summed squared changes of weight, so that one large change outweighs many small ones.

    √Σ (A1 − A2)² over the adjacency matrices: an undirected edge counts twice and a loop once.
    """
