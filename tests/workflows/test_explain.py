import numpy as np
import pytest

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
