"""The job on Spark against the usual Spark code: a crossJoin, and a UDF for each pair. Start-up is left out of both.

The usual code is given every chance: it embeds each graph once, ships float32 bytes, and broadcasts one side.
"""

import os
import sys
import time

import numpy as np
import shapes
import stopwatch
from pyspark.sql import functions as F

from graphdist.engines.spark.job import SparkJobEngine
from graphdist.engines.spark.session import start_session
from graphdist.workflows.writing.run import run

NODES = 200


def cross_join(spark, path, out):
    from baseline import deltacon

    @F.udf("binary")
    def embed(sources, targets):
        adjacency = np.zeros((NODES, NODES))
        adjacency[sources, targets] = adjacency[targets, sources] = 1
        return deltacon(adjacency).astype(np.float32).tobytes()

    @F.udf("double")
    def distance(first, second):
        return float(np.linalg.norm(np.frombuffer(first, np.float32) - np.frombuffer(second, np.float32)))

    graphs = spark.read.parquet(str(path)).repartition(4, "graph").groupBy("graph")
    embedded = graphs.agg(embed(F.collect_list("source"), F.collect_list("target")).alias("matrix")).cache()
    first, second = embedded.toDF("graph_a", "first"), embedded.toDF("graph_b", "second")
    pairs = first.crossJoin(F.broadcast(second)).where(F.col("graph_a") < F.col("graph_b"))
    pairs.select("graph_a", "graph_b", distance("first", "second").alias("distance")).write.parquet(str(out))
    embedded.unpersist()


def blocked_join(spark, path, out):
    run(SparkJobEngine(spark), [str(path)], str(out), {"measure": ["deltacon"], "no_analysis": True})


def main():
    arguments = stopwatch.parser(__doc__).parse_args()
    sys.path.append(scripts := str(stopwatch.ROOT / "scripts"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [scripts, os.environ.get("PYTHONPATH")]))
    spark = start_session("local[2]", {"spark.driver.memory": "4g"})
    with stopwatch.workplace(arguments.folder) as (inputs, scratch):
        seconds = {}
        for graphs in (40, 500):  # the first round starts the workers and warms the JVM
            path, _ = shapes.make(f"ds2-{graphs}x{NODES}", inputs)
            for side in (cross_join, blocked_join):
                began = time.perf_counter()
                side(spark, path, scratch / f"{side.__name__}{graphs}")
                seconds[side] = time.perf_counter() - began
        results = (scratch / "blocked_join500/distances", scratch / "cross_join500")
        gap = stopwatch.largest_gap(*map(stopwatch.pair_distances, results))
    slow, fast = seconds.values()
    stopwatch.header("`deltacon`, ds2-500x200", "crossJoin and UDF", "graphdist", "ratio", "largest gap")
    stopwatch.row("Spark local[2]", f"{slow:.1f} s", f"{fast:.1f} s", f"{slow / fast:.0f}×", f"{gap:.0e}")
    sys.exit(gap > 1e-4)


if __name__ == "__main__":
    main()
