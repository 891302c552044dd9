import gzip
import io
import json
import pickle
from datetime import UTC, date, datetime, time

import igraph
import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from graphdist.engines.spark.job import SparkJobEngine
from graphdist.errors import InputError, TooLargeError
from graphdist.ingest import reading
from graphdist.readers import limits
from graphdist.readers.formats.table import FORMATS
from tests.support.reading import collect, read, read_text, write

EDGES = {("a", "b"): 1.5, ("b", "c"): 2}
ROWS = [["source", "target", "weight"], ["a", "b", 1.5], ["b", "c", 2]]
DAYS = {"2024-03-01": {("a", "b"): 1}, "2024-03-02": {("b", "c"): 1}}
REFUSED = [
    ("g.txt", "\n".join(["#save.py", "# GMT Fri Mar  1 10:00:00 2024", "# ", "0 1 2", "1 2 0"]), "an adjacency list"),
    ("g.adjlist", "0 1 2\n1 2 0\n", "an adjacency list"),
    ("g.txt", "c a graph\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
    ("g.txt", "// note\nstrict digraph G {\na -> b\n}\n", "DOT"),
    ("g.csv", "nodedef>name VARCHAR\na\nedgedef>node1 VARCHAR,node2 VARCHAR\na,a\n", "GDF"),
    ("g.lgl", "# a\nb 1\nc 2\n", "LGL"),
    ("g.txt", "#TYPE\nmultiplex\n#EDGES\na,b,x\n", "mpx"),
    ("g.sif", "a pp b\n", "SIF"),
    ("g.txt", "dl n=3 format=edgelist1\ndata:\n1 2\n", "UCINET DL"),
    ("g.func.gii", '<?xml version="1.0"?>\n<!DOCTYPE GIFTI SYSTEM "gifti.dtd">\n<GIFTI Version="1.0"/>', "GIFTI"),
    ("g.xml", '<?xml version="1.0"?>\n<graph label="x"/>', "XML other than"),
    ("g.dat", pickle.dumps([(0, 1)]), "a pickle"),
    ("g.csv", gzip.compress(b"a,b\n"), "without its extension"),
    ("g.txt.gz", gzip.compress(b"graph {\na -- b\n}\n"), "DOT"),
    ("g.json", json.dumps(nx.adjacency_data(nx.path_graph(3))), "an adjacency list"),
    ("g.json", json.dumps(nx.cytoscape_data(nx.path_graph(3))), "Cytoscape"),
]


def workbook(**sheets):
    book, content = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_each_format_is_either_read_or_refused():
    special = {"Parquet", "Excel"}
    assert all(bool(entry.reader) != bool(entry.advice) for entry in FORMATS if entry.name not in special)


@pytest.mark.parametrize(("name", "content", "kind"), REFUSED, ids=[entry[2] for entry in REFUSED])
def test_other_formats_are_refused_by_name(tmp_path, name, content, kind):
    with pytest.raises(InputError, match=f"{name}: .*{kind}.* is not read"):
        read(write(tmp_path, {name: content}))


@pytest.mark.parametrize(
    "text",
    ["graph source target\ng a b\n", "dl b\nb c\nc d\n", "c p\np edge\nedge c\n", "graph b {}\nb c {'weight': 2}\n"],
)
def test_edge_lists_are_not_taken_for_other_formats(tmp_path, text):
    assert read_text(tmp_path, text, "g.txt")


@pytest.mark.parametrize("writer", ["graphml", "gml", "pajek"])
def test_a_signature_needs_no_extension(tmp_path, writer):
    graph = igraph.Graph.TupleList([(*pair, weight) for pair, weight in EDGES.items()], weights=True)
    if writer == "pajek":
        graph.vs["id"] = graph.vs["name"]
    graph.write(str(tmp_path / "g.txt"), writer)
    assert read(tmp_path) == {"g": EDGES}


def test_text_that_is_called_a_workbook_is_text(tmp_path):
    assert read_text(tmp_path, "source\ttarget\tweight\na\tb\t1.5\nb\tc\t2\n", "g.xls") == EDGES


def test_the_tu_layout_is_refused_even_in_part(tmp_path):
    write(tmp_path, {"D_A.txt": "1, 2\n2, 1\n3, 4\n", "D_graph_indicator.txt": "1\n1\n2\n2\n"})
    with pytest.raises(InputError, match="TUDataset"):
        read(tmp_path, include=["*_A.txt"])


def test_a_workbook_is_named_by_its_file_and_its_sheet_is_shown(tmp_path):
    write(tmp_path, {"g.xlsx": workbook(Nodes=[["Id", "Label"], ["a", "Ann"]], Links=[["May"], [], *ROWS], Blank=[])})
    assert read(tmp_path) == {"g": EDGES}
    assert collect(tmp_path).reading[:2] == [
        "read as Excel, sheet Links: source, target, weight",
        "skipped sheet Nodes",
    ]


def test_each_sheet_is_a_graph_unless_one_is_chosen(tmp_path):
    matrix = [[None, "a", "b", "c"], ["a", 0, 1.5, 0], ["b", 1.5, 0, 2], ["c", 0, 2, 0]]
    write(tmp_path, {"g.xlsx": workbook(**{"v1.old": ROWS, "v2": matrix})})
    assert read(tmp_path) == {"v1.old": EDGES, "v2": EDGES}
    write(tmp_path, {"g.xlsx": workbook(edges=ROWS, Notes=[["Made in May"]])})
    assert read(tmp_path) == {"g": EDGES}
    write(tmp_path, {"g.xlsx": workbook(edges=ROWS, more=[["Author", "Ann"], ["Month", "May"]])})
    with pytest.raises(InputError, match=r"edges, more with --sheet"):
        read(tmp_path)
    assert read(tmp_path, sheet="edges") == {"g": EDGES}
    with pytest.raises(InputError, match="no sheet called links"):
        read(tmp_path, sheet="links")


def test_cells_keep_their_meaning(tmp_path):
    rows = [["date", "time", "from", "to"], [date(2024, 3, 1), time(9, 5), 7, "b"], [date(2024, 3, 2), time(23), 8, 7]]
    graphs = read(write(tmp_path, {"log.xlsx": workbook(log=rows)}), window="1d")
    assert graphs == {"2024-03-01": {("7", "b"): 1}, "2024-03-02": {("7", "8"): 1}}
    with pytest.raises(InputError, match="row 2: the weight is empty, NaN"):
        read_text(tmp_path, workbook(edges=[ROWS[0], ["a", "b", "#DIV/0!"]]), "g.xlsx")


def test_limits_hold_for_workbooks_and_json(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 16)
    with pytest.raises(TooLargeError, match="expands"):
        read_text(tmp_path, workbook(far=[["a"], *[[]] * 3000, {1000: "b"}]), "g.xlsx")
    with pytest.raises(TooLargeError, match="expands"):
        read_text(tmp_path, gzip.compress(b'{"source": 1, "target": 2}\n' * 100_000), "g.jsonl.gz")
    with pytest.raises(InputError, match="cannot read it as JSON"):
        read_text(tmp_path, "[" * 1_000_000, "g.json")


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "lines"])
def test_json_tables(tmp_path, orient):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    text = frame.to_json(orient="records", lines=True) if orient == "lines" else frame.to_json(orient=orient, indent=1)
    assert read_text(tmp_path, text, "g.json") == EDGES


def test_json_lines_keep_the_spelling_of_ids_and_the_zone_of_times(tmp_path):
    lines = '{"graph": "2024-03-01", "source": 1, "target": "b"}\n{"graph": "2024-03-01", "source": "c", "target": 1}\n'
    assert read(write(tmp_path, {"e.jsonl": lines})) == {"2024-03-01": {("1", "b"): 1, ("1", "c"): 1}}
    events = '{"ts": "2024-03-01T23:30:00Z", "src": "a", "dst": "b"}\n' * 2
    assert list(read(write(tmp_path, {"e.jsonl": events}), window="1d", timezone="Asia/Tokyo")) == ["2024-03-02"]


def test_what_is_wrong_with_json_is_named(tmp_path):
    with pytest.raises(InputError, match="row 3: it is not a valid JSON object"):
        read_text(tmp_path, '{"source": 1, "target": 2}\n\n{"source": 1, "target": 3,}\n', "g.jsonl")
    with pytest.raises(InputError, match="edge 1, 2: the weight is empty"):
        read_text(tmp_path, '{"edges": [{"source": 1, "target": 2, "weight": null}]}', "g.json")


def test_node_link_json_among_sidecars(tmp_path):
    graph = nx.DiGraph([("b", "a", {"weight": 2})])
    graph.add_node("alone")
    by_place = {"directed": True, "nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}
    sidecars = {"dataset_description.json": '{"Name": "x", "nodes": 3, "edges": 1}', "stats.json": "[1, 2]"}
    sidecars |= {"xfm.json": '{\n"source": "T1w",\n"target": "MNI"\n}', "settings.json": "// mine\n{}", "none.json": ""}
    sidecars |= {"index.json": '{"graphs": ["g", "h"], "links": []}'}
    write(tmp_path, {"g.json": json.dumps(nx.node_link_data(graph)), "h.json": json.dumps(by_place)} | sidecars)
    assert read(tmp_path) == {"g": {("b", "a"): 2}, "h": {("b", "a"): 1}}
    assert collect(tmp_path).nodes == ["a", "alone", "b"]
    assert "read as JSON: node = id, weight = weight" in collect(tmp_path).reading
    with pytest.raises(InputError, match="neither a node-link graph nor an edge table"):
        read(tmp_path / "stats.json")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("date,time,source,target\n2024-03-01,9:30,a,b\n2024-03-02,23:59:59,b,c\n", {}),
        ("Date,Time,source,target\n2024-03-01,09:30:00,a,b\n2024-03-02,10:00:00,b,c\n", {"time_format": "%H:%M:%S"}),
        ("day,time,source,target\n01.03.24,0930,a,b\n02.03.24,1000,b,c\n", {"time_format": "%d.%m.%y %H%M"}),
        ("2024-03-01 09:30:00 a b\n2024-03-02 10:00:00 b c\n", {"columns": "date,time,source,target"}),
        ("date,time,source,target\n2000-01-01,2024-03-01T09:30,a,b\n2000-01-01,2024-03-02T10:00,b,c\n", {}),
    ],
)
def test_a_time_of_day_is_joined_to_its_date(tmp_path, text, options):
    assert read(write(tmp_path, {"log.csv": text}), window="1d", **options) == DAYS


def test_dates_and_times_in_parquet(tmp_path):
    columns = {"date": [date(2024, 3, 1), date(2024, 3, 2)], "time": [time(9), time(10)]}
    pq.write_table(pa.table(columns | {"source": ["a", "b"], "target": ["b", "c"]}), tmp_path / "log.parquet")
    assert read(tmp_path, window="1d") == DAYS
    with pytest.raises(InputError, match="stands beside a date"):
        read_text(tmp_path, "date,time,source,target\n2024-03-01,930,a,b\n", window="1d")


def test_int96_timestamps_are_instants(tmp_path):
    times = [datetime(2024, 2, 29, 23, 30, tzinfo=UTC), datetime(2024, 3, 1, 23, 30, tzinfo=UTC)]
    table = pa.table({"time": times, "source": ["a", "b"], "target": ["b", "c"]})
    pq.write_table(table, tmp_path / "log.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(tmp_path, window="1d", timezone="Europe/Paris") == DAYS


def test_timestamps_that_spark_wrote_are_instants_by_every_route(tmp_path, spark, viewfs, monkeypatch):
    rows = "(timestamp'2024-02-29 23:30:00Z', 'a', 'b'), (timestamp'2024-03-01 23:30:00Z', 'b', 'c')"
    spark.sql(f"from values {rows} as log(time, source, target)").coalesce(1).write.parquet(str(tmp_path / "log"))
    assert pq.ParquetFile(next(tmp_path.glob("log/*.parquet"))).schema.column(0).physical_type == "INT96"
    monkeypatch.setattr(reading, "SPLIT_BYTES", 10)
    for path in (tmp_path, viewfs(tmp_path)):
        assert read(path, engine=SparkJobEngine(spark), window="1d", timezone="Europe/Paris") == DAYS


@pytest.mark.parametrize("kind", [pa.uint64(), pa.int32()])
def test_ids_that_are_scattered_numbers(tmp_path, kind):
    ids = pa.array(range(0, 30_000, 30), kind)
    pq.write_table(pa.table({"source": ids[:-1], "target": ids[1:]}), tmp_path / "g.parquet")
    assert read(tmp_path, directed=True)["g"] == {(str(k), str(k + 30)): 1 for k in range(0, 29_970, 30)}
