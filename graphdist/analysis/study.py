"""Everything that one measure's distances say about a collection."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Cohesion, Floats, adjusted_rand_index, is_informative
from graphdist.analysis.groups.agreement import pair_ranks, size_correlation
from graphdist.analysis.groups.clusters import Clustering, cluster
from graphdist.analysis.groups.discriminability import discriminability, nearest_neighbor_accuracy
from graphdist.analysis.groups.gap import CLEAR_GAP, cluster_gap
from graphdist.analysis.groups.permanova import Permanova, permanova
from graphdist.analysis.matrix.space import Space, submatrix
from graphdist.analysis.options import AnalysisOptions

# The statistics that cost more than a sweep of the matrix take at most this many graphs.
TESTED_GRAPHS = 2000
_GLANCED_GRAPHS = 200


@dataclass(frozen=True)
class Subjects:
    """What is known about the graphs besides their distances. Samples are taken from the start of `order`."""

    order: NDArray[Any]
    labels: Mapping[str, Codes]
    strata: Codes | None
    sizes: list[Floats]


@dataclass(frozen=True)
class LabelFit:
    """How one label column fits the distances. The last three are of `tested` graphs; the first two of all."""

    silhouette: float | None
    adjusted_rand_index: float | None
    tested: int
    discriminability: float | None = None
    nearest_neighbor_accuracy: float | None = None
    permanova: Permanova = Permanova(None, None, None)  # noqa: RUF009


@dataclass(frozen=True)
class Study:
    """`clustered` graphs were clustered and the rest assigned. `pair_ranks` lines up with other measures'."""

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


def study(space: Space, subjects: Subjects, options: AnalysisOptions, flagged: NDArray[np.bool_]) -> Study:
    """A few `flagged` graphs far from the rest neither count as cluster structure nor hide the structure there is."""
    held = subjects.order[: len(space.held)]
    gap = cluster_gap(submatrix(space, held[~flagged[held]][:_GLANCED_GRAPHS]))
    clustering = cluster(space, options, ~flagged[space.held] if (gap or 0) >= CLEAR_GAP else None)
    cohesion, *by_label = space.cohesions([clustering.codes, *subjects.labels.values()])
    fits = {
        name: _fit_labels(space, held, labelled, clustering.codes, subjects.strata, options.permutations)
        for name, labelled in zip(subjects.labels, by_label, strict=True)
    }
    few = held[:_GLANCED_GRAPHS]
    glance = submatrix(space, few)
    by_size = size_correlation(glance, (size[few] for size in subjects.sizes))
    return Study(clustering, len(held), cohesion, fits, gap, by_size, pair_ranks(glance))


def _fit_labels(
    space: Space, held: NDArray[Any], labels: Cohesion, clusters: Codes, strata: Codes | None, permutations: int
) -> LabelFit:
    agreement = adjusted_rand_index(labels.codes, clusters) if len(labels.sizes) else None
    tested = held[labels.codes[held] >= 0][:TESTED_GRAPHS]
    codes = labels.codes[tested]
    if not is_informative(codes):
        return LabelFit(labels.silhouette(), agreement, len(tested))
    matrix = submatrix(space, tested)
    return LabelFit(
        labels.silhouette(),
        agreement,
        len(tested),
        discriminability(matrix, codes),
        nearest_neighbor_accuracy(matrix, codes),
        permanova(matrix, codes, permutations, None if strata is None else strata[tested]),
    )
