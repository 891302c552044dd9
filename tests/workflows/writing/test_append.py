import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from tests.support.run_folders import (
    assert_same_pairs,
    contents,
    manifest,
    measure_flags,
    random_graphs,
    stored_pairs,
    write_table,
)

MEASURES = measure_flags("ged", "deltacon", "sfe", "simrank", "gsim", "hamming", "correlation", "deltacon:groups=3")


class Runs:
    def __init__(self, cli, folder):
        self.cli, self.folder, self.out, self.files = cli, folder, folder / "out", 0

    def file(self, graphs):
        self.files += 1
        return write_table(self.folder / f"edges-{self.files}.parquet", graphs)

    def run(self, graphs, *flags):
        return self.cli("run", self.file(graphs), "--out", self.out, "--no-analysis", *flags)

    def append(self, graphs, *flags, code=0):
        return self.cli("append", self.file(graphs), "--out", self.out, "--no-analysis", *flags, code=code)

    def at_once(self, graphs, *flags):
        self.cli("run", self.file(graphs), "--out", self.folder / "whole", "--overwrite", "--no-analysis", *flags)
        return self.folder / "whole"

    def assert_holds(self, graphs, *flags):
        whole = self.at_once(graphs, *flags)
        assert_same_pairs(stored_pairs(self.out), stored_pairs(whole))
        assert pq.read_table(self.out / "graphs").equals(pq.read_table(whole / "graphs"))


@pytest.fixture
def runs(cli, tmp_path):
    return Runs(cli, tmp_path)


@pytest.mark.parametrize("direction", ["--undirected", "--directed"])
def test_appends_equal_one_run(runs, direction):
    first, earlier_ids = random_graphs(4, first=5), random_graphs(3, seed=1, signed=True)
    more_nodes, copy = random_graphs(2, n=15, seed=2, first=20), {"copy": first["g6"]}
    runs.run(first, direction, *MEASURES)
    runs.append(earlier_ids)
    said = runs.append(more_nodes).err
    runs.append(copy)
    runs.assert_holds(first | earlier_ids | more_nodes | copy, direction, *MEASURES)
    assert {distance for key, distance in stored_pairs(runs.out).items() if key[1:] == ("copy", "g6")} == {0}
    assert "gsim: recomputing" in said
    assert "simrank: recomputing" not in said


def test_an_append_computes_only_the_new_pairs(runs):
    runs.run(random_graphs(5), "--measure", "simrank")
    before = contents(runs.out)
    runs.append(random_graphs(2, seed=1, first=5))
    after = contents(runs.out)
    assert all(after[name] == content for name, content in before.items() if "000001" in name)
    assert pq.read_table(runs.out / "distances/batch=000002").num_rows == 5 * 2 + 1
    (embedded,) = runs.out.glob("_state/embeddings/*/000002")
    assert set(pq.read_table(embedded)["graph"].to_pylist()) == {5, 6}


def test_graphs_that_are_there_are_skipped(runs):
    graphs = random_graphs(4)
    runs.run(graphs)
    before = contents(runs.out)
    assert "Nothing new" in runs.append(graphs).out
    assert contents(runs.out) == before
    assert "Added 1 graph " in runs.append(graphs | random_graphs(1, seed=1, first=4)).out


def test_other_content_under_an_old_id_needs_replace(runs):
    first, second = random_graphs(4), random_graphs(2, seed=1, first=4)
    redone = random_graphs(1, seed=2, first=1) | random_graphs(2, seed=3, first=5)
    runs.run(first, *MEASURES)
    runs.append(second)
    before = contents(runs.out)
    assert "--replace" in runs.append(redone, code=2).err
    assert contents(runs.out) == before
    runs.append(redone, "--replace")
    runs.append(first, "--replace")
    runs.assert_holds(second | redone | first, *MEASURES)


def test_fitted_state_is_kept_until_a_refit(runs):
    first, second = random_graphs(5), random_graphs(4, seed=1, first=5)
    runs.run(first, "--measure", "rolx")
    before = stored_pairs(runs.out)
    runs.append(second | {"twin": first["g0"]})
    after = stored_pairs(runs.out)
    assert {key: after[key] for key in before} == before
    assert after["rolx", "g1", "twin"] == pytest.approx(before["rolx", "g0", "g1"], rel=1e-5)
    runs.append(second, "--refit")
    runs.assert_holds(first | second | {"twin": first["g0"]}, "--measure", "rolx")


def test_cleared_embeddings_are_rebuilt(runs):
    first, second = random_graphs(4), random_graphs(2, seed=1, first=4)
    runs.run(first, "--measure", "deltacon")
    shutil.rmtree(runs.out / "_state/embeddings")
    runs.append(second)
    runs.assert_holds(first | second, "--measure", "deltacon")


def test_lost_graphs_are_an_error_and_never_empty_graphs(runs):
    runs.run(random_graphs(4), "--measure", "ged")
    shutil.rmtree(runs.out / "_state/packed")
    assert "missing or damaged" in runs.append(random_graphs(1, first=4), code=2).err


def test_reading_options_come_from_the_run_and_cannot_change(runs):
    first, second, flags = random_graphs(3), random_graphs(2, seed=1, first=3), ["--directed", "--weights", "rank"]
    runs.run(first, *flags)
    assert "--weights rank" in runs.append(second, "--weights", "log", code=2).err
    runs.append(second, *measure_flags("sfe", "ged", "deltacon"))
    runs.assert_holds(first | second, *flags)


def test_nodes_that_only_a_replaced_graph_had_leave_with_it(runs):
    graphs, larger = random_graphs(4), random_graphs(1, n=15, seed=1, first=4)
    runs.run(larger | graphs, *MEASURES)
    smaller = random_graphs(1, seed=2, first=4)
    runs.append(smaller, "--replace")
    runs.assert_holds(graphs | smaller, *MEASURES)
    assert "Nothing new" in runs.append(graphs | smaller).out


def test_a_node_that_another_graph_names_without_an_edge_stays(runs):
    graphs = random_graphs(3) | {"named": [("n0", "n1", 1.0), ("n0", "rare", 0.0)]}
    runs.run(graphs | {"last": [("n0", "rare", 1.0), ("n0", "own", 1.0)]}, "--measure", "hamming")
    runs.append(redone := {"last": [("n0", "n1", 2.0)]}, "--replace")
    runs.assert_holds(graphs | redone, "--measure", "hamming")


@pytest.mark.parametrize("kept", [[], ["--neighbors", 2]])
def test_measures_can_be_added_and_dropped(cli, runs, kept):
    first, second = random_graphs(4), random_graphs(2, seed=1, first=4)
    runs.run(first, *measure_flags("ged", "refex"), *kept)
    runs.append(second, "--measure", "simrank")
    cli("append", "--out", runs.out, "--no-analysis", "--drop-measure", "refex", "--measure", "sfe")
    whole = runs.at_once(first | second, *measure_flags("ged", "simrank", "sfe"), *kept)
    if kept:
        rows = [
            pq.read_table(run / "neighbors").to_pandas().sort_values(["measure", "graph", "rank"])
            for run in (runs.out, whole)
        ]
        assert rows[0].neighbor.tolist() == rows[1].neighbor.tolist()
    else:
        assert_same_pairs(stored_pairs(runs.out), stored_pairs(whole))
    assert not list(runs.out.rglob("refex*"))
    assert "has no measure" in cli("append", "--out", runs.out, "--drop-measure", "refex", code=2).err
    assert (
        "no measure"
        in runs.append(second, *(f"--drop-measure={spec}" for spec in ("ged", "simrank", "sfe")), code=2).err
    )


def test_a_default_that_new_nodes_make_too_large_is_set_aside_and_comes_back(runs):
    graphs, scan = random_graphs(3), {"scan": [("n0", f"host{k}", 1.0) for k in range(20_000)]}
    runs.run(graphs)
    assert "setting aside deltacon" in runs.append(scan, "--memory", "500m").err
    runs.assert_holds(graphs | scan, *measure_flags("ged", "sfe"))
    runs.append(calm := {"scan": graphs["g1"]}, "--replace")
    runs.assert_holds(graphs | calm)


def test_too_little_memory_deletes_no_measure(runs):
    runs.run(random_graphs(2, n=400))
    assert (
        "too large for deltacon" in runs.append(random_graphs(1, n=400, seed=1, first=2), "--memory", "8m", code=2).err
    )


def test_labels_apply_without_a_new_graph_and_follow_a_moved_project(cli, tmp_path):
    def labels(folder):
        return pq.read_table(folder / "out/graphs")["label"].to_pylist()

    (project := tmp_path / "project").mkdir()
    edges = write_table(project / "edges.parquet", random_graphs(4))
    cli("run", edges, "--out", project / "out", "--measure", "ged", "--no-report")
    (project / "labels.csv").write_text("id,kind\ng0,a\ng1,a\ng2,b\ng3,b\n")
    cli("append", edges, "--out", project / "out", "--labels", project / "labels.csv", "--no-report")
    assert labels(project) == ["a", "a", "b", "b"]
    moved = project.rename(tmp_path / "moved")
    (moved / "labels.csv").write_text("id,kind\ng0,a\ng1,b\ng2,a\ng3,b\n")
    cli("analyze", moved / "out", "--no-report")
    assert labels(moved) == ["a", "b", "a", "b"]
    (moved / "labels.csv").unlink()
    assert "is gone" in cli("analyze", moved / "out", "--no-report").err
    assert labels(moved) == ["a", "b", "a", "b"]


def test_append_needs_a_run(runs):
    assert "no manifest.json" in runs.append(random_graphs(2), code=2).err
    assert not runs.out.exists()


def test_an_append_refreshes_the_analysis(cli, runs):
    cli("run", runs.file(random_graphs(5)), "--out", runs.out, "--measure", "ged", "--clusters", 2)
    cli("append", runs.file(random_graphs(3, seed=1, first=5)), "--out", runs.out)
    clusters = pq.read_table(runs.out / "clusters")
    assert (clusters.num_rows, len(set(clusters["cluster"].to_pylist()))) == (8, 2)
    assert [batch["graphs"] for batch in manifest(runs.out)["batches"]] == [5, 3]


def neighbor_lists(folder):
    rows = pq.read_table(folder / "neighbors").to_pylist()
    return {(row["graph"], row["rank"]): (row["neighbor"], row["distance"]) for row in rows}


def nearest_by_sorting(pairs, order, keep):
    lists = {}
    for graph in order:
        others = [(other, pairs["ged", *sorted([graph, other])]) for other in order if other != graph]
        lists |= {(graph, rank): entry for rank, entry in enumerate(sorted(others, key=lambda e: e[1])[:keep], 1)}
    return lists


def test_neighbors_are_the_nearest_after_every_append(runs):
    graphs = random_graphs(3)
    runs.run(graphs, "--measure", "ged", "--neighbors", 4)
    for more in (random_graphs(6, seed=1, first=3), random_graphs(2, seed=2, first=1)):
        graphs |= more
        runs.append(more, "--replace")
        pairs = stored_pairs(runs.at_once(graphs, "--measure", "ged"))
        assert neighbor_lists(runs.out) == nearest_by_sorting(pairs, list(graphs), 4)
    assert not (runs.out / "distances").exists()


@pytest.mark.parametrize("measure", ["ged", "deltacon", "portrait"])
def test_neighbors_and_their_sample_equal_a_fresh_run_as_graphs_come_and_go(cli, tmp_path, monkeypatch, measure):
    monkeypatch.setattr("graphdist.workflows.writing.catalogue.SAMPLED_GRAPHS", 9)
    monkeypatch.setattr("graphdist.distances.stream._CHUNK_BYTES", 100)
    random, logs = np.random.default_rng(0), tmp_path / "logs"
    flags = ["--window", "1d", "--keep", "30d", "--directed", "--measure", measure, "--neighbors", 2, "--no-analysis"]
    logs.mkdir()
    # The days of each batch: more graphs, a changed one, and then more than --keep allows.
    for batch, days in enumerate([range(24), [24], [25, 26], [3], range(27, 31), [31], [32]]):
        rows = [f"{a},{b},{day * 86400 + batch}\n" for day in days for a, b in random.integers(12, size=(40, 2))]
        (logs / f"{batch}.csv").write_text("source,target,time\n" + "".join(rows))
        cli("append" if batch else "run", logs, "--out", tmp_path / "out", *flags)
        cli("run", logs, "--out", tmp_path / "fresh", "--overwrite", *flags)
        for name, keys in (("neighbors", ["graph", "rank"]), ("_state/sample", ["graph_a", "graph_b"])):
            found, fresh = (pd.read_parquet(tmp_path / run / name).sort_values(keys) for run in ("out", "fresh"))
            assert found[keys].to_numpy().tolist() == fresh[keys].to_numpy().tolist()
            assert np.allclose(found["distance"], fresh["distance"], rtol=1e-5)


def test_neighbors_on_spark(cli, spark, runs):
    graphs = random_graphs(7)
    runs.run(graphs, "--measure", "ged", "--neighbors", 2, "--master", "local[2]")
    runs.append(more := random_graphs(2, seed=1, first=6), "--replace", "--master", "local[2]")
    graphs |= more
    pairs = stored_pairs(runs.at_once(graphs, "--measure", "ged"))
    assert neighbor_lists(runs.out) == nearest_by_sorting(pairs, list(graphs), 2)


def test_events_that_change_no_graph_yet_are_remembered(cli, tmp_path):
    logs, out = tmp_path / "logs", tmp_path / "out"
    logs.mkdir()
    reading = ["--window", "1d", "--threshold", 3, "--measure", "ged"]
    (logs / "0.csv").write_text("source,target,time\n" + "a,b,10\n" * 3 + "a,c,20\n" + "a,b,90000\n" * 3)
    cli("run", logs, "--out", out, "--no-analysis", *reading)
    for number in (1, 2):
        (logs / f"{number}.csv").write_text(f"source,target,time\na,c,3{number}\n")
        cli("append", logs / f"{number}.csv", "--out", out, "--no-analysis")
    assert list(stored_pairs(out).values()) == [6]
