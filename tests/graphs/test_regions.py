import numpy as np
import pytest

from graphdist.graphs.regions import Regions, paper_set


def block_counts(graph, regions):
    """The edges within and between equal regions."""
    size = graph.n // regions
    counts = graph.dense().reshape(regions, size, regions, size).sum(axis=(1, 3))
    return counts / (1 + np.eye(regions))


def expected_counts(name, group):
    if name == "ds1":
        counts = np.diag([2.0] * 4)
        counts[group] = counts[:, group] = 5
        counts[group, group] = 9
        return counts
    if name == "ds2":
        listed = [36, 27, 18, 9, 4]
        return 5 * (1 - np.eye(5)) + np.diag([27, 36, 18, 9, 4] if group == 1 else np.roll(listed, group))
    return np.array([[152, 20 * group], [20 * group, 152]])


@pytest.mark.parametrize(("name", "groups", "n"), [("ds1", 4, 20), ("ds2", 5, 50), ("ds3", 2, 40)])
def test_the_papers_sets_have_exact_edge_counts(name, groups, n):
    labels, graphs = zip(*paper_set(name), strict=True)
    assert len(graphs) == 100 * groups and len(set(labels)) == groups
    for number, graph in enumerate(graphs):
        expected = expected_counts(name, number // 100)
        assert graph.n == n and labels[number] == labels[number // 100 * 100]
        np.testing.assert_array_equal(block_counts(graph, len(expected)), expected)


@pytest.mark.parametrize("size", [6, 7, 50])
def test_every_pair_is_equally_likely(size):
    regions = Regions([size, size], [0.4, 1.0], [size * size // 2])
    mean = np.mean([graph.dense() for graph in regions.draw(1000, np.random.default_rng(0))], axis=0)
    expected = np.kron([[0.4, 0.5], [0.5, 1]], np.ones((size, size))) * (1 - np.eye(2 * size))
    np.testing.assert_allclose(mean, expected, atol=0.08)


def test_the_seed_decides_the_graphs():
    first, again, other = ({graph.digest() for _, graph in paper_set("ds2", 20, seed=seed)} for seed in (1, 1, 2))
    assert first == again and len(first | other) == 40
