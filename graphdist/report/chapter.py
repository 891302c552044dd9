"""What the page keeps of one measure, once its distances have left memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.codes import Floats
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import Space
from graphdist.analysis.study import Study
from graphdist.report.figures import GraphMap, dendrogram, graph_map, heat_map

NEAREST = 5


@dataclass(frozen=True)
class NearestRows:
    """The rows of the nearest graphs, and the distances to them, for each of the sorted `rows`."""

    rows: NDArray[Any]
    graphs: NDArray[Any]
    distances: Floats


@dataclass(frozen=True)
class Chapter:
    """`per_node` says whether the measure is a sum over nodes. A figure is None if there is too little to draw."""

    study: Study
    verdicts: Verdicts
    nearest: NearestRows
    per_node: bool
    map: GraphMap | None = None
    heat: dict[str, Any] | None = None
    tree: dict[str, Any] | None = None


def figures_of(
    collection: AnalysisInput, space: Space, study: Study, verdicts: Verdicts, measures: int
) -> dict[str, Any]:
    """Return a chapter's figures by name. The run's `measures` share the page's bytes."""
    if len(space.held) < 2:
        return {}
    flagged = np.isin(collection.analyzed, verdicts.rows[verdicts.is_anomaly])
    return {
        "map": graph_map(collection, space, flagged),
        "heat": heat_map(collection, space, study.clustering, measures),
        "tree": dendrogram(collection, space, study.clustering),
    }
