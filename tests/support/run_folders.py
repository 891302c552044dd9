"""Writing small collections, and reading a run folder as users do, with no help from the package."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def random_graphs(count, n=12, seed=0, first=0, signed=False):
    """Weighted graphs by id, as lists of edges. A path through all nodes gives each the same node set."""
    random = np.random.default_rng(seed)
    graphs = {}
    for number in range(first, first + count):
        pairs = [(u, v) for u in range(n) for v in range(u) if v == u - 1 or random.random() < 0.3]
        weights = random.integers(1, 9, len(pairs)) * random.choice([-1, 1] if signed else [1], len(pairs))
        graphs[f"g{number}"] = [(f"n{u}", f"n{v}", float(w)) for (u, v), w in zip(pairs, weights, strict=True)]
    return graphs


def write_table(path, graphs):
    rows = [(graph, *edge) for graph, edges in graphs.items() for edge in edges]
    pq.write_table(pa.table(list(zip(*rows, strict=True)), ["graph", "source", "target", "weight"]), path)
    return path


def measure_flags(*specs):
    return [word for spec in specs for word in ("--measure", spec)]


def stored_pairs(folder):
    """Distances by (measure, graph, graph), insisting that no pair is there twice."""
    rows = pq.read_table(folder / "distances").to_pylist()
    pairs = {(row["measure"], *sorted([row["graph_a"], row["graph_b"]])): row["distance"] for row in rows}
    assert len(pairs) == len(rows)
    return pairs


def assert_same_pairs(found, expected):
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[key] for key in expected], list(expected.values()), rtol=2e-5, atol=1e-6)


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def contents(folder):
    """Every file's bytes, but for the lock's."""
    files = (path for path in folder.rglob("*") if path.is_file() and "_lock" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
