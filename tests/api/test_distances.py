import copy
import doctest
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import graphdist
from graphdist import InputError, TooLargeError, UsageError, distance, pairwise_distances
from tests.support import naive, naive_papers
from tests.support.naive_papers import random_adjacency


def shuffled_networkx(a, seed, kind=nx.Graph):
    """Its nodes are inserted in an order of their own."""
    graph = kind()
    graph.add_nodes_from(np.random.default_rng(seed).permutation(len(a)).tolist())
    graph.add_weighted_edges_from((int(u), int(v), a[u, v]) for u, v in np.argwhere(a))
    return graph


def shuffled_frame(a, seed):
    names, random = [f"n{node}" for node in range(len(a))], np.random.default_rng(seed)
    return pd.DataFrame(a, names, names).iloc[random.permutation(len(a)), random.permutation(len(a))]


FORMS = {
    "arrays": list,
    "nested lists": lambda matrices: [a.tolist() for a in matrices],
    "stack": np.stack,
    "stack, graph axis last": lambda matrices: np.stack(matrices, axis=2),
    "generator": iter,
    "dict": lambda matrices: dict(zip("edcba", matrices, strict=True)),
    "sparse": lambda matrices: [(sparse.csr_array, sparse.coo_matrix)[k % 2](a) for k, a in enumerate(matrices)],
    "one triangle": lambda matrices: [np.triu(a) for a in matrices],
    "networkx": lambda matrices: [shuffled_networkx(a, seed) for seed, a in enumerate(matrices)],
    "views": lambda matrices: [shuffled_networkx(a, 0).subgraph(range(len(a))) for a in matrices],
    "labelled frames": lambda matrices: [shuffled_frame(a, seed) for seed, a in enumerate(matrices)],
    "edge lists": lambda matrices: [nx.to_pandas_edgelist(nx.from_numpy_array(a)) for a in matrices],
    "mixed": lambda matrices: [shuffled_networkx(matrices[0], 0), *matrices[1:]],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_distances(matrices, form):
    assert_allclose(pairwise_distances(FORMS[form](matrices)), naive.distances("deltacon", matrices, False), rtol=1e-5)


def test_tables_and_paths_come_in_natural_order(matrices, edge_table, tmp_path):
    edge_table.to_csv(tmp_path / "edges.csv", index=False)
    arrow = pa.Table.from_pandas(edge_table, preserve_index=False)
    for graphs in (edge_table, edge_table.set_index("graph"), arrow, tmp_path / "edges.csv"):
        found = pairwise_distances(graphs, "simrank", as_frame=True)
        assert list(found.index) == list(found.columns) == ["g8", "g9", "g10", "g11", "g12"]
        assert_allclose(found, naive.distances("simrank", matrices, False), rtol=1e-5)


def test_a_list_of_files_keeps_its_order(tmp_path):
    for name, text in {"a": "x y\n", "b": "x y\ny z\n", "c": "x y\ny z\nz w\nw x\n"}.items():
        (tmp_path / f"{name}.edgelist").write_text(text)
    found = pairwise_distances([tmp_path / f"{name}.edgelist" for name in "caba"], "ged")
    assert found[0].tolist() == [0, 6, 4, 6]


def test_collections_large_enough_for_threads():
    matrices = [random_adjacency(90, 0.1, seed, directed=True) for seed in range(70)]
    assert_allclose(pairwise_distances(matrices), naive.distances("deltacon", matrices, True), rtol=1e-5)


def test_the_node_set_is_the_union():
    assert distance(nx.Graph([("a", "b")]), nx.Graph([("b", "c")]), "hamming") == pytest.approx(2 / 3)
    assert distance(nx.Graph([("a", "b")]), nx.Graph([("b", "c")]), "hamming", nodes=[*"abcde"]) == pytest.approx(0.2)
    assert distance(nx.Graph([(1, (2, 3))]), nx.Graph([((np.int64(2), 3), 1.0)]), "ged") == 0
    assert distance(nx.Graph([(7, 1)]), nx.Graph([("007", "1")]), "ged") == 4


def test_direction():
    there, back, both = nx.DiGraph([(0, 1)]), nx.DiGraph([(1, 0)]), nx.Graph([(0, 1)])
    assert pairwise_distances([there, back, both], "ged").tolist() == [[0, 2, 1], [2, 0, 1], [1, 1, 0]]
    assert not pairwise_distances([there, back, both], "ged", directed=False).any()
    assert distance(np.eye(2, k=1), np.eye(2, k=-1), "ged", directed=True) == 2


def test_parallel_edges_add_up():
    multigraph = nx.MultiGraph([(0, 1), (1, 0), (1, 1), (0, 1, {"weight": 3})])
    assert distance(multigraph, nx.empty_graph(2), "ged") == 11
    assert distance(multigraph, nx.empty_graph(2), "ged", duplicates="max") == 7


def test_reading_options_act_as_they_do_in_a_run(matrices, edge_table, tmp_path, cli):
    edge_table.to_parquet(tmp_path / "edges.parquet", index=False)
    flags = ["--weights", "rank", "--density", 0.2, "--self-loops", "drop", "--measure", "rolx", "--measure", "ged"]
    cli("run", tmp_path / "edges.parquet", "--out", tmp_path / "run", "--no-analysis", *flags)
    for spec in ("rolx", "ged"):
        for graphs in (matrices, edge_table):
            found = pairwise_distances(graphs, spec, weights="rank", density=np.float64(0.2), self_loops="drop")
            assert_allclose(found, graphdist.open(tmp_path / "run").matrix(spec), rtol=1e-5)


def test_missing_weights():
    holed = np.array([[0, np.nan, 2], [np.nan, 0, 0], [2, 0, 0]])
    masked = np.ma.masked_equal(np.nan_to_num(holed, nan=9).astype(int), 9)
    for graph in (holed, masked, nx.Graph([(0, 1, {"weight": None}), (0, 2, {"weight": 2})])):
        with pytest.raises(InputError, match=r"graph 0: .*NaN"):
            distance(graph, np.zeros((3, 3)), "ged")
        assert distance(graph, np.zeros((3, 3)), "ged", missing="zero") == 4


def test_inputs_are_not_modified(matrices):
    repeated = sparse.coo_array(([1.0, 2.0, 0.0, 3.0], ([0, 0, 2, 1], [1, 1, 2, 0])), shape=(10, 10))
    graph = shuffled_networkx(matrices[0], 0)
    before = copy.deepcopy(graph)
    matrices[1].flags.writeable = False
    pairwise_distances([graph, matrices[1], repeated], weights="log", self_loops="drop")
    assert nx.utils.graphs_equal(graph, before) and list(graph) == list(before)
    assert repeated.data.tolist() == [1, 2, 0, 3]


def test_one_graph():
    assert pairwise_distances([nx.path_graph(3)]).tolist() == [[0]]


@pytest.mark.parametrize(
    ("graphs", "keywords", "error", "message"),
    [
        ([], {}, InputError, "no graphs"),
        ([nx.Graph()], {}, InputError, "no nodes"),
        (np.eye(3), {}, UsageError, "not a collection"),
        (nx.path_graph(3), {}, UsageError, "not a collection"),
        (None, {}, UsageError, "not a collection"),
        ([object()], {}, InputError, "graph 0: cannot take"),
        ({"odd": np.ones((2, 3))}, {}, InputError, "graph odd: .*square"),
        ([np.eye(2) * 1j], {}, InputError, "real numbers"),
        ([np.ones((2, 2)), np.ones((3, 3))], {}, InputError, "never padded"),
        ([np.ones((2, 2)), nx.Graph([("a", "b")])], {}, InputError, "by position"),
        ([nx.Graph([(1, "1")])], {}, InputError, "both written 1"),
        ([nx.Graph([(0, 1, {"weight": "heavy"})])], {}, InputError, "real numbers"),
        ([nx.path_graph(3)], {"nodes": [0, 1]}, InputError, "node 2 is not in nodes="),
        ([nx.path_graph(3)], {"nodes": 3}, UsageError, "collection of node ids"),
        ([nx.path_graph(3)], {"measure": "deltacom"}, UsageError, "did you mean .?deltacon"),
        ([nx.path_graph(3)], {"measure": "simrank:decay=2"}, UsageError, "decay"),
        ([nx.path_graph(3)], {"measure": len}, UsageError, "custom_measure"),
        ([nx.path_graph(3)], {"weight": "log"}, UsageError, "did you mean 'weights'"),
        ([nx.path_graph(3)], {"weights": "cube"}, UsageError, "cube"),
        ({"hub": nx.star_graph(9)}, {"measure": "deltacon:epsilon=0.5"}, InputError, "graph hub: .*too large"),
        (pd.DataFrame({"source": [1], "target": [2]}), {}, InputError, "no graph column"),
        (pd.DataFrame({"graph": [1, "a"], "source": 1, "target": 2}), {}, InputError, "one type"),
        ("no/such/file.csv", {}, InputError, "file.csv"),
        ([sparse.eye_array(300_000, k=1)] * 2, {}, TooLargeError, "deltacon:groups"),
    ],
)
def test_errors_are_the_packages_own(graphs, keywords, error, message):
    with pytest.raises(error, match=message):
        pairwise_distances(graphs, **keywords)


def test_node_similarity_is_labelled_by_the_graphs_own_nodes(matrices):
    graph = nx.relabel_nodes(shuffled_networkx(matrices[0], 0), lambda node: ("room", node))
    found = graphdist.node_similarity(graph)
    assert list(found.index) == [("room", node) for node in range(10)]
    assert_allclose(found, naive_papers.gsim(matrices[0]), rtol=1e-5)
    row = graphdist.node_similarity(matrices[0], "simrank", node=3)
    assert_allclose(row.loc[list(range(10))], naive.simrank(matrices[0])[3])
    with pytest.raises(UsageError, match="no node 3"):
        graphdist.node_similarity(graph, node=3)
    with pytest.raises(UsageError, match="gsim, simrank or pagesim"):
        graphdist.node_similarity(graph, "ged")


def test_importing_loads_no_heavy_library_and_a_distance_needs_no_spark():
    script = """
import sys, graphdist
assert not {"numpy", "pyarrow", "pyspark"} & set(sys.modules)
assert graphdist.distance([[0, 1], [1, 0]], [[0, 2], [2, 0]]) > 0
assert not {"pyspark", "sklearn", "networkx"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert all(hasattr(graphdist, name) for name in dir(graphdist))


@pytest.mark.parametrize(
    "name",
    ["pairwise_distances", "distance", "GraphDistance", "node_similarity", "custom_measure", "custom_pair_measure"],
)
def test_the_examples_in_the_docstrings_are_right(name):
    (examples,) = doctest.DocTestFinder(recurse=False).find(getattr(graphdist, name), globs={})
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


def test_errors_name_keywords_and_not_flags():
    graphs = [np.array([[0, np.nan, 1], [np.nan, 0, 1], [1, 1, 0]])] * 2
    for call in (graphdist.pairwise_distances, graphdist.GraphDistance().fit):
        with pytest.raises(InputError, match="missing='zero'"):
            call(graphs)
