"""One graph in Python's memory, as edges. The object itself is only read."""

import sys
from collections.abc import Hashable, Iterable
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from graphdist.errors import InputError
from graphdist.readers.edges import Direction, Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.matrices import matrix_edges
from graphdist.readers.rules.numbers import MISSING_FIX

_VALUES = methodcaller("values")


class NodeIds(dict[Hashable, str]):
    """The text id of each Python object that stands for a node. Objects that are equal, like 1 and 1.0, share one."""

    def __missing__(self, node: Hashable) -> str:
        self[node] = str(int(node) if isinstance(node, float) and node.is_integer() else node)
        return self[node]

    def of(self, nodes: Iterable[Hashable]) -> list[str]:
        return list(map(self.__getitem__, nodes))


def is_instance(value: Any, module: str, name: str) -> bool:
    """Without importing the module: if it is not loaded, nothing can be of its types."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_matrix_frame(value: Any) -> bool:
    """A pandas DataFrame with the same labels on its rows and columns."""
    if not is_instance(value, "pandas", "DataFrame") or len(value.index) != len(value.columns):
        return False
    return set(map(str, value.index)) == set(map(str, value.columns))


def is_plain_array(value: Any) -> bool:
    """Say whether it is a NumPy array of real numbers with no mask."""
    return type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biuf"


def is_stackable(graphs: Any) -> bool:
    """Say whether the graphs are square arrays of one shape and type, which can be read together."""
    some = graphs[:1] if is_plain_array(graphs) else graphs
    if not all(map(is_plain_array, some)) or len({(graph.shape, graph.dtype) for graph in some}) > 1:
        return False
    return some[0].ndim == 2 and some[0].shape[0] == some[0].shape[1]


def graph_edges(graph: Any, options: ReadOptions, ids: NodeIds) -> Edges:
    if is_instance(graph, "networkx", "Graph"):
        return _from_networkx(graph, options, ids)
    if is_matrix_frame(graph):
        column_of = {str(label): place for place, label in enumerate(graph.columns)}
        cells = _numbers(graph.to_numpy(na_value=np.nan))[:, [column_of[str(label)] for label in graph.index]]
        return matrix_edges(cells, options, ids.of(graph.index))
    if is_instance(graph, "scipy.sparse", "sparray") or is_instance(graph, "scipy.sparse", "spmatrix"):
        return matrix_edges(graph, options)
    if isinstance(graph, np.ma.MaskedArray):
        return matrix_edges(np.ma.filled(graph.astype(np.result_type(graph, 0.0)), np.nan), options)
    if isinstance(graph, list | tuple):
        return matrix_edges(_numbers(graph), options)
    if hasattr(graph, "__array__"):
        return matrix_edges(np.asarray(graph), options)
    raise InputError(
        f"cannot take a {type(graph).__name__} as a graph; give a networkx graph, an adjacency matrix, "
        "an edge table or a file"
    )


def _from_networkx(graph: Any, options: ReadOptions, ids: NodeIds) -> Edges:
    """Every loop over the edges runs in C: with many graphs, this is most of the time of a cheap measure."""
    adjacency = dict(graph.adjacency())
    names, number_of = ids.of(adjacency), dict(zip(adjacency, range(len(adjacency)), strict=True))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"two of its nodes are both written {twice}, and ids are text; rename one")
    rows = adjacency.values()
    sources = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    targets = np.fromiter(map(number_of.__getitem__, chain.from_iterable(rows)), np.int32, len(sources))
    attributes = list(chain.from_iterable(map(_VALUES, rows)))
    if graph.is_multigraph():
        parallel = list(map(len, attributes))
        sources, targets = np.repeat(sources, parallel), np.repeat(targets, parallel)
        attributes = list(chain.from_iterable(map(_VALUES, attributes)))
    kept = np.ones(len(sources), bool) if graph.is_directed() else sources >= targets
    weights = None
    if any(attributes):
        weights = _numbers([edge.get("weight", 1) for edge in attributes])
        if weights.ndim > 1:
            raise InputError("its weights are sequences; give each edge one number")
        if not (finite := np.isfinite(weights)).all() and options.missing == "error":
            ends = (names[end[finite.argmin()]] for end in (sources, targets))
            raise InputError(f"the weight of the edge {'→'.join(ends)} is None, NaN or infinite; {MISSING_FIX}")
        kept &= finite
        weights = weights[kept]
    direction = Direction.DIRECTED if graph.is_directed() else Direction.SYMMETRIC
    return Edges.of_one_graph(pa.array(names, pa.string()), sources[kept], targets[kept], weights, direction)


def _numbers(values: Any) -> Any:
    try:
        return np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"its weights must be real numbers: {error}") from None


def options_for(graph: Any, options: ReadOptions) -> ReadOptions:
    """Parallel edges add up, as they do in networkx."""
    is_multigraph = is_instance(graph, "networkx", "MultiGraph")
    return replace(options, duplicates="sum") if is_multigraph and not options.duplicates else options
