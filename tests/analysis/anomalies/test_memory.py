import numpy as np
import pytest

from graphdist.analysis.anomalies import memory
from graphdist.graphs.graph import Graph


def replayed(stack, directed):
    graphs = [Graph.from_dense(matrix, directed=directed) for matrix in stack]
    return memory.replay(enumerate(graphs), len(graphs), stack.shape[1])


@pytest.fixture
def stack():
    random = np.random.default_rng(0)
    activity = np.arange(1, 71) ** -1.2
    return random.poisson(6 * np.outer(activity, np.ones(70) / 10), (40, 70, 70)).astype(float)


def test_rarity_newcomers_and_changes_follow_their_formulas(stack):
    found, sends = replayed(stack, directed=True), stack.any(axis=2)
    for step in range(1, len(stack)):
        share = (sends[:step].sum(axis=0) + 0.5) / (step + 1)
        terms = np.sqrt(np.linalg.norm(stack[step], axis=1)) * -np.log(share)
        assert terms[int(found.rare_node[step])] == pytest.approx(terms.max())
        offset = memory._RARITY_OFFSET * terms.max() / found.rare_ratio[step]
        assert found.rarity[step] == pytest.approx(np.linalg.norm(terms) + offset)
        new = ~(stack[:step].any(axis=(0, 1)) | stack[:step].any(axis=(0, 2)))
        on_new = stack[step, new].sum() + stack[step][:, new].sum()
        assert found.newcomers[step] == pytest.approx(on_new / 2 / stack[step].sum())
        assert found.changed_edges[step] == np.count_nonzero(stack[step] != stack[step - 1])


@pytest.mark.parametrize("directed", [False, True])
def test_the_order_of_the_nodes_changes_nothing(stack, directed):
    stack = stack if directed else stack + stack.swapaxes(1, 2)
    order = np.random.default_rng(0).permutation(stack.shape[1])
    one, other = replayed(stack, directed), replayed(stack[:, order][:, :, order], directed)
    for name in ("rarity", "rare_ratio", "excess", "excess_share", "newcomers", "changed_edges"):
        np.testing.assert_allclose(getattr(one, name), getattr(other, name))


def test_a_full_memory_forgets_old_edges_but_not_the_last_graph(stack, monkeypatch):
    whole = replayed(stack, directed=True)
    monkeypatch.setattr(memory, "_MOST_EDGES", 200)
    forgetful = replayed(stack, directed=True)
    np.testing.assert_array_equal(forgetful.changed_edges, whole.changed_edges)
    assert not np.array_equal(forgetful.excess, whole.excess, equal_nan=True)
