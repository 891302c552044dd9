"""Many ids are handled without one large hash table, with the same results."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

from graphdist.graphs import ids as id_arrays
from graphdist.graphs.ids import IdIndex, IdList, distinct_ids, id_positions


@pytest.mark.parametrize("spelling", ["{}", "{:03d}", "node {}", "1000000000{}"])
def test_many_ids_agree_with_a_dict(monkeypatch, spelling):
    monkeypatch.setattr(id_arrays, "_HASHED_IDS", 16)
    random = np.random.default_rng(0)
    parts = [[*map(spelling.format, random.integers(300, size=90)), None] for _ in range(3)]
    index = distinct_ids([pa.array(["x", *part]).slice(1) for part in parts[:2]])
    assert sorted(index.to_pylist()) == sorted({*parts[0], *parts[1]} - {None})
    places = {name: place for place, name in enumerate(index.to_pylist())}
    for asked in (parts[2], ["07", "7", "999"], []):
        assert id_positions(pa.array(asked, pa.string()), index).tolist() == [places.get(name, -1) for name in asked]


def test_an_id_list_reads_as_a_list():
    ids = pickle.loads(pickle.dumps(IdList(pa.array(["a", "b", "c"]))))
    assert (ids, ids[1:], ids[-1], ids.index("b")) == (["a", "b", "c"], ["b", "c"], "c", 1)
    assert pa.array(ids[:2], pa.string()).to_pylist() == ["a", "b"]


@pytest.mark.parametrize("size", [10, 10_000])
def test_an_index_finds_ids_however_many_it_has(size):
    index = pickle.loads(pickle.dumps(IdIndex(pa.array([f"g{number}" for number in range(size)]))))
    assert index.find(pa.array(["g7", "other", None, "g0"])) == pa.array([7, None, None, 0], pa.int32())
