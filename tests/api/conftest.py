import networkx as nx
import numpy as np
import pandas as pd
import pytest

from tests.naive_papers import random_adjacency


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
