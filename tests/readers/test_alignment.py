"""Rules that need the whole collection: diagonals, atlases, numbering and nodes without values."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose

import graphdist
from graphdist import GraphDistance, pairwise_distances
from graphdist.errors import InputError
from tests.support.reading import collect, read, write


def correlations(n, graphs):
    return np.array([np.corrcoef(series) for series in np.random.default_rng(n).normal(size=(graphs, n, 50))])


def saved(folder, matrices, first=0):
    folder.mkdir(exist_ok=True)
    for number, matrix in enumerate(matrices, first):
        np.save(folder / f"g{number}.npy", matrix)
    return folder


def ged(matrices):
    return np.abs(np.array(matrices)[:, None] - matrices).sum(axis=(2, 3))


def test_a_dag_is_not_its_reverse():
    dag = np.eye(4, k=1)
    with pytest.raises(InputError, match="upper triangle"):
        pairwise_distances([dag, dag.T], "ged")
    assert pairwise_distances([dag, dag.T], "ged", directed=True)[0, 1] == 6


def test_an_identity_matrix_among_others_keeps_its_loops(tmp_path, cli):
    matrices = [np.zeros((5, 5)), 1 - np.eye(5), np.eye(5)]
    for graphs in (matrices, saved(tmp_path / "all", matrices)):
        assert pairwise_distances(graphs, "ged").tolist() == ged(matrices).tolist()
    assert GraphDistance("ged").fit(matrices[:2]).transform(matrices[2:]).tolist() == [[5, 25]]
    cli("run", saved(tmp_path / "in", matrices[:2]), "--out", tmp_path / "run", "--measure", "ged", "--no-analysis")
    cli("append", saved(tmp_path / "in", matrices), "--out", tmp_path / "run")
    assert np.array_equal(graphdist.open(tmp_path / "run").matrix("ged"), ged(matrices))


@pytest.mark.parametrize("n", [6, 30])
def test_the_ones_of_a_correlation_matrix_are_loops_only_beside_other_loops(tmp_path, n):
    (matrix,) = correlations(n, 1)
    assert pairwise_distances([matrix, matrix - np.diag(matrix.diagonal())], "ged")[0, 1] == 0
    looped = matrix.copy()
    looped[2, 2] = 0
    for graphs in ([matrix, looped], saved(tmp_path, [matrix, looped])):
        assert pairwise_distances(graphs, "ged")[0, 1] == pytest.approx(1)


def test_two_atlases_are_refused(tmp_path):
    first, second = correlations(6, 2)
    np.save(tmp_path / "sub-1_atlas-AAL_relmat.npy", first)
    np.save(tmp_path / "sub-1_atlas-HO_relmat.npy", second)
    with pytest.raises(InputError, match=r"atlas AAL .* HO.*--include"):
        read(tmp_path)
    frames = [pd.DataFrame(first, list(names), list(names)) for names in ("abcdef", "uvwxyz", "abwxyz")]
    for graphs in (frames[:2], frames[::2] * 2):
        with pytest.raises(InputError, match="two atlases"):
            pairwise_distances(graphs, "ged")
    assert pairwise_distances(frames[:2], "ged", nodes=[*"abcdefuvwxyz"])[0, 1] > 0


def test_matrix_market_beside_an_edge_list_that_counts_from_one(tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", scipy.sparse.coo_array(([1, 1], ([1, 2], [0, 1])), (4, 4)))
    with pytest.raises(InputError, match=r"a\.mtx numbers its rows from 1"):
        read(write(tmp_path, {"b.edges": "2 1\n3 2\n"}))
    assert len(set(collect(write(tmp_path, {"b.edges": "1 0\n2 1\n"})).graphs["digest"].to_pylist())) == 1


@pytest.mark.parametrize("n", [7, 30])
def test_nodes_without_values_are_dropped_from_all_graphs(tmp_path, cli, n):
    matrices = correlations(n, 5)
    kept = np.delete(np.arange(n), [2, 5])
    expected = pairwise_distances(matrices[:, kept][:, :, kept], "correlation")
    for graph, node in ((0, 2), (1, 5), (4, 5)):
        matrices[graph, node] = matrices[graph, :, node] = np.nan
    assert_allclose(pairwise_distances(matrices, "correlation", missing="drop-nodes"), expected, atol=1e-6)
    flags = "--measure", "correlation", "--missing", "drop-nodes", "--no-analysis"
    cli("run", saved(tmp_path / "in", matrices[:3]), "--out", tmp_path / "run", *flags)
    cli("append", saved(tmp_path / "in", matrices), "--out", tmp_path / "run")
    assert_allclose(graphdist.open(tmp_path / "run").matrix("correlation"), expected, atol=1e-6)
    fitted = GraphDistance("correlation", missing="drop-nodes").fit(matrices[:3])
    assert_allclose(fitted.transform(matrices[3:]), expected[3:, :3], atol=1e-6)
    matrices[3, 0] = matrices[3, :, 0] = np.nan
    with pytest.raises(InputError, match=r"no values for node 0.*start again"):
        fitted.transform(matrices[3:])
    with pytest.raises(InputError, match="never padded"):
        fitted.transform(correlations(n + 1, 1))


def test_a_node_that_a_matrix_does_not_name_is_dropped_too():
    frame = pd.DataFrame(correlations(5, 1)[0], list("abcde"), list("abcde"))
    assert pairwise_distances([frame, frame.iloc[1:, 1:]], "ged", missing="drop-nodes")[0, 1] == 0
