"""Random collections, saved as other libraries save them, give the right distances or a refusal."""

import os

import networkx as nx
import numpy as np
import pytest

from graphdist import pairwise_distances
from graphdist.errors import InputError
from tests.support.writers import WRITERS, matrix

SEEDS = range(int(os.environ.get("ROUND_TRIP_SEEDS", "6")))
WEIGHTS = [
    lambda rng: {},
    lambda rng: {"weight": int(rng.integers(1, 9))},
    lambda rng: {"weight": float(rng.choice([1e-05, -0.25, 0.5, 2.0, 1500.0]))},
]


def random_collection(seed, numbers_only):
    rng = np.random.default_rng(seed)
    count, size, share = rng.integers(2, 6), rng.integers(5, 12), rng.uniform(0.2, 0.7)
    spellings = [range(size), range(1, size + 1), [f"r{k}" for k in range(size)], nx.florentine_families_graph()]
    nodes = list(spellings[rng.integers(2 if numbers_only else 4)])[:size]
    kind = nx.DiGraph if seed % 2 else nx.Graph
    graphs = []
    while len(graphs) < count:
        graph = kind()
        graph.add_nodes_from(nodes[k] for k in rng.permutation(size))
        for u, v in rng.permutation(np.argwhere(rng.random((size, size)) < share)):
            if u < v or (u > v and graph.is_directed()):
                graph.add_edge(nodes[u], nodes[v], **WEIGHTS[seed % 3](rng))
        if graph.number_of_edges() > 1:
            graphs.append(graph)
    return graphs


@pytest.mark.parametrize("way", WRITERS)
def test_round_trip(tmp_path, way):
    writer, refusals = WRITERS[way], []
    for seed in SEEDS:
        graphs, folder = random_collection(seed, writer.numbers_only), tmp_path / str(seed)
        folder.mkdir()
        for number, graph in enumerate(graphs):
            writer.write(graph, folder / f"g{number}.{writer.extension}")
        stack = np.array([matrix(graph) if writer.keeps_weights else 1.0 * (matrix(graph) != 0) for graph in graphs])
        # Only the distances to an empty graph show an edge that is wrongly added to all the others.
        (folder / "nothing.txt").touch()
        stack = np.concatenate([stack, np.zeros_like(stack[:1])])
        directed = True if graphs[0].is_directed() and not writer.says_direction else None
        try:
            found = pairwise_distances(folder, "ged", directed=directed)
        except InputError as error:
            refusals.append(f"seed {seed}: {error}")
            continue
        right = np.abs(stack[:, None] - stack).sum((2, 3))
        np.testing.assert_allclose(found, right, rtol=1e-5, atol=1e-6, err_msg=f"seed {seed}")
    # Even a usual way may be ambiguous now and then, as three weighted edges are like a matrix.
    assert writer.may_be_refused or len(refusals) <= len(SEEDS) // 20, refusals
