"""Read one graph in Python's memory as Edges. The object itself is never changed."""

import sys
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress
from numbers import Real
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.readers.edges import Direction, Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.arrays import one_graph
from graphdist.readers.rules.columns import weight_attribute
from graphdist.readers.rules.numbers import MISSING_FIX
from graphdist.readers.rules.rows import SIDES

_VALUES = methodcaller("values")


class NodeIds(dict[Hashable, str]):
    """The text id of each Python object that stands for a node. Objects that are equal, like 1 and 1.0, share one."""

    def __missing__(self, node: Hashable) -> str:
        self[node] = str(int(node) if isinstance(node, float) and node.is_integer() else node)
        return self[node]

    def of(self, nodes: Iterable[Hashable]) -> list[str]:
        return list(map(self.__getitem__, nodes))


def is_instance(value: Any, module: str, name: str) -> bool:
    """Test a type without importing its module: if that is not loaded, nothing can be of its types."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_matrix_frame(value: Any, options: ReadOptions) -> bool:
    """Say whether it is a pandas DataFrame of weights, and so no table of edges."""
    if not is_instance(value, "pandas", "DataFrame") or options.format == "edges":
        return False
    return options.format is not None or _has_equal_labels(value)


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
    """Read a networkx or igraph graph, a matrix of any kind, or a collection of edges."""
    if is_instance(graph, "networkx", "Graph"):
        return _from_networkx(graph, options, ids)
    if is_instance(graph, "igraph", "Graph"):
        return _from_igraph(graph, options, ids)
    if is_matrix_frame(graph, options):
        return _from_frame(graph, options, ids)
    if is_instance(graph, "scipy.sparse", "sparray") or is_instance(graph, "scipy.sparse", "spmatrix"):
        return one_graph(graph, options)
    if hasattr(graph, "__array__"):
        array = as_array(graph)
        return _from_tuples(array.tolist(), options, ids) if options.format == "edges" else one_graph(array, options)
    if isinstance(graph, Iterable) and not isinstance(graph, dict | bytes):
        rows = list(graph)
        return _from_tuples(rows, options, ids) if _are_edges(rows, options) else one_graph(_numbers(rows), options)
    raise InputError(
        f"cannot take a {type(graph).__name__} as a graph; give a networkx or igraph graph, an adjacency matrix, "
        "a list of edges, an edge table or a file"
    )


def as_array(values: Any) -> NDArray[Any]:
    """Return an array or a DataFrame as a plain array, with NaN for what is masked or missing."""
    if is_instance(values, "pandas", "DataFrame"):
        return _numbers(values.to_numpy(na_value=np.nan))
    if is_instance(values, "numpy.ma", "MaskedArray"):
        return np.ma.filled(values.astype(np.result_type(values, 0.0)), np.nan)
    return np.asarray(values)


def _has_equal_labels(frame: Any) -> bool:
    return len(frame.index) == len(frame.columns) and set(map(str, frame.index)) == set(map(str, frame.columns))


def _from_frame(frame: Any, options: ReadOptions, ids: NodeIds) -> Edges:
    if options.bipartite or options.format in ("timeseries", "vectors"):
        return one_graph(as_array(frame), options, ids.of(frame.index), ids.of(frame.columns))
    if not _has_equal_labels(frame):
        raise InputError("its rows and its columns have different names; give both the same, or add --bipartite")
    column_of = {str(label): place for place, label in enumerate(frame.columns)}
    cells = as_array(frame)[:, [column_of[str(label)] for label in frame.index]]
    return one_graph(cells, options, columns=ids.of(frame.index))


def _from_networkx(graph: Any, options: ReadOptions, ids: NodeIds) -> Edges:
    """Read it with every loop over the edges in C: with many graphs, this is most of the time of a cheap measure."""
    adjacency = dict(graph.adjacency())
    number_of, rows = dict(zip(adjacency, range(len(adjacency)), strict=True)), adjacency.values()
    sources = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    targets = np.fromiter(map(number_of.__getitem__, chain.from_iterable(rows)), np.int32, len(sources))
    attributes = list(chain.from_iterable(map(_VALUES, rows)))
    if graph.is_multigraph():
        parallel = list(map(len, attributes))
        sources, targets = np.repeat(sources, parallel), np.repeat(targets, parallel)
        attributes = list(chain.from_iterable(map(_VALUES, attributes)))
    if not graph.is_directed():
        once = sources >= targets
        sources, targets = sources[once], targets[once]
        attributes = list(compress(attributes, once.tolist())) if any(attributes) else attributes[:1]
    direction = Direction.DIRECTED if graph.is_directed() else Direction.SYMMETRIC
    return _edges(ids.of(adjacency), sources, targets, _weights_among(attributes, options), direction, options)


def _from_igraph(graph: Any, options: ReadOptions, ids: NodeIds) -> Edges:
    """Read it with its vertices' `name` as their ids, or else their positions."""
    names = ids.of(graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount()))
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    columns = {name: graph.es[name] for name in graph.es.attributes()} if graph.ecount() else {}
    numeric = [name for name, values in columns.items() if any(map(_is_number, values))]
    name = weight_attribute(list(columns), numeric, options) if graph.ecount() else None
    direction = Direction.DIRECTED if graph.is_directed() else Direction.SYMMETRIC
    return _edges(names, ends[::2], ends[1::2], columns[name] if name else None, direction, options)


def _are_edges(rows: Sequence[Any], options: ReadOptions) -> bool:
    """Tell a collection of edges from a matrix as nested lists."""
    if options.format:
        return options.format == "edges"
    if not all(isinstance(row, list | tuple) and len(row) in (2, 3) for row in rows):
        return False
    if any(len(row) != len(rows) or not all(map(_is_number, row)) for row in rows) or not rows:
        return True
    square = np.array(rows, np.float64)
    is_mirrored = np.array_equal(square, square.T) and len(set(square.diagonal())) == 1
    if isinstance(rows[0], list) or (square[:, :2] % 1).any() or (is_mirrored and len(rows) == 3):
        return False
    raise InputError(
        "it may be a small matrix or a short list of edges; say which with --format matrix or --format edges"
    )


def _from_tuples(rows: Sequence[Any], options: ReadOptions, ids: NodeIds) -> Edges:
    """Read edges given as (source, target), perhaps followed by a weight or a dict of attributes."""
    if not all(isinstance(row, list | tuple) and len(row) in (2, 3) for row in rows):
        raise InputError("an edge is (source, target) or (source, target, weight)")
    try:
        ends = [ids.of(row[end] for row in rows) for end in (0, 1)]
    except TypeError as error:
        raise InputError(f"its edges must join hashable nodes: {error}") from None
    if options.bipartite:
        ends = [[side + name for name in names] for side, names in zip(SIDES, ends, strict=True)]
    number_of = {name: number for number, name in enumerate(dict.fromkeys(chain(*ends)))}
    sources, targets = (np.fromiter(map(number_of.__getitem__, names), np.int32, len(rows)) for names in ends)
    thirds: list[Any] = [row[2] if len(row) == 3 else {} for row in rows]
    if all(isinstance(third, Mapping) for third in thirds):
        weights = _weights_among(thirds, options)
    else:
        weights = [row[2] if len(row) == 3 else 1 for row in rows]
    return _edges(list(number_of), sources, targets, weights, Direction.LISTED, options)


def _weights_among(attributes: Collection[Mapping[Any, Any]], options: ReadOptions) -> list[Any] | None:
    """Choose the weights from each edge's attributes, as for a graph file. An edge that lacks one has weight 1."""
    keys = {str(key): key for key in sorted(set().union(*attributes), key=str)}
    examples = {name: next(edge[key] for edge in attributes if key in edge) for name, key in keys.items()}
    numeric = [name for name, example in examples.items() if _is_number(example)]
    name = weight_attribute(list(keys), numeric, options) if attributes else None
    if not name:
        return None
    with suppress(KeyError):  # indexing spares a method call, if every edge has the attribute
        if type(next(iter(attributes))) is dict:
            return list(map(itemgetter(keys[name]), attributes))
    return list(map(methodcaller("get", keys[name], 1), attributes))


def _edges(
    names: list[str], sources: Any, targets: Any, values: list[Any] | None, direction: Direction, options: ReadOptions
) -> Edges:
    if len(set(names)) < len(names):
        raise InputError(f"two of its nodes are both written {Counter(names).most_common(1)[0][0]}; rename one")
    weights = None if values is None else _numbers(values)
    if weights is not None:
        if weights.ndim > 1:
            raise InputError("its weights are sequences; give each edge one number")
        if not (finite := np.isfinite(weights)).all() and options.missing != "zero":
            ends = (names[end[finite.argmin()]] for end in (sources, targets))
            raise InputError(f"the weight of the edge {'→'.join(ends)} is None, NaN or infinite; {MISSING_FIX}")
        weights[~finite] = 0
    return Edges.of_one_graph(pa.array(names, pa.string()), sources, targets, weights, direction)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _numbers(values: Any) -> Any:
    try:
        return np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"its weights must be real numbers: {error}") from None


def options_for(graph: Any, options: ReadOptions) -> ReadOptions:
    """Return the options for one graph. Its parallel edges add up, as they do in networkx and igraph."""
    is_multigraph = is_instance(graph, "networkx", "MultiGraph") or is_instance(graph, "igraph", "Graph")
    return replace(options, duplicates="sum") if is_multigraph and not options.duplicates else options
