"""Read GEXF and GML through networkx."""

import io
import re
from collections.abc import Iterator, Sequence

import networkx as nx

from graphdist.errors import InputError
from graphdist.readers.edges import Direction, Edges, library_reading
from graphdist.readers.formats.attributes import attributed_edges
from graphdist.readers.formats.graphml import refuse_entities
from graphdist.readers.options import ReadOptions
from graphdist.readers.text.lines import decode

_GML_GRAPH = re.compile(r"^\s*graph\s*\[", re.M)
# A string is matched too, so that nothing within it is changed.
_GML_EXPONENT = re.compile(r'"[^"]*"|(?<=\s)([-+]?\d+)([eE][-+]?\d+)\b')


def read_gexf(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    with library_reading("GEXF"):
        refuse_entities(content)
        graph = nx.read_gexf(io.BytesIO(content))
    if graph.graph.get("mode") == "dynamic":
        raise InputError("it is a dynamic graph; export its edges with their times as a table, and use --window")
    yield _edges(graph, ("label",), options)


def read_gml(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    # networkx wants ASCII, refuses a repeated pair unless the file allows them, and reads 1e-05 as 1.
    text = decode(content).encode("ascii", "xmlcharrefreplace").decode()
    if not re.search(r"\bmultigraph\s+\d", text):
        text = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", text, count=1)
    text = _GML_EXPONENT.sub(lambda found: f"{found[1]}.0{found[2]}" if found[1] else found[0], text)
    with library_reading("GML"):
        graph = nx.parse_gml(text, label=None)
    yield _edges(graph, ("label", "name"), options, numbered=True)


def _edges(graph: nx.Graph, name_attributes: Sequence[str], options: ReadOptions, numbered: bool = False) -> Edges:
    defaults = graph.graph.get("edge_default", {})
    links = [(source, target, defaults | data) for source, target, data in graph.edges(data=True)]
    direction = Direction.DIRECTED if graph.is_directed() else Direction.SYMMETRIC
    return attributed_edges(graph.nodes, links, direction, options, name_attributes, numbered)
