import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphdist.errors import InputError
from graphdist.ingest import reading
from tests.support.reading import collect, read, write

DAMAGE = [
    b"2024-03-01T09:00,a",
    b"2024-03-01T09:00,a,b,1,extra",
    b"2024-03-01T09:00,,b,1",
    b"2024-03-01T09:00,a,b,heavy",
    b"2024-03-01T09:00,a,b,",
    b"2024-13-45T09:00,a,b,1",
    b"2024,a,b,1",
    b",a,b,1",
]


def events(count, seed=0):
    rows = np.random.default_rng(seed).integers([1, 0, 0, 0, 1], [4, 24, 9, 9, 5], (count, 5))
    return [b"2024-03-%02dT%02d:00,n%d,n%d,%d" % tuple(row) for row in rows]


def log(rows):
    return b"time,source,target,weight\n" + b"\n".join(rows) + b"\n"


@pytest.mark.parametrize("seed", range(4))
def test_skipping_gives_the_result_of_the_clean_file(tmp_path, seed):
    rng, clean = np.random.default_rng(seed), events(600, seed)
    damaged = list(clean)
    for row in DAMAGE * 3:
        damaged.insert(rng.integers(len(damaged) + 1), row)
    damaged.append(b"2024-03-01T09:00,caf\xe9,b,1")
    write(tmp_path, {"clean.csv": log(clean), "damaged.csv": log(damaged)})
    options = {"window": "1d", "directed": True}
    assert read(tmp_path / "damaged.csv", bad_rows="skip", **options) == read(tmp_path / "clean.csv", **options)
    first = next(place for place, row in enumerate(damaged) if row in DAMAGE) + 2
    summary = "\n".join(collect(tmp_path / "damaged.csv", bad_rows="skip", **options).reading)
    assert "skipped 25 bad rows" in summary and f"damaged.csv, row {first}: " in summary
    with pytest.raises(InputError, match=r"damaged\.csv, row \d+"):
        read(tmp_path / "damaged.csv", **options)


def test_bad_rows_of_small_files_parquet_and_json_lines(tmp_path):
    good = "source,target\na,b\nb,c\n"
    write(tmp_path, {"a.csv": good, "b.csv": good + "c\n", "c.csv": good})
    write(tmp_path, {"d.jsonl": '{"source": "a", "target": "b"}\n{"source": "b", "target": "c"}\n{"sour\n'})
    pq.write_table(pa.table({"source": ["a", None, "b"], "target": ["b", "c", "c"]}), tmp_path / "e.parquet")
    assert read(tmp_path, bad_rows="skip") == {name: {("a", "b"): 1, ("b", "c"): 1} for name in "abcde"}
    assert any(line.startswith("skipped 3 bad rows") for line in collect(tmp_path, bad_rows="skip").reading)


@pytest.mark.parametrize("count", [50, 5000])
def test_a_wrong_option_is_not_skipped(tmp_path, count):
    with pytest.raises(InputError, match=r"row 2: .*--time-format.*most rows are bad"):
        read(write(tmp_path, {"log.csv": log(events(count))}), window="1d", time_format="%d/%m/%Y", bad_rows="skip")


def test_bad_rows_of_a_split_file_are_counted_on_each_engine(tmp_path, engine, monkeypatch):
    monkeypatch.setattr(reading, "SPLIT_BYTES", 100)
    write(tmp_path, {"log.csv": log(events(100) + DAMAGE)})
    collection = collect(tmp_path, engine=engine, window="1d", directed=True, bad_rows="skip")
    assert f"skipped {len(DAMAGE)} bad rows, such as:" in collection.reading
