"""The dense kind of graph: it acts as its edge list does, and a graph has one digest whatever its source."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import graphdist
from graphdist import pairwise_distances
from graphdist.api.loading import load
from graphdist.graphs.dense import DenseGraph, all_cells, compact
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import pack, unpack
from tests.support.reading import collect


def random_matrix(random, n, directed, fill=0.9, loops=False):
    matrix = random.normal(size=(n, n)) * (random.random((n, n)) < fill)
    np.fill_diagonal(matrix, matrix.diagonal() if loops else 0)
    return matrix if directed else np.tril(matrix) + np.tril(matrix, -1).T


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("spare_nodes", [0, 3])
def test_it_acts_as_its_edge_list(directed, spare_nodes):
    matrix = random_matrix(np.random.default_rng(0), 30, directed, loops=True).astype(np.float32)
    matrix[4] = matrix[:, 4] = 0
    listed = Graph.from_dense(np.pad(matrix, (0, spare_nodes)), directed=directed)
    ((_, dense),) = unpack([pack([0], [compact(listed)])], listed.n, directed)
    assert isinstance(dense, DenseGraph)
    assert dense.digest() == pickle.loads(pickle.dumps(dense)).with_nodes(99).digest()
    views = [
        lambda graph: (graph.edges, graph.has_negative),
        lambda graph: graph.keys,
        lambda graph: graph.values,
        lambda graph: graph.dense(),
        lambda graph: graph.sparse().toarray(),
        lambda graph: graph.active_nodes(),
        lambda graph: graph.without_loops().dense(),
        lambda graph: [part.dense() for part in graph.sign_parts()],
        lambda graph: graph.select(graph.values > 1).dense(),
        all_cells,
    ]
    for view in views:
        assert_array_equal(view(dense), view(listed))
    assert_allclose(dense.strengths(), listed.strengths())


def awkward_matrix(random):
    """Return a matrix near one of the borders between the two kinds of graph."""
    n, directed = random.choice([23, 24, 40]), random.random() < 0.3
    matrix = random_matrix(random, n, directed, random.choice([0.33, 0.36, 1.0, 1.0]), random.random() < 0.3)
    match random.integers(9):
        case 0:
            matrix = np.where(matrix, 1e6 + matrix, 0)
        case 1:
            matrix = np.round(3 * matrix)
        case 2:
            matrix[1, 0] = matrix[0, 1] = 1e-50
        case 3:
            matrix[-1] = matrix[:, -1] = 0
        case 4:
            matrix = np.abs(matrix).astype(np.float32)
        case 5:
            matrix = np.pad(matrix, (n, 0))
    return matrix, directed


@pytest.mark.parametrize("seed", range(50))
def test_one_digest_whatever_the_source(tmp_path, seed):
    random = np.random.default_rng(seed)
    matrix, directed = awkward_matrix(random)
    frame, order = pd.DataFrame(matrix.astype(float)), random.permutation(len(matrix))
    graph = nx.from_numpy_array(matrix.astype(float), create_using=nx.DiGraph if directed else nx.Graph)
    np.save(tmp_path / "array.npy", matrix)
    np.save(tmp_path / "stack.npy", np.stack([matrix] * 3, axis=2))
    np.savetxt(tmp_path / "text.txt", matrix)
    frame.iloc[order, order].to_csv(tmp_path / "named.csv")
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "edges.csv", index=False)
    objects = [matrix, scipy.sparse.csr_array(matrix), frame.iloc[order, order], graph]
    if not directed:
        objects.append(np.triu(matrix))
        np.save(tmp_path / "triangle.npy", objects[-1])
    options = {"directed": True} if directed else {}
    options |= [{}, {}, {"weights": "rank"}, {"threshold": 0.1}, {"negative": "drop", "self_loops": "drop"}][seed % 5]
    facts = collect(tmp_path, **options).graphs
    loaded = [*load(objects, options).graphs, *load([matrix] * 2, options).graphs]
    assert len({*facts["digest"].to_pylist(), *(graph.digest() for graph in loaded)}) == 1
    for name in ("active_nodes", "edges", "loops", "total_weight", "negative_weight", "max_weight"):
        assert len(facts[name].unique()) == 1
    assert facts["edges"][0].as_py() == np.count_nonzero(loaded[0].dense() if directed else np.tril(loaded[0].dense()))
    if seed % 5 < 2:
        assert_allclose(loaded[0].dense(), matrix, rtol=1e-7)


def test_a_symmetric_matrix_in_a_directed_collection_equals_its_edges_both_ways(tmp_path):
    random = np.random.default_rng(0)
    matrices = [random_matrix(random, 30, directed) for directed in (False, True)]
    for number, matrix in enumerate(matrices):
        np.save(tmp_path / f"{number}.npy", matrix)
    expected = [compact(Graph.from_dense(matrix, directed=True)).digest() for matrix in matrices]
    assert collect(tmp_path).graphs["digest"].to_pylist() == expected
    assert [graph.digest() for graph in load(matrices, {}).graphs] == expected


def test_rounding_never_hides_what_tells_graphs_apart():
    random = np.random.default_rng(0)
    first, second = (random_matrix(random, 30, directed=False, fill=1) for _ in range(2))
    counts = np.abs(np.round(first * 3e6))
    assert pairwise_distances([counts, counts + (counts > 0)], "ged")[0, 1] == np.count_nonzero(counts)
    assert load([1e7 * (1 - np.eye(30)) + second], {}).graphs[0].dense()[1, 0] == 1e7 + second[1, 0]
    lopsided = counts * 64
    lopsided[0, 1] += 1
    assert load([lopsided], {}).frame.directed


@pytest.mark.parametrize("engine", ["embedded", "spark"])
def test_a_matrix_is_at_exactly_zero_from_its_appended_edge_list(tmp_path, cli, request, engine):
    random, flags = np.random.default_rng(0), []
    if engine == "spark":
        flags = ["--master", request.getfixturevalue("spark").sparkContext.master]
    (tmp_path / "in").mkdir()
    for number in range(3):
        np.save(tmp_path / "in" / f"g{number}.npy", matrix := random_matrix(random, 30, directed=False))
    cli("run", tmp_path / "in", "--out", tmp_path / "run", "--no-analysis", *flags)
    nx.write_weighted_edgelist(nx.from_numpy_array(matrix), tmp_path / "listed.edges")
    cli("append", tmp_path / "listed.edges", "--out", tmp_path / "run", *flags)
    for measure in ("ged", "deltacon", "sfe"):
        row = graphdist.open(tmp_path / "run").matrix(measure).loc["listed"]
        assert row["g2"] == 0 and row["g1"] > 0
