import numpy as np
import pytest
from numpy.testing import assert_allclose

import graphdist
from tests.support import naive

IDS = ["g8", "g9", "g10", "g11", "g12"]


def upper_triangle(rows, spec):
    pairs = {(row.graph_a, row.graph_b): row.distance for row in rows if row.measure == spec}
    return [pairs[IDS[i], IDS[j]] for i, j in zip(*np.triu_indices(5, 1), strict=True)]


def cached(spark):
    return spark.sparkContext._jsc.getPersistentRDDs().size()


def test_a_dataframe_in_and_out_with_the_session_untouched(spark, matrices, edge_table, plugin):
    spark.sparkContext.addPyFile(str(plugin))
    edges = spark.createDataFrame(edge_table.rename(columns={"graph": "scan.id"}).assign(note="x"))
    settings, cached_before = spark.sql("SET").collect(), cached(spark)
    own = graphdist.custom_measure(lambda a: a.toarray() / a.shape[0])
    result = graphdist.spark.pairwise_distances(
        edges, ["deltacon", "two-hop", own], columns="graph=scan.id", nodes=[f"n{node}" for node in range(12)]
    )
    assert result.columns == ["measure", "graph_a", "graph_b", "distance"]
    rows = result.collect()
    wanted = {
        "deltacon": naive.distances("deltacon", matrices, False),
        "two-hop": naive.distances("frobenius", [a @ a for a in matrices], False),
        "custom": naive.distances("frobenius", matrices, False) / 12,
    }
    assert len(rows) == 30
    for spec, matrix in wanted.items():
        assert_allclose(upper_triangle(rows, spec), matrix[np.triu_indices(5, 1)], rtol=1e-5)
    result.unpersist()
    assert spark.sql("SET").collect() == settings and cached(spark) == cached_before


def test_bad_input_raises_the_packages_own_errors(spark, edge_table):
    cached_before = cached(spark)
    edges = spark.createDataFrame(
        [("a", 1, 2, 1.0), ("b", 1, 2, None)], "graph string, source int, target int, w double"
    )
    with pytest.raises(graphdist.InputError, match="NaN or infinite"):
        graphdist.spark.pairwise_distances(edges, columns="weight=w")
    with pytest.raises(graphdist.InputError, match="no graph column"):
        graphdist.spark.pairwise_distances(edges.select("source", "target"))
    with pytest.raises(graphdist.UsageError, match="not a Spark DataFrame"):
        graphdist.spark.pairwise_distances(edge_table)
    assert cached(spark) == cached_before


def test_a_result_that_is_computed_again_fails_on_input_that_has_gone_bad(spark, tmp_path):
    def write(weight):
        (tmp_path / "edges.csv").write_text(f"a,1,2,1.0\nb,1,2,{weight}\n")

    write("3.0")
    edges = spark.read.csv(str(tmp_path / "edges.csv"), "graph string, source int, target int, weight double")
    result = graphdist.spark.pairwise_distances(edges, "frobenius")
    assert result.first().distance > 0
    result.unpersist(blocking=True)
    write("NaN")
    with pytest.raises(Exception, match="NaN or infinite"):
        result.select("distance").collect()


def test_a_timestamp_column_makes_windows(spark):
    events = spark.sql(
        "select * from values (timestamp'2024-03-01 23:00:00Z', 1, 2), (timestamp'2024-03-02 01:00:00Z', 2, 3) "
        "as events(time, source, target)"
    )
    result = graphdist.spark.pairwise_distances(events, "ged", window="1d")
    # Two edges differ, and each is two entries of the matrix.
    assert [tuple(row) for row in result.collect()] == [("ged", "2024-03-01", "2024-03-02", 4)]
    result.unpersist()
