"""The DataFrame function over Spark Connect. The client is another process, which has no JVM to fall back on."""

import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import graphdist


def test_a_connect_session_gives_the_same_distances_and_errors(spark):
    port = spark.sparkContext.getConf().get("spark.connect.grpc.binding.port")
    client = subprocess.run([sys.executable, "-P", __file__, port], capture_output=True, text=True)
    assert client.returncode == 0, client.stderr[-3000:]


def check(spark):
    random, pairs = np.random.default_rng(0), list(combinations(range(12), 2))
    rows = [(f"g{k}", f"n{u}", f"n{v}", random.random()) for k in range(6) for u, v in pairs if random.random() < 0.4]
    table = pd.DataFrame(rows, columns=["graph", "source", "target", "weight"])
    edges, settings = spark.createDataFrame(table), spark.sql("SET").collect()
    assert ".connect." in type(edges).__module__
    found = graphdist.spark.pairwise_distances(edges, "frobenius").toPandas()
    matrix = graphdist.pairwise_distances(table, "frobenius", as_frame=True)
    wanted = [matrix.loc[pair] for pair in zip(found.graph_a, found.graph_b, strict=True)]
    assert len(found) == 15 and np.allclose(found.distance, wanted, 1e-5)
    with pytest.raises(graphdist.InputError, match="NaN or infinite"):
        graphdist.spark.pairwise_distances(spark.createDataFrame(table.assign(weight=np.inf)), "frobenius")
    assert spark.sql("SET").collect() == settings


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    with SparkSession.builder.remote(f"sc://127.0.0.1:{sys.argv[1]}").getOrCreate() as session:
        check(session)
