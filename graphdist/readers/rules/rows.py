"""Turn the columns of an edge table into Edges. Rows are checked here, whatever file they came from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.readers.edges import BadRow, Edges, number_names, present
from graphdist.readers.files import composed
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import as_numbers, finite_weights, first_true, is_text
from graphdist.readers.rules.windows import Windows

# Whole numbers below this serve as their own codes, which spares hashing them.
_SMALL_IDS = 1 << 21


def edges_of_rows(columns: Mapping[str, pa.Array], options: ReadOptions, decimal_comma: bool = False) -> Edges:
    """Build Edges from columns by role. A window's number names its graph. The rows of one graph keep their order."""
    weights = None
    if "weight" in columns:
        weights = finite_weights(as_numbers(columns["weight"], decimal_comma), options.missing)
    nodes, (sources, targets) = _coded({role: columns[role] for role in ("source", "target")})
    order: NDArray[Any] | None = None
    if windows := Windows.of(options):
        numbers, chosen = windows.place(columns["time"], decimal_comma)
        if chosen is not None:
            numbers, sources, targets = numbers[chosen], sources[chosen], targets[chosen]
            weights = None if weights is None else weights[chosen]
        graphs, counts, order = _grouped(pa.array(numbers))
    elif "graph" in columns:
        graphs, counts, order = _grouped(columns["graph"])
    else:
        graphs, counts = pa.nulls(1, pa.string()), np.array([len(sources)])
    labels = _labels(columns["label"], graphs, counts, order) if "label" in columns else None
    nodes = pc.if_else(present([sources, targets], len(nodes)), nodes, None)
    if order is not None:
        sources, targets, weights = sources[order], targets[order], None if weights is None else weights[order]
    return Edges(graphs, counts, nodes, sources, targets, weights, labels)


def as_ids(values: pa.Array, role: str) -> pa.Array:
    """Convert values to text ids. Spaces around an id are dropped, and an empty one becomes null."""
    try:
        text = values.cast(pa.string())
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        raise BadRow(0, f"the {role} must be text or a number, not {values.type}") from None
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        spelled = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(pc.is_nan(values), None, pc.coalesce(spelled, text))
    if is_text(values.type):
        text = pc.utf8_trim_whitespace(text)
        if pc.all(pc.string_is_ascii(text)).as_py() is False:
            text = pa.array([name and composed(name) for name in text.to_pylist()], pa.string())
        return pc.if_else(pc.equal(text, ""), None, text)
    return text


def _coded(columns: Mapping[str, pa.Array]) -> tuple[pa.Array, list[NDArray[Any]]]:
    """Encode columns as positions in one list of distinct ids, which may hold unused ones too."""
    if all(pa.types.is_integer(column.type) and len(column) and not column.null_count for column in columns.values()):
        numbers = [column.to_numpy() for column in columns.values()]
        # As unsigned, a negative number is huge.
        largest = max(int(column.view(f"u{column.itemsize}").max()) for column in numbers)
        if largest < min(_SMALL_IDS, 2 * len(numbers[0]) + 1024) and min(column.itemsize for column in numbers) > 2:
            return number_names(np.arange(largest + 1)), numbers
    encoded = {role: column.dictionary_encode() for role, column in columns.items()}
    spelled = [as_ids(column.dictionary, role) for role, column in encoded.items()]
    merged = pa.concat_arrays(spelled).dictionary_encode()
    places = merged.indices.fill_null(-1).to_numpy()
    codes = []
    for (role, column), ids in zip(encoded.items(), spelled, strict=True):
        own, places = places[: len(ids)], places[len(ids) :]
        if column.null_count:
            raise BadRow(first_true(column.is_null()), f"the {role} is empty")
        indices = column.indices.to_numpy()
        codes.append(indices if np.array_equal(own, np.arange(len(own))) else own.take(indices))
        if ids.null_count and codes[-1].min(initial=0) < 0:
            raise BadRow(int(codes[-1].argmin()), f"the {role} is empty")
    return merged.dictionary, codes


def _grouped(column: pa.Array) -> tuple[pa.Array, NDArray[Any], NDArray[Any] | None]:
    """Return the graphs, their row counts, and the order that groups the rows, or None if they are grouped."""
    if not len(column):
        return pa.array([], pa.string()), np.zeros(0, np.int64), None
    if pa.types.is_integer(column.type) and not column.null_count:
        values, names = column.to_numpy(), None
    else:
        names, (values,) = _coded({"graph": column})
    starts = np.r_[0, np.flatnonzero(values[1:] != values[:-1]) + 1]
    firsts = values[starts]
    if len(starts) < max(len(values) // 4, 2) and len(np.unique(firsts)) == len(firsts):
        graphs = number_names(firsts) if names is None else names.take(firsts)
        return graphs, np.diff(starts, append=len(values)), None
    if names is None:
        names, (values,) = _coded({"graph": column})
    counts = np.bincount(values)
    used = np.flatnonzero(counts)
    # NumPy has a radix sort for 16 bits only; beyond that, a row number below the code makes any sort stable.
    if len(counts) <= 1 << 16:
        return names.take(used), counts[used], np.argsort(values.astype(np.uint16), kind="stable")
    order = np.sort(values.astype(np.int64) << 32 | np.arange(len(values))) & 0xFFFFFFFF
    return names.take(used), counts[used], order


def _labels(column: pa.Array, graphs: pa.Array, counts: NDArray[Any], order: NDArray[Any] | None) -> pa.Array:
    """Find each graph's label. Rows may leave it empty, but must not disagree."""
    encoded = column.dictionary_encode()
    names = as_ids(encoded.dictionary, "label")
    codes = (encoded.indices.fill_null(len(names)) if encoded.null_count else encoded.indices).to_numpy()
    codes = codes if order is None else codes[order]
    starts = np.cumsum(counts) - counts
    runs = np.union1d(starts, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    labels = pa.concat_arrays([names, pa.nulls(1, pa.string())]).take(codes[runs])
    try:
        return one_label_each(graphs, np.searchsorted(starts, runs, side="right") - 1, labels)
    except BadRow as bad:
        raise BadRow(runs[bad.row] if order is None else order[runs[bad.row]], bad.cause) from None


def one_label_each(graphs: pa.Array, owners: NDArray[Any], labels: pa.Array) -> pa.Array:
    """Reduce `labels`, each given to the graph at its position in `owners`, to one label for each graph."""
    given = np.flatnonzero(labels.is_valid().to_numpy(zero_copy_only=False))
    first = np.full(len(graphs), len(labels))
    np.minimum.at(first, owners[given], given)
    chosen = labels.take(pa.array(first, mask=first == len(labels)))
    row = first_true(pc.not_equal(chosen.take(owners), labels))
    if row >= 0:
        raise BadRow(
            row,
            f"graph {graphs[owners[row]]} has the labels {chosen[owners[row]]} and {labels[row]}; "
            "if that column labels edges, leave it out with --columns label=-",
        )
    return chosen
