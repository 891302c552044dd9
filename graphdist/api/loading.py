"""Whatever a caller passes as `graphs`, as Graphs on one node index, by the rules that files follow."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from graphdist.api.conversion import NodeIds, graph_edges, is_instance, is_matrix_frame, options_for
from graphdist.api.options import ReadKeywords, checked
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import InputError, TooLargeError, UsageError
from graphdist.graphs.graph import NARROW_NODES, Graph, edge_keys
from graphdist.graphs.packed import unpack
from graphdist.measures.measure import Frame
from graphdist.readers.edges import Direction, Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.merging import merge_rows
from graphdist.readers.rules.ordering import grown_index
from graphdist.readers.rules.weights import apply_weight_rules

_TABLE_BATCH_ROWS = 1 << 20


@dataclass(frozen=True)
class Loaded:
    names: list[Any]  # list positions, dict keys or graph ids
    graphs: list[Graph]
    frame: Frame
    node_ids: NodeIds


class _Item(NamedTuple):
    name: Any
    edges: Edges
    options: ReadOptions
    merged: Graph | None = None  # if its edges have been through the rules already


def load(graphs: Any, reading: ReadKeywords, earlier: Loaded | None = None) -> Loaded:
    """With `earlier`, on its direction and its node index, which grows at the end."""
    options, declared = checked(reading)
    ids = NodeIds(earlier.node_ids if earlier else {})
    items = _stored_items(graphs, options) if _is_stored(graphs) else _listed_items(graphs, options, ids)
    if not items:
        raise InputError("there are no graphs; give at least one")
    known = earlier.frame.nodes if earlier else []
    nodes = _node_index(items, known, None if declared is None else ids.of(declared))
    if known and options.density and len(nodes) > len(known):
        raise InputError(f"node {nodes[len(known)]} is new, and density= is a share of all pairs; list all in nodes=")
    frame = Frame(nodes.to_pylist(), _is_directed(items, options, earlier))
    return Loaded([item.name for item in items], list(_on_index(items, nodes, frame)), frame, ids)


@contextmanager
def named_in_errors(names: Sequence[Any]) -> Iterator[None]:
    """The stages know a graph in memory by its position; the caller knows it by its name."""
    try:
        yield
    except (InputError, TooLargeError) as error:
        message = re.sub(r"^graph (\d+):", lambda found: f"graph {names[int(found[1])]}:", str(error))
        raise type(error)(message) from None


def _is_stored(value: Any) -> bool:
    """A path or an edge table."""
    is_table = hasattr(value, "__arrow_c_stream__") and not is_instance(value, "pandas", "Series")
    return isinstance(value, str | os.PathLike) or (is_table and not is_matrix_frame(value))


def _listed_items(graphs: Any, options: ReadOptions, ids: NodeIds) -> list[_Item]:
    is_lone_matrix = getattr(graphs, "ndim", None) == 2
    if is_lone_matrix or is_instance(graphs, "networkx", "Graph") or not isinstance(graphs, Iterable):
        raise UsageError(
            f"graphs is a {type(graphs).__name__}, not a collection; give a list or dict of graphs, a 3-D array, "
            "an edge table or a path"
        )
    if isinstance(graphs, np.ndarray) and graphs.ndim == 3 and graphs.shape[0] == graphs.shape[1] != graphs.shape[2]:
        graphs = np.moveaxis(graphs, 2, 0)
    is_named = isinstance(graphs, Mapping) or is_instance(graphs, "pandas", "Series")
    items = []
    for name, graph in graphs.items() if is_named else enumerate(graphs):
        with _naming(name):
            if not _is_stored(graph):
                items.append(_Item(name, graph_edges(graph, options, ids), options_for(graph, options)))
            elif len(found := _stored_items(graph, options, alone=True)) == 1:
                items.append(found[0]._replace(name=name))
            else:
                raise InputError(f"it holds {len(found):,} graphs; pass it by itself, and not as one graph of several")
    return items


def _stored_items(source: Any, options: ReadOptions, alone: bool = False) -> list[_Item]:
    from graphdist.ingest.collection import ingest, ingest_table
    from graphdist.readers.formats.parquet import typed_roles_of

    # These depend on the final node set, so they wait for it.
    engine, plain = EmbeddedEngine(), replace(options, density=None, weights="raw")
    if isinstance(source, str | os.PathLike):
        try:
            collection = ingest(engine, [engine.store.absolute(os.fspath(source))], plain)
        except OSError as error:
            raise InputError(str(error)) from error
    else:
        table = _arrow(source)
        if alone and "graph" not in typed_roles_of(table.schema, options):
            table = table.append_column("graph", pa.repeat(0, table.num_rows))
        rows = engine.from_batches(table.to_batches(_TABLE_BATCH_ROWS), table.schema)
        collection = ingest_table(engine, rows, table.schema, plain)
    nodes, names = pa.array(collection.nodes, pa.string()), collection.graphs["graph"].to_pylist()
    graphs = dict(unpack(engine.collect(collection.packed).to_batches(), len(nodes), collection.directed))
    direction, unnamed = Direction.DIRECTED if collection.directed else Direction.SYMMETRIC, pa.nulls(1, pa.string())

    def as_edges(graph: Graph) -> Edges:
        rows = graph.sources, graph.targets, graph.weights
        return Edges(unnamed, np.array([graph.edges]), nodes, *rows, direction=direction)

    return [_Item(name, as_edges(graphs[number]), options, graphs[number]) for number, name in enumerate(names)]


def _arrow(table: Any) -> pa.Table:
    try:
        if is_instance(table, "pandas", "DataFrame"):
            return pa.Table.from_pandas(table, preserve_index=any(table.index.names))
        return pa.table(table)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"cannot read the edge table: {error}; give each column one name and one type") from None


def _node_index(items: Sequence[_Item], known: Sequence[str], declared: list[str] | None) -> pa.Array:
    lists = [item.edges.nodes for item in items]
    found = pa.chunked_array(
        [ids for ids, last in zip(lists, [None, *lists], strict=False) if ids is not last]
    ).unique()
    if declared is not None:
        if outside := set(found.to_pylist()).difference(declared):
            raise InputError(f"node {min(outside)} is not in nodes=; add it there, or leave nodes= out")
        found = pa.array(declared, pa.string()).unique()
    nodes = grown_index(known, found)
    if not len(nodes):
        raise InputError("the graphs have no nodes; list some in nodes=")
    for item in items:
        if item.edges.positional and len(item.edges.nodes) != len(nodes):
            raise InputError(
                f"graph {item.name} is a matrix of {len(item.edges.nodes):,} nodes, and the graphs have {len(nodes):,} "
                "in all; a matrix is matched by position, as the nodes 0, 1, ..., and is never padded"
            )
    return nodes


def _is_directed(items: Sequence[_Item], options: ReadOptions, earlier: Loaded | None) -> bool:
    if options.directed is not None:
        return options.directed
    first = next((item for item in items if item.edges.direction == Direction.DIRECTED), None)
    if first and earlier and not earlier.frame.directed:
        raise InputError(f"graph {first.name} is directed, and the fitted graphs are not; set directed=True or False")
    return earlier.frame.directed if earlier else first is not None


def _on_index(items: Sequence[_Item], nodes: pa.Array, frame: Frame) -> Iterator[Graph]:
    last, numbers, in_place = None, np.empty(0), False
    for name, edges, options, graph in items:
        if last is None or (edges.nodes is not last and not edges.nodes.equals(last)):
            last, numbers = edges.nodes, pc.index_in(edges.nodes, nodes).to_numpy()
            in_place = np.array_equal(numbers, np.arange(frame.n))
        if graph is None or not in_place or graph.directed != frame.directed:
            keys = edge_keys(numbers.take(edges.sources), numbers.take(edges.targets), wide=frame.n > NARROW_NODES)
            with _naming(name):
                graph, _ = merge_rows(keys, edges.weights, edges.direction, frame.directed, frame.nodes, options)
        yield apply_weight_rules(graph, options)


@contextmanager
def _naming(name: Hashable) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"graph {name}: {error}") from None
