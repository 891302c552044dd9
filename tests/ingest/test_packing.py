"""Small graphs are packed many at a time, with the same result as one at a time."""

import numpy as np
import pandas as pd
import pytest

from graphdist.errors import InputError
from graphdist.ingest import packer
from tests.support.reading import collect, edges_of, write


@pytest.mark.parametrize("nodes", [8, 70_000])
@pytest.mark.parametrize(
    "options",
    [
        {"directed": True},
        {"directed": False, "threshold": 2.0},
        {"directed": False, "self_loops": "drop", "weights": "log"},
    ],
)
def test_together_equals_one_at_a_time(tmp_path, monkeypatch, nodes, options):
    random = np.random.default_rng(0)
    ids = np.r_[np.arange(7), nodes - 1]
    columns = {"graph": random.integers(90, size=400), "weight": random.choice([1, 1, 1, 0, -2.5, 3], 400)}
    table = pd.DataFrame(columns | {end: random.choice(ids, 400) for end in ("source", "target")})
    (tmp_path / "in").mkdir()
    table[:300].to_parquet(tmp_path / "in" / "a.parquet", index=False)
    table[300:].drop(columns="weight").to_parquet(tmp_path / "in" / "b.parquet", index=False)
    write(tmp_path, {"nodes.txt": "\n".join(map(str, range(nodes)))})
    options = options | {"duplicates": "sum", "nodes": str(tmp_path / "nodes.txt")}
    monkeypatch.setattr(packer, "_ROWS_TOGETHER", 100)
    together = collect(tmp_path / "in", **options)
    monkeypatch.setattr(packer, "LEAST_DENSE_EDGES", 0)
    singly = collect(tmp_path / "in", **options)
    assert together.graphs.equals(singly.graphs) and together.repeats == singly.repeats > 0
    assert edges_of(together) == edges_of(singly)
    assert any(together.graphs["silent"].to_pylist())


def test_direction_is_doubted_within_a_graph_and_not_between_graphs(tmp_path):
    rows = "graph,source,target\nboth,a,b\nboth,b,a\none,a,b\n"
    assert collect(write(tmp_path, {"e.csv": rows})).graphs["edges"].to_pylist() == [1, 1]
    with pytest.raises(InputError, match="graph odd: it has a→b in both directions"):
        collect(write(tmp_path, {"e.csv": rows + "odd,a,b\nodd,b,a\nodd,b,c\n"}))


def test_a_graph_records_the_nodes_that_it_names_without_an_edge(tmp_path):
    frame = pd.DataFrame(np.eye(4, k=1) * [0, 2, 0, 0], list("abcd"), list("abcd"))
    collection = collect(write(tmp_path, {"g.csv": frame.to_csv(), "h.edges": "a e 1\na b 0\n"}))
    assert [np.frombuffer(own, np.int32).tolist() for own in collection.graphs["silent"].to_pylist()] == [[2, 3], [1]]
