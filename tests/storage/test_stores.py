"""The local and the Hadoop store keep the Store contract."""

import json
import os
import subprocess
import sys

import pytest

from graphdist.errors import BusyError
from graphdist.storage.lease import lease
from graphdist.storage.local_store import LocalStore


@pytest.fixture(params=["local", "spark-file", "spark-viewfs"])
def place(request, tmp_path):
    if request.param == "local":
        return LocalStore(), str(tmp_path)
    from graphdist.engines.spark.hadoop_store import HadoopStore

    store = HadoopStore(request.getfixturevalue("spark"))
    path = request.getfixturevalue("viewfs")(tmp_path) if request.param == "spark-viewfs" else str(tmp_path)
    return store, store.absolute(path)


def test_files_are_written_listed_read_moved_and_deleted(place):
    store, root = place
    store.put(f"{root}/a/b c.txt", b"old")
    store.put(f"{root}/a/b c.txt", b"content")
    store.put(f"{root}/a/_deep/d.txt", b"")
    assert [(entry.path, entry.size) for entry in store.children(root, recursive=True)] == [
        (f"{root}/a/_deep/d.txt", 0),
        (f"{root}/a/b c.txt", 7),
    ]
    assert [entry.path for entry in store.glob(f"{root}/*/*.txt")] == [f"{root}/a/b c.txt"]
    assert [store.read(f"{root}/a/b c.txt", size) for size in (3, 99, -1)] == [b"con", b"content", b"content"]
    store.move(f"{root}/a", f"{root}/x/y")
    with store.fetch(f"{root}/x/y/b c.txt") as local:
        assert local.read_bytes() == b"content"
    with pytest.raises(FileExistsError):
        store.move(f"{root}/x/y/_deep", f"{root}/x")
    with pytest.raises(OSError, match="missing"):
        store.read(f"{root}/missing", 1)
    store.delete(f"{root}/x")
    assert store.stat(f"{root}/x") is None


def test_a_lock_has_one_holder_at_a_time(place):
    store, root = place
    with store.lock(f"{root}/_lock"), pytest.raises(BusyError), store.lock(f"{root}/_lock"):
        pass
    with store.lock(f"{root}/_lock"):
        pass


def test_a_lease_outlives_neither_its_process_nor_its_term(tmp_path):
    store, folder = LocalStore(), tmp_path / "_lock"
    script = "import os, sys; from graphdist.storage import lease, local_store\n"
    script += "with lease.lease(local_store.LocalStore(), sys.argv[1]): os._exit(0)"
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    elsewhere = folder / "other-0"
    elsewhere.write_text(json.dumps({"host": "another host", "pid": 1}))
    with pytest.raises(BusyError), lease(store, str(folder)):
        pass
    os.utime(elsewhere, (0, 0))
    with lease(store, str(folder)):
        assert len(os.listdir(folder)) == 1
