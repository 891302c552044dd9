"""Both engines keep the Engine contract."""

import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import InputError
from graphdist.storage.parquet import parquet_parts

ROWS = pa.schema([("key", pa.int32()), ("value", pa.binary())])
SEEN = pa.schema([("task", pa.int32()), ("values", pa.binary())])


def keyed(engine, keys):
    batches = [
        pa.record_batch([pa.array(part, pa.int32()), [str(key).encode() for key in part]], schema=ROWS)
        for part in np.array_split(keys, 3)
    ]
    return engine.from_batches(batches, ROWS)


def received(engine, data, tasks, routes=None):
    def gather(task, batches):
        values = sorted(value for batch in batches for value in batch["value"].to_pylist())
        yield pa.record_batch([[task], [b"".join(values)]], schema=SEEN)

    table = engine.collect(engine.group(data, tasks, gather, SEEN, routes))
    return table.sort_by("task")["values"].to_pylist()


def test_group_runs_each_task_once_even_without_rows(engine):
    assert received(engine, keyed(engine, [3, 0, 3, 8, 0, 3]), 9) == [b"00", b"", b"", b"333", *[b""] * 4, b"8"]


def test_routes_copy_and_drop_rows(engine):
    assert received(engine, keyed(engine, [0, 1, 2, 1]), 3, [[0, 2], [2], []]) == [b"0", b"", b"011"]


def test_assign_sums_clips_and_drops(engine):
    schema = pa.schema([("a", pa.int32()), ("b", pa.int32()), ("text", pa.string())])
    data = engine.from_batches([pa.record_batch([[0, 1, 2, 9], [1, 0, 0, 1], list("wxyz")], schema=schema)], schema)
    tables = {"a": np.array([10, -5, 30], np.int32), "b": np.array([1, 2], np.int32)}
    added = engine.collect(engine.select(engine.assign(data, "key", tables), ["key", "text"]))
    assert added.to_pydict() == {"key": [12, 31, 32], "text": list("wyz")}
    replaced = engine.collect(engine.assign(data, "a", {"a": tables["a"]}))
    assert replaced.to_pydict() == {"a": [10, 30, 30], "b": [1, 0, 1], "text": list("wyz")}


def test_saved_parts_load_again(engine, tmp_path):
    folder = engine.store.absolute(str(tmp_path / "odd [name]"))
    kept = engine.persist(keyed(engine, [1, 0, 1]))
    saved = engine.save(kept, folder)
    engine.release(kept)
    loaded = engine.load(parquet_parts(engine.store, folder), ROWS)
    assert received(engine, engine.union([saved, loaded, engine.load([], ROWS)]), 2) == [b"00", b"1111"]


def test_an_error_of_ours_arrives_as_itself(engine):
    def refuse(batches):
        raise InputError("row 3 of 'a.csv' is [bad]")

    with pytest.raises(InputError, match=r"^row 3 of 'a.csv' is \[bad\]$"):
        engine.collect(engine.map(keyed(engine, [0, 1, 2]), refuse, ROWS))
    assert engine.collect(keyed(engine, [0, 1, 2])).num_rows == 3


def test_batches_past_the_budget_come_back_from_disk():
    engine = EmbeddedEngine()
    engine._budget.has_room = lambda: False
    assert received(engine, engine.persist(keyed(engine, [1, 0, 1, 0, 0, 1])), 2) == [b"000", b"111"]


def test_tasks_have_one_thread_of_a_blas_that_they_load_themselves():
    script = """
import pyarrow as pa, threadpoolctl
from graphdist.engines.embedded.engine import EmbeddedEngine

def threads(batches):
    import scipy.linalg
    yield pa.record_batch({"n": [library["num_threads"] for library in threadpoolctl.threadpool_info()]})

engine, rows = EmbeddedEngine(cores=2), pa.record_batch({"n": [0]})
found = engine.collect(engine.map(engine.from_batches([rows] * 2, rows.schema), threads, rows.schema))
print(set(found["n"].to_pylist()))
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "{1}\n"
