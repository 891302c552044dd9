"""Every store keeps the Store contract."""

import json
import os
import subprocess
import sys
import time

import pytest

from graphdist.errors import BusyError
from graphdist.storage import lease as leases
from graphdist.storage.lease import lease
from graphdist.storage.local_store import LocalStore
from graphdist.storage.routing import RoutingStore


@pytest.fixture(params=["local", "local-with-scheme", "s3", "spark-viewfs"])
def place(request, tmp_path):
    if request.param == "local":
        return RoutingStore(), str(tmp_path)
    if request.param == "local-with-scheme":
        return LocalStore("file:"), f"file:{tmp_path}"
    if request.param == "s3":
        return RoutingStore(), request.getfixturevalue("s3")
    from graphdist.engines.spark.hadoop_store import HadoopStore

    store = RoutingStore(HadoopStore(request.getfixturevalue("spark")).store_for)
    return store, store.absolute(request.getfixturevalue("viewfs")(tmp_path))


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


def test_a_file_is_written_in_pieces_and_read_in_parts(place):
    store, root = place
    with store.create(f"{root}/new/50% + more.gz") as file:
        file.write(b"0123")
        file.write(b"456789")
    for mapped in (False, True):
        with store.open(f"{root}/new/50% + more.gz", mapped) as file:
            assert (file.size(), file.read_at(3, 2)) == (10, b"234")


def test_patterns_match_alike(place):
    store, root = place
    for name in ("top.csv", "a/one.csv", "a/b/two.csv", "a/b/two.txt", "a/.hidden.csv", "c/day=1/part"):
        store.put(f"{root}/{name}", b"x")
    for pattern, names in {
        "**/*.csv": ["a/b/two.csv", "a/one.csv", "top.csv"],
        "*/**/t?o.*": ["a/b/two.csv", "a/b/two.txt"],
        "**/day=*": ["c/day=1"],
        "[ab]/*": ["a/b", "a/one.csv"],
        "missing/*": [],
    }.items():
        assert [entry.path for entry in store.glob(f"{root}/{pattern}")] == [f"{root}/{name}" for name in names]


def test_folder_markers_are_no_files(s3):
    store = RoutingStore()
    for name in ("a_$folder$", "a/12:30.csv"):
        store.put(f"{s3}/{name}", b"")
    assert [entry.path for entry in store.children(s3, recursive=True)] == [f"{s3}/a/12:30.csv"]


def test_a_lock_has_one_holder_at_a_time(place):
    store, root = place
    with store.lock(f"{root}/_lock"), pytest.raises(BusyError), store.lock(f"{root}/_lock"):
        pass
    with store.lock(f"{root}/_lock") as confirm:
        confirm()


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
        assert len(list(folder.glob("[!.]*"))) == 1


def test_a_lease_that_could_not_be_renewed_is_lost_for_good(tmp_path, monkeypatch):
    store, now = LocalStore(), [time.time()]
    monkeypatch.setattr(leases.time, "time", lambda: now[0])
    held = leases._Lease(store, str(tmp_path))
    for _ in range(3):
        now[0] += 200
        held.renew()
        held.confirm()
    now[0] += leases.EXPIRY_SECONDS
    held.renew()
    with pytest.raises(BusyError, match="could not be renewed"):
        held.confirm()


def test_a_holder_whose_lease_was_taken_over_stops(tmp_path):
    store, folder = LocalStore(), tmp_path / "_lock"
    with lease(store, str(folder)) as confirm_first:
        os.utime(next(folder.glob("[!.]*")), (0, 0))
        with lease(store, str(folder)) as confirm_second:
            confirm_second()
            with pytest.raises(BusyError):
                confirm_first()
