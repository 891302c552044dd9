"""One collection in every form, on both engines, and the faults that users report against other tools."""

import gzip
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse

from graphdist.engines import local_scan
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import InputError
from graphdist.ingest import fragments as ingest_fragments
from graphdist.ingest import reading as ingest_reading
from graphdist.ingest.collection import ingest_table
from graphdist.measures.registry import BUILT_IN
from graphdist.readers.formats import parquet
from graphdist.readers.options import ReadOptions
from tests.support.reading import collect, edges_of, read, write

NODES, GRAPHS = 12, 3
FILE_FORMS = {
    "edges": lambda path, a: nx.write_weighted_edgelist(as_networkx(a), path),
    "txt": lambda path, a: nx.write_edgelist(as_networkx(a), path),
    "csv": lambda path, a: np.savetxt(path, a, delimiter=","),
    "tsv.gz": lambda path, a: pd.DataFrame(a).iloc[::-1].to_csv(path, sep="\t"),
    "parquet": lambda path, a: nx.to_pandas_edgelist(as_networkx(a)).to_parquet(path),
    "npy": np.save,
    "npz": lambda path, a: scipy.sparse.save_npz(path, scipy.sparse.csr_array(a)),
    "mat": lambda path, a: scipy.io.savemat(path, {"a": scipy.sparse.csc_array(a)}),
    "mtx": lambda path, a: scipy.io.mmwrite(path, scipy.sparse.coo_array(a)),
    "graphml": lambda path, a: nx.write_graphml(as_networkx(a), path),
    "gml": lambda path, a: nx.write_gml(as_networkx(a), path),
    "gexf": lambda path, a: nx.write_gexf(as_networkx(a), path),
    "net": lambda path, a: nx.write_pajek(as_networkx(a), path),
}
WHOLE_FORMS = {
    "table.csv": lambda path, stack: rows(stack).to_csv(path),
    "table.csv.zst": lambda path, stack: pa.output_stream(str(path)).write(rows(stack).to_csv().encode()),
    "table.parquet": lambda path, stack: rows(stack).to_parquet(path),
    "text.parquet": lambda path, stack: rows(stack).astype(str).to_parquet(path),
    "floats.parquet": lambda path, stack: rows(stack).astype(float).to_parquet(path),
    "hive": lambda path, stack: rows(stack).to_parquet(path, partition_cols=["graph"]),
    "stack.npy": np.save,
    "stack.npz": lambda path, stack: np.savez_compressed(path, graphs=stack, ages=np.arange(3)),
    "stack.mat": lambda path, stack: scipy.io.savemat(path, {"a": np.moveaxis(stack, 0, 2)}),
}


def matrices(directed, graphs=GRAPHS, nodes=NODES):
    rng = np.random.default_rng(1)
    stack = rng.integers(-40, 40, (graphs, nodes, nodes)) / 8 * (rng.random((graphs, nodes, nodes)) < 0.4)
    return stack if directed else np.tril(stack) + np.tril(stack, -1).transpose(0, 2, 1)


def as_networkx(matrix):
    graph = nx.Graph() if (matrix == matrix.T).all() else nx.DiGraph()
    graph.add_nodes_from(reversed(range(len(matrix))))
    graph.add_weighted_edges_from((int(a), int(b), float(matrix[a, b])) for a, b in np.argwhere(matrix))
    return graph


def rows(stack):
    table = pd.DataFrame(np.argwhere(stack), columns=["graph", "source", "target"]).assign(weight=stack[stack != 0])
    return table.sample(frac=1, random_state=0)


def expected(stack, directed):
    return {
        str(number): {(str(a), str(b)): matrix[a, b] for a, b in np.argwhere(matrix) if directed or str(a) <= str(b)}
        for number, matrix in enumerate(stack)
    }


@pytest.fixture
def split_files(monkeypatch):
    """Small files take the path of large ones, in many pieces."""
    monkeypatch.setattr(ingest_reading, "SPLIT_BYTES", 3000)
    monkeypatch.setattr(ingest_reading, "_SPARK_PARQUET_SHARE", 1)
    monkeypatch.setattr(ingest_reading, "_FEW_FILES", 1)
    monkeypatch.setattr(ingest_fragments, "_LEAST_BATCH_BYTES", 500)
    monkeypatch.setattr(local_scan, "BLOCK_BYTES", 997)
    monkeypatch.setattr(local_scan, "_LEAST_PARTITION_BYTES", 2000)
    monkeypatch.setattr(parquet, "BATCH_ROWS", 150)


@pytest.fixture(params=["embedded", "spark-file", "spark-viewfs"])
def reach(request):
    """An engine, and how it is given a folder. Spark's tasks open local files themselves, and others through Hadoop."""
    if request.param == "embedded":
        return EmbeddedEngine(), str
    from graphdist.engines.spark.job import SparkJobEngine

    engine = SparkJobEngine(request.getfixturevalue("spark"))
    return engine, request.getfixturevalue("viewfs") if request.param == "spark-viewfs" else str


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("form", [*FILE_FORMS, *WHOLE_FORMS])
def test_every_form_gives_the_same_graphs(tmp_path, form, directed):
    stack = matrices(directed)
    if form in WHOLE_FORMS:
        WHOLE_FORMS[form](tmp_path / form, stack)
    for number, matrix in enumerate(stack if form in FILE_FORMS else []):
        FILE_FORMS[form](str(tmp_path / f"{number}.{form}"), matrix)
    silent = form in ("edges", "txt", "parquet") or (form in WHOLE_FORMS and not form.startswith("stack"))
    collection = collect(tmp_path, directed=True if directed and silent else None)
    assert (collection.nodes, collection.directed) == (list(map(str, range(NODES))), directed)
    assert edges_of(collection) == expected(stack, directed)
    np.testing.assert_allclose(
        collection.graphs["negative_weight"], [-np.minimum(a if directed else np.tril(a), 0).sum() for a in stack]
    )


def test_a_table_in_parts_of_every_kind(tmp_path, reach, split_files):
    engine, spelled = reach
    stack, folder = matrices(True, graphs=6, nodes=40), tmp_path / "a b[1]%20"
    table = rows(stack)
    table["label"] = np.where(table["graph"] < 2, "first", "rest")
    parts = [table[k::6] for k in range(6)]
    write(
        folder,
        {"title.csv": "\ufeffEdges\r\n" + parts[0].to_csv(lineterminator="\r\n"), "empty.csv": "", "_SUCCESS": ""},
    )
    parts[1][::-1].iloc[:, ::-1].to_csv(folder / "other.csv", sep=";", decimal=",")
    write(folder, {"packed.csv.gz": gzip.compress(parts[2].to_csv(index=False).encode())})
    parts[3].to_parquet(folder / "groups.parquet", row_group_size=100)
    parts[4].to_parquet(folder / "more.parquet")
    parts[5].to_parquet(folder / "hive", partition_cols=["graph"], index=False)
    collection = collect(spelled(folder), engine=engine, directed=True)
    assert edges_of(collection, engine) == expected(stack, True)
    assert collection.graphs["label"].to_pylist() == ["first"] * 2 + ["rest"] * 4


@pytest.mark.parametrize(("name", "row"), [("edges.csv", 702), ("edges.parquet", 701)])
def test_a_bad_row_deep_in_a_split_file_is_located(tmp_path, reach, split_files, name, row):
    engine, spelled = reach
    table = rows(matrices(True, nodes=40)).astype({"target": str}).reset_index(drop=True)
    table.loc[700, "target"] = None
    table.to_csv(tmp_path / name) if name.endswith("csv") else table.to_parquet(tmp_path / name, row_group_size=100)
    with pytest.raises(InputError, match=f"{name}, row {row}: the target is empty"):
        collect(spelled(tmp_path), engine=engine, directed=True)


@pytest.mark.parametrize(
    "ids", [lambda k: k, lambda k: k - 9, lambda k: k * 10**12, lambda k: np.char.add("n", k.astype(str))]
)
def test_more_nodes_than_sixteen_bits_hold(ids):
    engine, k = EmbeddedEngine(), np.arange(70_000)
    names = ids(np.arange(70_001))
    table = pa.table({"graph": np.minimum(k // 5, 1), "source": names[k], "target": names[k + 1], "weight": k + 1})
    data = engine.from_batches(table.to_batches(66_000), table.schema)
    edges = edges_of(ingest_table(engine, data, table.schema, ReadOptions(directed=True)))
    texts = names.astype(str).tolist()
    assert list(edges["0"].values()).count(5) == 1 and len(edges["0"]) == 5
    assert edges["0"] | edges["1"] == dict(zip(pairwise(texts), range(1, 70_001), strict=True))


def test_a_digest_ignores_row_order_and_later_nodes(tmp_path):
    write(tmp_path, {"a/g.txt": "0 1\n1 2\n2 3\n", "b/g.txt": "2 3\n1 0\n2 1\n", "b/h.txt": "4 5\n"})
    assert collect(tmp_path / "a").graphs["digest"][0] == collect(tmp_path / "b").graphs["digest"][0]


def distances(cli, folder, files, *flags):
    cli("run", write(folder / "in", files), "--out", folder / "out", "--no-analysis", *flags)
    return (
        pd.read_parquet(folder / "out/distances").set_index(["graph_a", "graph_b", "measure"]).sort_index()["distance"]
    )


def test_under_every_measure_order_is_nothing_and_opposite_weights_are_finite(tmp_path, cli):
    files = {"a.edges": "0 1\n1 2\n2 3\n", "b.edges": "2 3\n1 0\n2 1\n", "c.edges": "0 1 0.5\n0 2 -0.5\n"}
    found = distances(cli, tmp_path, files, *(f"--measure={name}" for name in BUILT_IN))
    assert found["a", "b"].to_dict() == dict.fromkeys(BUILT_IN, 0)
    assert len(found) == 3 * len(BUILT_IN) and np.isfinite(found).all()


def test_direction_is_kept(tmp_path, cli):
    found = distances(cli, tmp_path, {"a.txt": "0 1\n", "b.txt": "1 0\n"}, "--directed")["a", "b"]
    assert found["ged"] == 2 and found["deltacon"] > 0


def test_the_strongest_negative_edge_of_a_ranked_matrix_is_strong(tmp_path):
    write(tmp_path, {"g.csv": "1,-0.9,0.1\n-0.9,1,0.5\n0.1,0.5,1\n"})
    assert read(tmp_path, weights="rank")["g"] == {("0", "1"): -1, ("0", "2"): 1 / 3, ("1", "2"): 2 / 3}
