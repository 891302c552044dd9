import networkx as nx
import pytest

from graphdist.errors import InputError
from tests.support.reading import collect, read, read_text, write

GRAPHML = """<?xml version="1.0"?>{doctype}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="n" for="node" attr.name="name" attr.type="string"/>
<key id="w" for="edge" attr.name="{weight}" attr.type="double"><default>4</default></key>
<graph edgedefault="directed">
<node id="n0"><data key="n">{first}</data></node><node id="n1"><data key="n">bo</data></node>
<node id="n2"><data key="n">alone</data></node>
<edge source="n0" target="n1"><data key="w">2.5</data></edge><edge source="n1" target="n0"/>
</graph></graphml>"""


def graphml(doctype="", weight="weight", first="al"):
    return GRAPHML.format(doctype=doctype, weight=weight, first=first)


@pytest.mark.parametrize("weight", ["weight", "value", "Weight"])
def test_names_direction_and_isolated_nodes_are_kept(tmp_path, weight):
    assert read_text(tmp_path, graphml(weight=weight), "g.graphml") == {("al", "bo"): 2.5, ("bo", "al"): 4}
    assert collect(tmp_path).nodes == ["al", "alone", "bo"]


def test_a_weight_with_another_name_is_asked_for(tmp_path):
    with pytest.raises(InputError, match="--columns weight=fibers"):
        read_text(tmp_path, graphml(weight="fibers"), "g.graphml")
    assert read(tmp_path, columns="weight=fibers")["g"]["al", "bo"] == 2.5


def test_gml_with_names_and_a_repeated_pair(tmp_path):
    nodes = 'node [ id 5 name "Zoë" ] node [ id 9 name "bo" ]'
    text = f"graph\n[\n{nodes}\nedge [ source 5 target 9 value 2 ] edge [ source 9 target 5 value 3 ]\n]\n"
    assert read_text(tmp_path, text, "g.gml", duplicates="sum") == {("Zoë", "bo"): 5}


@pytest.mark.parametrize(
    ("links", "edges"),
    [
        ("*Arcs\n*Edges\n2 1 2.5\n", {("a b", "c"): 2.5}),
        ("*Arcs\n1 3 2 c Blue\n*Edges\n1 2\n", {("a b", "3"): 2, ("a b", "c"): 1, ("c", "a b"): 1}),
        ("*Arcslist\n1 2 3\n", {("a b", "c"): 1, ("a b", "3"): 1}),
        ("*Matrix\n0 2 0\n0 0 0\n1 0 0\n", {("a b", "c"): 2, ("3", "a b"): 1}),
    ],
)
def test_pajek(tmp_path, links, edges):
    assert read_text(tmp_path, '% note\n*Vertices 3\n1 "a b" 0.1 0.2\n2 c\n' + links, "g.net") == edges


def test_an_undirected_file_goes_both_ways_among_directed_ones(tmp_path):
    nx.write_gexf(nx.Graph([("al", "bo")]), write(tmp_path, {"g.graphml": graphml()}) / "h.gexf")
    assert read(tmp_path)["h"] == {("al", "bo"): 1, ("bo", "al"): 1}
    with pytest.raises(InputError, match=r"i\.txt does not say"):
        read(write(tmp_path, {"i.txt": "al bo\n"}))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", graphml('<!DOCTYPE graphml [<!ENTITY who "al">]>', first="&who;"), "entities"),
        ("g.gexf", '<!DOCTYPE gexf [<!ENTITY who "al">]><gexf/>', "entities"),
        ("g.graphml", graphml(first="bo"), "share one"),
        ("g.graphml", graphml()[:-30], "cannot read it as GraphML"),
        ("g.gml", "graph [ edge [ source 1 target 2 ] ]", "cannot read it as GML"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "row 3"),
        ("g.net", "*Vertices 2\n*States\n1 2\n", r"section \*States is not read"),
        ("g.net", "*Vertices 2\n*Edges\n1 2 1 [3-5]\n", "time intervals"),
        ("g.graphml", graphml().replace("</graph>", "<hyperedge/></graph>"), "hyperedges"),
    ],
    ids=lambda value: value[:10],
)
def test_unsound_files(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text, name)


def test_graphml_keeps_nested_graphs_defaults_and_the_direction_of_each_edge(tmp_path):
    text = """<graphml><key id="w" attr.name="weight" attr.type="double"><default>3</default></key>
    <graph edgedefault="undirected"><node id="a"/>
    <node id="box"><graph edgedefault="undirected"><node id="b"/><node id="c"/>
    <edge source="b" target="c"/></graph></node>
    <edge source="a" target="b" directed="1"><data key="w">2</data></edge></graph></graphml>"""
    assert read_text(tmp_path, text, "g.graphml") == {("a", "b"): 2, ("b", "c"): 3, ("c", "b"): 3}
    assert collect(tmp_path).reading[0] == "read as GraphML: node = id, weight = weight"


def test_a_serial_number_is_no_weight(tmp_path):
    assert set(read_text(tmp_path, graphml(weight="SUID"), "g.graphml").values()) == {1}


def test_gml_weights_with_exponents(tmp_path):
    text = 'graph [ node [ id 0 name "x 1e5 y" ] node [ id 1 name "b" ] edge [ source 0 target 1 weight 1e-05 ] ]'
    assert read_text(tmp_path, text, "g.gml") == {("b", "x 1e5 y"): pytest.approx(1e-5)}


def test_each_pajek_relation_and_network_is_a_graph(tmp_path):
    vertices = "# note\n*Vertices 3\n1 a\n2 b\n3 c\n"
    relations = '*Arcs :1 "advice"\n*Arcs :2 "friends"\n*Arcs :1\n1 2\n*Edges :2\n2 3\n'
    graphs = read(write(tmp_path, {"g.net": vertices + relations}))
    assert graphs == {"advice": {("a", "b"): 1}, "friends": {("b", "c"): 1, ("c", "b"): 1}}
    project = f"*Network may\n{vertices}*Edges\n1 2\n*Partition p\n*Vertices 3\n1\n1\n2\n"
    project += f"*Network june\n{vertices}*Links\n1 3 5"
    assert read(write(tmp_path, {"g.net": project})) == {"june": {("a", "c"): 5}, "may": {("a", "b"): 1}}


def test_a_two_mode_pajek_matrix(tmp_path):
    text = "*Vertices 3 1\n1 x\n2 x\n3 y\n*Matrix\n2 0\n"
    assert read_text(tmp_path, text, "g.net") == {("left:x", "right:x"): 2}
