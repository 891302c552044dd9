import networkx as nx
import numpy as np
import pandas as pd
import pytest

from tests.support.naive_papers import random_adjacency


@pytest.fixture
def matrices():
    return [random_adjacency(11, 0.4, seed, weighted=True)[:-1, :-1] for seed in range(5)]


@pytest.fixture
def edge_table(matrices):
    """The same graphs as g8 to g12, with text ids and shuffled rows."""
    tables = [
        nx.to_pandas_edgelist(nx.relabel_nodes(nx.from_numpy_array(a), "n{}".format)).assign(graph=f"g{8 + number}")
        for number, a in enumerate(matrices)
    ]
    table = pd.concat(tables)[["graph", "source", "target", "weight"]]
    return table.iloc[np.random.default_rng(0).permutation(len(table))]


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """An installed package, as importlib.metadata sees one."""
    folder = tmp_path / "site"
    (folder / "hops-1.0.dist-info").mkdir(parents=True)
    (folder / "hops-1.0.dist-info/METADATA").write_text("Name: hops\nVersion: 1.0\n")
    (folder / "hops-1.0.dist-info/entry_points.txt").write_text(
        "[graphdist.measures]\ntwo-hop = hops:measure\nbare = hops:paths\nlost = hops:nothing\n"
    )
    (folder / "hops.py").write_text(
        'import graphdist\ndef paths(a):\n    "Paths of two steps."\n    return (a @ a).toarray()\n'
        "measure = graphdist.custom_measure(paths)\n"
    )
    monkeypatch.syspath_prepend(folder)
    return folder / "hops.py"
