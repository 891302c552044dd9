"""Graph edit distance under known node correspondence."""

from dataclasses import dataclass

from graphdist.measures.adjacency import AdjacencyMeasure


@dataclass(frozen=True)
class GraphEditDistance(AdjacencyMeasure):
    """The total change of weight that turns one graph into the other.

    Σ |A1 − A2| over the adjacency matrices, so an undirected edge counts twice and a loop once.
    Kyosev, Paun, Moshfeghi and Ntarmos (2020), Algorithm 1.
    """

    comparison = "l1"
