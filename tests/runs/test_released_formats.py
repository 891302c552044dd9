"""Run folders that released versions wrote. Each holds the event files `write_days` makes for days 1-4 and 5-6."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import graphdist
from tests.support.run_folders import assert_same_pairs, measure_flags, random_graphs, stored_pairs

FOLDERS = sorted(Path(__file__).parent.glob("version-*"))


def write_days(path, first, last):
    days = random_graphs(last - first + 1, n=8, seed=first, first=first)
    rows = [f"2026-03-{int(day[1:]):02d}T12:00,{u},{v},{w}" for day, edges in days.items() for u, v, w in edges]
    path.write_text("\n".join(["time,source,target,weight", *rows, ""]))
    return path


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def released(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "released")


def test_it_opens_and_answers(cli, released):
    pairs, run = stored_pairs(released), graphdist.open(released)
    for spec in ("ged", "deltacon", "rolx"):
        assert run.matrix(spec).shape == (6, 6)
        told = json.loads(cli("explain", released, "2026-03-01", "2026-03-06", "--measure", spec, "--json").out)
        assert told["distance"] == pytest.approx(pairs[spec, "2026-03-01", "2026-03-06"], rel=1e-4)
    cli("analyze", released, "--clusters", 3)
    assert graphdist.open(released).summary["measures"]["ged"]["clusters"] == 3


def test_it_takes_an_append(cli, released, tmp_path):
    files = [write_days(tmp_path / f"{first}.csv", first, last) for first, last in [(1, 4), (5, 6), (6, 8)]]
    before = graphdist.open(released).matrix("rolx").to_numpy()
    assert "recomputing" not in cli("append", files[-1], "--out", released, "--no-report").err
    cli("run", *files, "--window", "1d", *measure_flags("ged", "deltacon"), "--out", tmp_path / "anew", "--no-analysis")
    grown = {key: distance for key, distance in stored_pairs(released).items() if key[0] != "rolx"}
    assert_same_pairs(grown, stored_pairs(tmp_path / "anew"))
    after = graphdist.open(released).matrix("rolx").to_numpy()
    assert after.shape == (8, 8) and np.array_equal(after[:5, :5], before[:5, :5])
