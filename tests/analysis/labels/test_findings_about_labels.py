"""What the summary says about simulated studies. scripts/checks/label_calibration.py has the long calibration."""

import numpy as np
import pytest

from graphdist.errors import GraphdistError
from tests.support import studies
from tests.support.studies import DESIGNS, Simulated, affected, claims_a_difference, collection_of, noise, summarized


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("design", DESIGNS)
def test_no_effect_is_rarely_found_and_a_real_one_always(design):
    assert max(studies.rejections(design, 0, 20).values()) <= 0.2
    power = studies.rejections(design, 2.5, 2)
    assert {power[name] for name in ("test", "headline", "any node", "any edge", "any component")} == {1}


@pytest.mark.parametrize(
    ("design", "ignored"),
    [(studies.repeated_scans, {"subject": "none"}), (studies.site_as_covariate, {}), (studies.motion_as_covariate, {})],
)
def test_the_simulations_mislead_a_test_that_ignores_the_design(design, ignored):
    draws = (design(np.random.default_rng(seed), 0)._replace(options=ignored) for seed in range(6))
    assert sum(summarized(draw).measures["cityblock"].permanova.significant for draw in draws) >= 4


def test_a_confound_is_named_with_the_adjusted_p(random):
    weights, labels, _ = studies.site_as_covariate(random, 0)
    summary = summarized(Simulated(weights, labels, {}))
    adjusted = summarized(Simulated(weights, labels, {"covariate": ["site"]}))
    p = adjusted.measures["cityblock"].permanova.p
    assert "site" in summary.confounds and "site" not in adjusted.confounds
    assert "site confounds that" in summary.findings[0] and f"for site p = {p:.3g}" in summary.findings[0]


def test_a_column_that_goes_with_only_the_label_or_the_distances_is_no_confound(random):
    label, sex = np.arange(60) % 2, np.arange(60) // 2 % 2
    weights = noise(random, 60) + np.outer(label - 0.5, noise(random, 1)) + np.outer(sex - 0.5, noise(random, 1))
    labels = {"label": label, "sex": sex, "score": label + 0.5 * random.normal(size=60), "row": np.arange(60)}
    summary = summarized(Simulated(weights, labels, {}))
    assert summary.confounds == [] and summary.findings[0].startswith("The 2 groups differ:")


def test_volume_and_a_site_that_had_one_group_are_confounds(random):
    label = np.arange(40) % 2
    weights = (10 + noise(random, 40)) * (1 + 0.2 * label + 0.1 * random.normal(size=40))[:, None]
    summary = summarized(Simulated(weights, {"label": label, "site": np.where(label, "a", "b")}, {}))
    assert summary.confounds == ["volume", "site"]
    assert (
        "only through their volume" in summary.findings[0] and "cannot be told apart from site" in summary.findings[0]
    )


def test_a_difference_of_spread_is_not_called_one_of_location():
    def draws(effect):
        for seed in range(20):
            random, label = np.random.default_rng(seed), np.arange(50) < 12
            weights = 10 + noise(random, 50) * np.where(label, 1.6, 1)[:, None] + affected(label, effect)
            yield summarized(Simulated(weights, {"label": label}, {}))

    same_place = list(draws(0))
    assert sum(summary.measures["cityblock"].permanova.significant for summary in same_place) >= 15
    assert all("of True are" in " ".join(summary.findings) for summary in same_place)
    assert sum(map(claims_a_difference, same_place)) <= 3
    assert all(map(claims_a_difference, draws(4)))


def test_the_pairs_that_differ_are_named(random):
    label = np.array(["a", "b", "c"])[np.arange(45) % 3]
    summary = summarized(Simulated(noise(random, 45) + affected(label == "c", 3), {"label": label}, {}))
    assert {tuple(pair.groups) for pair in summary.measures["cityblock"].pairs if pair.p <= 0.05} == {
        ("a", "c"),
        ("b", "c"),
    }
    assert "2 of the 3 pairs" in summary.findings[1]
    assert summary.findings[-1] == f"Methods: {summary.methods}" and "Holm" in summary.methods


def test_the_best_of_several_measures_needs_a_smaller_p(random):
    simulated = studies.independent(random, 3)
    assert claims_a_difference(summarized(simulated, permutations=29))
    assert "best of 2 measures" in summarized(simulated, 29, ("cityblock", "euclidean")).findings[0]


def test_a_sequence_has_no_p_unless_whole_subjects_are_permuted(random):
    weights, labels, _ = studies.repeated_scans(random, 3)
    assert summarized(Simulated(weights, labels, {"ordered": True})).measures["cityblock"].permanova.significant
    summary = summarized(Simulated(weights, {"label": labels["label"]}, {"ordered": True}))
    assert summary.measures["cityblock"].permanova.p is summary.methods is None
    assert "not independent" in " ".join(summary.findings)


def test_a_label_that_is_the_subject_is_tested_as_usual(random):
    weights, labels, _ = studies.repeated_scans(random, 0)
    alone = summarized(Simulated(weights, {"label": labels["sub"]}, {})).measures["cityblock"]
    found = summarized(Simulated(weights, {"label": labels["sub"], "sub": labels["sub"]}, {})).measures["cityblock"]
    assert (found.permanova, found.discriminability) == (alone.permanova, alone.discriminability)
    assert found.nearest_neighbor_accuracy == 1


def test_subjects_give_equally_many_graphs_if_their_counts_reveal_the_label(random):
    person = np.repeat(np.arange(20), [1] * 10 + [3] * 10)
    summary = summarized(Simulated(noise(random, 40), {"label": person < 10, "sub": person}, {}))
    assert summary.measures["cityblock"].tested_graphs == 20


def test_graphs_that_lack_a_covariate_are_counted(random):
    collection = studies.motion_as_covariate(random, 0)
    collection.labels["motion"] = [None, None, *collection.labels["motion"][2:]]
    summary = summarized(collection)
    assert (summary.labels["label"].lacking_covariates, summary.measures["cityblock"].tested_graphs) == (2, 48)
    assert "leaves out 2 graphs with no value of motion" in " ".join(summary.findings)


@pytest.mark.parametrize(
    ("name", "values", "options", "numeric"),
    [
        ("score", np.linspace(0, 1, 24), {}, True),
        ("score", [f"{k},5" for k in range(24)], {}, True),
        ("AGE_AT_SCAN", np.arange(24) % 5 + 20, {}, True),
        ("sex", np.arange(24) % 2 + 1, {}, False),
        ("group", np.arange(24) % 3, {}, False),
        ("scanner", [f"0{k % 3}" for k in range(24)], {}, False),
        ("dose", np.arange(24) % 3, {"numeric": ["dose"]}, True),
        ("dose", np.arange(24) % 3, {"categorical": ["label"]}, False),
    ],
)
def test_the_kind_of_a_column(random, name, values, options, numeric):
    simulated = Simulated(noise(random, 24), {"label": values, name: values}, options)
    assert collection_of(simulated, 0).tested["label"].numeric == numeric


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.arange(24) % 3, "--numeric dose or --categorical dose"), ([*np.linspace(0, 1, 23), ">89"], "holds '>89'")],
)
def test_an_ambiguous_column_is_asked_about(random, values, message):
    with pytest.raises(GraphdistError, match=message):
        summarized(Simulated(noise(random, 24), {"label": values, "dose": values}, {}))


def test_near_duplicates_are_found_with_their_labels(random):
    weights, labels, _ = studies.independent(random, 0)
    one, other = np.flatnonzero(labels["label"])[0], np.flatnonzero(~labels["label"])[0]
    weights[other] = weights[one] + 0.3 * noise(random, 1)[0]
    summary = summarized(Simulated(weights, labels, {}))
    assert summary.near_duplicates == [[f"g{min(one, other)}", f"g{max(one, other)}"]]
    assert "They have different labels" in " ".join(summary.findings)


@pytest.mark.parametrize("ways", [1, 2, 5])
def test_graphs_that_vary_in_few_ways_are_no_duplicates(random, ways):
    draws = (10 + random.normal(size=(100, ways)) @ noise(random, ways) for _ in range(5))
    assert not any(summarized(Simulated(weights, {}, {})).near_duplicates for weights in draws)


def clusters_of(weights, **labels):
    return summarized(Simulated(weights, labels, {"max_clusters": 20})).measures["cityblock"]


@pytest.mark.parametrize("seed", range(4))
def test_a_range_of_sizes_or_spreads_is_no_cluster_structure(seed):
    random = np.random.default_rng(seed)
    sizes, spreads = random.lognormal(0, 1, (120, 1)), np.where(np.arange(120) % 4, 0.2, 2)[:, None]
    assert clusters_of(random.poisson(sizes * np.ones(190)).astype(float)).has_clusters is False
    assert clusters_of(10 + spreads * noise(random, 120)).has_clusters is False


def test_real_clusters_are_found_and_said_to_follow_a_column(random):
    site, age = np.arange(90) % 3, random.normal(size=90)
    found = clusters_of(10 + noise(random, 3)[site] + noise(random, 90), age=age, site=[f"s{k}" for k in site])
    assert (found.has_clusters, found.clusters_follow) == (True, "site")
    found = clusters_of((random.random((90, 190)) < np.where(site, 0.1, 0.5)[:, None]).astype(float), age=age)
    assert (found.has_clusters, found.clusters_follow) == (True, "volume")
