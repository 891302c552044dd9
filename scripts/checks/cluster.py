"""Runs the packed environment on a standalone cluster on loopback, and compares it with the embedded engine.

    python scripts/checks/cluster.py [ARCHIVE]        without one, scripts/pack-env builds it

A master and two workers are started and stopped here. Input and output are on viewfs://, which Python cannot open.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pyspark

ROOT = Path(__file__).resolve().parents[2]
SPARK = Path(pyspark.__file__).parent
JOB = ["--measure", "ged", "--measure", "simrank"]
SPECULATION = {"spark.speculation": "true", "spark.speculation.quantile": "0.1", "spark.speculation.multiplier": "0.1"}
SPECULATION |= {"spark.speculation.minTaskRuntime": "1ms", "spark.speculation.efficiency.enabled": "false"}
SPECULATION |= {"spark.speculation.interval": "20ms", "spark.locality.wait": "0"}


def environment(host):
    return os.environ | {"SPARK_LOCAL_IP": host, "SPARK_HOME": str(SPARK), "SPARK_LOCAL_HOSTNAME": host}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


@contextmanager
def daemon(role, host, log, ready, *arguments):
    command = [SPARK / "bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}", "--host", host]
    with log.open("w") as output:
        process = psutil.Popen(
            [*command, "--webui-port", "0", *map(str, arguments)],
            env=environment(host) | {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"},
            stdout=output,
            stderr=output,
        )
    try:
        wait_until(lambda: ready in log.read_text(), f"the {role.lower()}")
        yield process
    finally:
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


class Cluster:
    def __init__(self, folder, archive, stack):
        self.folder, port = folder, free_port()
        self.master = f"spark://127.0.0.1:{port}"
        stack.enter_context(daemon("Master", "127.0.0.1", folder / "master.log", "elected leader", "--port", port))
        # Spark never speculates on the host of the first attempt, so each worker has its own loopback address.
        self.workers = [
            stack.enter_context(
                daemon(
                    *("Worker", host, folder / f"{host}.log", "Successfully registered"),
                    *("--cores", 1, "--memory", "1g", "--work-dir", folder / host, self.master),
                )
            )
            for host in ("127.0.0.1", "127.0.0.2")
        ]
        self.settings = {
            "spark.archives": f"{archive}#environment",
            "spark.pyspark.driver.python": sys.executable,
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.executor.cores": "1",
            "spark.executor.memory": "1g",
            "spark.executor.memoryOverhead": "1g",
            "spark.hadoop.fs.viewfs.mounttable.check.link./data": folder.as_uri(),
            "spark.eventLog.enabled": "true",
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
        }

    def submit(self, name, settings):
        (events := self.folder / f"{name}-events").mkdir()
        settings = self.settings | settings | {"spark.eventLog.dir": events.as_uri()}
        command = [SPARK / "bin/spark-submit", "--master", self.master]
        command += ["--properties-file", ROOT / "conf/spark-standalone.properties"]
        command += [word for setting in settings.items() for word in ("--conf", "=".join(setting))]
        command += [ROOT / "jobs/run.py", "viewfs://check/data/edges.parquet", "--out", f"viewfs://check/data/{name}"]
        with (self.folder / f"{name}.log").open("w") as log:
            return subprocess.Popen([*command, *JOB], env=environment("127.0.0.1"), stdout=log, stderr=log)

    def events(self, name, kind):
        lines = [line for log in (self.folder / f"{name}-events").glob("app-*") for line in log.open()]
        return [json.loads(line) for line in lines if f'"SparkListener{kind}"' in line[:50] and line.endswith("\n")]

    def kill_an_executor_in_the_join(self, name):
        wait_until(lambda: "embed simrank: done" in (self.folder / f"{name}.log").read_text(), "the embeddings")
        done = len(self.events(name, "StageCompleted"))
        # The stage after the shuffle of cells compares them, and the executor holds half of what it must fetch.
        wait_until(lambda: any(map(_shuffled_bytes, self.events(name, "StageCompleted")[done:])), "the join")
        for process in self.workers[1].children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _shuffled_bytes(event):
    counters = {counter["Name"]: counter["Value"] for counter in event["Stage Info"]["Accumulables"]}
    return int(counters.get("internal.metrics.shuffle.write.bytesWritten", 0))


def distances(out):
    return (
        pq.read_table(out / "distances").to_pandas().set_index(["measure", "graph_a", "graph_b"]).distance.sort_index()
    )


def check(cluster, name, settings):
    job = cluster.submit(name, settings)
    if name == "killed":
        cluster.kill_an_executor_in_the_join(name)
    assert job.wait() == 0, (cluster.folder / f"{name}.log").read_text()[-5000:]
    found, expected = distances(cluster.folder / name), distances(cluster.folder / "embedded")
    assert found.index.equals(expected.index) and np.allclose(found, expected, rtol=1e-5)
    assert pq.read_table(cluster.folder / name / "clusters", columns=["graph", "cluster"]).equals(
        pq.read_table(cluster.folder / "embedded/clusters", columns=["graph", "cluster"])
    )
    ends = Counter(event["Task End Reason"]["Reason"] for event in cluster.events(name, "TaskEnd"))
    speculated = sum(event["Task Info"]["Speculative"] for event in cluster.events(name, "TaskStart"))
    assert name != "killed" or ends.keys() - {"Success"}, "the kill hit no task"
    assert name != "speculative" or speculated, "no task was speculated"
    print(f"{name}: {len(found):,} pairs match; tasks {dict(ends)}, {speculated} speculative", flush=True)


def check_shuffle_estimate(cluster, name):
    predicted = json.loads((cluster.folder / name / "manifest.json").read_text())["batches"][0]["shuffle_bytes"]
    stages = [event for event in cluster.events(name, "StageCompleted") if _shuffled_bytes(event)]
    for stage, expected in predicted.items():
        described = {
            number
            for job in cluster.events(name, "JobStart")
            if job["Properties"].get("spark.job.description") == stage
            for number in job["Stage IDs"]
        }
        measured = sum(_shuffled_bytes(event) for event in stages if event["Stage Info"]["Stage ID"] in described)
        print(f"{stage}: shuffle predicted {expected / 1e6:.1f} MB, measured {measured / 1e6:.1f} MB")
        assert 0.7 < expected / measured < 1.4


def main():
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        archive = Path(sys.argv[1]).resolve() if sys.argv[1:] else folder / "environment.tar.gz"
        if not archive.exists():
            subprocess.run([ROOT / "scripts/pack-env", archive], check=True)
        edges = folder / "edges.parquet"
        subprocess.run(
            ["graphdist", "generate", "ds2", "--graphs", "400", "--nodes", "400", "--out", edges], check=True
        )
        subprocess.run(["graphdist", "run", edges, "--out", folder / "embedded", *JOB, "--quiet"], check=True)
        cluster = Cluster(folder, archive, stack)
        check(cluster, "plain", {})
        check_shuffle_estimate(cluster, "plain")
        check(cluster, "killed", {})
        check(cluster, "speculative", SPECULATION)


if __name__ == "__main__":
    main()
