"""A run and its appends equal one run over everything."""

import gzip

import pandas as pd
import pytest

from tests.support.reading import write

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
