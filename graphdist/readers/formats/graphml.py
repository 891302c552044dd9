"""Read GraphML. networkx is not used: it drops nested graphs, and ignores some defaults and edge directions."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, fromstring
from xml.parsers import expat

from graphdist.errors import InputError
from graphdist.readers.edges import Direction, Edges, library_reading
from graphdist.readers.formats.attributes import Link, attributed_edges
from graphdist.readers.options import ReadOptions

_PROLOG_BYTES = 512
_NUMBER_TYPES = ("int", "integer", "long", "float", "double")


def read_graphml(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    with library_reading("GraphML"):
        refuse_entities(content)
        root = fromstring(content)
        namespace = root.tag.removesuffix("graphml")
        if (count := len(root.findall(f"{namespace}graph"))) != 1:
            raise InputError(f"it holds {count} graphs; save each in a file of its own")
        if root.find(f".//{namespace}hyperedge") is not None:
            raise InputError("it has hyperedges, which are not read; save them as pairs of nodes")
        of_node, of_edge = (_attribute_reader(root, namespace, kind) for kind in ("node", "edge"))
        nodes: dict[Any, Any] = {node.attrib["id"]: of_node(node) for node in root.iter(f"{namespace}node")}
        arcs: list[Link] = []
        lines: list[Link] = []
        graphs = list(root.iter(f"{namespace}graph"))
        for graph in graphs:
            usual = "true" if graph.get("edgedefault", graphs[0].get("edgedefault")) == "directed" else "false"
            for edge in graph.findall(f"{namespace}edge"):
                own = edge.attrib
                links = arcs if own.get("directed", usual) in ("true", "1") else lines
                links.append((own["source"], own["target"], of_edge(edge)))
    directed = bool(arcs) or (not lines and graphs[0].get("edgedefault") == "directed")
    if directed and options.directed is not False:
        arcs += [(target, source, data) for source, target, data in lines if source != target]
    yield attributed_edges(nodes, arcs + lines, Direction.DIRECTED if directed else Direction.SYMMETRIC, options)


def refuse_entities(content: bytes) -> None:
    """Raise an InputError if an XML file declares entities. It can do so only before its first element."""

    def refuse(*_: object) -> NoReturn:
        raise InputError("it declares XML entities, which are never expanded; remove its DOCTYPE")

    parser, elements = expat.ParserCreate(), []
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda name, _: elements.append(name)
    start, size = 0, _PROLOG_BYTES
    while start < len(content) and not elements:
        parser.Parse(content[start : start + size])
        start, size = start + size, 2 * size


def _attribute_reader(root: Element, namespace: str, kind: str) -> Callable[[Element], dict[str, Any]]:
    """Make a function that gives the attributes of a node or of an edge, with the defaults of their keys."""
    keys = {key.attrib["id"]: key for key in root.findall(f"{namespace}key")}
    numeric = {key_id for key_id, key in keys.items() if kind == "edge" and key.get("attr.type") in _NUMBER_TYPES}
    meanings = {key_id: (key.get("attr.name", key_id), key_id in numeric) for key_id, key in keys.items()}
    defaults = {
        meanings[key_id][0]: float(text) if key_id in numeric else text
        for key_id, key in keys.items()
        if key.get("for", "all") in (kind, "all") and (text := key.findtext(f"{namespace}default", "").strip())
    }
    data_tag = f"{namespace}data"

    def attributes(element: Element) -> dict[str, Any]:
        found: dict[str, Any] = defaults.copy()
        for data in element:
            if data.tag != data_tag:
                continue
            if len(data):
                # yEd keeps a node's label among its graphics.
                if label := data.findtext(".//{*}NodeLabel"):
                    found["label"] = label
            elif (text := data.text) and (text := text.strip()):
                name, is_number = meanings.get(key_id := data.attrib["key"]) or (key_id, False)
                found[name] = float(text) if is_number else text
        return found

    return attributes
