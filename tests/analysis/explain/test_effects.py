"""The tests of nodes and edges, against the plain formulas."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from graphdist.analysis.explain import effects, permuted, slabs
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.measures.registry import parse_measure
from tests.support import studies
from tests.support.studies import NODES, SOURCES, TARGETS, Simulated, effects_of

GED = parse_measure("ged")


def residuals(values, columns):
    return values - columns @ np.linalg.lstsq(columns, values)[0]


def by_edge(found):
    """Put a result's edges in the order of a study's weights."""
    return np.lexsort((found.targets, found.sources))


@pytest.mark.parametrize("fill", [1, 0.3, 0.03])
def test_effects_are_partial_r_squared_and_t_is_that_of_a_regression(fill):
    random = np.random.default_rng(0)
    weights, labels, options = studies.motion_as_covariate(random, 1)
    weights *= random.random(weights.shape) < fill
    weights[0] = 1
    tested = effects_of(Simulated(weights, labels, options))
    first = labels["label"] == labels["label"][0]
    reduced = np.column_stack([np.ones(50), labels["motion"]])
    before, after = ((residuals(weights, x) ** 2).sum(axis=0) for x in (reduced, np.column_stack([reduced, first])))
    slopes = np.linalg.lstsq(np.column_stack([reduced, first]), weights)[0][-1]
    edges = tested.edges(top=1000)
    order = by_edge(edges)
    np.testing.assert_allclose(edges.effect[order], 1 - after / before, atol=1e-6)
    np.testing.assert_allclose(edges.t[order], np.sign(slopes) * np.sqrt((before - after) / after * 47), atol=1e-4)
    np.testing.assert_allclose(edges.weights[order].T, [weights[first].mean(0), weights[~first].mean(0)], atol=1e-6)
    touches = (np.arange(NODES)[:, None] == SOURCES) | (np.arange(NODES)[:, None] == TARGETS)
    np.testing.assert_allclose(tested.nodes(GED)[0], 1 - touches @ after / (touches @ before), atol=1e-6)


def test_t_of_repeated_scans_is_that_of_the_subjects_means_or_of_a_paired_test():
    random = np.random.default_rng(0)
    scans, pairs = studies.repeated_scans(random, 1), studies.paired(random, 1)
    means, first = scans.weights.reshape(30, 2, -1).mean(axis=1), scans.labels["label"][::2] == scans.labels["label"][0]
    expected = stats.ttest_ind(means[first], means[~first]), stats.ttest_rel(pairs.weights[::2], pairs.weights[1::2])
    for simulated, test in zip((scans, pairs), expected, strict=True):
        edges = effects_of(simulated).edges(top=1000)
        np.testing.assert_allclose(edges.t[by_edge(edges)], test.statistic, atol=1e-4)


def test_p_of_edges_and_components_follow_from_the_permutations_of_the_summary():
    simulated = studies.independent(np.random.default_rng(1), 0.8)
    tested, label = effects_of(simulated, permutations=99), simulated.labels["label"]
    shuffled = label[np.concatenate(list(tested.permuted.design.shuffles()))]
    tests = [stats.ttest_ind(simulated.weights[side], simulated.weights[~side]) for side in shuffled]
    largest = np.array([abs(test.statistic).max() for test in tests])
    edges = tested.edges(top=1000, threshold=0.02)
    np.testing.assert_allclose(edges.p[by_edge(edges)], (largest[:, None] >= abs(tests[0].statistic)).mean(axis=0))

    def largest_component(test):
        graph = nx.Graph(zip(SOURCES[test.pvalue < 0.02], TARGETS[test.pvalue < 0.02], strict=True))
        return max((graph.subgraph(nodes).number_of_edges() for nodes in nx.connected_components(graph)), default=0)

    sizes, (members, p) = np.array(list(map(largest_component, tests))), edges.components[0]
    assert len(members) == sizes[0] > 2
    assert (sizes > sizes[0]).mean() < p <= (sizes >= sizes[0]).mean()


@pytest.mark.parametrize("spec", ["ged", "deltacon", "sfe"])
@pytest.mark.parametrize("graphs", [8, 40])
def test_slabs_chunks_and_sparse_cells_change_nothing(monkeypatch, spec, graphs):
    weights, labels, _ = studies.paired(np.random.default_rng(0), 2)
    simulated = Simulated(weights[:graphs], {name: values[:graphs] for name, values in labels.items()}, {})

    def results(engine=None):
        tested = effects_of(simulated, engine=engine)
        edges = tested.edges(top=5)
        return (
            *tested.nodes(parse_measure(spec)),
            edges.sources[:5],
            edges.t[:5],
            edges.p[:5],
            [p for _, p in edges.components],
        )

    expected = results()
    monkeypatch.setattr(slabs, "_MOST_SLAB_BYTES", 20_000)
    monkeypatch.setattr(slabs, "_BATCH_BYTES", 5000)
    monkeypatch.setattr(permuted, "_CELLS_AT_A_TIME", 1500)
    for fill in (0, 2):
        monkeypatch.setattr(effects, "_DENSE_FILL", fill)
        monkeypatch.setattr(permuted, "_DENSE_FILL", fill)
        for found, wanted in zip(results(EmbeddedEngine(cores=2)), expected, strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-4)


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_constant_edges_have_no_effect_and_the_scale_changes_nothing(scale):
    weights, labels, options = studies.motion_as_covariate(np.random.default_rng(0), 0)
    weights[:, 1:] = 0.1
    weights[:, 0] = 1 + labels["label"]
    tested = effects_of(Simulated(scale * weights, labels, options))
    edges, (effect, p) = tested.edges(top=10), tested.nodes(GED)
    assert (edges.sources.tolist(), edges.targets.tolist(), edges.p.tolist()) == ([1], [0], [0.005])
    assert np.flatnonzero(effect).tolist() == np.flatnonzero(p < 1).tolist() == [0, 1]
