"""The same awkward collections, as files and as Python objects, give the same distances or the same refusal."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from graphdist import GraphDistance, InputError, distance, pairwise_distances

CAUSES = (
    "never padded",
    "has no node names",
    "does not say",
    "may be directed",
    "is repeated with",
    "NaN",
    "is not in",
    "first or last",
    "cannot be matched",
)
KINDS = ("array", "sparse", "frame", "networkx", "table")


def outcome(graphs, **options):
    try:
        return pairwise_distances(graphs, "ged", **options)
    except InputError as error:
        return next(cause for cause in CAUSES if cause in str(error))


def awkward_matrix(random, n):
    matrix = random.integers(1, 9, (n, n)) * (random.random((n, n)) < 0.6) / random.choice([1, 7])
    upper = np.triu(matrix, 1)
    matrix = (upper + upper.T, upper, upper.T, matrix)[random.choice(4, p=[0.7, 0.1, 0.1, 0.1])].copy()
    if random.random() < 0.2:
        np.fill_diagonal(matrix, 1)
    if random.random() < 0.05:
        matrix[0, 1] = matrix[1, 0] = np.nan
    return matrix


def saved(folder, name, kind, matrix, random):
    """Return the matrix as an object of this kind, and the file that holds the same."""
    if kind == "array":
        np.save(path := folder / f"{name}.npy", matrix)
        return matrix, path
    if kind == "sparse":
        scipy.sparse.save_npz(path := folder / f"{name}.npz", graph := scipy.sparse.csr_array(matrix))
        return graph, path
    if kind == "frame":
        order = random.permutation(len(matrix))
        graph = pd.DataFrame(matrix).iloc[order, order]
        graph.to_csv(path := folder / f"{name}.csv", na_rep="NaN")
        return graph, path
    symmetric = np.array_equal(matrix, matrix.T, equal_nan=True)
    graph = nx.from_numpy_array(matrix, create_using=nx.Graph if symmetric else nx.DiGraph)
    if kind == "networkx":
        nx.write_graphml(graph, path := folder / f"{name}.graphml")
        return graph, path
    (table := nx.to_pandas_edgelist(graph)).to_csv(path := folder / f"{name}.csv", index=False)
    return table, path


@pytest.mark.parametrize("seed", range(40))
def test_files_and_objects_follow_the_same_rules(tmp_path, seed):
    random = np.random.default_rng(seed)
    n, kinds = random.choice([6, 30]), random.choice(KINDS, 2)
    sizes = [n - 1 if random.random() < 0.1 else n for _ in range(3)]
    pairs = [
        saved(tmp_path, f"g{k}", random.choice(kinds), awkward_matrix(random, size), random)
        for k, size in enumerate(sizes)
    ]
    choices = {"directed": random.random() < 0.5, "density": 0.3, "weights": "rank", "missing": "zero"}
    choices |= {"duplicates": "max", "nodes": range(n + random.integers(-1, 2))}
    options = {key: value for key, value in choices.items() if random.random() < 0.25}
    objects, paths = map(list, zip(*pairs, strict=True))
    expected = outcome(tmp_path, **options)
    for graphs in (objects, paths, [objects[0], *paths[1:]]):
        found = outcome(graphs, **options)
        if isinstance(expected, str):
            assert found == expected
        else:
            assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("axis", [0, 2])
def test_the_graph_axis_of_a_cube_is_found_in_memory_too(tmp_path, axis):
    halves = [np.triu(matrix, 1) for matrix in np.random.default_rng(0).integers(9, size=(6, 6, 6))]
    matrices = [half + half.T for half in halves]
    np.save(tmp_path / "cube.npy", cube := np.stack(matrices, axis))
    expected = [[np.abs(a - b).sum() for a in matrices] for b in matrices]
    assert outcome(cube).tolist() == outcome(tmp_path).tolist() == expected
    np.save(tmp_path / "cube.npy", directed := np.stack(halves, axis))
    assert outcome(directed) == outcome(tmp_path) == "first or last"


def test_a_list_of_matrix_files_is_never_padded(tmp_path):
    for name, n in {"a": 6, "b": 5}.items():
        np.save(tmp_path / name, np.ones((n, n)))
    assert outcome([tmp_path / "a.npy", tmp_path / "b.npy"]) == "never padded"


def test_a_directed_file_beside_an_edge_list_is_asked_about(tmp_path):
    nx.write_graphml(graph := nx.DiGraph([("a", "b")]), declared := tmp_path / "x.graphml")
    (listed := tmp_path / "y.edges").write_text("a b\n")
    assert outcome([declared, listed]) == "does not say"
    assert distance(declared, listed, "ged", directed=True) == 0
    assert GraphDistance("ged").fit([graph]).transform(listed).tolist() == [[0]]
