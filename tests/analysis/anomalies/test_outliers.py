import numpy as np
import pytest

from graphdist.analysis.anomalies.outliers import find_outliers, neighbors_needed
from graphdist.analysis.matrix.space import HeldSpace
from tests.support.clouds import distances_of


def outliers(points, volume=None):
    space = HeldSpace(distances_of(points), neighbors_needed(len(points)))
    return find_outliers(space.neighbors, np.ones(len(points)) if volume is None else volume)


def flagged(points):
    return np.flatnonzero(outliers(points).is_anomaly).tolist()


@pytest.mark.parametrize("dimensions", [1, 3, 100])
@pytest.mark.parametrize("count", [10, 40, 300])
def test_few_false_flags_in_one_cloud(count, dimensions):
    clouds = np.random.default_rng(0).normal(size=(3000 // count, count, dimensions))
    assert np.mean([outliers(points).is_anomaly for points in clouds]) < 0.015


def test_an_outlier_of_a_tight_group_is_flagged_and_a_loose_group_is_not():
    points = np.random.default_rng(0).normal(size=(100, 100))
    points[60:] = 4 * points[60:] + 20
    points[3] *= 2
    assert flagged(points) == [3]


def test_a_huge_outlier_hides_neither_its_copy_nor_a_small_one():
    points = np.random.default_rng(0).normal(size=(60, 100))
    points[[1, 2]] = 1000
    points[3] *= 2
    assert flagged(points) == [1, 2, 3]


def test_among_copies():
    points = np.zeros((20, 1))
    assert flagged(points) == []
    points[7] = 1
    assert flagged(points) == [7]
    assert np.isfinite(outliers(points).score).all()


@pytest.mark.parametrize(("edges", "share"), [(10, 0.1), (36, 0.03), (36, 0.1)])
def test_few_false_flags_among_tiny_graphs_with_tied_distances(edges, share):
    assert outliers(np.random.default_rng(0).random((2000, edges)) < share).is_anomaly.mean() < 0.005


def test_a_majority_of_copies_does_not_hide_an_outlier():
    points = np.random.default_rng(0).normal(5, size=(100, 100))
    points[40:] = 0
    points[3] *= 5
    assert flagged(points) == [3]


def test_reason_is_volume_where_the_volume_is_odd_too():
    random = np.random.default_rng(0)
    points, volume = random.normal(size=(50, 100)), random.normal(1000, 30, 50)
    points[:3] *= 3
    volume[:2] = 0, 4000
    assert outliers(points, volume).reason[:4] == ["volume", "volume", "structure", None]


def test_too_few_graphs_get_no_score():
    assert np.isnan(outliers(np.eye(5)).score).all()
