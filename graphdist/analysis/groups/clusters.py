"""Clusters from distances: Ward's or average linkage, or k-medoids."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Cohesion, Floats, group_sizes, renumber, sum_by_group
from graphdist.analysis.matrix.space import Space
from graphdist.analysis.options import AnalysisOptions, Method


@dataclass(frozen=True)
class Clustering:
    """Every graph's cluster. `tree` (SciPy's linkage) and `curve` (the silhouette by k) cover the held graphs only."""

    codes: Codes
    tree: Floats | None
    curve: dict[int, float]


def cluster(space: Space, options: AnalysisOptions, to_divide: NDArray[np.bool_] | None = None) -> Clustering:
    """Cluster the held graphs and assign the others. Copies stay together, so there may be fewer clusters than asked.

    `auto` skips any number of clusters that leaves all the held graphs marked in `to_divide` in one cluster.
    """
    distinct = _count_distinct(space.matrix)
    if distinct < 2:
        return Clustering(np.zeros(space.count, np.intp), None, {})
    counts = set(range(2, min(options.max_clusters, distinct, len(space.held) - 1) + 1))
    asked = None if options.clusters == "auto" else min(options.clusters, distinct)
    counts |= {asked or 1}
    if options.clustering == "kmedoids":
        tree, cuts = None, {k: _around_medoids(space.matrix, k) for k in sorted(counts)}
    else:
        tree = link(space.matrix, options.clustering)
        cuts = {k: cut(tree, k) for k in sorted(counts)}
    curve = _silhouette_curve(space.matrix, cuts)
    dividing = [k for k in curve if to_divide is not None and np.ptp(cuts[k][to_divide])]
    chosen = cuts[asked or max(dividing or curve, key=curve.__getitem__, default=1)]
    if len(space.held) < space.count:
        chosen = _assign(space, chosen, options.clustering)
    return Clustering(renumber(chosen), tree, curve)


def link(matrix: Floats, method: str) -> Floats:
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    return linkage(squareform(matrix, checks=False), method)


def cut(tree: Floats, count: int) -> Codes:
    """Undo the last count − 1 merges. Unlike a cut at a height, this gives `count` clusters even if heights tie."""
    return renumber(ancestors(tree, count))


def ancestors(tree: Floats, count: int) -> NDArray[Any]:
    """Return the node of the tree that holds each graph when `count` nodes are left."""
    leaves = len(tree) + 1
    merges = leaves - count
    above = np.arange(leaves + merges)
    above[tree[:merges, :2].astype(np.intp)] = np.arange(leaves, leaves + merges)[:, None]
    while not np.array_equal(higher := above[above], above):
        above = higher
    return above[:leaves]


def _count_distinct(matrix: Floats) -> int:
    return int(np.count_nonzero(matrix.argmin(axis=1) == np.arange(len(matrix)))) if len(matrix) else 0


def _around_medoids(matrix: Floats, count: int) -> Codes:
    from kmedoids import fasterpam

    return renumber(fasterpam(matrix, count, init="random", random_state=0, n_cpu=1).labels.astype(np.intp))


def _silhouette_curve(matrix: Floats, cuts: dict[int, Codes]) -> dict[int, float]:
    """Return each cut's silhouette. The matrix is summed once, over the pieces that no cut divides."""
    _, examples, pieces = np.unique(
        np.column_stack(list(cuts.values())), return_index=True, return_inverse=True, axis=0
    )
    by_piece = np.ascontiguousarray(sum_by_group(matrix, pieces.ravel()).T)
    found = {k: Cohesion(codes).add(sum_by_group(by_piece, codes[examples])).silhouette() for k, codes in cuts.items()}
    return {k: value for k, value in found.items() if value is not None}


def _assign(space: Space, sample_codes: Codes, method: Method) -> Codes:
    """Put each graph outside the sample in the cluster that is nearest by the method's own standard."""
    anchors = np.full(space.count, -1, np.intp)
    if method == "kmedoids":
        medoids = Cohesion(sample_codes).add(sum_by_group(space.matrix, sample_codes)).medoids()
        anchors[space.held[medoids]] = sample_codes[medoids]
    else:
        anchors[space.held] = sample_codes
    sizes = group_sizes(anchors)
    nearness = space.sums(anchors, power=2 if method == "ward" else 1) / sizes
    if method == "ward":
        # The squared distance to a centroid is the mean squared distance to the members, less half of their own.
        nearness -= np.bincount(sample_codes, nearness[space.held, sample_codes]) / (2 * sizes)
    codes = nearness.argmin(axis=1)
    codes[space.held] = sample_codes
    return codes
