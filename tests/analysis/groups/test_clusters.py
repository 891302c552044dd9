import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster
from sklearn.metrics import adjusted_rand_score, silhouette_score

from graphdist.analysis.groups.clusters import cluster, cut, link
from graphdist.analysis.groups.gap import CLEAR_GAP, cluster_gap
from graphdist.analysis.matrix.space import HeldSpace
from graphdist.analysis.options import AnalysisOptions
from tests.support.clouds import blobs, distances_of

METHODS = ["ward", "average", "kmedoids"]


def clustered(matrix, **options):
    return cluster(HeldSpace(matrix, 0), AnalysisOptions(**options))


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_groups_and_their_number(method):
    matrix, truth = blobs(60, 5, 12)
    assert adjusted_rand_score(clustered(matrix, clustering=method).codes, truth) == 1


@pytest.mark.parametrize("method", METHODS)
def test_curve_has_the_silhouette_of_each_number(method):
    matrix, _ = blobs(40, 3, 3)
    curve = clustered(matrix, clustering=method, max_clusters=7).curve
    assert list(curve) == [2, 3, 4, 5, 6, 7]
    for count, value in curve.items():
        codes = clustered(matrix, clustering=method, clusters=count).codes
        assert codes.max() + 1 == count
        assert value == pytest.approx(silhouette_score(matrix, codes, metric="precomputed"))


def test_cut_matches_scipy():
    tree = link(blobs(50, 3, 2)[0], "ward")
    for count in (1, 2, 7, 49):
        assert adjusted_rand_score(cut(tree, count), fcluster(tree, count, "maxclust")) == 1


def test_equal_distances_still_give_the_number_asked():
    assert clustered(1 - np.eye(6), clusters=3).codes.max() == 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("clusters", ["auto", 5])
def test_copies_stay_together(method, clusters):
    copies = np.arange(12) % 3
    found = clustered(distances_of(np.eye(3)[copies]), clustering=method, clusters=clusters)
    assert found.codes.tolist() == copies.tolist()
    assert not clustered(np.zeros((6, 6)), clustering=method, clusters=clusters).codes.any()


@pytest.mark.parametrize("seed", range(3))
def test_gap_tells_groups_from_one_cloud_where_the_silhouette_cannot(seed):
    random = np.random.default_rng(seed)
    faint, long = blobs(150, 5, 9, seed, dimensions=1000)[0], distances_of(random.normal(size=(150, 1)))
    assert max(clustered(faint).curve.values()) < 0.1 < 0.5 < max(clustered(long).curve.values())
    assert cluster_gap(faint) > CLEAR_GAP > cluster_gap(long)
    assert cluster_gap(distances_of(random.random((150, 600)) < 0.1, "cityblock")) < CLEAR_GAP
