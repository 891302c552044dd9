"""What the measures on the normalised Laplacian make of a graph."""

from graphdist.measures.measure import Treatment

NORMALISED = Treatment(
    direction="symmetrised",
    weights="relative to the strengths",
    loops="add to the strengths",
    disconnected="an eigenvalue 0 per component or isolated node",
)
