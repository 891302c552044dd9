import pytest

import graphdist


def test_a_result_that_is_computed_again_fails_if_the_edges_have_changed(spark, tmp_path):
    source = tmp_path / "edges.csv"
    source.write_text("a,1,2,1.0\nb,1,2,1.0\n")
    edges = spark.read.csv(str(source), "graph string, source int, target int, weight double")
    result = graphdist.spark.pairwise_distances(edges, "frobenius")
    assert result.first().distance == 0
    result.unpersist(blocking=True)
    source.write_text("a,1,2,1.0\nb,1,2,3.0\n")
    with pytest.raises(Exception, match="edges have changed"):
        result.select("distance").collect()
