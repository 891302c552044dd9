import numpy as np
import pytest

from tests.support.sequences import NODES, distances_of, sequence
from tests.support.two_groups import answer, edge_table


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
