"""The data in report.html: what it holds of awkward and of large runs, and that `explain` says the same."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest

from graphdist.report import listing
from graphdist.workflows.analyzing import report_explain
from graphdist.workflows.writing import catalogue
from tests.support.edge_folders import grouped_graphs, write_edge_csv


def data_of(out):
    return json.loads(re.search(r'id="data">(.*?)</script>', (out / "report.html").read_text("utf-8"))[1])


def unpacked(array):
    ((kind, text),) = array.items()
    return np.frombuffer(base64.b64decode(text), {"floats": "<f8", "integers": "<i4"}[kind])


@pytest.fixture
def report(cli, tmp_path):
    def run(graphs, labels, *options):
        cli("run", write_edge_csv(tmp_path / "in.csv", graphs, labels), "--out", tmp_path / "out", *options)
        return data_of(tmp_path / "out")

    return run


def noisy_sequence(count, flooded):
    random = np.random.default_rng(0)
    graphs = {f"{k:04}": np.argwhere(np.triu(random.random((20, 20)) < 0.15, 1)) for k in range(count)}
    return graphs | {f"{flooded:04}": np.argwhere(np.triu(np.ones((20, 20)), 1))}


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_a_few_graphs_are_explained_as_explain_does(report, cli, tmp_path, count):
    data = report(*grouped_graphs(count, 2), "--measure", "ged", "--measure", "spectral")
    assert data["graphs"]["ids"] == [f"g{k}" for k in range(count)]
    explained = data["measures"][0]["explanations"]
    assert len(explained) == (count if count > 1 else 0)
    for row, found in explained.items():
        expected = json.loads(cli("explain", tmp_path / "out", f"g{row}", "--json").out)["nodes"]
        assert {data["nodes"][str(node)]: share for node, share in found["nodes"]} == pytest.approx(
            {node["node"]: node["share"] for node in expected}, rel=1e-5
        )


def test_edges_without_their_p_are_those_of_explain(report, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(report_explain.TimeBudget, "contrast_edges", lambda _, rows, permutations: not permutations)
    data = report(*grouped_graphs(24, 3), "--measure", "ged")
    found = data["contrasts"][0]
    expected = json.loads(cli("explain", tmp_path / "out", *found["groups"], "--json", "--top", 40).out)["edges"]
    assert not found["edges_are_whole"]
    for (source, target, *numbers, p), edge in zip(found["edges"][:40], expected, strict=True):
        assert (data["nodes"][str(source)], data["nodes"][str(target)]) == (edge["source"], edge["target"])
        assert numbers == pytest.approx([edge["weight_a"], edge["weight_b"], edge["effect"]], rel=1e-5)
        assert p is None


def test_a_full_report_ignores_the_budget(report, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(report_explain, "SECONDS", 1e-9)
    data = report(*grouped_graphs(12, 3), "--measure", "ged")
    assert not data["contrasts"]
    assert not data["measures"][0]["explanations"]
    cli("analyze", tmp_path / "out", "--full-report")
    data = data_of(tmp_path / "out")
    assert sum(each["column"] != "cluster" and each["edges_are_whole"] for each in data["contrasts"]) == 3
    assert len(data["measures"][0]["explanations"]) == 12


def test_a_long_band_keeps_its_alerts_and_peaks(report, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MOST_GRAPHS", 64)
    data = report(noisy_sequence(400, 301), None, "--measure", "ged", "--ordered", "--band")
    alerts = pd.read_parquet(tmp_path / "out" / "alerts").set_index("graph")
    ids = data["graphs"]["ids"]
    assert len(ids) == 64
    assert {"0000", "0301", "0399", alerts.volume.idxmin(), *alerts.index[alerts.is_anomaly]} <= set(ids)
    np.testing.assert_array_equal(unpacked(data["alerts"]["score"]), alerts.score[ids])
    named = {*unpacked(data["graphs"]["rows"]), *map(int, data["graphs"]["others"])}
    assert set(data["alerts"]["explanations"]["301"]["baseline"]) <= named


def test_neighbours_are_among_all_graphs_when_only_they_are_kept(report, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "SAMPLED_GRAPHS", 12)
    data = report(*grouped_graphs(30, 3), "--measure", "ged", "--neighbors", 3)
    stored = pd.read_parquet(tmp_path / "out" / "neighbors").set_index(["graph", "rank"]).sort_index()
    expected = stored.distance.unstack().loc[data["graphs"]["ids"]]
    np.testing.assert_array_equal(unpacked(data["measures"][0]["distances"]), expected.to_numpy().ravel())


def test_long_ids_shorten_the_list_and_not_the_ids(report, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "_MOST_BYTES", 200_000)
    graphs = {f"{name}-{'x' * 2000}": edges for name, edges in grouped_graphs(450, 3, nodes=8)[0].items()}
    data = report(graphs, None, "--measure", "ged")
    assert set(data["graphs"]["ids"]) < set(graphs)
    rows = set(unpacked(data["graphs"]["rows"]))
    assert rows >= {*data["measures"][0]["heat"]["rows"], *data["measures"][0]["tree"]["rows"]}
