import json

import numpy as np
import pandas as pd
import pytest

from tests.support import naive_papers as naive

NAMES = ["=1+1", "007", "7", "NA", "a\x1b[2J", "b", "c"]
MATRICES = {f"g{seed}": naive.random_adjacency(8, 0.4, seed, True, True)[:7, :7] for seed in range(3)}


@pytest.fixture
def edges(tmp_path):
    rows = [(graph, NAMES[u], NAMES[v], a[u, v]) for graph, a in MATRICES.items() for u, v in np.argwhere(a)]
    pd.DataFrame(rows, columns=["graph", "source", "target", "weight"]).to_parquet(tmp_path / "edges.parquet")
    return tmp_path / "edges.parquet"


@pytest.mark.parametrize(("spec", "formula"), [("gsim", naive.gsim), ("pagesim", naive.pagesim)])
def test_lists_the_nodes_most_like_one(cli, edges, spec, formula):
    flags = ["--directed", "--graph", "g1", "--measure", spec, "--node", "007", "--top", 3, "--json"]
    pairs = json.loads(cli("similar-nodes", edges, *flags).out)["pairs"]
    expected = pd.Series(formula(MATRICES["g1"])[1], NAMES).drop("007").nlargest(3)
    assert [(pair["node"], pair["neighbor"]) for pair in pairs] == [("007", name) for name in expected.index]
    np.testing.assert_allclose([pair["similarity"] for pair in pairs], expected)


def test_prints_the_best_pairs_with_names_and_no_control_characters(cli, edges, tmp_path):
    pd.DataFrame({"id": NAMES, "name": [f"place{k}" for k in range(7)]}).to_parquet(tmp_path / "names.parquet")
    flags = ["--directed", "--graph", "g0", "--top", 99, "--node-names", tmp_path / "names.parquet"]
    printed = cli("similar-nodes", edges, *flags).out
    similarities = np.triu(naive.gsim(MATRICES["g0"]), 1)
    best = np.unravel_index(similarities.argmax(), similarities.shape)
    assert {f"place{node}" for node in best} <= set(printed.splitlines()[1].split())
    assert len(printed.splitlines()) == 1 + np.count_nonzero(similarities) and "\x1b" not in printed


def test_writes_the_best_neighbor_of_each_node(cli, edges, tmp_path):
    cli("similar-nodes", edges, "--directed", "--graph", "g2", "--each", "--top", 1, "--out", tmp_path / "out.parquet")
    best = (naive.gsim(MATRICES["g2"]) * (1 - np.eye(7))).argmax(axis=1)
    found = pd.read_parquet(tmp_path / "out.parquet").set_index("node")["neighbor"].to_dict()
    assert found == {name: NAMES[other] for name, other in zip(NAMES, best, strict=True)}


def test_layers_lists_every_pair_from_the_highest(cli, edges):
    flags = ["--directed", "--coupling", 2, "--measure", "gsim:alpha=0.5", "--json"]
    pairs = json.loads(cli("layers", edges, *flags).out)["pairs"]
    matrix = naive.layer_similarity(list(MATRICES.values()), 2, alpha=0.5)
    expected = sorted(((matrix[a, b], f"g{a}", f"g{b}") for a, b in [(0, 1), (0, 2), (1, 2)]), reverse=True)
    assert [(pair["layer_a"], pair["layer_b"]) for pair in pairs] == [pair[1:] for pair in expected]
    np.testing.assert_allclose([pair["similarity"] for pair in pairs], [pair[0] for pair in expected])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("similar-nodes", "has 3 graphs; choose one"),
        ("similar-nodes --graph g11", "no graph 'g11'; did you mean 'g1'"),
        ("similar-nodes --graph g1 --node zzz", "no node 'zzz'"),
        ("similar-nodes --measure ged", "use gsim, simrank or pagesim"),
        ("similar-nodes --each --node b", "leave out --node"),
        ("similar-nodes --out pairs.csv", "end its name in .parquet"),
        ("layers --json --out pairs.parquet", "give one of them"),
        ("layers --measure simrank", "gsim alone"),
        ("layers --coupling nan", "--coupling takes a weight"),
    ],
)
def test_wrong_calls(cli, edges, call, message):
    command, *flags = call.split()
    assert message in cli(command, edges, "--directed", *flags, code=2).err
