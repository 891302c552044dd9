"""A run and its appends equal one run over everything."""

import gzip
import io
import json
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.support.reading import write
from tests.support.run_folders import contents, manifest, stored_pairs

FLAGS = ["--window", "1d", "--directed", "--measure", "frobenius", "--no-analysis"]


def log(*events):
    return "time,source,target,weight\n" + more(*events)


def more(*events):
    return "".join(f"2024-03-{day:02d},{pair[0]},{pair[1]},{weight}\n" for day, pair, weight in events)


FIRST = log((2, "bc", 1), (2, "bc", 2), (3, "cd", 4))


def results(out):
    pairs = pd.read_parquet(out / "distances").drop(columns="batch")
    graphs = pd.read_parquet(out / "graphs")
    return pairs.sort_values(["graph_a", "graph_b"]).to_numpy().tolist(), graphs.to_csv()


@pytest.fixture
def nightly(tmp_path, cli):
    """Changes the folder of logs, appends, and compares with a fresh run."""
    logs, out = write(tmp_path / "logs", {"app.csv": FIRST}), tmp_path / "out"

    def step(files, flags=(), append_flags=(), only=None):
        if not out.exists():
            cli("run", logs, "--out", out, *FLAGS, *flags)
        write(logs, files)
        said = cli("append", logs / only if only else logs, "--out", out, "--no-analysis", *append_flags).out
        cli("run", logs, "--out", tmp_path / "whole", "--overwrite", *FLAGS, *flags)
        (pairs, graphs), (all_pairs, all_graphs) = results(out), results(tmp_path / "whole")
        assert graphs == all_graphs
        assert pairs == [pytest.approx(pair) for pair in all_pairs]
        return said

    return step


@pytest.mark.parametrize("flags", [[], ["--duplicates", "mean", "--weights", "rank"]])
def test_late_events_gaps_new_nodes_and_a_grown_file(nightly, flags):
    nightly({"late.csv": log((2, "bc", 6), (1, "ab", 1), (6, "ba", 2))}, flags, only="late.csv")
    assert "Nothing new" in nightly({}, flags)
    assert "Added 2 graphs" in nightly({"app.csv": FIRST + more((3, "cd", 1), (3, "db", 9), (5, "ae", 1))}, flags)
    assert "Nothing new" in nightly({"late.csv": log((2, "bc", 6), (1, "ab", 1), (6, "ba", 2))}, flags)


def test_a_rotated_log_is_not_counted_twice(nightly):
    rotated = FIRST + more((3, "bd", 1))
    nightly({"app.csv.1": rotated, "app.csv": log((4, "bd", 1))})
    nightly(
        {"app.csv.2.gz": gzip.compress(rotated.encode()), "app.csv.1": log((4, "bd", 1)), "app.csv": log((5, "db", 1))}
    )


def test_a_file_that_lost_events_needs_replace(nightly, cli, tmp_path):
    nightly({})
    write(tmp_path / "logs", {"app.csv": log((2, "bc", 1), (3, "cd", 4))})
    assert "fewer events in 2024-03-02" in cli("append", tmp_path / "logs", "--out", tmp_path / "out", code=2).err
    nightly({}, append_flags=["--replace"])


def test_spark_appends_to_what_the_embedded_engine_read(nightly, spark):
    nightly({"late.csv": log((2, "bc", 6), (5, "ab", 1))}, append_flags=["--master", "local[2]"])
    assert "Nothing new" in nightly({})


def test_a_file_keeps_its_id_when_a_namesake_arrives(tmp_path, cli):
    folder, out = write(tmp_path / "in", {"x/g.txt": "a b\n", "x/h.txt": "a c\n"}), tmp_path / "out"
    cli("run", folder, "--out", out, "--measure", "ged", "--no-analysis")
    cli("append", write(folder, {"y/g.txt": "b c\n"}), "--out", out, "--no-analysis")
    cli("append", write(folder, {"z/g.txt": "b d\n"}) / "z", "--out", out, "--no-analysis")
    assert "Nothing new" in cli("append", folder, "--out", out, "--no-analysis").out
    assert pd.read_parquet(out / "graphs")["graph"].tolist() == ["g", "h", "y/g", "z/g"]


def test_a_changed_file_keeps_its_id_when_a_second_site_appears_in_a_moved_project(tmp_path, cli):
    out = tmp_path / "out"
    cli("run", write(tmp_path / "in", {"west/g.txt": "a b\n"}), "--out", out, "--measure", "ged", "--no-analysis")
    moved = write(tmp_path / "moved", {"east/g.txt": "a b\n", "west/g.txt": "a b\na c\n"})
    cli("append", moved, "--out", out, "--no-analysis", "--replace")
    assert weights(out) == {"east/g": 1, "g": 2}


def weights(out):
    graphs = pd.read_parquet(out / "graphs")
    return {
        graph.removeprefix("2024-03-"): weight for graph, weight in zip(graphs.graph, graphs.total_weight, strict=True)
    }


def hours(day, first, last, pair="ab"):
    """One event an hour."""
    return "".join(f"2024-03-{day:02d}T{hour:02d}:00,{pair[0]},{pair[1]}\n" for hour in range(first, last))


HEADER = "time,source,target\n"
MORNING = HEADER + hours(1, 0, 12)


@pytest.fixture
def nights(tmp_path, cli):
    """Starts a run with the first files, and then appends after each change. None deletes a file."""
    logs, out = tmp_path / "logs", tmp_path / "out"

    def night(files, *flags, code=0):
        for name in [name for name, content in files.items() if content is None]:
            (logs / name).unlink()
        write(logs, {name: content for name, content in files.items() if content is not None})
        job = ["append", "--no-analysis"] if out.exists() else ["run", *FLAGS]
        night.said = cli(*job, logs, "--out", out, *flags, code=code)
        return weights(out)

    return night


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([{"copy.csv": MORNING}], {"01": 12}),
        ([{"app.csv.gz": gzip.compress(MORNING.encode())}, {"app.csv": None}], {"01": 12}),
        ([{"backup.csv": HEADER + hours(1, 0, 5)}, {"backup.csv": HEADER + hours(1, 0, 6)}], {"01": 12}),
        (
            [{"b.csv": HEADER + hours(2, 0, 3), "b.csv.gz": gzip.compress((HEADER + hours(2, 0, 5)).encode())}],
            {"01": 12, "02": 5},
        ),
        ([{"app.csv": HEADER + hours(1, 0, 24, "ac")}, {"app.csv": HEADER + hours(2, 0, 3)}], {"01": 36, "02": 3}),
        ([{"app.csv": HEADER + hours(1, 12, 24)}, {"archive.csv": MORNING}], {"01": 24}),
        ([{"app.csv": ""}, {"app.csv": HEADER + hours(2, 0, 1)}], {"01": 12, "02": 1}),
        ([{"app.csv": HEADER}, {"app.csv": HEADER + hours(1, 3, 14)}], {"01": 14}),
        ([{"app.csv": HEADER + hours(1, 11, 20)}, {"app.csv": HEADER + hours(1, 18, 24)}], {"01": 24}),
        ([{"app.csv": HEADER + "".join(reversed(hours(1, 0, 14).splitlines(True)))}], {"01": 14}),
        ([{"app.csv": MORNING.replace("05:00,a,b", "05:00,a,c")}], {"01": 12}),
        ([{"app.csv": MORNING + hours(1, 11, 12)}], {"01": 13}),
        ([{"late.csv": HEADER + hours(1, 4, 5)}], {"01": 13}),
    ],
    ids=[
        "a copy",
        "a compressed twin",
        "an earlier backup",
        "new twins of two lengths",
        "overwritten with other events",
        "overwritten and then archived",
        "emptied by a rotation",
        "emptied by an export",
        "a rolling export",
        "sorted another way",
        "a corrected row",
        "an equal row in one log",
        "an equal row in another log",
    ],
)
def test_each_event_counts_once(nights, later, expected):
    nights({"app.csv": MORNING})
    assert [nights(files) for files in later][-1] == expected
    assert nights({}) == expected and "Nothing new" in nights.said.out


def test_a_symlink_and_a_copied_project_add_nothing(nights, cli, tmp_path):
    nights({"app.csv": MORNING})
    (tmp_path / "link").symlink_to(tmp_path / "logs")
    for logs in (tmp_path / "link", shutil.copytree(tmp_path / "logs", tmp_path / "copy")):
        said = cli("append", logs, "--out", tmp_path / "out", "--no-analysis").out
        assert "Nothing new" in said and "2024-03-01T11:00:00Z, is " in said and "days old" in said


def test_replace_does_not_erase_a_rotated_log(nights):
    nights({"app.csv": MORNING})
    assert nights({"app.csv": ""}, "--replace") == {"01": 12}
    assert nights({"app.csv": HEADER + hours(2, 0, 2)}, "--replace") == {"01": 12, "02": 2}
    assert nights({"app.csv": HEADER + hours(2, 5, 6)}, "--replace") == {"01": 12, "02": 1}


def test_a_grown_parquet_file_and_an_overwritten_one(nights, tmp_path):
    def table(text):
        return pd.read_csv(io.StringIO(HEADER + text), parse_dates=["time"]).to_parquet()

    nights({"app.parquet": table(hours(1, 0, 5))})
    assert nights({"app.parquet": table(hours(1, 0, 9)), "copy.parquet": table(hours(1, 0, 9))}) == {"01": 9}
    assert nights({"app.parquet": table(hours(1, 9, 24)), "copy.parquet": None}) == {"01": 24}


def test_until_holds_for_one_call_and_adds_empty_windows(nights, tmp_path):
    assert nights({"app.csv": MORNING + hours(2, 0, 4)}, "--until", "2024-03-01T06:00") == {"01": 6}
    assert "10 events from 2024-03-01T06:00:00Z on must wait" in nights.said.err
    assert nights({}) == {"01": 12, "02": 4}
    assert nights({}, "--until", "2024-03-05T02:15") == {"01": 12, "02": 4, "03": 0, "04": 0}
    assert nights({}, "--until", "2024-03-01") == {"01": 12, "02": 4, "03": 0, "04": 0}
    assert "until" not in manifest(tmp_path / "out")["settings"]


def test_until_now_follows_the_clock_and_no_later_time_adds_more(nights):
    def ago(days):
        return str((pd.Timestamp.now("UTC") - pd.Timedelta(days=days)).date())

    nights({"app.csv": f"{HEADER}{ago(5)},a,b\n"})
    assert max(nights({}, "--until", "now-2d")) == ago(3)
    assert max(nights({}, "--until", "2099-01-01")) == ago(1)


@pytest.mark.parametrize(("stray", "fix"), [("2024-06-01", "--until"), ("2023-12-01", "--since")])
def test_a_stray_time_is_named_and_kept_out(nights, tmp_path, stray, fix):
    nights({"app.csv": MORNING})
    assert nights({"b.csv": f"{HEADER}{stray},x,y\n{hours(2, 0, 12)}"}) == {"01": 12, "02": 12}
    assert all(word in nights.said.err for word in ("b.csv", stray, fix))
    assert list(pd.read_parquet(tmp_path / "out/_state/nodes.parquet").node) == ["a", "b"]
    assert nights({}, fix, "2024-06-02" if fix == "--until" else stray)[stray] == 1


def test_a_stray_waits_until_the_log_reaches_it(nights):
    nights({"app.csv": MORNING})
    nights({"stray.csv": HEADER + hours(12, 0, 1, "xy")})
    for day in range(2, 12):
        found = nights({f"{day}.csv": HEADER + hours(day, 0, 12)})
        assert found == {f"{past:02}": 12 for past in range(1, day + 1)}
    assert nights({"12.csv": HEADER + hours(12, 0, 12)})["12"] == 13


def test_a_time_that_is_only_days_ahead_can_be_undone(nights):
    assert len(nights({"app.csv": MORNING + hours(5, 0, 1, "xy")})) == 5
    assert nights({"app.csv": MORNING}, "--replace") == {"01": 12}
    assert nights({"app.csv": MORNING + hours(2, 0, 2)}) == {"01": 12, "02": 2}


@pytest.mark.parametrize("cut", [1, 2, 3, 4, 12])
@pytest.mark.parametrize("name", ["app.csv", "new.csv"])
def test_a_half_written_line_waits(nights, tmp_path, name, cut):
    nights({"app.csv": MORNING})
    whole = (MORNING if name == "app.csv" else HEADER) + hours(2, 0, 2) + "2024-03-02T09:00,a,cd\n"
    first = nights({name: whole[:-cut]})
    if name == "app.csv" or cut > 2:
        assert first == {"01": 12, "02": 2} and "not finished" in nights.said.err
    assert nights({name: whole}) == {"01": 12, "02": 3}
    assert list(pd.read_parquet(tmp_path / "out/_state/nodes.parquet").node) == ["a", "b", "cd"]


@pytest.mark.parametrize("later", ["app.csv.1", "app.csv.gz"])
def test_a_half_written_line_is_corrected_from_another_path(nights, tmp_path, later):
    whole = MORNING + "2024-03-01T20:00,a,cd\n"
    nights({"app.csv": whole[:-2]})
    (tmp_path / "logs/app.csv").unlink()
    grown = (whole + hours(2, 0, 2)).encode()
    assert nights({later: gzip.compress(grown) if later.endswith("gz") else grown}) == {"01": 13, "02": 2}
    assert list(pd.read_parquet(tmp_path / "out/_state/nodes.parquet").node) == ["a", "b", "cd"]


def test_an_older_copy_takes_no_unended_line_away(nights):
    nights({"app.csv": MORNING + hours(1, 12, 14)[:-1]})
    assert nights({"backup.csv": MORNING}) == {"01": 14}


def test_a_last_line_that_is_never_ended_counts(nights):
    assert nights({"app.csv": MORNING[:-1]}) == {"01": 12}
    assert nights({"app.csv": MORNING + hours(1, 12, 14)[:-1]}) == {"01": 14}


def test_keep_drops_old_windows_with_their_pairs_nodes_and_files(nights, tmp_path):
    out, sizes = tmp_path / "out", []
    nights(
        {"1.csv": HEADER + hours(1, 0, 9, "az") + hours(2, 0, 9)},
        "--keep",
        "4d",
        "--measure",
        "hamming",
        "--measure",
        "sfe",
    )
    for day in range(3, 12):
        kept = nights({f"{day}.csv": HEADER + hours(day, 0, day, "abc"[day % 2 :])})
        sizes.append(len(contents(out)))
    assert kept == {"08": 8, "09": 9, "10": 10, "11": 11} and sizes[-1] == sizes[-4]
    assert len(manifest(out)["batches"]) == 4
    assert {key[1:] for key in stored_pairs(out)} == set(combinations([f"2024-03-{day}" for day in kept], 2))
    assert stored_pairs(out)["hamming", "2024-03-08", "2024-03-09"] == pytest.approx(2 / 6)
    assert nights({"late.csv": HEADER + hours(2, 0, 1, "yz")}) == kept and "Nothing new" in nights.said.out
    assert len(nights({}, "--unset", "keep")) == 11


def test_a_file_that_grows_every_night_takes_no_more_room_than_one_run(cli, tmp_path):
    random, log = np.random.default_rng(0), tmp_path / "app.csv"
    rows = pd.DataFrame(random.integers(60, size=(40_000, 2)), columns=["source", "target"])
    rows["time"] = 1709251200 + np.sort(random.integers(20 * 86400, size=len(rows)))
    for night in range(1, 21):
        rows[rows.time < 1709251200 + night * 86400 + 8000].to_csv(log, index=False)
        cli(
            "run" if night == 1 else "append",
            log,
            "--out",
            tmp_path / "out",
            "--window",
            "1d",
            "--directed",
            "--no-analysis",
        )
    cli("run", log, "--out", tmp_path / "fresh", "--window", "1d", "--directed", "--no-analysis")
    grown, fresh = (sum(map(len, contents(tmp_path / name).values())) for name in ("out", "fresh"))
    assert grown < 1.5 * fresh


def test_json_says_what_changed(nights):
    nights({"app.csv": MORNING + hours(2, 0, 1)}, "--keep", "2d")
    nights({"app.csv": MORNING + hours(2, 0, 2) + hours(3, 0, 1)}, "--json")
    told = json.loads(nights.said.out)
    assert [told[key] for key in ("added", "changed", "dropped")] == [["2024-03-03"], ["2024-03-02"], ["2024-03-01"]]
    assert told["latest_event"] == "2024-03-03T00:00:00Z"


def test_a_delta_table_is_followed_through_optimize_and_delete(cli, tmp_path):
    table, out = tmp_path / "table", tmp_path / "out"

    def night(text=None):
        if text:
            write_deltalake(table, pd.read_csv(io.StringIO(HEADER + text)), mode="append")
        cli(*(["append", "--no-analysis"] if out.exists() else ["run", *FLAGS]), table, "--out", out)
        return weights(out)

    night(hours(1, 0, 3))
    assert night(hours(1, 0, 3) + hours(2, 0, 2, "ac")) == {"01": 6, "02": 2}
    DeltaTable(table).optimize.compact()
    assert night(hours(3, 0, 1)) == {"01": 6, "02": 2, "03": 1}
    DeltaTable(table).delete("target = 'c'")
    assert night() == {"01": 6, "02": 0, "03": 1}
