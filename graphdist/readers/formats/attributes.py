"""Turn nodes and edges that carry attributes, as GraphML, GEXF, GML and JSON give them, into Edges."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.edges import BadRow, Direction, Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import weight_attribute
from graphdist.readers.rules.numbers import as_numbers, finite_weights
from graphdist.readers.rules.rows import as_ids

type Attributes = Mapping[str, Any]
type Link = tuple[Hashable, Hashable, Attributes]

_SERIAL_NUMBER = re.compile(r"n?\d+")


def attributed_edges(
    nodes: Mapping[Hashable, Attributes],
    links: Sequence[Link],
    direction: Direction,
    options: ReadOptions,
    name_attributes: Sequence[str] = ("name", "label"),
    numbered: bool = False,
) -> Edges:
    """Build the Edges of one graph. With `numbered`, the format allows no ids other than serial numbers."""
    ends, attributes = [[link[end] for link in links] for end in (0, 1)], [link[2] for link in links]
    places = dict(zip(dict.fromkeys(chain(nodes, *ends)), count()))
    sources, targets = (np.fromiter(map(places.__getitem__, end), np.int32, len(end)) for end in ends)
    ids, named_by = _node_ids({node: nodes.get(node, {}) for node in places}, name_attributes, numbered)
    kinds = {
        name: {type(own[name]) for own in attributes if name in own}
        for name in dict.fromkeys(chain.from_iterable(attributes))
    }
    numeric = [name for name in kinds if kinds[name] & {int, float}]
    weights = None
    if attribute := weight_attribute(list(kinds), numeric, options) if links else None:
        values = [own.get(attribute, 1) for own in attributes]
        are_floats = kinds[attribute] == {float}
        column = pa.array(values, pa.float64()) if are_floats else pa.array(map(str, values), pa.string())
        try:
            weights = finite_weights(as_numbers(column), options.missing)
        except BadRow as bad:
            raise InputError(f"edge {links[bad.row][0]}, {links[bad.row][1]}: {bad.cause}") from None
    names = as_ids(pa.array(ids, pa.string()), "node")
    if names.null_count or len(names.unique()) < len(names):
        raise InputError("some of its nodes have the same id, or an empty one; give each its own")
    edges = Edges.of_one_graph(names, sources, targets, weights, direction)
    return replace(edges, detail=f"node = {named_by}, " + (f"weight = {attribute}" if attribute else "no weights"))


def _node_ids(nodes: Mapping[Hashable, Attributes], attributes: Sequence[str], numbered: bool) -> tuple[list[str], str]:
    """Choose the nodes' ids, and say where they are from. Serial numbers differ between files, so names beat them."""
    ids = list(map(str, nodes))
    if not all(map(_SERIAL_NUMBER.fullmatch, ids)):
        return ids, "id"
    for attribute in attributes:
        names = [str(data[attribute]).strip() for data in nodes.values() if data.get(attribute) not in (None, "")]
        if len(set(names)) == len(ids):
            return names, attribute
        if names and (numbered or (attribute == "name" and ids[0].startswith("n"))):
            raise InputError(
                f"its nodes are known by their {attribute}, and some share one or have none; give each its own"
            )
    return ids, "id"
