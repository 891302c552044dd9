"""Run folders that released versions wrote. `version-N` holds what `write_days` makes for days 1-4 and 5-6."""

import gzip
import json
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import graphdist
from tests.support.commands import command
from tests.support.reading import write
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


def write_nights(logs, night):
    """Write the folder of logs as `rotated-log-1` saw it on the nights 0 to 2, and as it is on the next."""

    def text(first, last):
        hours = (
            f"2026-03-{1 + hour // 24:02d}T{hour % 24:02d}:00,n{hour % 5},n{hour % 3}\n" for hour in range(first, last)
        )
        return "time,source,target\n" + "".join(hours)

    files = [
        {"app.csv": text(0, 30)},
        {"app.csv": text(0, 55)},
        {"app.csv.1": text(0, 60), "app.csv": text(60, 100)},
        {"app.csv.2.gz": gzip.compress(text(0, 60).encode()), "app.csv.1": text(60, 110), "app.csv": text(110, 130)},
    ]
    shutil.rmtree(logs, ignore_errors=True)
    return write(logs, files[night])


def test_a_log_that_had_grown_and_rotated_under_a_stored_until_counts_nothing_twice(cli, tmp_path):
    run = shutil.copytree(Path(__file__).parent / "rotated-log-1", tmp_path / "run")
    assert graphdist.open(run).graphs.total_weight.tolist() == [24, 24, 24, 12]
    cli("append", write_nights(tmp_path / "logs", 2), "--out", run, "--no-analysis")
    assert graphdist.open(run).graphs.total_weight.tolist() == [24, 24, 24, 24, 4]
    cli("append", logs := write_nights(tmp_path / "logs", 3), "--out", run, "--no-analysis")
    cli(
        "run",
        logs,
        "--window",
        "1d",
        "--directed",
        *measure_flags("ged", "deepwalk"),
        "--out",
        tmp_path / "anew",
        "--no-analysis",
    )
    assert graphdist.open(run).graphs.total_weight.tolist() == [24, 24, 24, 24, 24, 10]
    assert_same_pairs(stored_pairs(run), stored_pairs(tmp_path / "anew"))


def test_the_files_that_it_has_read_add_nothing_from_another_folder(cli, released, tmp_path):
    files = [write_days(tmp_path / f"{first}.csv", first, last) for first, last in [(1, 4), (5, 6)]]
    before = stored_pairs(released)
    told = json.loads(cli("append", *files, "--out", released, "--json", "--fail-on-anomaly", "--no-report").out)
    assert told["added"] == told["changed"] == []
    assert stored_pairs(released) == before


def test_an_upgrade_that_is_killed_loses_nothing(released, tmp_path):
    file, before = write_days(tmp_path / "more.csv", 7, 7), stored_pairs(released)
    for step in count():
        if command("append", file, "--out", released, "--no-analysis", killed_at=step).code == 0:
            break
        assert graphdist.open(released).matrix("ged").iloc[0, 1] == before["ged", "2026-03-01", "2026-03-02"]
    assert {key: distance for key, distance in stored_pairs(released).items() if key in before} == before
    assert len(stored_pairs(released)) == 3 * 21
