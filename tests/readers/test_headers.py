import pytest

from graphdist.errors import InputError
from tests.support.reading import collect, read, read_text, write

NAMED = {("ann", "bob"): 1, ("bob", "cy"): 1, ("cy", "di"): 1}
ROWS = "ann,bob\nbob,cy\ncy,di\n"


@pytest.mark.parametrize(
    "text",
    [
        "Gene1,Gene2\n" + ROWS,
        "Protein A,Protein B\n" + ROWS,
        "0,1\n" + ROWS,
        '"V1","V2"\n' + ROWS,
        "_c0,_c1\n" + ROWS,
        ",0,1\n0,ann,bob\n1,bob,cy\n2,cy,di\n",
        '"","X1","X2"\n"1","ann","bob"\n"2","bob","cy"\n"3","cy","di"\n',
        '"V1" "V2"\n"4" "ann" "bob"\n"7" "bob" "cy"\n"9" "cy" "di"\n',
        "V1 V2\n1 ann bob\n2 bob cy\n3 cy di\n",
    ],
)
def test_a_header_is_no_edge(tmp_path, text):
    assert read_text(tmp_path, text) == NAMED


def test_row_names_do_not_shift_columns_of_numbers(tmp_path):
    edges = {("1", "5"): 1, ("2", "5"): 1, ("2", "7"): 1, ("5", "7"): 1}
    assert read_text(tmp_path, '"V1" "V2"\n"1" 1 5\n"2" 2 5\n"3" 2 7\n"4" 5 7\n') == edges
    assert read_text(tmp_path, ",0,1\n0,1,5\n1,2,5\n2,2,7\n3,5,7\n") == edges
    with pytest.raises(InputError, match="first column numbers the rows"):
        read_text(tmp_path, "0,1,5\n1,2,5\n2,2,7\n3,5,7\n4,7,9\n".replace("0,1,5", "0,3,5"))
    with pytest.raises(InputError, match="source=NAME"):
        read_text(tmp_path, '"p" "q"\n"1" 1 5\n"2" 2 5\n"3" 2 7\n"4" 5 7\n')


@pytest.mark.parametrize(
    "text",
    ["node1 node2\nnode2 node3\n", "user1,user2\nuser3,user4\n", "V1,V2\nV2,MT\n", "BRCA1,BRCA2\nTP53,MDM2\n"],
)
def test_an_edge_that_looks_like_a_header_is_an_edge(tmp_path, text):
    assert len(read_text(tmp_path, text)) == 2


@pytest.mark.parametrize("columns", [None, "source,target"])
def test_a_row_that_begins_every_file_and_is_like_no_other_is_asked_about(tmp_path, columns):
    write(tmp_path, {"a.csv": "regulator,gene\n" + ROWS, "b.csv": "regulator,gene\nann,di\n"})
    with pytest.raises(InputError, match=r"regulator, gene.*--header or --no-header"):
        read(tmp_path, columns=columns)
    assert read(tmp_path, header=True, columns=columns) == {"a": NAMED, "b": {("ann", "di"): 1}}
    assert len(read(tmp_path, header=False, columns=columns)["a"]) == 4


def test_a_first_row_that_other_files_use_is_an_edge(tmp_path):
    write(tmp_path, {"a.csv": "eve,fay\n" + ROWS, "b.csv": "eve,fay\nann,eve\n"})
    assert len(read(tmp_path)["a"]) == 4


def test_a_header_after_files_without_one(tmp_path):
    rows = "n1,n2\nn2,n3\nn3,n4\n"
    graphs = read(write(tmp_path, {"a.csv": rows, "b.csv": rows, "c.csv": "Gene1,Gene2\n" + rows}))
    assert graphs["c"] == graphs["a"]


def test_no_header_reads_known_names_as_nodes(tmp_path):
    assert len(read_text(tmp_path, "source,target\n" + ROWS, header=False)) == 4


@pytest.mark.parametrize(
    ("top", "directed"),
    [
        ("# Directed graph (each unordered pair of nodes is saved once): {}\n# FromNodeId\tToNodeId\n", True),
        ("# Undirected graph: {}\n", False),
        ("% asym unweighted\n% 3 4 4\n", True),
        ("% sym unweighted\n", False),
        ("# directed: false\n", False),
    ],
)
def test_a_comment_declares_the_direction(tmp_path, top, directed):
    files = {name: top.format(name) + "1\t2\n2\t3\n4\t3\n" for name in ("a.txt", "b.txt", "c.txt")}
    assert collect(write(tmp_path, files)).directed == directed
    assert not collect(tmp_path, directed=False).directed


def test_a_declaration_is_not_lost_among_many_files(tmp_path):
    files = {f"g{k}.txt": "# Undirected graph\n1 2\n2 3\n3 4\n" for k in range(5)}
    graphs = read(write(tmp_path, files | {"g3.txt": "# Directed graph\n1 2\n2 3\n3 4\n"}))
    assert [len(edges) for edges in graphs.values()] == [6, 6, 6, 3, 6]


def test_gephi_gives_the_direction_of_each_edge(tmp_path):
    top = "Source,Target,Type,Id\n"
    files = {"a.csv": top + "x,y,Directed,0\n", "b.csv": top + "x,y,Undirected,0\n"}
    files |= {"c.csv": top + "x,y,Undirected,0\nz,z,Undirected,1\ny,z,Directed,2\n"}
    both = {("x", "y"): 1, ("y", "x"): 1}
    assert read(write(tmp_path, files)) == {"a": {("x", "y"): 1}, "b": both, "c": both | {("z", "z"): 1, ("y", "z"): 1}}
    assert not collect(write(tmp_path / "other", {"g.csv": top + "x,y,binds,0\n"})).directed


def test_two_modes_are_kept_apart(tmp_path):
    edges = {("left:1", "right:1"): 1, ("left:1", "right:2"): 1, ("left:2", "right:1"): 1}
    konect = dict.fromkeys(("out.may", "out.june"), "% bip unweighted\n1 1\n1 2\n2 1\n")
    assert read(write(tmp_path / "konect", konect)) == {"june": edges, "may": edges}
    assert read_text(tmp_path, "source,target\n1,1\n1,2\n2,1\n", bipartite=True) == edges


def test_konect_has_times_in_its_fourth_column(tmp_path):
    text = "% asym positive\n1 2 3 1709251200\n2 3 1 1709337600\n"
    graphs = read(write(tmp_path, {"out.calls": text}), window="1d")
    assert graphs == {"2024-03-01": {("1", "2"): 3}, "2024-03-02": {("2", "3"): 1}}


@pytest.mark.parametrize(
    ("top", "columns"),
    [("", None), ("", "source,graph,target,-,weight"), ("node1 layer1 node2 layer2 weight\n", None)],
)
def test_rows_between_layers_are_no_edges(tmp_path, top, columns):
    text = top + "7 1 8 1 2\n8 1 9 1 3\n7 2 9 2 4\n7 1 7 2 1\n"
    graphs = read(write(tmp_path, {"m.edges": text}), columns=columns)
    assert graphs == {"1": {("7", "8"): 2, ("8", "9"): 3}, "2": {("7", "9"): 4}}


def test_the_numbers_that_pandas_writes_above_numeric_ids_are_asked_about(tmp_path):
    rings = {f"g{n}.csv": "".join(f"{k},{(k + 1) % n}\n" for k in range(n)) for n in (6, 7)}
    assert [len(edges) for edges in read(write(tmp_path, rings)).values()] == [6, 7]
    for rows in ["0,1\n1,2\n2,3\n", "4,5\n1,2\n2,3\n3,4\n"]:
        with pytest.raises(InputError, match="--header or --no-header"):
            read(write(tmp_path, dict.fromkeys(rings, "0,1\n" + rows)))
