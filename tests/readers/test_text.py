import bz2
import gzip
import lzma
from itertools import pairwise

import pytest

from graphdist.errors import InputError, UsageError
from graphdist.readers.text import delimited
from tests.support.reading import collect, read, read_text, write

CLEAN = "graph,source,target,weight\ng1,a,b,1.5\ng1,b,c d,2\ng2,a,c d,-0.25\n"
EDGES = {"g1": {("a", "b"): 1.5, ("b", "c d"): 2}, "g2": {("a", "c d"): -0.25}}
SPELLINGS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": '  graph source  target weight \ng1  a b\t1.5\n g1 b   "c d" 2 \ng2 a "c d"    -0.25',
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "comments": "# by hand, in May\n% of 3 nodes\n" + CLEAN.replace("g2", "# next, is, graph, 2\n%\ng2"),
    "commented header": "#" + CLEAN,
    "title": "Edges of May, second try\n\n" + CLEAN,
    "spreadsheet title": "sep=,\nEdges,,,\n,,,\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "header case": CLEAN.replace("graph,source,target,weight", "Graph_ID,SOURCE,Target, Weight"),
    "other names": CLEAN.replace("graph,source,target,weight", "layer,from,to,value"),
    "pandas index": ",graph,source,target,weight\n0,g1,a,b,1.5\n1,g1,b,c d,2\n2,g2,a,c d,-0.25\n",
    "R row names": '"graph" "source" "target" "weight"\n"1" "g1" "a" "b" 1.5\n"2" "g1" "b" "c d" 2\n'
    '"3" "g2" "a" "c d" -0.25\n',
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "line breaks in quotes": 'graph,source,target,weight,"a\nnote"\ng1,a,b,1.5,"one\n\n# two, ""3"""\n'
    'g1,b,c d,2,\ng2,a,c d,-0.25,"x\r\ny"\n',
    "Zeek's header": "#separator \\x09\n#fields\t" + CLEAN.replace(",", "\t") + "#close\t2024-03-01\n",
    "files joined": CLEAN.replace("g2", "graph,source,target,weight\ng2"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_result(tmp_path, spelling):
    assert read(write(tmp_path, {"edges.csv": SPELLINGS[spelling]})) == EDGES


@pytest.mark.parametrize(("extension", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(tmp_path, extension, module):
    assert read(write(tmp_path, {f"edges.csv.{extension}": module.compress(CLEAN.encode())})) == EDGES


@pytest.mark.parametrize(
    "text",
    [
        "0 1 2.5\n1 2 1\n2 3 4\n0 3 7",
        "0 1 2,5\n1 2 1,0\n2 3 4,0\n0 3 7,0\n",
        "# Nodes: 4 Edges: 4\n#0 2 9\n0\t1\t2.5\n1\t2\t1\n2\t3\t4\n0\t3\t7\n",
        "# weight target source\n2.5 1 0\n1 2 1\n4 3 2\n7 3 0\n",
        "0 1 {'weight': 2.5}\n1 2 {}\n2 3 {'weight': np.float64(4.0)}\n0 3 {'weight': 7}\n",
        "My network\n0,1,2.5,\n1,2,1,\n2,3,4,\n0,3,7,\n",
    ],
)
def test_edge_lists_without_a_header(tmp_path, text):
    assert read_text(tmp_path, text) == {("0", "1"): 2.5, ("1", "2"): 1, ("2", "3"): 4, ("0", "3"): 7}


def test_ids_are_text(tmp_path):
    ids = ["007", "7", "NA", "a b", "1000000000000"]
    rows = "".join(f"g,{a},{b}\n" for a, b in pairwise(ids))
    assert collect(write(tmp_path, {"e.csv": "graph,source,target\n" + rows})).nodes == [
        "007",
        "7",
        ids[4],
        "NA",
        "a b",
    ]


def test_an_accent_is_one_id_however_it_is_encoded(tmp_path):
    assert read_text(tmp_path, "source,target\nZo\u00eb,a\nZoe\u0308,b\n") == {("Zoë", "a"): 1, ("Zoë", "b"): 1}


@pytest.mark.parametrize("text", ["u v\nv w\nw x\n", "source a\na b\nsource target\n", "s t\nu v\nx y\n"])
def test_nodes_that_are_called_like_columns_are_nodes(tmp_path, text):
    assert len(read_text(tmp_path, text)) == 3


def test_columns_by_position_and_by_name(tmp_path):
    named = write(tmp_path / "named", {"e.csv": CLEAN.replace("graph,source,target,weight", "day,p,q,corr")})
    bare = write(tmp_path / "bare", {"e.csv": CLEAN.partition("\n")[2].replace("\n", ",ignored\n")})
    assert read(named, columns="graph=DAY,source=p,target=q,weight=corr") == EDGES
    assert read(named, columns="graph,source,target,weight") == EDGES
    assert read(bare, columns="graph,source,target,weight") == EDGES
    assert read(bare, columns="graph,source,target,-")["g2"] == {("a", "c d"): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph,source,target\ng1,a,b\ng1,a,\n", r"g\.csv, row 3: the target is empty"),
        ("title\n# note\ngraph,source,target\n\ng1,a,b\n# more\ng1,a\ng1,b,c\n", "row 7: 'g1,a' has 2 fields"),
        ("source,target,weight\na,b,1\nb,c,heavy\n", "row 3: the weight 'heavy' is not a number"),
        ("source,target,weight\na,b,1\nb,c,inf\n", "row 3: .*--missing zero"),
        ('source,target\na,"b\nb,c\nc,d"\n', "row 2: a quote is not closed"),
        ("source\ttarget\tweight\na\tb\t1,200\nb\tc\t7\n", "row 2: .*decimals or thousands"),
        ("source,target\n#python,#java\nc,#java\n", "row 2: this may be a comment or an edge"),
        ("source,target,corr\na,b,0.5\n", "--columns weight=corr"),
        ("p,q,r\na,b,0.5\n", "--columns source=NAME"),
        ("1 a b 2\n1 b c 3\n", "4 columns and no header.*--columns"),
        ("time,source,target\n1,a,b\n", "--window"),
        ("graph,source,target,label\ng,a,b,x\ng,b,c,y\n", "row 3: graph g has the labels x and y"),
        ("source,target\na,caf\xe9\n".encode("latin-1"), "row 2 is not UTF-8.*--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ('source,target,note\na,b,"x\ny"\nb,,z\n', "row 4: the target is empty"),
        ("source,target,fusion,score\na,b,0,0.5\n", "fusion, score hold numbers.*weight=NAME"),
        ("0.12 0.5\n0.31 0.7\n0.25 0.9\n0.4 0.1\n", "fractions, so it is no edge list"),
        ("0 1 {'corr': 0.5}\n1 2 {'corr': 2}\n", "--columns weight=corr"),
        ("0 1\n1 2\n", "--format"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize("columns", ["source,colour", "source,source,target", "source,target=b", "source,weight"])
def test_bad_columns(tmp_path, columns):
    with pytest.raises(UsageError, match="--columns"):
        read_text(tmp_path, CLEAN, columns=columns)


def test_missing_weights_can_be_no_edges(tmp_path):
    collection = collect(write(tmp_path, {"g.csv": "source,target,weight\na,b,\nb,c,NA\nc,d,2\n"}), missing="zero")
    assert (collection.nodes, collection.graphs["edges"].to_pylist()) == (["a", "b", "c", "d"], [1])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("compressed", [False, True])
def test_other_encodings(tmp_path, encoding, compressed):
    content = "source;target;weight\r\nÅsa;Zoë;1,5\r\n".encode(encoding)
    files = {f"g{k}.csv.gz": gzip.compress(content) for k in range(3)} if compressed else {"g2.csv": content}
    assert read(write(tmp_path, files), encoding=encoding)["g2"] == {("Zoë", "Åsa"): 1.5}


def test_a_wrong_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="is not ascii text; check --encoding"):
        read_text(tmp_path, "Åsa,Zoë\n", encoding="ascii")
    with pytest.raises(UsageError, match="unknown --encoding"):
        read(tmp_path, encoding="base64")


def test_blocks_do_not_end_within_quotes(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    rows = "".join(f'{k},{k + 1},"first\nsecond\nthird {k}"\n' for k in range(50))
    assert len(read_text(tmp_path, "source,target,note\n" + rows)) == 50


def test_any_attribute_of_networkx_can_be_the_weight(tmp_path):
    text = "a b {'kind': 'x, y', 'corr': np.float32(0.5), 'n': 3}\nb c {'n': 4, 'corr': -2}\n"
    assert read_text(tmp_path, text, columns="weight=corr") == {("a", "b"): 0.5, ("b", "c"): -2}
    for columns in ("weight=-", "source,target"):
        assert read_text(tmp_path, text, columns=columns) == {("a", "b"): 1, ("b", "c"): 1}


def test_a_whole_number_with_an_exponent_is_that_number(tmp_path):
    text = "from,to\n1e+05,7\n100000,8.000000000000000000e+00\n1e05,1.25e+00\n"
    assert collect(write(tmp_path, {"g.csv": text})).nodes == ["1.25e+00", "1e05", "7", "8", "100000"]
