"""The answers of `explain` that the page holds, in a compact form in which a node is its place in the node index."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from graphdist.analysis.anomalies.summary import WindowExplanation
from graphdist.analysis.explain.explanation import ColumnTest, EdgeComponent, EdgeShift, NodeShare
from graphdist.analysis.summary import SIGNIFICANT

TOP_NODES = 20
_LONGEST_NAME = 200


def column_key(name: str) -> str:
    """Return what the page calls a label column. The prefix keeps it apart from the page's own, such as `cluster`."""
    return f"label:{name}"


class Explanations:
    """`graphs` has each explained graph by measure and row. Under None are the windows of a sequence."""

    def __init__(self, nodes: pa.Table) -> None:
        self._nodes = nodes
        self._named: set[int] = set()
        self.graphs: dict[str | None, dict[int, dict[str, Any]]] = {}
        self.contrasts: list[dict[str, Any]] = []
        self.descriptions: dict[int, str] = {}

    def add_window(self, row: int, baseline: list[int], found: WindowExplanation) -> None:
        self.descriptions[row] = found.description
        self.graphs.setdefault(None, {})[row] = {
            "baseline": baseline,
            "nodes": [self._row([node.node], node.weight, node.usual) for node in found.nodes],
            "edges": [self._row([edge.source, edge.target], edge.weight, edge.usual) for edge in found.edges],
        }

    def add_graph(
        self, spec: str, row: int, baseline: list[int], nodes: Sequence[NodeShare], edges: Sequence[EdgeShift]
    ) -> None:
        self.graphs.setdefault(spec, {})[row] = {
            "baseline": baseline,
            "nodes": [self._row([node.node], node.share) for node in nodes],
            "edges": [self._row([edge.source, edge.target], edge.weight_a, edge.weight_b) for edge in edges],
        }

    def contrast_nodes(self, nodes: Sequence[NodeShare]) -> dict[str, Any]:
        return {
            "top": [self._row([node.node], node.effect, node.p) for node in nodes[:TOP_NODES]],
            "significant": sum((node.p or 1) <= SIGNIFICANT for node in nodes),
        }

    def contrast_edges(
        self, edges: Sequence[EdgeShift], components: Sequence[EdgeComponent], test: ColumnTest
    ) -> dict[str, Any]:
        """Along a numeric label, an edge has its slope in place of the first weight."""

        def row(edge: EdgeShift) -> list[Any]:
            first = edge.weight_a if edge.slope is None else edge.slope
            return self._row([edge.source, edge.target], first, edge.weight_b, edge.effect, edge.p)

        largest = [[len(each.edges), each.nodes, each.p] for each in components[:1]]
        return {
            "edges": [*map(row, edges)],
            "significant": test.significant_edges,
            "component": next(iter(largest), None),
        }

    def node_names(self) -> dict[int, str]:
        """Return the name, or else the id, of every node that is mentioned."""
        places = sorted(self._named)
        nodes = self._nodes.take(pa.array(places, pa.int64())).to_pylist()
        return {
            place: cut(node["name"] or node["node"], _LONGEST_NAME) for place, node in zip(places, nodes, strict=True)
        }

    @cached_property
    def _places(self) -> dict[str, int]:
        return {node: place for place, node in enumerate(self._nodes["node"].to_pylist())}

    def _row(self, nodes: list[str], *numbers: float | None) -> list[Any]:
        self._named.update(places := [self._places[node] for node in nodes])
        return [*places, *(number and float(f"{number:.7g}") for number in numbers)]


def cut(text: str, most: int) -> str:
    """Take the middle out of a text that is longer than `most`."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
