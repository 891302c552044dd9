"""Against the plain formulas. scripts/checks/statistics_oracles.py holds the same code to scikit-bio and hyppo."""

import itertools

import numpy as np
import pytest
from scipy.stats import f_oneway, spearmanr
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from graphdist.analysis.groups.agreement import correlation, pair_ranks, size_correlation
from graphdist.analysis.groups.discriminability import discriminability, nearest_neighbor_accuracy
from graphdist.analysis.groups.permanova import permanova
from graphdist.analysis.summary import Permanova
from tests.support.clouds import blobs, distances_of, tied


def naive_f(matrix, codes):
    def squares(members):
        return sum(matrix[a, b] ** 2 for a, b in itertools.combinations(members, 2)) / len(members)

    groups = [np.flatnonzero(codes == code) for code in set(codes)]
    within = sum(map(squares, groups))
    return (squares(range(len(codes))) - within) / (len(groups) - 1) / (within / (len(codes) - len(groups)))


@pytest.mark.parametrize("groups", [2, 6, 20])
def test_permanova_f_matches_the_formula(groups):
    matrix, codes = tied(50, groups)
    assert permanova(matrix, codes, 0).f == pytest.approx(naive_f(matrix, codes))


def test_permanova_of_one_variable_is_anova():
    codes = np.arange(60) % 3
    values = np.random.default_rng(1).normal(size=60) + 0.3 * codes
    found, expected = permanova(distances_of(values[:, None]), codes, 9999), f_oneway(*values.reshape(-1, 3).T)
    assert found.f == pytest.approx(expected.statistic)
    assert found.p == pytest.approx(expected.pvalue, abs=0.015)
    assert found.r2 == pytest.approx(2 * found.f / (2 * found.f + 57))


@pytest.mark.parametrize("strata", [None, np.array([0, 0, 0, 1, 1, 1])])
def test_permanova_p_approaches_that_of_all_permutations(strata):
    matrix, codes = tied(6, 3, seed=4)[0], np.array([0, 0, 1, 0, 1, 1])
    orders = [list(order) for order in itertools.permutations(range(6))]
    allowed = [order for order in orders if strata is None or (strata[order] == strata).all()]
    exact = np.mean([naive_f(matrix, codes[order]) >= naive_f(matrix, codes) - 1e-9 for order in allowed])
    assert 0.1 < exact < 1
    assert permanova(matrix, codes, 9999, strata).p == pytest.approx(exact, abs=0.02)


def test_strata_remove_a_confounder():
    free, within = [], []
    for seed in range(40):
        matrix, site = blobs(40, 2, 8, seed)
        label = np.where(np.arange(40) % 8, site, 1 - site)
        free.append(permanova(matrix, label, 99).p)
        within.append(permanova(matrix, label, 99, site).p)
    assert max(free) == 0.01
    assert np.mean(within) == pytest.approx(0.5, abs=0.15)


def test_permanova_without_variation():
    codes = np.arange(12) % 2
    assert permanova(np.zeros((12, 12)), codes, 99) == Permanova(permutations=99)
    assert permanova(distances_of(codes[:, None]), codes, 0) == Permanova(r2=1, r2_by_chance=1 / 11)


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
