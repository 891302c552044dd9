"""What the measures that see only whether two nodes are linked have in common."""

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Treatment

UNWEIGHTED = Treatment(
    direction="symmetrised", weights="ignored, signs too", loops="ignored", disconnected="isolated nodes count"
)


def unweighted(graph: Graph) -> Graph:
    """Return the graph with no weights and no loops."""
    return graph.with_weights(None).without_loops()
