"""graphdist.spark.pairwise_distances over Spark Connect, on a server of its own on loopback. Needs pyspark[connect]."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

import graphdist

_SERVER = """
import json, sys
from pyspark import SparkConf, SparkContext
with SparkContext("local[2]", "connect server", conf=SparkConf().setAll(json.loads(sys.argv[1]).items())):
    print("ready", flush=True)
    sys.stdin.read()
"""


@contextmanager
def connected():
    """The server is another process, so that this one has no JVM to fall back on."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
    }
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, "-c", _SERVER, json.dumps(settings)]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        if b"ready\n" not in server.stdout:
            sys.exit("the Connect server did not start")
        with SparkSession.builder.remote(f"sc://127.0.0.1:{port}").getOrCreate() as spark:
            yield spark


def random_edges():
    random, pairs = np.random.default_rng(0), list(combinations(range(30), 2))
    rows = [
        (f"g{graph}", f"n{u}", f"n{v}", random.normal())
        for graph in range(8)
        for u, v in pairs
        if random.random() < 0.2
    ]
    return pd.DataFrame(rows, columns=["graph", "source", "target", "weight"])


def refusal(edges, measure):
    try:
        graphdist.spark.pairwise_distances(edges, measure)
    except graphdist.InputError as error:
        return str(error)
    return ""


def check(spark):
    table = random_edges()
    edges, before = spark.createDataFrame(table), spark.sql("SET").collect()
    graphdist.register_measure("two-hop", graphdist.custom_measure(lambda a: a @ a, "l1"))
    specs = ["deltacon", "jaccard", "refex", "two-hop"]
    found, checks = graphdist.spark.pairwise_distances(edges, specs).toPandas(), {}
    for spec in specs:
        rows, matrix = found[found.measure == spec], graphdist.pairwise_distances(table, spec, as_frame=True)
        wanted = [matrix.loc[pair] for pair in zip(rows.graph_a, rows.graph_b, strict=True)]
        checks[f"{spec} agrees with the run in process"] = len(rows) == 28 and np.allclose(rows.distance, wanted, 1e-5)
    checks["an executor's error arrives as itself"] = "too large for a node" in refusal(edges, "deltacon:epsilon=0.5")
    checks["the settings are as they were"] = spark.sql("SET").collect() == before
    checks["the session is a Connect one"] = ".connect." in type(edges).__module__
    for name, passed in checks.items():
        print("ok  " if passed else "MISS", name)
    return not all(checks.values())


if __name__ == "__main__":
    with connected() as session:
        missed = check(session)
    sys.exit(missed)
