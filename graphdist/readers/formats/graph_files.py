"""Read GraphML, GEXF and GML through networkx."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn
from xml.parsers import expat

import networkx as nx
import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.edges import BadRow, Direction, Edges, library_reading
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import assign_roles
from graphdist.readers.rules.numbers import as_numbers, finite_weights
from graphdist.readers.text.lines import decode

_SERIAL_NUMBER = re.compile(r"n?\d+")
_GML_GRAPH = re.compile(r"^\s*graph\s*\[", re.M)


def read_graphml(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    with library_reading("GraphML"):
        _refuse_entities(content)
        reader = nx.GraphMLReader(force_multigraph=True)
        graphs = list(reader(string=content)) or [nx.read_graphml(io.BytesIO(content), force_multigraph=True)]
    if len(graphs) > 1:
        raise InputError(f"it holds {len(graphs)} graphs; save each in a file of its own")
    yield _edges(graphs[0], ("name", "label"), options)


def read_gexf(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    with library_reading("GEXF"):
        _refuse_entities(content)
        graph = nx.read_gexf(io.BytesIO(content))
    if graph.graph.get("mode") == "dynamic":
        raise InputError("it is a dynamic graph; export its edges with their times as a table, and use --window")
    yield _edges(graph, ("label",), options)


def read_gml(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    # networkx wants ASCII, and refuses a repeated pair unless the file says that it may have them.
    text = decode(content).encode("ascii", "xmlcharrefreplace").decode()
    if not re.search(r"\bmultigraph\s+\d", text):
        text = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", text, count=1)
    with library_reading("GML"):
        graph = nx.parse_gml(text, label=None)
    yield _edges(graph, ("label", "name"), options, numbered=True)


def _refuse_entities(content: bytes) -> None:
    def refuse(*_: object) -> NoReturn:
        raise InputError("it declares XML entities, which are never expanded; remove its DOCTYPE")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.Parse(content, True)


def _node_ids(graph: nx.Graph, attributes: Sequence[str], numbered: bool) -> list[str]:
    """Choose the nodes' ids. Serial numbers differ from file to file, so names are used where there are any."""
    ids = [str(node) for node in graph]
    if not all(map(_SERIAL_NUMBER.fullmatch, ids)):
        return ids
    for attribute in attributes:
        names = [str(name).strip() for _, name in graph.nodes(data=attribute) if name not in (None, "")]
        if len(set(names)) == len(ids):
            return names
        if names and (numbered or (attribute == "name" and ids[0].startswith("n"))):
            raise InputError(
                f"its nodes are known by their {attribute}, and some share one or have none; give each its own"
            )
    return ids


def _edges(graph: nx.Graph, attributes: Sequence[str], options: ReadOptions, numbered: bool = False) -> Edges:
    places = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    defaults = graph.graph.get("edge_default", {})
    examples: dict[str, Any] = defaults | {name: value for *_, data in edges for name, value in data.items()}
    others = [name for name in examples if name not in ("source", "target", "label", "networkx_key")]
    numeric = [name for name in others if type(examples[name]) in (int, float)]
    weights = None
    if name := assign_roles(["source", "target", *others], options, numeric=numeric if edges else ()).get("weight"):
        values = pa.array([str(data.get(name, defaults.get(name, 1))) for *_, data in edges], pa.string())
        try:
            weights = finite_weights(as_numbers(values), options.missing)
        except BadRow as bad:
            raise InputError(f"edge {edges[bad.row][0]}, {edges[bad.row][1]}: {bad.cause}") from None
    return Edges.of_one_graph(
        pa.array(_node_ids(graph, attributes, numbered), pa.string()),
        [places[edge[0]] for edge in edges],
        [places[edge[1]] for edge in edges],
        weights,
        Direction.DIRECTED if graph.is_directed() else Direction.SYMMETRIC,
    )
