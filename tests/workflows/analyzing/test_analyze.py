"""The analysis of whole runs."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score

from graphdist.analysis.matrix import space
from graphdist.workflows.writing import catalogue
from tests.support.edge_folders import (
    grouped_graphs,
    label_options,
    summary_of,
    write_edge_csv,
    write_folder,
    write_rows,
)

PATH = [("a", "b"), ("b", "c"), ("c", "d")]
CLIQUE = np.argwhere(np.triu(np.ones((18, 18)), 1))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(cli, tmp_path, out):
    """Runs `ged` on these graphs, and gives the summary of that measure with the findings as one text."""

    def call(graphs, *options, labels=None):
        labelled = label_options(tmp_path / "labels.csv", labels) if labels else ()
        cli("run", write_folder(tmp_path / "in", graphs), "--out", out, "--measure", "ged", *labelled, *options)
        summary = summary_of(out)
        return summary["measures"]["ged"] | {"findings": " ".join(summary["findings"])}

    return call


def stored_matrix(out, ids):
    half = pd.read_parquet(out / "distances").pivot(index="graph_a", columns="graph_b", values="distance")
    half = half.reindex(index=ids, columns=ids).fillna(0).to_numpy()
    return half + half.T


def test_tables_and_summary_follow_from_the_stored_distances(run, out):
    graphs, labels = grouped_graphs(30, 3)
    found = run(graphs, labels=labels)
    clusters = pd.read_parquet(out / "clusters")
    matrix, truth = stored_matrix(out, clusters.graph), clusters.graph.map(labels)
    assert list(clusters) == ["measure", "graph", "cluster", "silhouette"]
    assert found["adjusted_rand_index"] == adjusted_rand_score(truth, clusters.cluster) == 1
    assert found["label_silhouette"] == pytest.approx(silhouette_score(matrix, truth, metric="precomputed"))
    np.testing.assert_allclose(clusters.silhouette, silhouette_samples(matrix, clusters.cluster, metric="precomputed"))
    assert [labels[graph] for graph in found["representatives"]] == ["kind-0", "kind-1", "kind-2"]
    assert found["permanova"]["p"] == 0.001
    assert "3 clusters of 10 each" in found["findings"]


def test_one_cloud_with_an_outlier(run, out):
    graphs, _ = grouped_graphs(40, 1)
    assert "no clear cluster structure" in run(graphs | {"silent": []})["findings"]
    flagged = pd.read_parquet(out / "anomalies").query("is_anomaly")
    assert flagged[["graph", "reason"]].values.tolist() == [["silent", "volume"]]


def test_a_far_outlier_does_not_hide_the_groups(run):
    found = run(grouped_graphs(60, 3)[0] | {"odd": np.r_[CLIQUE, CLIQUE + 18, CLIQUE + 36]})
    assert max(found["silhouette_by_k"], key=found["silhouette_by_k"].get) == "2"
    assert found["cluster_sizes"] == [20, 20, 20, 1]


def test_a_measure_that_follows_size_is_named(run):
    found = run({f"g{k}": CLIQUE[: 5 * k + 1] for k in range(20)})
    assert "ged mostly tracks the size" in found["findings"]


@pytest.mark.parametrize("ordered", [(), ("--ordered",)])
@pytest.mark.parametrize(
    ("graphs", "finding"),
    [
        ([PATH], "fewer than two graphs"),
        ([PATH, PATH[:1]], "too few graphs|No graph could be scored"),
        ([PATH] * 15, "All graphs are at distance 0"),
    ],
)
def test_degenerate_collections_are_one_cluster(run, out, graphs, finding, ordered):
    found = run({f"g{k}": edges for k, edges in enumerate(graphs)}, *ordered)
    assert (found["clusters"], found["silhouette"], found["anomalies"]) == (1, None, 0)
    assert re.search(finding, found["findings"])
    assert len(pd.read_parquet(out / "clusters")) == len(graphs)
    assert (out / "report.html").exists()


@pytest.mark.parametrize(("ordered", "clusters"), [((), 1), (("--ordered",), 0)])
def test_all_graphs_empty(run, tmp_path, ordered, clusters):
    nodes = write_rows(tmp_path / "nodes.txt", ["a", "b"])
    found = run({f"g{k}": [] for k in range(15)}, "--nodes", nodes, *ordered)
    assert (found["clusters"], found["anomalies"]) == (clusters, 0)


def test_unlabelled_graphs_are_clustered_but_not_tested(run, out):
    graphs, labels = grouped_graphs(24, 2)
    labels |= dict.fromkeys(list(labels)[:6], "")
    found = run(graphs, labels=labels)
    ids = list(labels)[6:]
    expected = silhouette_score(stored_matrix(out, ids), [labels[graph] for graph in ids], metric="precomputed")
    assert found["label_silhouette"] == pytest.approx(expected)
    assert (found["tested_graphs"], found["cluster_sizes"]) == (18, [12, 12])


@pytest.mark.parametrize("label", [lambda graph: "same", lambda graph: graph])
def test_labels_that_allow_no_test(run, label):
    graphs, _ = grouped_graphs(12, 2)
    found = run(graphs, labels={graph: label(graph) for graph in graphs})
    assert found["discriminability"] is found["label_silhouette"] is found["permanova"]["p"] is None
    assert "cannot be tested" in found["findings"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--clusters", 5), "more than the 4 graphs"),
        (("--clusters", 0), "clusters"),
        (("--strata", "site"), "not a label column"),
        (("--period", 7), "needs a sequence"),
    ],
)
def test_impossible_analyses_are_refused_with_nothing_written(cli, tmp_path, out, options, message):
    folder = write_folder(tmp_path / "in", grouped_graphs(4, 2)[0])
    assert message in cli("run", folder, "--out", out, *options, code=2).err
    assert not out.exists()


def test_analyze_again_with_strata_and_no_report(run, cli, tmp_path, out):
    graphs, labels = grouped_graphs(24, 2)
    run(graphs)
    parts = {part: part.stat().st_mtime_ns for part in out.glob("distances/*/*")}
    rows = [("id", "kind", "site"), *((graph, kind, kind) for graph, kind in labels.items())]
    options = "--labels", write_rows(tmp_path / "both.csv", rows), "--label-column", "kind"
    cli("analyze", out, *options, "--strata", "site", "--clusters", 5, "--no-report")
    found = summary_of(out)["measures"]["ged"]
    assert (found["clusters"], found["permanova"]["p"]) == (5, None)
    assert "no value of site holds two groups" in summary_of(out)["findings"][0]
    assert parts == {part: part.stat().st_mtime_ns for part in out.glob("distances/*/*")}
    assert not (out / "report.html").exists()


def test_an_outage_is_one_episode_and_stays_out_of_the_clusters(run, out):
    graphs = grouped_graphs(50, 1)[0] | {f"g{k}": [] for k in range(40, 44)}
    found = run(graphs, "--ordered")
    assert [(flag["first"], flag["last"], flag["graphs"]) for flag in found["flagged"]] == [("g40", "g43", 4)]
    assert len(pd.read_parquet(out / "clusters")) == 46


def test_a_matrix_past_the_budget_is_streamed_with_exact_silhouettes(cli, tmp_path, out, monkeypatch):
    monkeypatch.setattr(space, "_BUDGET_PER_CELL", 1 << 40)
    graphs, labels = grouped_graphs(300, 3)
    cli("run", write_edge_csv(tmp_path / "in.csv", graphs | {"odd": CLIQUE}), "--out", out, "--measure", "ged")
    found, clusters = summary_of(out)["measures"]["ged"], pd.read_parquet(out / "clusters").set_index("graph")
    expected = silhouette_samples(stored_matrix(out, clusters.index), clusters.cluster, metric="precomputed")
    np.testing.assert_allclose(clusters.silhouette, expected, atol=1e-12)
    assert found["clustered_graphs"] == 100
    assert adjusted_rand_score(list(labels.values()), clusters.cluster[list(labels)]) == 1
    assert [flag["graph"] for flag in found["flagged"]] == ["odd"]


@pytest.mark.parametrize(("keep", "scored", "flagged"), [(5, 121, ["odd"]), (1, 30, [])])
def test_neighbors_clusters_a_sample_and_judges_every_graph(run, out, monkeypatch, keep, scored, flagged):
    monkeypatch.setattr(catalogue, "SAMPLED_GRAPHS", 30)
    graphs, labels = grouped_graphs(120, 2)
    found = run(graphs | {"odd": CLIQUE}, "--neighbors", keep)
    clusters = pd.read_parquet(out / "clusters")
    assert len(clusters) == 30
    assert "odd" not in set(clusters.graph)
    assert adjusted_rand_score(clusters.graph.map(labels), clusters.cluster) == 1
    assert (found["scored_graphs"], [flag["graph"] for flag in found["flagged"]]) == (scored, flagged)
    assert "a sample, 30 of the 121 graphs" in found["findings"]


def test_control_characters_do_not_reach_the_terminal(cli, tmp_path, out):
    table = write_edge_csv(tmp_path / "in.csv", grouped_graphs(40, 1)[0] | {"\x1b[2J=1+1": PATH})
    printed = cli("run", table, "--out", out, "--measure", "ged")
    assert r"\x1b[2J=1+1 (volume)" in printed.out
    assert "\x1b" not in printed.out + printed.err
