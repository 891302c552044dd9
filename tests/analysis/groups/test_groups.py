import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from graphdist.analysis.codes import Cohesion, adjusted_rand_index, encode, sum_by_group
from tests.support.clouds import blobs, tied


def cohesion(matrix, codes):
    return Cohesion(codes).add(sum_by_group(matrix, codes))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("make", [lambda seed: blobs(40, 3, 4, seed), lambda seed: tied(30, 12, seed)])
def test_silhouettes_match_scikit_learn(make, seed):
    matrix, codes = make(seed)
    expected = silhouette_samples(matrix, codes, metric="precomputed")
    np.testing.assert_allclose(cohesion(matrix, codes).silhouettes(), expected, atol=1e-12)


def test_graphs_with_no_group_take_no_part():
    matrix, codes = blobs(30, 3, 4)
    codes[:5] = -1
    found = cohesion(matrix, codes)
    expected = silhouette_samples(matrix[5:, 5:], codes[5:], metric="precomputed")
    np.testing.assert_allclose(found.silhouettes(), np.r_[np.full(5, np.nan), expected])
    assert found.silhouette() == pytest.approx(expected.mean())


@pytest.mark.parametrize("codes", [[0, 0, 0], [0, 1, 2], [-1, -1, -1]])
def test_silhouette_needs_pairs_within_and_between_groups(codes):
    assert cohesion(blobs(3, 1, 0)[0], np.array(codes)).silhouette() is None


def test_medoid_is_closest_to_the_rest_of_its_group():
    matrix, codes = blobs(50, 4, 3)
    expected = [min(np.flatnonzero(codes == k), key=lambda i: matrix[i, codes == k].sum()) for k in range(4)]
    assert cohesion(matrix, codes).medoids().tolist() == expected


@pytest.mark.parametrize("count", [1, 2, 3, 10, 200])
def test_adjusted_rand_index_matches_scikit_learn(count):
    random = np.random.default_rng(count)
    groupings = [np.zeros(count, int), np.arange(count), *random.integers(4, size=(4, count))]
    for first in groupings:
        for second in groupings:
            assert adjusted_rand_index(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_names_are_coded_in_order_of_appearance():
    codes, names = encode(["b", None, "a", "b"])
    assert (codes.tolist(), names) == ([0, -1, 1, 0], ["b", "a"])
