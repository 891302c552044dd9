import pytest
from numpy.testing import assert_allclose

import graphdist
from tests.support import naive


@pytest.fixture
def edges(edge_table, tmp_path):
    edge_table[edge_table.graph != "g12"].to_csv(tmp_path / "first.csv", index=False)
    edge_table[edge_table.graph == "g12"].to_csv(tmp_path / "later.csv", index=False)
    return tmp_path / "first.csv"


def test_a_run_opens_as_labelled_frames_and_follows_appends(cli, edges, matrices, tmp_path):
    cli("run", edges, "--out", tmp_path / "run", "--clusters", 2, "--no-report")
    run = graphdist.open(tmp_path / "run")
    assert run.measures == ["ged", "deltacon", "sfe"] and run.summary["graphs"] == 4
    cli("append", tmp_path / "later.csv", "--out", tmp_path / "run")
    ids = ["g8", "g9", "g10", "g11", "g12"]
    assert list(run.matrix().index) == list(run.graphs.index) == list(run.clusters("sfe").index) == ids
    assert_allclose(run.matrix("deltacon"), naive.distances("deltacon", matrices, False), rtol=1e-5)
    assert len(run.anomalies()) == 5
    assert run.explain("g8", "g9")["distance"] == pytest.approx(run.matrix().loc["g8", "g9"])
    with pytest.raises(graphdist.UsageError, match="it has ged, deltacon, sfe"):
        run.matrix("simrank")


def test_what_a_run_lacks_is_named(cli, edges, tmp_path):
    with pytest.raises(graphdist.InputError, match="not a finished graphdist run"):
        graphdist.open(tmp_path)
    cli("run", edges, "--out", tmp_path / "run", "--neighbors", 2, "--measure", "ged", "--no-analysis")
    run = graphdist.open(tmp_path / "run")
    assert run.neighbors().loc["g8", "rank"].tolist() == [1, 2]
    with pytest.raises(graphdist.UsageError, match="graphdist analyze"):
        run.clusters()
