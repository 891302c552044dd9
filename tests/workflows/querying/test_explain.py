import json

import numpy as np
import pytest

from tests.support import studies
from tests.support.edge_folders import summary_of, write_rows
from tests.support.sequences import distances_of
from tests.support.two_groups import NAMES, answer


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
    if sides == ("calm", "busy"):
        assert max(node["p"] for node in found["nodes"][:6]) < 0.01
    else:
        assert not any("p" in item for item in found["nodes"] + found["edges"])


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


def test_a_folder_that_only_spark_can_reach(cli, run, viewfs):
    for command, *names in (["nearest", "g3"], ["explain", "g3", "g4"]):
        assert answer(cli, command, viewfs(run), *names, "--master", "local[2]") == answer(cli, command, run, *names)


@pytest.fixture
def study_run(cli, tmp_path):
    """Writes a simulated study as files and runs `ged` on it."""

    def call(simulated, *flags):
        (folder := tmp_path / "in").mkdir()
        for number, weights in enumerate(simulated.weights):
            matrix = np.zeros((studies.NODES, studies.NODES))
            matrix[studies.SOURCES, studies.TARGETS] = weights
            np.save(folder / f"g{number}.npy", matrix + matrix.T)
        rows = [(f"g{k}", *values) for k, values in enumerate(zip(*simulated.labels.values(), strict=True))]
        labels = write_rows(tmp_path / "labels.csv", [("id", *simulated.labels), *rows])
        cli("run", folder, "--out", tmp_path / "out", "--measure", "ged", "--labels", labels, "--no-report", *flags)
        return tmp_path / "out"

    return call


def test_explain_uses_the_stored_design(cli, study_run):
    out = study_run(studies.site_as_covariate(np.random.default_rng(0), 0))
    assert answer(cli, "explain", out)["test"]["significant_nodes"] > 10
    cli("analyze", out, "--strata", "site", "--no-report")
    found = answer(cli, "explain", out, "True", "False")
    assert (found["test"]["adjusted_for"], found["test"]["significant_nodes"]) == (["site"], 0)
    sites = answer(cli, "explain", out, "site")
    assert set(sites["edges"][0]["weights"]) == {"site 0", "site 1", "site 2"} and sites["edges"][0]["p"] == 0.001
    assert answer(cli, "explain", out, "site:site 0", "site 1")["a"] == {
        "kind": "site",
        "name": "site 0",
        "graphs": 20,
        "used": 20,
    }


def test_a_numeric_label(cli, study_run):
    simulated = studies.numeric_label(np.random.default_rng(0), 3)
    out = study_run(simulated)
    found = answer(cli, "explain", out)
    assert {node["node"] for node in found["nodes"] if node["p"] <= 0.05} == set("01234")
    edge, component = found["edges"][0], found["components"][0]
    place = (int(edge["source"]) == studies.SOURCES) & (int(edge["target"]) == studies.TARGETS)
    assert edge["slope"] == pytest.approx(
        np.polyfit(simulated.labels["label"], simulated.weights[:, place][:, 0], 1)[0]
    )
    assert component["p"] == 0.001 and len(component["edges"]) >= 10
    assert "finds a component" in cli("explain", out).out
    assert summary_of(out)["labels"]["label"]["groups"] is None


def test_one_graph_is_set_against_its_nearest_and_may_go_by_its_name(cli, study_run, tmp_path):
    simulated = studies.independent(np.random.default_rng(0), 0)
    simulated.weights[7, studies.AFFECTED] += 30
    out = study_run(simulated, "--graph-names", write_rows(tmp_path / "names.csv", [("g7", "Seventh")]))
    assert "outlying: Seventh" in " ".join(summary_of(out)["findings"])
    found = answer(cli, "explain", out, "Seventh")
    assert (found["a"]["name"], found["b"]["kind"], found["b"]["used"]) == ("g7", "nearest", 5)
    assert {node["node"] for node in found["nodes"][:5]} == set("01234")


def test_groups_on_spark(cli, run, viewfs):
    found, expected = (
        answer(cli, "explain", root, *flags) for root, flags in [(viewfs(run), ["--master", "local[2]"]), (run, [])]
    )
    # The engines cut the edges into other slabs, which moves the last digit of a float32 sum.
    expected = json.loads(json.dumps(expected), parse_float=lambda text: pytest.approx(float(text), rel=1e-5))
    assert found == expected and found["test"]["significant_edges"] >= 10
