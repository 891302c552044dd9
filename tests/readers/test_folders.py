import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest

from graphdist.errors import InputError, TooLargeError
from graphdist.readers import limits
from graphdist.readers.files import split_name
from tests.support.reading import collect, read, write

PATH = "0 1\n1 2\n2 3\n"
PATH_EDGES = {("0", "1"): 1, ("1", "2"): 1, ("2", "3"): 1}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "elsewhere.txt"
            member.size = len(text or "")
            archive.addfile(member, io.BytesIO((text or "").encode()))
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("a/g.v2.CSV.gz", ("a/g.v2", ".csv", ".gz")),
        ("a.b/g", ("a.b/g", "", "")),
        ("p=0.25", ("p=0.25", "", "")),
        ("g.gz", ("g", "", ".gz")),
        ("part.snappy.parquet", ("part", ".parquet", "")),
    ],
)
def test_file_names(name, parts):
    assert split_name(name) == parts


def test_sidecars_are_skipped_and_listed_and_an_empty_file_is_a_graph(tmp_path):
    sidecars = {"README": "Hello there", ".DS_Store": b"\0\1", "ses-2.json": "{}", "_SUCCESS": ""}
    collection = collect(write(tmp_path, {"ses-10.txt": PATH, "ses-2.txt": PATH, "ses-3.txt": ""} | sidecars))
    assert collection.graphs.select(["graph", "edges"]).to_pydict() == {
        "graph": ["ses-2", "ses-3", "ses-10"],
        "edges": [3, 0, 3],
    }
    assert "skipped .DS_Store, README, _SUCCESS, ses-2.json" in collection.reading


def test_namesakes_get_distinct_ids(tmp_path):
    write(tmp_path, {"x/a/g.txt": PATH, "x/b/g.txt": PATH, "x/b/h.txt": PATH})
    assert list(read(tmp_path)) == ["a/g", "b/g", "h"]


def test_include_and_globs(tmp_path):
    write(tmp_path, {"a/g_fc.txt": PATH, "a/g_sc.txt": PATH, "b/h_fc.txt": PATH})
    assert list(read(tmp_path, include=["*_fc.txt"])) == list(read(tmp_path / "*/*_fc.txt")) == ["g_fc", "h_fc"]
    with pytest.raises(InputError, match="no file or folder"):
        read(tmp_path / "*.csv")


def test_times_never_become_weights(tmp_path):
    counts = "".join(f"{k} {k + 1} {k + 2}\n" for k in range(5))
    times = "".join(f"{k} {k + 1} {1082040961 + k}\n" for k in range(5))
    for number, files in enumerate(
        [{"a.txt": times, "b.txt": times}, {"a.txt": counts, "b.txt": counts, "c.txt": times}]
    ):
        with pytest.raises(InputError, match=r"Unix times.*--columns"):
            read(write(tmp_path / str(number), files))
    assert read(tmp_path / "0", columns="source,target,weight")["b"]["0", "1"] == 1082040961


def test_files_read_together_equal_files_read_alone(tmp_path):
    rng = np.random.default_rng(0)
    tops = ["", "", "# by {}\n", "source target weight\n", "weight target source\n", "# weight source target\n"]
    for number in range(120):
        pairs = {tuple(sorted(rng.integers(1, 30, 2))) for _ in range(rng.integers(6, 12))}
        rows = "".join(f"{a} {b} {rng.integers(1, 9)}\n" + "\n" * (rng.random() < 0.01) for a, b in pairs)
        text = tops[rng.integers(6) if number % 3 == 0 else number // 20].format(number) + rows
        write(tmp_path, {f"g{number:03d}.txt": text.replace(" ", "," if number % 17 == 0 else " ")})
    options = {"directed": True, "duplicates": "sum"}
    alone = {name: edges for path in tmp_path.iterdir() for name, edges in read(path, **options).items()}
    assert read(tmp_path, **options) == alone


def test_a_bad_row_among_many_files_is_found(tmp_path):
    write(tmp_path, {f"g{number}.txt": PATH for number in range(9)} | {"g5.txt": PATH + "4\n"})
    with pytest.raises(InputError, match=r"g5\.txt, row 4"):
        read(tmp_path)


def test_a_short_edge_list_is_what_the_files_beside_it_are(tmp_path):
    assert read(write(tmp_path, {"a.txt": "0 1\n1 2\n", "b.txt": PATH}))["a"] == {("0", "1"): 1, ("1", "2"): 1}


def test_a_table_among_edge_lists_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"all\.csv has a graph column and .*g\.txt has none"):
        read(write(tmp_path, {"g.txt": PATH, "all.csv": "graph,source,target\n1,a,b\n"}))


@pytest.mark.parametrize(("name", "pack"), [("graphs.zip", zipped), ("graphs.tar.gz", tarred), ("graphs.tgz", tarred)])
def test_archives_are_read_in_memory(tmp_path, name, pack):
    files = {"d/a.txt": PATH, "d/.DS_Store": "\0", "d/e/empty.txt": "", str(tmp_path / "absolute.txt"): PATH}
    write(tmp_path / "in", {name: pack(files | {"../up.txt": PATH})})
    assert read(tmp_path / "in" / name) == {"a": PATH_EDGES, "absolute": PATH_EDGES, "empty": {}}
    assert sorted(path.name for path in tmp_path.rglob("*")) == [name, "in"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.tar.gz", tarred({"a.txt": PATH, "b.txt": None}), "b.txt is a link"),
        ("g.zip", zipped({"inner.zip": zipped({"a.txt": PATH})}), "archive within an archive"),
        ("g.zip", zipped({"README": "no graphs"}), "no file to read"),
        ("g.zip", zipped({"a.txt": PATH})[:-30], "cannot unpack"),
        ("g.txt.gz", gzip.compress(PATH.encode() * 99)[:-12], "cannot unpack"),
        ("g.parquet", b"PAR1 cut short", "as Parquet"),
        ("g.pkl", b"\x80\x04", "pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsound_files(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, {name: content}))


@pytest.mark.parametrize(
    ("name", "pack"),
    [("g.zip", zipped), ("g.tar.gz", tarred), ("g.txt.gz", lambda files: gzip.compress(files["g.txt"].encode()))],
)
def test_expansion_is_limited(tmp_path, monkeypatch, name, pack):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 16)
    with pytest.raises(TooLargeError, match="expands"):
        read(write(tmp_path, {name: pack({"g.txt": "0 1\n" * 200_000})}))


def test_side_files_are_no_graphs(tmp_path):
    side_files = {
        "nodes.csv": "0,Ann\n1,Bob\n2,Cy\n",
        "g1 [Nodes].csv": "Id,Label,timeset\n0,Ann,\n1,Bob,\n",
        "g1_labels.txt": "nodeID nodeLabel\n0 Ann\n1 Bob\n",
        "people.csv": ",id,age\n0,a,30\n1,b,40\n",
        "sub-01/sub-01_scans.tsv": "filename\tacq_time\na.nii\t2024\n",
        "g3.csv._COPYING_": "0 1\n",
        "sub-01_$folder$": "",
        "CITATION.txt": "Cite me",
        "LICENSE": "Free software",
    }
    collection = collect(write(tmp_path, {"g1.csv": PATH, "g2.csv": PATH} | side_files))
    assert collection.graphs["graph"].to_pylist() == ["g1", "g2"]
    assert any(line.startswith("skipped") and line.endswith("4 more") for line in collection.reading)


def test_graphs_are_no_side_files(tmp_path):
    names = ["citation", "citation_2020", "license", "changes_2020", "graph_100_nodes", "labels"]
    star = "source,target\n1,0\n2,0\n3,0\n"
    assert sorted(read(write(tmp_path, {f"{name}.csv": star for name in names} | {"cites.txt": PATH}))) == sorted(
        [*names, "cites"]
    )


def test_a_name_or_a_pattern_that_spells_it_out_wins(tmp_path):
    write(tmp_path, {"_a.txt": PATH, "nodes.txt": PATH, "g.txt": PATH, "._g.txt": b"\0"})
    assert list(read(tmp_path, include=["*.txt"])) == ["g"]
    assert list(read(tmp_path, include=["_*.txt", "nodes.txt"])) == ["_a", "nodes"]
    assert list(read(tmp_path / "_*.txt", tmp_path / "nodes.txt")) == ["_a", "nodes"]


def test_a_table_of_nodes_that_is_named_is_refused(tmp_path):
    write(tmp_path, {"g.csv": PATH, "nodes.csv": "Id,Label\n0,Ann\n1,Bob\n"})
    with pytest.raises(InputError, match=r"nodes\.csv: its columns Id, Label describe nodes"):
        read(tmp_path / "g.csv", tmp_path / "nodes.csv")


def test_a_table_of_nodes_after_edge_lists_of_words(tmp_path):
    words = "ann,bob\nbob,cy\ncy,ann\n"
    files = {"a.csv": words, "b.csv": words, "people.csv": "Id,Label\nann,Ann\nbob,Bob\n", "z.csv": words}
    assert list(read(write(tmp_path, files))) == ["a", "b", "z"]
