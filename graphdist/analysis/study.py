"""Everything that one measure's distances say about a collection."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Cohesion, Floats, adjusted_rand_index, is_informative
from graphdist.analysis.groups.agreement import pair_ranks, size_correlation
from graphdist.analysis.groups.clusters import Clustering, cluster
from graphdist.analysis.groups.discriminability import discriminability, nearest_neighbor_accuracy
from graphdist.analysis.groups.gap import CLEAR_GAP, cluster_gap
from graphdist.analysis.groups.permanova import permanova
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import Space, submatrix
from graphdist.analysis.summary import LabelFit, Permanova

# The statistics that cost more than a sweep of the matrix take at most this many graphs.
TESTED_GRAPHS = 2000
_SMALL_SAMPLE = 200


@dataclass(frozen=True)
class Study:
    """The results under one measure.

    `clustered` graphs were clustered, and the rest were assigned to those clusters. `pair_ranks` ranks the distances
    within a small sample, which is the same for every measure.
    """

    clustering: Clustering
    clustered: int
    cohesion: Cohesion
    labels: dict[str, LabelFit]
    cluster_gap: float | None
    size_correlation: float | None
    pair_ranks: Floats

    @property
    def has_clusters(self) -> bool | None:
        return None if self.cluster_gap is None else self.cluster_gap >= CLEAR_GAP


def study(space: Space, collection: AnalysisInput, flagged: NDArray[np.bool_]) -> Study:
    """Cluster the graphs and test their labels. `flagged` outliers neither count as clusters nor hide real ones."""
    held = collection.order[: len(space.held)]
    gap = cluster_gap(submatrix(space, held[~flagged[held]][:_SMALL_SAMPLE]))
    clustering = cluster(space, collection.options, ~flagged[space.held] if (gap or 0) >= CLEAR_GAP else None)
    cohesion, *by_label = space.cohesions([clustering.codes, *collection.tested.values()])
    fits = {
        name: _fit_labels(space, collection, labelled, clustering.codes)
        for name, labelled in zip(collection.tested, by_label, strict=True)
    }
    few = held[:_SMALL_SAMPLE]
    matrix, rows = submatrix(space, few), collection.analyzed[few]
    by_size = size_correlation(matrix, [collection.volume[rows], collection.column("edges")[rows]])
    return Study(clustering, len(held), cohesion, fits, gap, by_size, pair_ranks(matrix))


def _fit_labels(space: Space, collection: AnalysisInput, labels: Cohesion, clusters: Codes) -> LabelFit:
    held, options = collection.order[: len(space.held)], collection.options
    tested = held[labels.codes[held] >= 0][:TESTED_GRAPHS]
    fit = LabelFit(
        label_silhouette=labels.silhouette(),
        adjusted_rand_index=adjusted_rand_index(labels.codes, clusters) if len(labels.sizes) else None,
        discriminability=None,
        nearest_neighbor_accuracy=None,
        permanova=Permanova(permutations=options.permutations),
        tested_graphs=len(tested),
    )
    if is_informative(codes := labels.codes[tested]):
        matrix = submatrix(space, tested)
        strata = collection.groups(options.strata)[0][tested] if options.strata else None
        fit.discriminability = discriminability(matrix, codes)
        fit.nearest_neighbor_accuracy = nearest_neighbor_accuracy(matrix, codes)
        fit.permanova = permanova(matrix, codes, options.permutations, strata)
    return fit
