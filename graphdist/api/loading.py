"""Turn whatever a caller passes as `graphs` into Graphs on one node index, by the same rules as for files."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.api.conversion import NodeIds, graph_edges, is_instance, is_matrix_frame, options_for
from graphdist.api.options import ReadKeywords, checked
from graphdist.errors import InputError, UsageError
from graphdist.graphs.graph import NARROW_NODES, Graph, edge_keys
from graphdist.measures.measure import Frame
from graphdist.readers.edges import Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.alignment import Origin, shared_direction, shared_nodes
from graphdist.readers.rules.matrices import as_stack
from graphdist.readers.rules.merging import joined_rows, merge_rows
from graphdist.readers.rules.weights import apply_weight_rules


@dataclass(frozen=True)
class Loaded:
    """A caller's graphs on one node index."""

    names: list[Any]  # list positions, dict keys or graph ids
    graphs: list[Graph]
    frame: Frame
    node_ids: NodeIds


class _Member(NamedTuple):
    """One graph of a list or dict, as it was read. A long file comes in several parts."""

    name: Any
    parts: Sequence[Edges]
    options: ReadOptions


def load(graphs: Any, reading: ReadKeywords, earlier: Loaded | None = None) -> Loaded:
    """Read a collection. With `earlier`, keep its direction and extend its node index, as an append does."""
    options, given_nodes = checked(reading)
    ids = NodeIds(earlier.node_ids if earlier else {})
    declared = None if given_nodes is None else ids.of(given_nodes)
    if _is_path_or_table(graphs):
        # Arrays and networkx graphs are spared the time that importing the file readers takes.
        from graphdist.api.sources import read_collection

        return Loaded(*read_collection(graphs, options, declared, earlier.frame if earlier else None), ids)
    members = _members(graphs, options, ids)
    if not members:
        raise InputError("there are no graphs; give at least one")
    origins = [Origin(f"graph {name}", parts[0].direction, parts[0].positions) for name, parts, _ in members]
    nodes = shared_nodes(origins, _found_nodes(members), earlier.frame.nodes if earlier else [], declared, options)
    frame = Frame(nodes.to_pylist(), shared_direction(origins, earlier.frame.directed if earlier else None, options))
    return Loaded([member.name for member in members], list(_on_index(members, nodes, frame)), frame, ids)


def _is_path_or_table(value: Any) -> bool:
    is_table = hasattr(value, "__arrow_c_stream__") and not is_instance(value, "pandas", "Series")
    return isinstance(value, str | os.PathLike) or (is_table and not is_matrix_frame(value))


def _members(graphs: Any, options: ReadOptions, ids: NodeIds) -> list[_Member]:
    is_lone_matrix = getattr(graphs, "ndim", None) == 2
    if is_lone_matrix or is_instance(graphs, "networkx", "Graph") or not isinstance(graphs, Iterable):
        raise UsageError(
            f"graphs is a {type(graphs).__name__}, not a collection; give a list or dict of graphs, a 3-D array, "
            "an edge table or a path"
        )
    if isinstance(graphs, np.ndarray) and graphs.ndim == 3:
        graphs = as_stack(graphs)
    is_named = isinstance(graphs, Mapping) or is_instance(graphs, "pandas", "Series")
    named = list(graphs.items() if is_named else enumerate(graphs))
    reader = None
    if sources := [graph for _, graph in named if _is_path_or_table(graph)]:
        from graphdist.api.sources import SingleGraphReader

        reader = SingleGraphReader(sources, options)
    members = []
    for name, graph in named:
        with _naming(name):
            parts = reader.read(graph) if reader and _is_path_or_table(graph) else [graph_edges(graph, options, ids)]
        members.append(_Member(name, parts, options_for(graph, options)))
    return members


def _found_nodes(members: Sequence[_Member]) -> pa.Array:
    # Matrices of one size share one array of names.
    distinct = {id(part.nodes): part.nodes for member in members for part in member.parts}
    return pa.chunked_array(list(distinct.values())).unique().drop_null()


def _on_index(members: Sequence[_Member], nodes: pa.Array, frame: Frame) -> Iterator[Graph]:
    last, numbers = pa.array([], pa.string()), np.empty(0, np.int32)

    def keys_of(edges: Edges) -> NDArray[Any]:
        nonlocal last, numbers
        if not edges.nodes.equals(last):
            last, numbers = edges.nodes, pc.index_in(edges.nodes, nodes).fill_null(-1).to_numpy()
        return edge_keys(numbers.take(edges.sources), numbers.take(edges.targets), wide=frame.n > NARROW_NODES)

    for name, parts, options in members:
        rows = joined_rows([(keys_of(part), part.weights) for part in parts])
        with _naming(name):
            graph, _ = merge_rows(*rows, parts[0].direction, frame.directed, frame.nodes, options)
        yield apply_weight_rules(graph, options)


@contextmanager
def _naming(name: Hashable) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"graph {name}: {error}") from None
