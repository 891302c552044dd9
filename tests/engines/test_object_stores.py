"""Whole commands on S3 give what they give on a local disk."""

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import graphdist
from graphdist.engines import local_scan
from graphdist.readers.files import Source
from graphdist.readers.scan import Scan
from graphdist.runs.publishing import Writer
from graphdist.storage.routing import RoutingStore


def edges(graphs):
    random = np.random.default_rng(graphs[0])
    ends = np.sort(random.integers(15, size=(2, 30 * len(graphs))), axis=0)
    return pa.table([np.repeat(graphs, 30), *ends], ["graph", "source", "target"])


@pytest.mark.parametrize("master", [None, "local[2]"], ids=["embedded", "spark"])
def test_a_run_on_s3_takes_an_append_and_opens(cli, s3, tmp_path, request, master):
    store, flags = RoutingStore(), []
    if master:
        request.getfixturevalue("spark")
        flags = ["--master", master]
    csv.write_csv(edges(range(8)), tmp_path / "12:30.csv")
    pq.write_table(edges(range(8, 11)), tmp_path / "more.parquet")
    store.put(f"{s3}/in/12:30.csv", (tmp_path / "12:30.csv").read_bytes())
    cli("run", f"{s3}/in/*.csv", "--out", f"{s3}/out/", "--measure", "deltacon", "--no-analysis", *flags)
    cli("append", tmp_path / "more.parquet", "--out", f"{s3}/out", *flags)
    cli("run", tmp_path / "12:30.csv", tmp_path / "more.parquet", "--out", tmp_path / "out", "--measure", "deltacon")
    assert_allclose(graphdist.open(f"{s3}/out").matrix(), graphdist.open(tmp_path / "out").matrix(), rtol=1e-5)
    assert not {"_work", "_exchange"} & {entry.path.rpartition("/")[2] for entry in store.children(f"{s3}/out")}


def test_tasks_read_parts_of_large_files_on_s3(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(local_scan, "BLOCK_BYTES", 500)
    monkeypatch.setattr(local_scan, "_LEAST_PARTITION_BYTES", 1)
    table = edges(range(10))
    csv.write_csv(table, tmp_path / "lines")
    pq.write_table(table, tmp_path / "parquet", row_group_size=50)
    read = {}
    for kind in ("lines", "parquet"):
        RoutingStore().put(f"{s3}/{kind}", content := (tmp_path / kind).read_bytes())
        partitions = local_scan.scan_partitions(Scan(kind, {0: Source(f"{s3}/{kind}", len(content))}), cores=1)
        assert len(partitions) > 2
        read[kind] = pa.Table.from_batches(batch for partition in partitions for batch in partition())
    assert b"".join(read["lines"]["content"].to_pylist()) == (tmp_path / "lines").read_bytes()
    assert read["parquet"].select(table.column_names) == table


def test_a_first_run_that_failed_resumes(cli, s3, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("the server has gone")

    pq.write_table(edges(range(4)), tmp_path / "edges.parquet")
    command = ["run", tmp_path / "edges.parquet", "--out", s3, "--measure", "ged", "--no-analysis"]
    with monkeypatch.context() as failing:
        failing.setattr(Writer, "publish", fail)
        cli(*command, code=1)
    assert "done before the interruption" in cli(*command).err


def test_a_missing_bucket_is_named(cli, s3, tmp_path):
    assert "s3://absent/edges.csv" in cli("run", "s3://absent/edges.csv", "--out", tmp_path / "out", code=2).err
