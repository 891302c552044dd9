import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from graphdist.engines.spark.job import SparkJobEngine
from graphdist.errors import InputError
from graphdist.readers.files import list_sources
from graphdist.storage.local_store import LocalStore
from graphdist.storage.routing import store_for
from tests.support.reading import read, write

LIVE = {"a/b %": {("1", "2"): 1, ("3", "4"): 1}, "c": {("1", "3"): 1}}


def changed_table(path, **options):
    """A table whose folder also holds a deleted row, and the files from before a compaction."""
    for graphs, sources, targets in [(["a/b %", "c", "c"], [1, 1, 8], [2, 3, 9]), (["a/b %"], [3], [4])]:
        rows = pa.table({"graph": graphs, "source": sources, "target": targets})
        write_deltalake(path, rows, mode="append", **options)
    DeltaTable(path).delete("source = 8")
    DeltaTable(path).optimize.compact()
    return path


def commit(table, action):
    log = table / "_delta_log"
    (log / f"{DeltaTable(table).version() + 1:020d}.json").write_text(json.dumps(action) + "\n")


def logged(table, kind):
    lines = [line for path in sorted(table.glob("_delta_log/*.json")) for line in path.read_text().splitlines()]
    return [action[kind] for action in map(json.loads, lines) if kind in action][-1]


@pytest.mark.parametrize("partition_by", [None, ["graph"]])
def test_only_live_files_are_read(tmp_path, partition_by):
    table = changed_table(tmp_path / "my table", partition_by=partition_by)
    for given in (table, tmp_path, table / "**/*.parquet"):
        assert read(given, duplicates="sum") == LIVE
    assert {source.table for source in list_sources(LocalStore(), [str(table)], [])[0]} == {str(table)}


def test_a_table_on_s3(tmp_path, s3):
    store = store_for(s3)
    for path in changed_table(tmp_path, partition_by=["graph"]).rglob("*.*"):
        store.put(f"{s3}/{path.relative_to(tmp_path)}", path.read_bytes())
    assert read(s3, duplicates="sum") == LIVE


def test_spark_reads_a_table_unless_only_hadoop_reaches_it(tmp_path, spark, viewfs):
    table, engine = changed_table(tmp_path, partition_by=["graph"]), SparkJobEngine(spark)
    assert read(table, engine=engine, duplicates="sum") == LIVE
    with pytest.raises(InputError, match="is a Delta table, which is read only from"):
        read(viewfs(table), engine=engine)


def test_a_partition_is_read_through_its_table(tmp_path):
    changed_table(tmp_path, partition_by=["graph"])
    assert read(tmp_path / "graph=c") == read(tmp_path, include=["graph=c/*"]) == {"c": LIVE["c"]}


def test_deletion_vectors_are_refused_once_there_are_any(tmp_path):
    rows = pa.table({"graph": ["g", "g"], "source": [1, 2], "target": [2, 3]})
    write_deltalake(tmp_path, rows, configuration={"delta.enableDeletionVectors": "true"})
    assert len(read(tmp_path)["g"]) == 2
    vector = {"storageType": "u", "pathOrInlineDv": "ab^-aqEH.-t@S}K{vb[*k^", "offset": 1, "sizeInBytes": 34}
    commit(tmp_path, {"add": logged(tmp_path, "add") | {"deletionVector": vector | {"cardinality": 1}}})
    with pytest.raises(InputError, match="has deletion vectors"):
        read(tmp_path)


def test_column_mapping_is_refused(tmp_path):
    rows = pa.table({"graph": ["g"], "source": [1], "target": [2]})
    write_deltalake(tmp_path, rows, configuration={"delta.columnMapping.mode": "name"})
    with pytest.raises(InputError, match="column mapping"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("marker", "part", "kind"),
    [("metadata/v1.metadata.json", "data/day=1", "an Iceberg"), (".hoodie/hoodie.properties", "day=1", "a Hudi")],
)
def test_other_table_formats_are_refused_by_name(tmp_path, marker, part, kind):
    write(tmp_path, {marker: "{}", f"{part}/part.parquet": b"PAR1"})
    for given in (tmp_path, tmp_path / part):
        with pytest.raises(InputError, match=f"is {kind} table"):
            read(given)
