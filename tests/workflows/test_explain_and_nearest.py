import json

import numpy as np
import pandas as pd
import pytest

from graphdist.cli.main import execute
from tests.support.sequences import NODES, distances_of, plant_clique, sequence

ODD_NAMES = ["</script><b>x", "=1+1", "\x1b[31mred"]
NAMES = np.array(ODD_NAMES + [f"n{k}" for k in range(len(ODD_NAMES), NODES)])


def edge_table(stack, first=0):
    graph, source, target = np.nonzero(np.tril(stack))
    weight = stack[graph, source, target]
    ids = [f"g{first + k}" for k in graph]
    return pd.DataFrame({"graph": ids, "source": NAMES[source], "target": NAMES[target], "weight": weight})


def answer(cli, *arguments):
    return json.loads(cli(*arguments, "--json").out)


@pytest.fixture(scope="module")
def stack():
    """Two groups of ten, of which the second has a heavy clique on the first six nodes."""
    graphs = sequence("independent", "hubs", 0, 20)
    graphs[10:, :6, :6] += 6 * (1 - np.eye(6))
    return graphs


@pytest.fixture(scope="module")
def edges(stack, tmp_path_factory):
    path, table = tmp_path_factory.mktemp("input") / "edges.parquet", edge_table(stack)
    table.assign(label=np.where(table.graph.str.len() == 2, "calm", "busy")).to_parquet(path)
    return path


@pytest.fixture(scope="module")
def run(edges, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "out"
    measures = [f"--measure={spec}" for spec in ("ged", "deltacon", "hamming", "spectral")]
    assert execute(["run", str(edges), "--out", str(out), "--clusters", "2", "--no-report", *measures]) == 0
    return out


def test_two_graphs(cli, run, stack):
    found, change = answer(cli, "explain", run, "g2", "g13"), abs(stack[2] - stack[13])
    assert found["distance"] == change.sum()
    shares = {name: terms / change.sum() for name, terms in zip(NAMES, change.sum(axis=1), strict=True) if terms}
    assert {node["node"]: node["share"] for node in found["nodes"]} == pytest.approx(shares)
    shown = [abs(edge["weight_a"] - edge["weight_b"]) for edge in found["edges"]]
    assert shown == np.sort(np.tril(change), axis=None)[::-1][:10].tolist()


@pytest.mark.parametrize("spec", ["ged", "deltacon"])
@pytest.mark.parametrize("sides", [("calm", "busy"), ("cluster:0", "1"), ("g15", "calm")])
def test_groups(cli, run, stack, spec, sides):
    found = answer(cli, "explain", run, *sides, "--measure", spec)
    assert {node["node"] for node in found["nodes"][:6]} == set(NAMES[:6])
    assert sum(node["share"] for node in found["nodes"]) == pytest.approx(1)
    across = distances_of(stack, spec)[:10, 15 if "g15" in sides else slice(10, None)]
    assert found["distance"] == pytest.approx(across.mean(), rel=1e-5)
    if "g15" not in sides:
        assert max(node["p"] for node in found["nodes"][:6]) < 0.01


def test_when_there_are_no_nodes_to_name(cli, run):
    assert "no sum over nodes" in cli("explain", run, "g1", "g2", "--measure", "spectral").out
    same = answer(cli, "explain", run, "g1", "g1")
    assert (same["distance"], same["nodes"], same["edges"]) == (0, [], [])


def test_names_stay_text(cli, run):
    shown = cli("explain", run, "calm", "busy").out
    assert "</script><b>x" in shown and "=1+1" in shown and r"\x1b[31mred" in shown
    assert "\x1b" not in shown + cli("explain", run, "calm", "busy", "--json").out


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["explain", "g1", "bussy"], "did you mean 'busy'"),
        (["explain", "calm", "calm"], "name two that differ"),
        (["explain", "g1", "g2", "--measure", "sfe"], "it has ged"),
        (["nearest", "g111"], "neither a graph"),
        (["nearest", "g1", "--top", "0"], "--top"),
    ],
)
def test_wrong_calls(cli, run, arguments, mend):
    assert mend in cli(arguments[0], run, *arguments[1:], code=2).err


def assert_nearest(found, row, top):
    assert [each["rank"] for each in found] == list(range(1, top + 1))
    assert [each["distance"] for each in found] == pytest.approx(np.sort(row)[:top], rel=1e-5)
    assert [each["distance"] for each in found] == pytest.approx([row[int(each["neighbor"][1:])] for each in found])


@pytest.mark.parametrize("top", [2, 50])
@pytest.mark.parametrize("kept", [None, 3])
def test_nearest_to_a_stored_graph(cli, run, edges, stack, tmp_path, kept, top):
    if kept:
        cli("run", edges, "--out", run := tmp_path / "out", "--measure", "ged", "--neighbors", kept, "--no-analysis")
    row = distances_of(stack, "ged")[12]
    row[12] = np.inf
    assert_nearest(answer(cli, "nearest", run, "g12", "--top", top)["neighbors"], row, min(top, 19))
    assert "busy" in cli("nearest", run, "g12", "--top", top).out


@pytest.mark.parametrize("spec", ["ged", "deltacon", "hamming"])
def test_nearest_to_a_file_with_a_new_node_leaves_the_run_alone(cli, run, stack, tmp_path, spec):
    new = sequence("independent", "hubs", 0, 21)[20:]
    table = edge_table(new).drop(columns="graph")
    table.loc[len(table)] = ["n9", "newcomer", 2]
    table.to_csv(tmp_path / "fresh.csv", index=False)
    every = np.pad(np.concatenate([stack, new]), [(0, 0), (0, 1), (0, 1)])
    every[20, 9, NODES] = every[20, NODES, 9] = 2
    before = {path: path.stat().st_mtime_ns for path in run.rglob("*")}

    found = answer(cli, "nearest", run, tmp_path / "fresh.csv", "--measure", spec)
    assert_nearest(found["neighbors"], distances_of(every, spec)[20, :20], 10)
    assert (found["neighbors"][0]["graph"], found["new_nodes"]) == ("fresh", 1)
    assert {path: path.stat().st_mtime_ns for path in run.rglob("*")} == before


def test_files_are_read_as_the_run_read_its_own(cli, edges, tmp_path):
    cli("run", edges, "--out", tmp_path / "out", "--weights", "rank", "--measure", "deltacon", "--no-analysis")
    found = answer(cli, "nearest", tmp_path / "out", edges, "--top", 1)["neighbors"]
    assert [(each["graph"], each["neighbor"], each["distance"]) for each in found] == [
        (f"g{k}", f"g{k}", 0) for k in range(20)
    ]
    assert "cannot change" in cli("nearest", tmp_path / "out", edges, "--weights", "log", code=2).err


def test_a_folder_that_only_spark_can_reach(cli, run, viewfs):
    for command, *names in (["nearest", "g3"], ["explain", "g3", "g4"]):
        assert answer(cli, command, viewfs(run), *names, "--master", "local[2]") == answer(cli, command, run, *names)


def test_a_clique_in_a_growing_log_is_flagged_and_explained(cli, tmp_path):
    stack, out = sequence("persistent", "uniform", 0, 50), tmp_path / "out"
    members = plant_clique(stack[35], 0, 16)
    edge_table(stack[:40]).to_parquet(tmp_path / "first.parquet")
    edge_table(stack[40:], first=40).to_parquet(tmp_path / "later.parquet")
    cli("run", tmp_path / "first.parquet", "--out", out, "--ordered", "--no-report")
    before = pd.read_parquet(out / "anomalies").set_index(["measure", "graph"]).drop(columns="is_change_point")
    cli("append", tmp_path / "later.parquet", "--out", out, "--no-report")
    after = pd.read_parquet(out / "anomalies").set_index(["measure", "graph"])
    pd.testing.assert_frame_equal(after.loc[before.index, before.columns], before, check_exact=True)
    assert after.is_anomaly[:, "g35"].all()
    top = {node["node"] for node in answer(cli, "explain", out, "g34", "g35")["nodes"][:12]}
    assert top <= set(NAMES[members])
