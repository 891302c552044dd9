"""Against the plain formulas. scripts/checks/statistics_oracles.py holds the same code to scikit-bio and hyppo."""

import itertools

import numpy as np
import pytest
from scipy.stats import f_oneway, spearmanr, ttest_rel
from sklearn.metrics import silhouette_score
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from graphdist.analysis.groups.agreement import correlation, pair_ranks, size_correlation
from graphdist.analysis.labels import permanova
from graphdist.analysis.labels.discriminability import (
    discriminability,
    nearest_neighbor_accuracy,
    silhouette_across_subjects,
)
from graphdist.analysis.summary import Permanova
from tests.support.clouds import blobs, distances_of, permanova_of, tied


def naive_f(matrix, codes):
    def squares(members):
        return sum(matrix[a, b] ** 2 for a, b in itertools.combinations(members, 2)) / len(members)

    groups = [np.flatnonzero(codes == code) for code in set(codes)]
    within = sum(map(squares, groups))
    return (squares(range(len(codes))) - within) / (len(groups) - 1) / (within / (len(codes) - len(groups)))


def regression_f(matrix, tested, nuisance):
    """McArdle and Anderson's F and R² from the two hat matrices."""
    center = np.eye(len(matrix)) - 1 / len(matrix)
    gower = -center @ matrix**2 @ center / 2
    reduced, full = (columns @ np.linalg.pinv(columns) for columns in (nuisance, np.hstack([nuisance, tested])))
    term, left = full - reduced, np.eye(len(matrix)) - full
    explained = np.trace(term @ gower)
    return explained / np.trace(term) / (np.trace(left @ gower) / np.trace(left)), explained / np.trace(gower)


@pytest.mark.parametrize("numeric", [False, True])
def test_adjusted_f_matches_distance_regression_without_the_graphs_that_lack_a_covariate(numeric):
    random, (matrix, site) = np.random.default_rng(0), tied(50, 3)
    age, label = 1e9 + random.normal(size=50), random.normal(size=50) if numeric else random.integers(3, size=50)
    age[0] = np.nan
    nuisance = np.column_stack([np.eye(3)[site], age - 1e9])[1:]
    expected = regression_f(matrix[1:, 1:], (label[:, None] if numeric else np.eye(3)[label])[1:], nuisance)
    for model in ({"covariates": [site, age]}, {"covariates": [age], "strata": site}):
        found = permanova_of(matrix, label, **model)
        assert (found.f, found.r2) == pytest.approx(expected)


def test_whole_subjects_are_tested_as_their_means():
    random = np.random.default_rng(0)
    points, label, subjects = random.normal(size=(60, 5)), np.arange(20) % 2, random.permutation(60) % 20
    means = np.array([points[subjects == subject].mean(axis=0) for subject in range(20)])
    found = permanova_of(distances_of(points), label[subjects], subjects=subjects, permutations=4999)
    expected = permanova_of(distances_of(means), label, permutations=4999)
    assert found.f == pytest.approx(expected.f)
    assert found.p == pytest.approx(expected.p, abs=0.03)


def test_a_label_that_varies_within_subjects_is_a_paired_test():
    random = np.random.default_rng(2)
    values = 10 * random.normal(size=(30, 1)) + random.normal(size=(30, 2)) + [0, 0.4]
    found = permanova_of(
        distances_of(values.reshape(-1, 1)), np.arange(60) % 2, subjects=np.arange(60) // 2, permutations=4999
    )
    expected = ttest_rel(*values.T)
    assert found.f == pytest.approx(expected.statistic**2)
    assert found.p == pytest.approx(expected.pvalue, abs=0.02)


def test_summing_many_groups_gives_the_p_of_the_matrix_product(monkeypatch):
    matrix, codes = blobs(60, 20, 1)
    summed = permanova_of(matrix, codes)
    monkeypatch.setattr(permanova, "_MANY_GROUPS", 100)
    assert 0.01 < summed.p == permanova_of(matrix, codes).p


def test_a_twin_scan_is_no_neighbour():
    random = np.random.default_rng(0)
    subjects, coin = np.arange(400) // 2, np.repeat(random.integers(2, size=200), 2)
    matrix = distances_of(random.normal(size=(200, 30))[subjects] + 0.1 * random.normal(size=(400, 30)))
    assert nearest_neighbor_accuracy(matrix, coin) == 1
    assert nearest_neighbor_accuracy(matrix, coin, subjects) == pytest.approx(0.5, abs=0.1)
    assert discriminability(matrix, coin, subjects) < discriminability(matrix, coin)
    alone = silhouette_across_subjects(matrix, coin, np.arange(400))
    assert (
        silhouette_across_subjects(matrix, coin, subjects)
        < alone
        == pytest.approx(silhouette_score(matrix, coin, metric="precomputed"))
    )


@pytest.mark.parametrize("groups", [2, 6, 20])
def test_permanova_f_matches_the_formula(groups):
    matrix, codes = tied(50, groups)
    assert permanova_of(matrix, codes, permutations=0).f == pytest.approx(naive_f(matrix, codes))


def test_permanova_of_one_variable_is_anova():
    codes = np.arange(60) % 3
    values = np.random.default_rng(1).normal(size=60) + 0.3 * codes
    found, expected = (
        permanova_of(distances_of(values[:, None]), codes, permutations=9999),
        f_oneway(*values.reshape(-1, 3).T),
    )
    assert found.f == pytest.approx(expected.statistic)
    assert found.p == pytest.approx(expected.pvalue, abs=0.015)
    assert found.r2 == pytest.approx(2 * found.f / (2 * found.f + 57))


@pytest.mark.parametrize("strata", [None, np.array([0, 0, 0, 1, 1, 1])])
def test_permanova_p_approaches_that_of_all_permutations(strata):
    matrix, codes = tied(6, 3, seed=4)[0], np.array([0, 0, 1, 0, 1, 1])
    orders = [list(order) for order in itertools.permutations(range(6))]
    allowed = [order for order in orders if strata is None or (strata[order] == strata).all()]
    nuisance = np.ones((6, 1)) if strata is None else np.eye(2)[strata]
    f = [regression_f(matrix, np.eye(2)[codes[order]], nuisance)[0] for order in allowed]
    exact = np.mean(np.array(f) >= f[0] - 1e-9)
    assert 0.1 < exact < 1
    assert permanova_of(matrix, codes, permutations=9999, strata=strata).p == pytest.approx(exact, abs=0.02)


def test_strata_remove_a_confounder():
    free, within = [], []
    for seed in range(40):
        matrix, site = blobs(40, 2, 8, seed)
        label = np.where(np.arange(40) % 8, site, 1 - site)
        free.append(permanova_of(matrix, label, permutations=99).p)
        within.append(permanova_of(matrix, label, permutations=99, strata=site).p)
    assert max(free) == 0.01
    assert np.mean(within) == pytest.approx(0.5, abs=0.15)


def test_permanova_without_variation():
    codes = np.arange(12) % 2
    assert permanova_of(np.zeros((12, 12)), codes, permutations=99) == Permanova(permutations=99)
    found = permanova_of(distances_of(codes[:, None]), codes, permutations=0)
    assert (found.f, found.r2, found.p, found.r2_by_chance) == (None, pytest.approx(1), None, pytest.approx(1 / 11))


@pytest.mark.parametrize("seed", range(4))
def test_discriminability_matches_the_formula(seed):
    matrix, codes = tied(25, 12, seed)
    kept = [k for k in range(25) if np.sum(codes == codes[k]) > 1]
    shares = [
        np.mean([(np.sign(matrix[a, c] - matrix[a, b]) + 1) / 2 for c in kept if codes[c] != codes[a]])
        for a, b in itertools.permutations(kept, 2)
        if codes[a] == codes[b]
    ]
    assert discriminability(matrix, codes) == pytest.approx(np.mean(shares))


def test_accuracy_matches_scikit_learn():
    matrix, codes = blobs(40, 4, 3)
    expected = cross_val_score(KNeighborsClassifier(1, metric="precomputed"), matrix, codes, cv=LeaveOneOut()).mean()
    assert 0.3 < expected < 1
    assert nearest_neighbor_accuracy(matrix, codes) == pytest.approx(expected)


def test_equal_graphs_score_at_chance():
    matrix, codes = np.zeros((8, 8)), np.arange(8) // 4
    assert discriminability(matrix, codes) == 0.5
    assert nearest_neighbor_accuracy(matrix, codes) == pytest.approx(3 / 7)


def test_agreement_is_spearman_correlation():
    one, other = tied(20, 3)[0], tied(20, 4)[0]
    above = np.triu_indices(20, 1)
    assert correlation(pair_ranks(one), pair_ranks(other)) == pytest.approx(spearmanr(one[above], other[above])[0])
    assert correlation(pair_ranks(one), pair_ranks(0 * other)) is None


def test_size_is_noticed_in_nested_and_in_disjoint_graphs():
    sizes = np.random.default_rng(0).uniform(1, 9, 30)
    assert size_correlation(distances_of(sizes[:, None]), [sizes]) == pytest.approx(1)
    assert size_correlation(distances_of(np.diag(sizes), "cityblock"), [sizes]) == pytest.approx(1)
    assert size_correlation(blobs(30, 3, 9)[0], [sizes]) < 0.3
