"""Read Pajek files. networkx is not used: it takes `*Edges` after `*Arcs` for arcs, and skips the lists."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.edges import BadRow, Direction, Edges
from graphdist.readers.limits import check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import finite_weights
from graphdist.readers.rules.rows import SIDES
from graphdist.readers.text.lines import decode, is_number, split_fields

# Infomap writes `*Links`, and leaves their direction to its user.
_DIRECTIONS = {
    **dict.fromkeys(("*arcs", "*arcslist", "*matrix"), Direction.DIRECTED),
    **dict.fromkeys(("*edges", "*edgeslist"), Direction.SYMMETRIC),
    "*links": Direction.LISTED,
}
# These describe the nodes, and each has a `*Vertices` line of its own.
_IGNORED = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
_RELATION = re.compile(r':\s*(\d+)(?:\s+"([^"]+)")?')
_INTERVAL = re.compile(r"\[[-\d*,]+\]\s*$")

type Link = tuple[int, int, float, Direction]


@dataclass
class _Network:
    """The vertices of a network, and the links of each of its relations."""

    title: str
    labels: list[str] = field(default_factory=list)
    first_mode: int = 0  # In a two-mode network, this many vertices are of the first kind.
    relations: dict[str, list[Link]] = field(default_factory=dict)
    relation_names: dict[str, str] = field(default_factory=dict)

    def node(self, number: str) -> int:
        if not 1 <= int(number) <= len(self.labels):
            raise ValueError
        return int(number) - 1

    def links(self, section: str, fields: list[str], row: int) -> list[Link]:
        """Parse one line, which is the section's row number `row`."""
        direction = _DIRECTIONS[section]
        if section == "*matrix":
            if len(fields) != len(self.labels) - self.first_mode or row >= (self.first_mode or len(self.labels)):
                raise ValueError
            direction = Direction.SYMMETRIC if self.first_mode else direction
            cells = enumerate(map(float, fields), self.first_mode)
            return [(row, column, weight, direction) for column, weight in cells if weight]
        if section.endswith("list"):
            return [(self.node(fields[0]), self.node(other), 1.0, direction) for other in fields[1:]]
        weight = float(fields[2]) if len(fields) > 2 and (is_number(fields[2]) or len(fields) == 3) else 1.0
        return [(self.node(fields[0]), self.node(fields[1]), weight, direction)]

    def ids(self) -> pa.Array:
        labels = self.labels
        if self.first_mode and len(set(labels)) < len(labels):
            labels = [SIDES[0 if place < self.first_mode else 1] + label for place, label in enumerate(labels)]
        if len(set(labels)) < len(labels):
            raise InputError(f"two vertices are labelled {Counter(labels).most_common(1)[0][0]}; give each its own")
        return pa.array(labels, pa.string())


def read_pajek(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    """Yield a graph for each relation of each network."""
    networks = _networks(decode(content))
    if not networks:
        raise InputError("a Pajek file needs a *Vertices line")
    graphs = []
    for number, network in enumerate(networks, 1):
        ids, title = network.ids(), [network.title or str(number)] if len(networks) > 1 else []
        relations = network.relations or {"": []}
        for key, links in relations.items():
            relation = [network.relation_names.get(key, key or "0")] if len(relations) > 1 else []
            graphs.append(("/".join(title + relation), _edges(ids, links, options)))
    if len(dict(graphs)) < len(graphs):
        raise InputError("two of its networks or relations have the same name; give each its own")
    for name, edges in graphs:
        yield replace(edges, graphs=pa.array([name]), stacked=True) if name else edges


def _networks(text: str) -> list[_Network]:
    networks: list[_Network] = []
    network, links = _Network(""), list[Link]()
    section, title, section_row = "", "", 0
    for row, line in enumerate(text.splitlines()):
        fields = split_fields(line, " ")
        if not fields or fields[0].startswith(("%", "#")):
            continue
        keyword = fields[0].lower().partition(":")[0] if line.lstrip().startswith("*") else ""
        if section in _IGNORED and keyword in ("", "*vertices"):
            continue
        if keyword and keyword not in ("*network", "*vertices", *_DIRECTIONS, *_IGNORED):
            raise BadRow(row, f"the Pajek section {fields[0][:80]} is not read; remove it, or save it as an edge list")
        if line.endswith("]") and _INTERVAL.search(line):
            raise BadRow(row, "Pajek's time intervals are not read; save the edges and their times as a table")
        section, section_row = (keyword, -1) if keyword else (section, section_row + 1)
        try:
            if keyword == "*network":
                title = " ".join(fields[1:])
            elif keyword == "*vertices":
                check_nodes("it", int(fields[1]))
                labels = [str(number + 1) for number in range(int(fields[1]))]
                network = _Network(title, labels, int(fields[2]) if len(fields) > 2 and fields[2].isdecimal() else 0)
                networks.append(network)
                title = ""
            elif keyword in _DIRECTIONS:
                key, name = found.groups() if (found := _RELATION.search(line)) else ("", None)
                links = network.relations.setdefault(key, [])
                network.relation_names |= {key: name} if name else {}
            elif not keyword and section == "*vertices":
                network.labels[network.node(fields[0])] = fields[min(1, len(fields) - 1)]
            elif not keyword:
                links += network.links(section, fields, section_row)
        except ValueError, LookupError:
            raise BadRow(row, f"{line[:80]!r} does not fit a Pajek network of {len(network.labels)} vertices") from None
    for network in networks:
        # Pajek writes a heading for arcs and one for edges, whether or not there are any.
        if len(network.relations) > 1 and network.relations.get("") == []:
            del network.relations[""]
    return networks


def _edges(ids: pa.Array, links: list[Link], options: ReadOptions) -> Edges:
    direction = max((said for *_, said in links), default=Direction.SYMMETRIC)
    if direction == Direction.DIRECTED and options.directed is not False:
        links = links + [(b, a, weight, said) for a, b, weight, said in links if said == Direction.SYMMETRIC and a != b]
    sources, targets, weights, _ = np.array(links, np.float64).reshape(-1, 4).T
    try:
        weights = finite_weights(weights, options.missing)
    except BadRow as bad:
        raise InputError(bad.cause) from None
    return Edges.of_one_graph(ids, sources, targets, weights, direction)
