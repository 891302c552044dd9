"""One side of a cell of the grid: the quickest plain script for a form of input, or graphdist on Python objects.

    plain.py SIDE FORM MEASURE[,MEASURE...] INPUT OUT.npy

SIDE is `float32`, `float64` (NumPy's own `corrcoef`) or `graphdist`. The script checks nothing. For objects it prints
the seconds of the first call, with the objects built and the libraries imported beforehand.
"""

import os
import sys
import time

import numpy as np

sys.path.append(os.path.dirname(__file__))
sys.path.append(os.path.dirname(os.path.dirname(__file__)))
import baseline
import forms


def matrices(form, source):
    """Return the number of matrices, and the matrices one at a time."""
    if form in ("array", "stack"):
        stack = source if form == "array" else np.load(source, mmap_mode="r")
        return len(stack), iter(stack)
    paths = [f"{source}/{name}" for name in sorted(os.listdir(source))]
    if form == "mat":
        from scipy.io import loadmat

        return len(paths), (loadmat(path, spmatrix=False)["fc"] for path in paths)
    return len(paths), map(np.loadtxt if form == "text" else np.load, paths)


def correlation(rows):
    rows -= rows.mean(axis=1, keepdims=True)
    products = rows @ rows.T
    lengths = np.sqrt(products.diagonal())
    return 1 - products / lengths / lengths[:, None]


def edge_distances(table, measure):
    if measure != "correlation":
        return baseline.distances(measure, table)
    rows = np.zeros((table.count, table.n * (table.n - 1) // 2), np.float32)
    for row, (sources, targets, weights) in zip(rows, table, strict=True):
        high = np.maximum(sources, targets)
        row[high * (high - 1) // 2 + np.minimum(sources, targets)] = weights
    return correlation(rows)


def matrix_distances(form, source, measures, precision):
    count, each = matrices(form, source)
    rows = affinities = strengths = None
    for number, matrix in enumerate(each):
        if rows is None:
            n, upper = len(matrix), ~np.tri(len(matrix), dtype=bool)
            rows = np.empty((count, n * (n - 1) // 2), np.float64 if "ged" in measures else precision)
            affinities, strengths = np.empty((count, 2, n, n), precision), np.empty((count, 2, n))
        rows[number] = matrix[upper]
        for sign, signed in enumerate((matrix, -matrix) if {"deltacon", "sfe"} & set(measures) else ()):
            part = np.maximum(signed, 0)
            np.fill_diagonal(part, 0)
            strengths[number, sign] = part.sum(axis=1)
            if "deltacon" in measures:
                affinities[number, sign] = baseline.deltacon(part) - np.identity(n)
    for measure in measures:
        if measure == "correlation" and precision == "float64":
            yield 1 - np.corrcoef(rows)
        elif measure == "correlation":
            yield correlation(rows)
        elif measure == "frobenius":
            yield np.sqrt(2 * baseline.gram_gaps(rows))
        elif measure == "deltacon":
            yield baseline.compare(affinities, "frobenius")
        else:
            from scipy.spatial.distance import pdist, squareform

            # In an undirected graph, a node's in-strength equals its out-strength.
            scale, values = (2, rows) if measure == "ged" else (2**0.5, strengths.reshape(count, -1))
            yield scale * squareform(pdist(values, "cityblock"))


def edges(form, source):
    if form in ("edges", "csv", "parquet"):
        return baseline.Edges.read(source)
    if form == "dataframe":
        graphs, *columns = (source[name].to_numpy() for name in ("graph", "source", "target", "weight"))
        return baseline.Edges(np.searchsorted(graphs, np.arange(graphs[-1] + 2)), *columns)
    if form == "log":
        from pyarrow.csv import read_csv

        times, sources, targets = (column.to_numpy() for column in read_csv(source).columns)
        n, windows = targets.max() + 1, times // forms.WINDOW_SECONDS - times[0] // forms.WINDOW_SECONDS
        keys, counts = np.unique((windows * n + sources) * n + targets, return_counts=True)
        starts = np.searchsorted(keys, np.arange(windows[-1] + 2) * n * n)
        return baseline.Edges(starts, keys // n % n, keys % n, counts.astype(float))
    if form == "sparse":
        from scipy.sparse import triu

        graphs = [(*half.coords, half.data) for half in map(triu, source)]
    else:
        if form == "graphml":
            from networkx import read_graphml

            paths = [f"{source}/{name}" for name in sorted(os.listdir(source))]
            source = (read_graphml(path, int) for path in paths)
        graphs = [np.fromiter(graph.edges(data="weight"), "i4,i4,f8") for graph in source]
        graphs = [(rows["f0"], rows["f1"], rows["f2"]) for rows in graphs]
    starts = np.cumsum([0, *(len(graph[0]) for graph in graphs)])
    return baseline.Edges(starts, *map(np.concatenate, zip(*graphs, strict=True)))


def main(side, form, measures, path, out):
    source, measures = forms.as_objects(form, path) if form in forms.OBJECTS else path, measures.split(",")
    if side == "graphdist":
        from graphdist import pairwise_distances
    began = time.perf_counter()
    if side == "graphdist":
        results = [pairwise_distances(source, measure) for measure in measures]
    elif form in forms.MATRIX_FORMS:
        results = list(matrix_distances(form, source, measures, side))
    else:
        table = edges(form, source)
        results = [edge_distances(table, measure) for measure in measures]
    print(time.perf_counter() - began)
    np.save(out, results)


if __name__ == "__main__":
    main(*sys.argv[1:])
