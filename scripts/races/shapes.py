"""Seeded collections for the races and checks. A shape is named KIND-GRAPHSxNODES, such as directed-500x500."""

import subprocess
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq


def random_pairs(random, n, count, directed=False, chances=None):
    sources, targets = (random.choice(n, count, p=chances) for _ in range(2))
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    return np.divmod(np.unique((sources * n + targets)[sources != targets]), n)


def uniform(random, n):
    while True:
        yield random_pairs(random, n, n * n // 20)


def directed(random, n):
    while True:
        yield random_pairs(random, n, n * n // 20, directed=True)


def weighted(random, n):
    for sources, targets in uniform(random, n):
        yield sources, targets, random.lognormal(size=len(sources))


def dense(random, n):
    sources, targets = np.triu_indices(n, 1)
    shared = random.random(len(sources))
    while True:
        yield sources, targets, shared + random.random(len(sources))


def powerlaw(random, n):
    """Five edges a node, with degrees that fall off as k^-2.5."""
    chances = np.arange(1, n + 1) ** (-1 / 1.5)
    while True:
        yield random_pairs(random, n, 5 * n, chances=chances / chances.sum())


def sparse(random, n):
    while True:
        yield random_pairs(random, n, 5 * n)


def nearcopies(random, n):
    """One graph, less five of its edges each time."""
    edges = next(uniform(random, n))
    while True:
        dropped = random.choice(len(edges[0]), 5)
        yield tuple(np.delete(end, dropped) for end in edges)


KINDS = {kind.__name__: kind for kind in (uniform, directed, weighted, dense, powerlaw, sparse, nearcopies)}


def make(shape, folder):
    """Write a shape unless it is there, and give its path and the flags that reading it needs.

    Besides KINDS there are `ds2`, the paper's second set scaled, and `csv` and `files`, uniform graphs in those forms.
    """
    kind, size = shape.split("-")
    count, n = map(int, size.split("x"))
    path = Path(folder, shape + {"csv": ".csv", "files": ""}.get(kind, ".parquet"))
    if not path.exists():
        partial = path.with_name(f"partial-{path.name}")
        if kind == "ds2":
            size = ["--graphs", str(count), "--nodes", str(n)]
            subprocess.run(["graphdist", "generate", "ds2", *size, "--out", partial], check=True, capture_output=True)
            # The baseline reads every column that there is, and has no use for labels.
            pq.write_table(pq.read_table(partial, columns=["graph", "source", "target"]), partial)
        else:
            write(kind, islice(KINDS.get(kind, uniform)(np.random.default_rng(count * n), n), count), partial)
        partial.rename(path)
    return path, ["--directed"] if kind == "directed" else []


def miniature(shape):
    """A quick shape that takes the same code as this one."""
    kind, size = shape.split("-")
    return f"{kind}-4x{min(int(size.split('x')[1]), 3000)}"


def write(kind, graphs, path):
    if kind == "files":
        path.mkdir()
        plain = csv.WriteOptions(include_header=False, delimiter=" ")
        for number, edges in enumerate(graphs):
            csv.write_csv(pa.table(list(edges), ["source", "target"]), path / f"{number:06d}.txt", plain)
        return
    columns = [np.concatenate(column) for column in zip(*(_rows(*graph) for graph in enumerate(graphs)), strict=True)]
    table = pa.table(columns, ["graph", "source", "target", "weight"][: len(columns)])
    (csv.write_csv if kind == "csv" else pq.write_table)(table, path)


def _rows(number, edges):
    sources, targets, *weights = edges
    return np.full(len(sources), number, np.int32), sources.astype(np.int32), targets.astype(np.int32), *weights
