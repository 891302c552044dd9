"""What is particular to Spark: where the bytes go, failed attempts, and the files that need Hadoop."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphdist.errors import GraphdistError
from graphdist.readers.files import list_sources
from graphdist.readers.scan import Scan

ROWS = pa.schema([("key", pa.int32()), ("value", pa.binary())])


@pytest.fixture
def job(spark):
    from graphdist.engines.spark.job import SparkJobEngine

    return SparkJobEngine(spark)


def bulky(job, size=1 << 20):
    return job.from_batches([pa.record_batch([[key], [bytes([key]) * size]], schema=ROWS) for key in (0, 1)], ROWS)


def files_below(store, folder):
    return [entry.path.removeprefix(folder) for entry in store.children(folder, recursive=True)]


def shuffled_bytes(spark):
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    return context.statusStore().executorList(True).head().totalShuffleWrite()


@pytest.mark.parametrize("on_s3", [True, False])
def test_bytes_go_through_the_shuffle_only_if_tasks_share_no_folder(job, spark, s3, viewfs, tmp_path, on_s3):
    job._exchange = None  # as on a cluster
    folder, before = s3 if on_s3 else viewfs(tmp_path / "exchange"), shuffled_bytes(spark)
    job.store.put(f"{folder}/left-by-a-killed-job", b"x")
    with job.workspace(folder):
        kept = job.persist(bulky(job))
        rows = job.collect(job.group(kept, 2, lambda _, batches: batches, ROWS, [[0, 1], [1]]))
    job.release(kept)
    assert sorted(rows["value"].to_pylist()) == [bytes([key]) * (1 << 20) for key in (0, 0, 1)]
    assert shuffled_bytes(spark) - before == pytest.approx(0 if on_s3 else 3 << 20, abs=20_000)
    assert job.store.stat(folder) is None


def test_an_attempt_that_fails_after_writing_leaves_no_rows_and_no_files(job, tmp_path):
    def failing_once(name):
        def fail(batches):
            yield from batches
            if not (tmp_path / name).exists():
                (tmp_path / name).touch()
                raise RuntimeError("the attempt fails")

        return fail

    with job.workspace(str(tmp_path / "run/exchange")):
        sent = job.map(bulky(job, 17 << 20), failing_once("sender"), ROWS)
        job.save(job.group(sent, 1, lambda _, batches: failing_once("saver")(batches), ROWS), str(tmp_path / "run/a"))
    assert (tmp_path / "sender").exists() and (tmp_path / "saver").exists()
    assert sorted(pq.read_table(tmp_path / "run/a")["key"].to_pylist()) == [0, 1]
    assert files_below(job.store, str(tmp_path / "run")) == ["/a/part-00000.parquet"]
    assert not os.listdir(job._exchange)


def test_a_failure_of_a_tasks_file_system_is_one_line(job):
    def fill(batches):
        raise OSError(28, "No space left on device")

    with pytest.raises(GraphdistError, match=r"^Spark failed: OSError: \[Errno 28\] No space left on device$"):
        job.collect(job.map(bulky(job, 1), fill, ROWS))


def scanned(job, kind, pattern, fn, schema):
    sources, _ = list_sources(job.store, [pattern], [])
    return job.collect(job.map(job.scan(Scan(kind, dict(enumerate(sources)))), fn, schema))


def test_hadoop_files_too_large_for_the_heap_arrive_whole(job, viewfs, tmp_path):
    contents = {"a/same.npy": os.urandom(5000), "b/same.npy": os.urandom(5000), "small.npy": b"small"}
    for name, content in contents.items():
        job.store.put(str(tmp_path / name), content)
    job._task_heap = 1000
    rows = scanned(job, "bytes", viewfs(tmp_path) + "/**/*.npy", iter, Scan("bytes", {}).schema)
    assert rows.sort_by("_file")["content"].to_pylist() == list(contents.values())
    assert len(job.spark.sparkContext.listFiles) >= 2


def test_hadoop_parquet_keeps_its_times(job, viewfs, tmp_path):
    units = {"nano": pa.timestamp("ns"), "micro": pa.timestamp("us", "UTC")}
    table = pa.table(
        {name: pa.array(np.array([1_700_000_000_000_000_001 // 1000]), kind) for name, kind in units.items()}
    )
    pq.write_table(table, tmp_path / "events.parquet")

    def without_casting(batches):
        for batch in batches:
            assert batch.schema.types[1:] == list(units.values())
            yield batch.select(list(units))

    assert scanned(job, "parquet", viewfs(tmp_path), without_casting, table.schema) == table


def test_a_colon_in_a_name_does_not_break_a_pattern_on_hadoop(job, viewfs, tmp_path):
    for name in ("12:30.csv", "12:30.txt", "other.csv"):
        (tmp_path / name).write_text("a,b\n")
    sources, _ = list_sources(job.store, [viewfs(tmp_path) + "/*.csv"], [])
    assert [source.path.rpartition("/")[2] for source in sources] == ["12:30.csv", "other.csv"]


def has_java(process):
    with suppress(psutil.NoSuchProcess):
        return any("SparkSubmit" in " ".join(child.cmdline()) for child in process.children(recursive=True))


@pytest.mark.parametrize("moment", ["as Java starts", "in a task"])
def test_ctrl_c_gives_one_line_and_leaves_no_process(tmp_path, moment):
    np.save(tmp_path / "graphs.npy", np.random.default_rng(0).random((1000, 150, 150)))
    code = "import signal; signal.signal(2, signal.default_int_handler); import graphdist.__main__"
    flags = ["--out", tmp_path / "out", "--master", "local[2]", "--measure", "geodesic"]
    # Spark's variables in this process are those of the suite's own session.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK")}
    command = [sys.executable, "-c", code, "run", tmp_path / "graphs.npy", *flags]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, env=environment) as process:
        while not has_java(process):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        if moment == "in a task":
            assert any("store graphs: done" in line for line in process.stderr)
            time.sleep(3)
        os.killpg(process.pid, signal.SIGINT)
        # The pipe closes only once Java and its workers have ended too.
        try:
            _, said = process.communicate(timeout=60)
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    assert (process.returncode, said.strip().splitlines()[-1]) == (130, "error: interrupted; the same command resumes")
    assert "Traceback" not in said and len(said.splitlines()) < 10
