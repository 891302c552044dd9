import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.conftest import QUICK_JVM
from tests.support.run_folders import (
    assert_same_pairs,
    contents,
    manifest,
    measure_flags,
    random_graphs,
    stored_pairs,
    write_table,
)

ROOT = Path(__file__).parents[3]


@pytest.fixture
def edges(tmp_path):
    return write_table(tmp_path / "edges.parquet", random_graphs(8))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_run_writes_plain_parquet_that_other_tools_open(cli, edges, out):
    printed = cli("run", edges, "--out", out).out
    assert all(measure in printed for measure in ("ged", "deltacon", "sfe"))
    assert {path.name for path in out.iterdir() if not path.name.startswith("_")} == {
        *("distances", "graphs", "clusters", "anomalies", "summary.json", "report.html", "manifest.json")
    }
    distances = pd.read_parquet(out / "distances")
    assert list(distances) == ["measure", "graph_a", "graph_b", "distance", "batch"]
    assert distances.groupby("measure").size().to_dict() == {"ged": 28, "deltacon": 28, "sfe": 28}
    assert duckdb.read_parquet(f"{out}/distances/*/*.parquet").count("*").fetchall() == [(84,)]
    assert list(pd.read_parquet(out / "graphs")) == ["graph", "label", "time", "active_nodes", "edges", "total_weight"]
    assert json.loads((out / "summary.json").read_text())["graphs"] == 8
    assert "compare ged" in manifest(out)["batches"][0]["stage_seconds"]


def test_correlation_matrices_get_tangent_unless_measures_are_chosen(cli, tmp_path, out):
    series = np.random.default_rng(0).normal(size=(7, 30, 80))
    np.save(tmp_path / "stack.npy", [np.corrcoef(each) for each in series[:6]])
    np.save(tmp_path / "more.npy", np.corrcoef(series[6]))
    assert "tangent" in cli("run", tmp_path / "stack.npy", "--out", out, "--no-analysis").err
    cli("append", tmp_path / "more.npy", "--out", out, "--no-analysis")
    assert sum(key[0] == "tangent" for key in stored_pairs(out)) == 21
    cli("run", tmp_path / "stack.npy", "--out", out, "--no-analysis", "--overwrite", "--measure", "ged")
    assert list(manifest(out)["measures"]) == ["ged"]


def test_check_values(cli, tmp_path, out):
    path = [("0", "1", 1), ("1", "2", 1), ("2", "3", 1)]
    edges = write_table(tmp_path / "two.parquet", {"a": path, "b": [*path, ("0", "2", 1)]})
    cli("run", edges, "--out", out, *measure_flags("ged", "deltacon"))
    assert_same_pairs(stored_pairs(out), {("ged", "a", "b"): 2, ("deltacon", "a", "b"): 0.3834903201})


def test_spark_reads_and_writes_through_hadoop_and_agrees(cli, spark, viewfs, tmp_path, edges, out):
    measures = measure_flags("ged", "deltacon")
    more = write_table(tmp_path / "more.parquet", random_graphs(2, seed=1, first=8))
    cli("run", edges, more, "--out", tmp_path / "embedded", *measures, "--no-analysis")
    cli("run", viewfs(edges), "--out", viewfs(out), *measures, "--master", "local[2]", "--no-analysis")
    cli("append", viewfs(more), "--out", viewfs(out), "--master", "local[2]")
    assert_same_pairs(stored_pairs(out), stored_pairs(tmp_path / "embedded"))
    assert [batch["engine"] for batch in manifest(out)["batches"]] == ["spark", "spark"]
    assert spark.read.parquet(viewfs(out / "clusters")).count() == 20
    # The other engine carries on where Spark left off.
    cli("append", write_table(tmp_path / "last.parquet", random_graphs(1, seed=2, first=10)), "--out", out)
    assert len(stored_pairs(out)) == 2 * 55


def test_spark_submit_runs_the_job_file(tmp_path, out):
    (tmp_path / "edges.csv").write_text("graph,source,target\na,x,y\nb,x,z\nb,x,y\n")
    submit = [
        Path(sys.executable).with_name("spark-submit"),
        "--master",
        "local[2]",
        "--driver-java-options",
        QUICK_JVM,
    ]
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    job = [tmp_path / "edges.csv", "--out", out, "--measure", "ged", "--no-analysis"]
    subprocess.run([*submit, ROOT / "jobs/run.py", *job], env=environment, check=True)
    assert stored_pairs(out) == {("ged", "a", "b"): 2}
    assert manifest(out)["batches"][0]["engine"] == "spark"


@pytest.mark.parametrize("count", [1, 2, 5])
def test_equal_graphs_are_at_zero_however_few(cli, tmp_path, out, count):
    edges = write_table(tmp_path / "same.parquet", {f"g{k}": random_graphs(1)["g0"] for k in range(count)})
    cli("run", edges, "--out", out)
    assert list(stored_pairs(out).values()) == [0] * (3 * count * (count - 1) // 2)
    assert pq.read_table(out / "graphs").num_rows == count


@pytest.mark.parametrize(
    ("content", "flags", "named"),
    [
        (None, [], "edges.csv"),
        ("graph,source,target,weight\ng,a,b,1\ng,a,c,heavy\n", [], "heavy"),
        ("graph,source,target\ng,a,b\n", ["--measure", "deltacom"], "did you mean"),
        ("graph,source,target\ng,a,b\n", ["--measure", "simrank:decay=2"], "decay"),
        ("graph,source,target\ng,a,b\n", ["--memory", "lots"], "lots"),
        ("graph,source,target\ng,a,b\n", ["--neighbors", "0"], "--neighbors"),
        ("graph,source,target,weight\ng,a,b,1e12\nh,a,b,2e12\n", ["--measure", "deltacon"], "--weights log"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(cli, tmp_path, out, content, flags, named):
    if content:
        (tmp_path / "edges.csv").write_text(content)
    message = cli("run", tmp_path / "edges.csv", "--out", out, "--quiet", *flags, code=2).err
    assert named in message
    assert message.count("\n") == 1
    assert not out.exists()


def test_an_executors_error_is_one_line_too(cli, spark, tmp_path, out):
    (tmp_path / "edges.csv").write_text("graph,source,target,weight\ng,a,b,1\ng,a,c,heavy\n")
    message = cli("run", tmp_path / "edges.csv", "--out", out, "--quiet", "--master", "local[2]", code=2).err
    assert "heavy" in message
    assert message.count("\n") == 1
    assert not out.exists()


def test_a_folder_that_holds_something_else_is_never_touched(cli, edges, out):
    out.mkdir()
    (out / "thesis.tex").write_text("mine")
    assert "thesis.tex" in cli("run", edges, "--out", out, "--overwrite", code=2).err
    assert [path.name for path in out.iterdir()] == ["thesis.tex"]


def test_an_earlier_run_stays_until_an_overwrite_succeeds(cli, tmp_path, edges, out):
    cli("run", edges, "--out", out, "--measure", "ged")
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    assert "--overwrite" in cli("run", edges, "--out", out, code=2).err
    heavy = write_table(tmp_path / "heavy.parquet", {"g": [("a", "b", 1e12)], "h": [("a", "b", 2e12)]})
    cli("run", heavy, "--out", out, "--overwrite", *measure_flags("ged", "deltacon"), code=2)
    assert contents(out) == before
    cli("run", heavy, "--out", out, "--overwrite", "--measure", "sfe", "--no-analysis")
    assert list(stored_pairs(out)) == [("sfe", "g", "h")]
    assert not (out / "clusters").exists()
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["graphs/mine.csv", "clusters/notes/part-00000.parquet", "distances/mine.parquet"])
def test_an_overwrite_deletes_no_file_of_the_users(cli, edges, out, name):
    cli("run", edges, "--out", out, "--no-report")
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("graph,source,target\na,x,y\nb,x,z\n")
    before = contents(out)
    assert name in cli("run", edges, "--out", out, "--overwrite", code=2).err
    assert "the input" in cli("run", out / name, "--out", out, "--overwrite", code=2).err
    assert contents(out) == before


def test_a_stored_setting_can_be_unset(cli, tmp_path, edges, out):
    (tmp_path / "labels.csv").write_text(
        "id,label,site\n" + "".join(f"g{k},{'ab'[k % 2]},{'xy'[k // 4]}\n" for k in range(8))
    )
    cli("run", edges, "--out", out, "--labels", tmp_path / "labels.csv", "--strata", "site", "--no-report")
    cli("analyze", out, "--strata", "", "--ordered", "--no-report")
    assert "strata" not in manifest(out)["settings"] and manifest(out)["settings"]["ordered"]
    cli("analyze", out, "--unset", "ordered", "--unset", "labels", "--no-report")
    assert "labels" not in manifest(out)["settings"] and not manifest(out)["settings"]["ordered"]
    assert "'strata'" in cli("analyze", out, "--unset", "stratta", code=2).err


def test_flags_win_over_the_config_file(cli, tmp_path, edges, out):
    config = tmp_path / "run.toml"
    config.write_text(f'inputs = ["{edges}"]\nout = "{out}"\nmeasure = ["sfe"]\nclusters = 2\nno-report = true\n')
    cli("run", "--config", config, "--clusters", 3)
    assert json.loads((out / "summary.json").read_text())["measures"]["sfe"]["clusters"] == 3
    assert not (out / "report.html").exists()
    config.write_text("mesure = ['ged']\n")
    assert "did you mean 'measure'" in cli("run", edges, "--out", out, "--config", config, code=2).err


@pytest.mark.parametrize("config", sorted(ROOT.glob("conf/*.toml")), ids=lambda path: path.name)
def test_example_configs_hold_only_known_settings(cli, tmp_path, out, config):
    assert "missing.csv" in cli("run", tmp_path / "missing.csv", "--out", out, "--config", config, code=2).err


def test_a_default_measure_that_is_too_large_is_left_out_and_a_chosen_one_refused(cli, tmp_path, out):
    paths = {f"g{step}": [(str(u), str(u + step), 1) for u in range(30_000)] for step in (1, 2, 3)}
    edges = write_table(tmp_path / "long.parquet", paths)
    refusal = cli("run", edges, "--out", out, "--memory", "1g", "--measure", "deltacon", code=2).err
    assert "GB" in refusal
    assert "deltacon:groups" in refusal
    cli("run", edges, "--out", out, "--memory", "1g")
    assert {key[0] for key in stored_pairs(out)} == {"ged", "sfe"}
    assert "deltacon" in json.loads((out / "summary.json").read_text())["left_out"]


def test_spilling_changes_nothing(cli, monkeypatch, tmp_path, edges, out):
    cli("run", edges, "--out", tmp_path / "roomy", "--no-analysis")
    monkeypatch.setattr("graphdist.engines.embedded.engine._SHARE_FOR_HELD_BATCHES", -1)
    cli("run", edges, "--out", out, "--no-analysis")
    assert_same_pairs(stored_pairs(out), stored_pairs(tmp_path / "roomy"))


def test_the_demo_finds_its_groups_and_can_be_run_again(cli, out):
    cli("demo", "--out", out)
    cli("demo", "--out", out)
    assert json.loads((out / "summary.json").read_text())["measures"]["deltacon"]["adjusted_rand_index"] > 0.95


def test_help_loads_no_numerical_library():
    probe = "from graphdist.cli.main import execute; import sys; execute(['--help']); sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", probe], check=True, capture_output=True)


def test_deepwalk_without_gensim_is_refused_before_any_work(cli, monkeypatch, tmp_path, out):
    monkeypatch.setitem(sys.modules, "gensim", None)
    refusal = cli("run", tmp_path / "never-read.csv", "--out", out, "--measure", "deepwalk", code=2).err
    assert refusal.endswith("-m graphdist.install_gensim\n")
    assert "deepwalk" in cli("measures").out


def test_arrow_is_never_lent_bytes_that_python_owns(cli, monkeypatch, tmp_path, edges, out):
    """An Arrow thread that frees such bytes needs the GIL, and can hang a process that is exiting."""
    lent, reader = [], pa.BufferReader
    monkeypatch.setattr(pa, "BufferReader", lambda content: lent.append(type(content)) or reader(content))
    pq.write_table(pa.table({"id": ["g0", "g1"], "kind": ["a", "b"]}), tmp_path / "labels.parquet")
    cli("run", edges, "--out", out, "--labels", tmp_path / "labels.parquet", "--no-report")
    assert set(lent) == {pa.Buffer}


def test_a_handful_of_random_graphs_is_not_said_to_have_clusters(cli, edges, out):
    printed = cli("run", edges, "--out", out, "--no-report").out
    assert "too few to tell that from chance" in printed and "fall into" not in printed
