import json

import numpy as np
import pandas as pd
import pytest

from tests.support.sequences import MONDAY, daily_log, office_hours, plant_clique, sequence
from tests.support.two_groups import NAMES, answer, edge_table

DAILY = ("--window", "1d", "--directed", "--no-report")


def write_log(path, stack, window="1D", first=0):
    """Write a row for each message, at the start of its window."""
    cells = np.nonzero(stack)
    step, source, target = (np.repeat(each, stack[cells].astype(int)) for each in cells)
    time = pd.Timestamp(MONDAY) + (first + step) * pd.Timedelta(window)
    pd.DataFrame({"source": source, "target": target, "time": time}).to_parquet(path)
    return path


def table(out, name="alerts"):
    return pd.read_parquet(out / name).set_index("graph")


def test_a_clique_in_a_growing_log_is_flagged_and_explained(cli, tmp_path):
    stack, out = sequence("persistent", "uniform", 0, 50), tmp_path / "out"
    members = plant_clique(stack[35], 0, 16)
    edge_table(stack[:40]).to_parquet(tmp_path / "first.parquet")
    edge_table(stack[40:], first=40).to_parquet(tmp_path / "later.parquet")
    cli("run", tmp_path / "first.parquet", "--out", out, "--ordered", "--no-report")
    before = table(out)
    cli("append", tmp_path / "later.parquet", "--out", out, "--no-report")
    alerts = table(out)
    pd.testing.assert_frame_equal(alerts.loc[before.index], before, check_exact=True)
    assert alerts.index[alerts.is_anomaly].tolist() == ["g35"]
    assert table(out, "anomalies").is_anomaly["g35"].all()
    assert set(alerts.nodes["g35"][:16]) == set(NAMES[members])
    explained = answer(cli, "explain", out, "g35")
    assert [node["node"] for node in explained["nodes"]] == alerts.nodes["g35"].tolist()
    assert all({edge["source"], edge["target"]} <= set(NAMES[members]) for edge in explained["edges"])
    assert "g35" not in answer(cli, "explain", out, "g36")["baseline"]


def test_alerts_say_what_happened(cli, tmp_path):
    stack, out = daily_log(1, 60), tmp_path / "out"
    stack[30, 17] += 2
    stack[38] = 0
    stack[44] = np.where(np.arange(80 * 80).reshape(80, 80) < 8, 1, 0)
    order = np.random.default_rng(0).permutation(80)
    stack[50] = stack[50, order][:, order]
    printed = cli("run", write_log(tmp_path / "log.parquet", stack), "--out", out, *DAILY).out
    found = table(out).query("is_anomaly")
    assert found.reason.to_dict() == {
        "2026-02-04": "burst",
        "2026-02-12": "drop",
        "2026-02-18": "drop",
        "2026-02-24": "structure",
    }
    hijack, outage, drop, shuffle = found.description
    touching = stack[30, 17].sum() + stack[30, :, 17].sum() - stack[30, 17, 17]
    assert hijack.startswith(f"A burst at node 17, to {touching:.0f} events, from about ")
    assert found.nodes.iloc[0].tolist() == ["17"]
    assert outage == "A drop to no events, from about 1,500." and outage in printed
    assert drop.startswith("A drop to 8 events, from about 1,500")
    assert shuffle.startswith("A change of structure")
    explained = answer(cli, "explain", out, "2026-02-04")
    assert explained["description"] == hijack and all(
        pd.Timestamp(day).day_of_week < 5 for day in explained["baseline"]
    )
    assert answer(cli, "explain", out, "2026-02-05")["description"].startswith("No alert: ")
    cli("analyze", out, "--false-alarm-rate", 0.3, "--no-report")
    assert table(out).is_anomaly.sum() > len(found)


def test_a_scan_of_new_addresses_is_flagged_even_in_an_open_window(cli, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    write_log(logs / "first.parquet", daily_log(1, 24))
    cli("run", logs, "--out", out := tmp_path / "out", *DAILY, "--measure", "ged", "--measure", "sfe")
    scan = {"source": 17, "target": 1000 + np.arange(65536), "time": pd.Timestamp("2026-01-29 01:00")}
    pd.DataFrame(scan).to_parquet(logs / "scan.parquet")
    cli("append", logs, "--out", out, "--fail-on-anomaly", code=4)
    alert = table(out).loc["2026-01-29"]
    assert alert.reason == "burst" and alert.nodes.tolist() == ["17"] and "65,536 edges" in alert.description


@pytest.mark.parametrize(("count", "said"), [(12, "4 of the 12 graphs had enough history"), (6, "No graph could be")])
def test_a_short_sequence_has_its_steps_ranked_and_says_what_was_not_scored(cli, tmp_path, count, said):
    edge_table(sequence("persistent", "blocks", 0, count, shift_at=4)).to_parquet(years := tmp_path / "years.parquet")
    printed = cli("run", years, "--out", out := tmp_path / "out", "--ordered", "--no-report").out
    assert said in printed and "No graph is anomalous" not in printed and "g3 to g4" in printed
    steps = json.loads((out / "summary.json").read_text())["alerts"]["steps"]
    assert len(steps) == count - 1 and (steps[0]["previous"], steps[0]["graph"]) == ("g3", "g4")


@pytest.mark.parametrize("on_spark", [False, True], ids=["embedded", "spark"])
def test_a_band_gives_the_alerts_and_change_points_of_a_full_run(cli, tmp_path, request, on_spark):
    engine = ["--master", request.getfixturevalue("spark").sparkContext.master] if on_spark else []
    stack = office_hours(0, 63, night=1).reshape(-1, 4, 40, 40).sum(axis=1)
    order = np.random.default_rng(0).permutation(40)
    stack[190:] = stack[190:, order][:, :, order]
    stack[[50, 308]] *= 10
    stack[[92, 93]] = 0
    (logs := tmp_path / "logs").mkdir()
    flags, full, band = ("--window", "4h", "--directed", "--no-report"), tmp_path / "full", tmp_path / "band"
    write_log(logs / "first.parquet", stack[:150], "4h")
    cli("run", logs, "--out", band, *flags, "--band", *engine)
    write_log(logs / "later.parquet", stack[150:], "4h", first=150)
    cli("append", logs, "--out", band, "--no-report", *engine)
    cli("run", logs, "--out", full, *flags)
    assert table(full).is_anomaly.iloc[[50, 92, 93, 308]].all() and table(full, "anomalies").is_change_point.any()
    for name in ("alerts", "anomalies"):
        pd.testing.assert_frame_equal(table(band, name), table(full, name), atol=1e-3)
    assert len(pd.read_parquet(band / "distances")) < 3 * 60 * len(stack)
