"""Seeded collections in each form that users have them in, as files and as Python objects."""

import shutil
from itertools import islice
from pathlib import Path

import numpy as np

# Correlation matrices come in the first forms, and sparse weighted graphs in the others.
MATRIX_FORMS = ("text", "npy", "stack", "mat", "array")
EDGE_FORMS = ("graphml", "edges", "csv", "parquet", "log", "sparse", "networkx", "dataframe")
# Each of these objects is built from the files of another form.
OBJECTS = {"array": "stack", "sparse": "parquet", "networkx": "parquet", "dataframe": "parquet"}
WINDOW_SECONDS = 3600
_SUFFIXES = {"stack": ".npy", "csv": ".csv", "parquet": ".parquet", "log": ".csv"}


def make(form, count, n, folder):
    """Write a collection unless it is there, and return its path."""
    form = OBJECTS.get(form, form)
    path = Path(folder, f"{form}-{count}x{n}{_SUFFIXES.get(form, '')}")
    if not path.exists():
        partial, random = path.with_name(f"partial-{path.name}"), np.random.default_rng(count * n)
        shutil.rmtree(partial, ignore_errors=True)
        if form not in _SUFFIXES:
            partial.mkdir()
        (_write_matrices if form in MATRIX_FORMS else _write_edges)(form, count, n, random, partial)
        partial.rename(path)
    return path


def as_objects(form, path):
    if form == "array":
        return np.load(path)
    import networkx as nx
    import pandas as pd
    from scipy.sparse import csr_array

    table = pd.read_parquet(path)
    if form == "dataframe":
        return table
    n, graphs = table["target"].max() + 1, [rows for _, rows in table.groupby("graph")]
    if form == "networkx":
        return [nx.from_pandas_edgelist(rows, edge_attr="weight") for rows in graphs]
    halves = (csr_array((rows["weight"], (rows["source"], rows["target"])), (n, n)) for rows in graphs)
    return [half + half.T for half in halves]


def _write_matrices(form, count, n, random, path):
    from scipy.io import savemat

    shared = random.normal(size=(n, 8))
    stack = np.lib.format.open_memmap(path, "w+", np.float64, (count, n, n)) if form == "stack" else None
    for number in range(count):
        loadings = shared + 0.5 * random.normal(size=(n, 8))
        matrix = np.corrcoef(loadings @ random.normal(size=(8, 60)) + 3 * random.normal(size=(n, 60)))
        if form == "stack":
            stack[number] = matrix
        elif form == "text":
            np.savetxt(path / f"{number:06d}.txt", matrix, "%.6f")
        elif form == "npy":
            np.save(path / f"{number:06d}.npy", matrix)
        else:
            savemat(path / f"{number:06d}.mat", {"fc": matrix}, do_compression=True)


def _write_edges(form, count, n, random, path):
    import pyarrow as pa
    import shapes
    from pyarrow import csv

    graphs = ((*ends, weights.round(3) + 0.001) for *ends, weights in islice(shapes.weighted(random, n), count))
    if form in ("csv", "parquet"):
        shapes.write(form, graphs, path)
    elif form == "edges":
        plain = csv.WriteOptions(include_header=False, delimiter=" ")
        for number, edges in enumerate(graphs):
            csv.write_csv(pa.table(list(edges), ["source", "target", "weight"]), path / f"{number:06d}.txt", plain)
    elif form == "graphml":
        import networkx as nx

        for number, edges in enumerate(graphs):
            graph = nx.Graph()
            graph.add_weighted_edges_from(zip(*(column.tolist() for column in edges), strict=True))
            nx.write_graphml(graph, path / f"{number:06d}.graphml")
    else:
        parts = []
        for number, (sources, targets, weights) in enumerate(graphs):
            events = random.permutation(np.repeat(np.arange(len(sources)), np.ceil(weights).astype(int)))
            times = 1_699_999_200 + number * WINDOW_SECONDS + np.sort(random.integers(WINDOW_SECONDS, size=len(events)))
            parts.append(pa.table({"time": times, "source": sources[events], "target": targets[events]}))
        csv.write_csv(pa.concat_tables(parts), path)
