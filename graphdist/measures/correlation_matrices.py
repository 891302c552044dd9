"""What the measures for correlation matrices have in common."""

from typing import Annotated

from msgspec import Meta

from graphdist.measures.measure import Treatment

type Ridge = Annotated[float, Meta(ge=0, le=1e3)]
RIDGE = 0.25
AS_CORRELATIONS = Treatment(
    direction="symmetrised", weights="correlations, with signs", loops="ignored", disconnected="no effect"
)
