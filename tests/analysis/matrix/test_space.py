import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from graphdist.analysis.groups.clusters import cluster
from graphdist.analysis.groups.mds import draw_map
from graphdist.analysis.matrix.space import HeldSpace, open_space, sampling_order
from graphdist.analysis.options import AnalysisOptions
from tests.support.clouds import blobs, distances_of, shuffled_stream, tied

SMALL = 400_000  # bytes that hold the matrix of 100 graphs


def streamed(matrix, members=None, memory=SMALL, passes=None):
    members = np.arange(len(matrix)) if members is None else members
    space = open_space(shuffled_stream(matrix, passes), members, sampling_order(len(members)), 5, memory)
    assert len(space.held) < space.count
    return space


def test_stream_gives_the_neighbors_and_sample_of_the_whole_matrix():
    matrix, members = tied(300, 4)[0], np.arange(3, 300, 2)
    whole, space = HeldSpace(matrix[np.ix_(members, members)], 5), streamed(matrix, members)
    others = whole.matrix + np.diag(np.full(len(members), np.inf))
    np.testing.assert_array_equal(whole.neighbors.graphs, np.argsort(others, kind="stable")[:, :5])
    np.testing.assert_array_equal(space.neighbors, whole.neighbors)
    np.testing.assert_array_equal(space.matrix, whole.matrix[np.ix_(space.held, space.held)])


@pytest.mark.parametrize(("groups", "expected_passes"), [(7, 2), (60, 5)])
def test_streamed_silhouettes_are_exact(groups, expected_passes):
    (matrix, codes), passes = blobs(300, 3, 4), []
    groupings = [codes, np.arange(300) % groups]
    found = streamed(matrix, passes=passes).cohesions(groupings)
    for cohesion, grouping in zip(found, groupings, strict=True):
        expected = silhouette_samples(matrix, grouping, metric="precomputed")
        np.testing.assert_allclose(cohesion.silhouettes(), expected, atol=1e-12)
    assert len(passes) == expected_passes


@pytest.mark.parametrize("method", ["ward", "average", "kmedoids"])
def test_graphs_outside_the_sample_join_their_groups(method):
    matrix, truth = blobs(500, 4, 12)
    assert adjusted_rand_score(cluster(streamed(matrix), AnalysisOptions(clustering=method)).codes, truth) == 1


def test_a_tight_cluster_does_not_draw_the_graphs_of_a_loose_one():
    random, loose = np.random.default_rng(0), np.arange(400) % 2
    matrix = distances_of(loose[:, None] * (0.8 + random.normal(size=(400, 60))) + 0.01 * random.normal(size=(400, 60)))
    assert matrix[1, loose == 0].mean() < matrix[1, loose == 1].mean()
    assert adjusted_rand_score(cluster(streamed(matrix), AnalysisOptions(clusters=2)).codes, loose) > 0.95


def test_a_sample_keeps_small_label_groups_whole():
    people = np.arange(1000) % 500
    assert set(np.bincount(people[sampling_order(1000, people)[:100]])) == {0, 2}


def test_map_recovers_a_plane_from_landmarks():
    matrix, landmarks = distances_of(np.random.default_rng(0).normal(size=(50, 2))), np.arange(5, 50, 4)
    drawn = draw_map(matrix[:, landmarks], landmarks)
    np.testing.assert_allclose(distances_of(drawn.points), matrix, atol=1e-8)
    assert drawn.shares.sum() == pytest.approx(1)
