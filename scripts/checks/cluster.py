"""Runs, appends and analyzes on a standalone cluster on loopback, and compares the results with the embedded engine's.

A master, two workers and an S3 server are started and stopped here. The workers are given nothing but s3:// paths.
In the undisturbed trial they run the archive of scripts/pack-env; in the others, this Python.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pyspark
from pyarrow.fs import FileSelector

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT))

from tests.support.s3_server import BUCKET, S3Server, find_program, free_ports  # noqa: E402

SPARK = Path(pyspark.__file__).parent
MEASURE = ["--measure", "simrank"]
SPECULATION = {"spark.speculation": "true", "spark.speculation.quantile": "0.1", "spark.speculation.multiplier": "0.1"}
SPECULATION |= {"spark.speculation.minTaskRuntime": "1ms", "spark.speculation.efficiency.enabled": "false"}
SPECULATION |= {"spark.speculation.interval": "20ms", "spark.locality.wait": "0"}


def environment(host):
    return os.environ | {"SPARK_LOCAL_IP": host, "SPARK_HOME": str(SPARK), "SPARK_LOCAL_HOSTNAME": host}


def wait_until(condition, what):
    deadline = time.monotonic() + 1200
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def daemon(role, host, folder, ready, *arguments):
    command = [SPARK / "bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}", "--host", host]
    options = "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false -Dspark.deploy.maxExecutorRetries=-1"
    options += " -Dspark.worker.timeout=600"  # the machine may be busy
    own = {"SPARK_DAEMON_JAVA_OPTS": options, "SPARK_LOCAL_DIRS": str(folder), "PYTHONPATH": ""}
    folder.mkdir()
    with (folder / "log").open("w") as log:
        process = psutil.Popen(
            [*command, "--webui-port", "0", *map(str, arguments)],
            env=environment(host) | own,
            cwd=folder,
            stdout=log,
            stderr=log,
        )
    try:
        wait_until(lambda: ready in (folder / "log").read_text(), f"the {role.lower()}")
        yield process
    finally:
        kill([*process.children(recursive=True), process])


class Cluster:
    def __init__(self, folder, archive, server, stack):
        self.folder, self.archive, self.server, [port] = folder, archive, server, free_ports(1)
        self.master = f"spark://127.0.0.1:{port}"
        stack.enter_context(daemon("Master", "127.0.0.1", folder / "master", "elected leader", "--port", port))
        # Spark never speculates on the host of the first attempt, so each worker has its own loopback address.
        self.workers = {
            folder / host: stack.enter_context(
                daemon(
                    *("Worker", host, folder / host, "Successfully registered"),
                    *("--cores", 1, "--memory", "1g", "--work-dir", folder / host / "work", self.master),
                )
            )
            for host in ("127.0.0.1", "127.0.0.2")
        }
        self.settings = {
            "spark.pyspark.python": sys.executable,
            "spark.pyspark.driver.python": sys.executable,
            "spark.executorEnv.PYTHONPATH": str(ROOT),
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.executor.memory": "1g",
            "spark.executor.memoryOverhead": "1g",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
        }


class Job:
    """One spark-submit of `run` or `append`, into the run folder of a trial."""

    def __init__(self, cluster, trial, command, settings):
        self._events = Path(tempfile.mkdtemp(dir=cluster.folder))
        self._log = self._events / "log"
        settings = cluster.settings | settings | {"spark.eventLog.dir": self._events.as_uri()}
        words = [SPARK / "bin/spark-submit", "--master", cluster.master]
        if "spark.archives" in settings:
            words += ["--load-spark-defaults", "--properties-file", ROOT / "conf/spark-standalone.properties"]
        words += [word for setting in settings.items() for word in ("--conf", "=".join(setting))]
        words += [ROOT / f"jobs/{command}.py", f"s3://{BUCKET}/{command}.parquet", "--out", f"s3://{BUCKET}/{trial}"]
        with self._log.open("w") as log:
            words += MEASURE if command == "run" else []
            self.process = psutil.Popen(words, env=environment("127.0.0.1"), stdout=log, stderr=log)

    def is_running(self):
        return self.process.poll() is None

    def log(self):
        return self._log.read_text()

    def wait_for(self, line):
        wait_until(lambda: line in self.log() or not self.is_running(), line)
        assert self.is_running(), self.log()[-5000:]

    def finish(self):
        assert self.process.wait() == 0, self.log()[-5000:]
        return self

    def events(self, kind):
        lines = [line for log in self._events.glob("app-*") for line in log.read_text().splitlines()]
        return [json.loads(line) for line in lines if f'"SparkListener{kind}"' in line[:50]]

    def step_of_stage(self):
        jobs = self.events("JobStart")
        return {stage: job["Properties"]["spark.job.description"] for job in jobs for stage in job["Stage IDs"]}


def undisturbed(cluster, submit):
    settings = {"spark.archives": f"{cluster.archive}#environment", "spark.executor.cores": "1"}
    settings |= {"spark.pyspark.python": "./environment/bin/python", "spark.executorEnv.PYTHONPATH": ""}
    job = submit("run", settings).finish()
    submit("append", settings).finish()
    tasks = job.events("TaskEnd")
    shuffled = sum(task["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
    return f"the run sent {shuffled / 1e6:.2f} MB through Spark's shuffle"


def executors_killed(cluster, submit):
    """In each of Spark's stages, the first executor that starts a task is killed."""
    earlier = {log for folder in cluster.workers for log in folder.glob("work/*/*/stderr")}
    job, struck = submit("run", {}), set()
    while job.is_running():
        for folder, worker in cluster.workers.items():
            for log in set(folder.glob("work/*/*/stderr")) - earlier:
                if stages := set(re.findall(r"Running task \S+ in stage (\d+)\.0", log.read_text())) - struck:
                    kill(worker.children(recursive=True))
                    struck |= stages
        time.sleep(0.01)
    steps = job.finish().step_of_stage()
    lost = [event for event in job.events("TaskEnd") if event["Task End Reason"]["Reason"] != "Success"]
    hit = Counter(steps[event["Stage ID"]] for event in lost)
    assert hit.keys() == set(steps.values()), f"a kill hit no task: {hit}"
    submit("append", {}).finish()
    return f"kills in {len(struck)} stages; failed tasks: {dict(hit)}"


def speculation(cluster, submit):
    jobs = [submit(command, SPECULATION).finish() for command in ("run", "append")]
    count = sum(event["Task Info"]["Speculative"] for job in jobs for event in job.events("TaskStart"))
    assert count, "no task was speculated"
    return f"{count} speculative tasks"


def driver_killed(cluster, submit):
    for command in ("run", "append"):
        job = submit(command, {})
        job.wait_for("embed simrank: done")
        time.sleep(0.5)
        kill([*job.process.children(recursive=True), job.process])
        job.process.wait()
        assert "embed simrank: done before the interruption" in submit(command, {}).finish().log()
    return "the run and the append both resumed"


def server_restarted(cluster, submit):
    for command in ("run", "append"):
        job = submit(command, {})
        job.wait_for("store graphs: done" if command == "run" else "embed simrank: done")
        time.sleep(0.5)
        cluster.server.stop()
        cluster.server.start(cluster.folder / "s3")
        job.finish()
    return "the run and the append both went on"


TRIALS = {
    trial.__name__: trial for trial in (undisturbed, executors_killed, speculation, driver_killed, server_restarted)
}


def compare(files, trial):
    """Return the number of pairs, once they, the clusters and the files are as they should be."""

    def read(run, name, keys):
        return pq.read_table(f"{BUCKET}/{run}/{name}", filesystem=files).sort_by([(key, "ascending") for key in keys])

    ends = ["graph_a", "graph_b"]
    found, expected = (read(run, "distances", ends) for run in (trial, "embedded"))
    assert found.select(ends) == expected.select(ends), "pairs are lost or doubled"
    assert np.allclose(found["distance"], expected["distance"], rtol=1e-5)
    found_clusters, expected_clusters = (read(run, "clusters", ["graph"])["cluster"] for run in (trial, "embedded"))
    assert found_clusters == expected_clusters
    own, usual = (rows_by_folder(files, run) for run in (trial, "embedded"))
    assert own == usual, f"an attempt's files are left: {dict(own - usual)}; missing: {dict(usual - own)}"
    return found.num_rows


def rows_by_folder(files, run):
    """Count each folder's Parquet rows, and note every other file by its name."""
    counts = Counter()
    for file in files.get_file_info(FileSelector(f"{BUCKET}/{run}", recursive=True)):
        name = file.path.removeprefix(f"{BUCKET}/{run}/")
        if name.endswith(".parquet"):
            counts[name.rpartition("/")[0]] += pq.read_metadata(file.path, filesystem=files).num_rows
        elif file.is_file:
            counts[name] += 1
    return counts


def graphdist(*arguments):
    subprocess.run([sys.executable, "-m", "graphdist", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def prepare(folder, files):
    """Upload 100 graphs and 20 more, and have the embedded engine make the run to compare with."""
    graphdist("generate", "ds2", "--graphs", 120, "--nodes", 300, "--out", folder / "edges.parquet")
    edges = pq.read_table(folder / "edges.parquet")
    later = pc.is_in(edges["graph"], edges["graph"].unique()[::6])
    for command, rows in (("run", pc.invert(later)), ("append", later)):
        pq.write_table(edges.filter(rows), f"{BUCKET}/{command}.parquet", filesystem=files)
        flags = MEASURE if command == "run" else []
        graphdist(command, f"s3://{BUCKET}/{command}.parquet", "--out", f"s3://{BUCKET}/embedded", "--quiet", *flags)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", choices=TRIALS, help="by default, all")
    parser.add_argument("--archive", type=Path, help="from scripts/pack-env; by default it is built")
    arguments = parser.parse_args()
    trials = arguments.trials or TRIALS
    if not find_program():
        sys.exit("this check needs an S3 server")
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, server = Path(name), S3Server()
        archive = (arguments.archive or folder / "environment.tar.gz").resolve()
        if "undisturbed" in trials and not archive.exists():
            subprocess.run([ROOT / "scripts/pack-env", archive], check=True)
        os.environ.update(server.environment)
        (folder / "s3").mkdir()
        server.start(folder / "s3")
        stack.callback(server.stop)
        prepare(folder, server.client())
        cluster = Cluster(folder, archive, server, stack)
        for trial in trials:
            remark = TRIALS[trial](cluster, partial(Job, cluster, trial))
            print(f"{trial}: {compare(server.client(), trial):,} pairs match; {remark}", flush=True)


if __name__ == "__main__":
    main()
