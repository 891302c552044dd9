"""Everything that one measure's distances say about a collection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Cohesion, Floats, renumber
from graphdist.analysis.duplicates import near_duplicates
from graphdist.analysis.groups.agreement import pair_ranks, size_correlation
from graphdist.analysis.groups.clusters import Clustering, cluster
from graphdist.analysis.groups.following import followed_column
from graphdist.analysis.groups.gap import CLEAR_GAP, cluster_gap
from graphdist.analysis.groups.separation import clusters_lie_apart
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.labels.fit import TESTED_GRAPHS, LabelTest
from graphdist.analysis.matrix.space import Space, submatrix
from graphdist.analysis.summary import LISTED_DUPLICATES, LabelFit, TestedColumn

_SMALL_SAMPLE = 200


@dataclass(frozen=True)
class Study:
    """The results under one measure.

    `clustered` graphs were clustered, and the rest were assigned to those clusters. `pair_ranks` ranks the distances
    within a small sample, which is the same for every measure. `near_duplicates` has pairs of rows of the run.
    """

    clustering: Clustering
    clustered: int
    cohesion: Cohesion
    columns: dict[str, TestedColumn]
    labels: dict[str, LabelFit]
    cluster_gap: float | None
    has_clusters: bool | None
    clusters_follow: str | None
    size_correlation: float | None
    pair_ranks: Floats
    near_duplicates: list[NDArray[Any]]


def study(space: Space, collection: AnalysisInput, flagged: NDArray[np.bool_]) -> Study:
    """Cluster the graphs and test their labels. `flagged` outliers neither count as clusters nor hide real ones."""
    rows, held = collection.analyzed, collection.order[: len(space.held)]
    volume, variables = collection.volume[rows], collection.variables.all if len(rows) else []
    usual, few, many = held[~flagged[held]][:_SMALL_SAMPLE], held[:_SMALL_SAMPLE], held[:TESTED_GRAPHS]
    gap = cluster_gap(among_usual := submatrix(space, usual))
    has_clusters = None if gap is None else gap >= CLEAR_GAP
    clustering = cluster(space, collection.options, ~flagged[space.held] if has_clusters else None)
    clusters = clustering.codes
    if has_clusters and clusters.any():
        has_clusters = clusters_lie_apart(among_usual, clusters[usual], volume[usual])
    groupings = [_groups(label.values[rows], label.numeric) for label in collection.tested.values()]
    cohesion, *by_label = space.cohesions([clusters, *groupings])
    columns, fits = {}, {}
    for (name, label), labelled in zip(collection.tested.items(), by_label, strict=True):
        test = LabelTest(label, collection.model.for_column(label), rows, rows[held])
        matrix = submatrix(space, np.searchsorted(rows, test.rows))
        columns[name], fits[name] = test.describe(), test.fit(matrix, labelled.silhouette(), clusters, variables)
    among_few = submatrix(space, few)
    return Study(
        clustering=clustering,
        clustered=len(held),
        cohesion=cohesion,
        columns=columns,
        labels=fits,
        cluster_gap=gap,
        has_clusters=has_clusters,
        clusters_follow=followed_column(clusters[many], rows[many], variables),
        size_correlation=size_correlation(among_few, [volume[few], collection.column("edges")[rows[few]]]),
        pair_ranks=pair_ranks(among_few),
        near_duplicates=[rows[list(pair)] for pair in near_duplicates(space.neighbors, volume, LISTED_DUPLICATES)],
    )


def _groups(values: NDArray[Any], numeric: bool) -> Codes:
    return np.full(len(values), -1) if numeric else renumber(values)
