"""Turn whatever a caller passes as `graphs` into Graphs on one node index, by the same rules as for files."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graphdist.api.conversion import (
    NodeIds,
    as_array,
    graph_edges,
    is_instance,
    is_matrix_frame,
    is_plain_array,
    is_stackable,
    options_for,
)
from graphdist.api.options import ReadKeywords, checked
from graphdist.errors import InputError, UsageError
from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.graphs.ids import distinct_ids
from graphdist.measures.measure import Frame
from graphdist.readers.edges import Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.alignment import Alignment, Precedent, align
from graphdist.readers.rules.arrays import array_graphs
from graphdist.readers.rules.indexing import Rows, finished_cells, finished_graph, index_numbers, on_index
from graphdist.readers.rules.matrices import as_stack, stack_edges
from graphdist.readers.rules.merging import joined_rows
from graphdist.readers.rules.origins import Origin


@dataclass(frozen=True)
class Loaded:
    """A caller's graphs on one node index."""

    names: list[Any]  # list positions, dict keys or graph ids
    graphs: list[Graph]
    frame: Frame
    node_ids: NodeIds
    precedent: Precedent  # what graphs that are compared with these later must follow


class _Member(NamedTuple):
    """One graph of a list or dict as it was read, perhaps in several parts; or several matrices in one part."""

    name: Any  # of the first
    parts: Sequence[Edges]
    options: ReadOptions


def load(graphs: Any, reading: ReadKeywords, earlier: Loaded | None = None) -> Loaded:
    """Read a collection. With `earlier`, keep its direction and extend its node index, as an append does."""
    options, given_nodes = checked(reading)
    ids, precedent = NodeIds(earlier.node_ids if earlier else {}), earlier.precedent if earlier else None
    declared = None if given_nodes is None else ids.of(given_nodes)
    if _is_path_or_table(graphs, options):
        # Arrays and networkx graphs are spared the time that importing the file readers takes.
        from graphdist.api.sources import read_collection

        names, finished, precedent = read_collection(graphs, options, declared, precedent)
        return Loaded(names, finished, Frame(precedent.nodes, precedent.directed), ids, precedent)
    names, members = _members(graphs, options, ids)
    origins = [[Origin.of(f"graph {name}", part) for part in parts] for name, parts, _ in members]
    every = [origin for own in origins for origin in own]
    alignment = align(every, _found_nodes(members), precedent, declared, options)
    frame = Frame(alignment.nodes.to_pylist(), alignment.directed)
    finished = list(_finished(members, origins, alignment, frame, names))
    return Loaded(names, finished, frame, ids, alignment.precedent(every, frame.nodes))


def _is_path_or_table(value: Any, options: ReadOptions) -> bool:
    is_table = hasattr(value, "__arrow_c_stream__") and not is_instance(value, "pandas", "Series")
    return isinstance(value, str | os.PathLike) or (is_table and not is_matrix_frame(value, options))


def _members(graphs: Any, options: ReadOptions, ids: NodeIds) -> tuple[list[Any], list[_Member]]:
    """Read the graphs, and return their names too."""
    is_table = getattr(graphs, "ndim", None) == 2
    if is_table and options.format == "vectors":
        names = list(graphs.index if is_instance(graphs, "pandas", "DataFrame") else range(len(graphs)))
        return names, _stacked_members(array_graphs(as_array(graphs), options), names, options)
    if is_table or is_instance(graphs, "networkx", "Graph") or not isinstance(graphs, Iterable):
        raise UsageError(
            f"graphs is a {type(graphs).__name__}, not a collection; give a list or dict of graphs, a 3-D array, "
            "an edge table or a path, or add --format vectors if each row is a flattened matrix"
        )
    is_square = options.format in (None, "matrix") and not options.bipartite
    if is_square and isinstance(graphs, np.ndarray) and graphs.ndim == 3:
        graphs = as_stack(graphs)
    is_named = isinstance(graphs, Mapping) or is_instance(graphs, "pandas", "Series")
    values = [value for _, value in graphs.items()] if is_named else graphs
    values = values if is_plain_array(values) else list(values)
    names = list(graphs.keys() if is_named else range(len(values)))
    if not names:
        raise InputError("there are no graphs; give at least one")
    if is_square and is_stackable(values):
        return names, _stacked_members(stack_edges(values, options, name_of=names.__getitem__), names, options)
    reader = None
    if sources := [graph for graph in values if _is_path_or_table(graph, options)]:
        from graphdist.api.sources import SingleGraphReader

        reader = SingleGraphReader(sources, options)
    members = []
    for name, graph in zip(names, values, strict=True):
        with _naming(name):
            if reader and _is_path_or_table(graph, options):
                parts = reader.read(graph)
            else:
                parts = [graph_edges(graph, options, ids)]
        members.append(_Member(name, parts, options_for(graph, options)))
    return names, members


def _stacked_members(parts: Iterable[Edges], names: Sequence[Any], options: ReadOptions) -> list[_Member]:
    members, first = [], 0
    for edges in parts:
        members.append(_Member(names[first], [edges], options))
        first += len(edges.counts)
    return members


def _found_nodes(members: Sequence[_Member]) -> pa.Array:
    # Matrices of one size share one array of names.
    distinct = {id(part.nodes): part.nodes for member in members for part in member.parts}
    return distinct_ids(list(distinct.values()))


def _finished(
    members: Sequence[_Member],
    origins: Sequence[Sequence[Origin]],
    alignment: Alignment,
    frame: Frame,
    names: Iterable[Any],
) -> Iterator[Graph]:
    last, numbers, names = alignment.nodes, np.arange(frame.n, dtype=np.int32), iter(names)

    def placed(edges: Edges, origin: Origin) -> Rows:
        nonlocal last, numbers
        if not edges.nodes.equals(last):
            last, numbers = edges.nodes, index_numbers(edges.nodes, alignment.nodes)
        return on_index(Rows.of(edges), origin, numbers, frame.n, alignment.restored)

    for (_, parts, options), own in zip(members, origins, strict=True):
        said, (rows, *more) = parts[0].direction, map(placed, parts, own, strict=True)
        if rows.cells is not None:
            cells = finished_cells(rows.cells, said, frame.directed)
            counts = rows.counts.tolist() if cells is rows.cells else [None] * len(cells)
            for row, count, _ in zip(cells, counts, names, strict=False):
                yield DenseGraph(frame.n, frame.directed, row, count)
            continue
        keys, weights = joined_rows([(part.keys, part.weights) for part in (rows, *more)])
        for start, stop in [(0, len(keys))] if more else pairwise(rows.bounds.tolist()):
            own_rows = keys[start:stop], None if weights is None else weights[start:stop]
            with _naming(next(names)):
                graph, _ = finished_graph(*own_rows, said, frame.directed, frame.nodes, options)
            yield graph


@contextmanager
def _naming(name: Hashable) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"graph {name}: {error}") from None
