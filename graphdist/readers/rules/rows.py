"""Turn the columns of an edge table into Edges. Rows are checked here, whatever file they came from."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.graphs.graph import present
from graphdist.readers.edges import BadRow, Direction, Edges, number_names
from graphdist.readers.files import composed
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import as_numbers, finite_weights, first_true, is_text
from graphdist.readers.rules.windows import Windows

# Whole numbers below this serve as their own codes, which spares hashing them.
_SMALL_IDS = 1 << 21
# In a bipartite graph, these prefixes keep the ids of sources and targets apart.
SIDES = ("left:", "right:")
_SCIENTIFIC = re.compile(r"-?\d(?:\.\d+)?e\+[01]\d")
_TIME_OF_DAY = r"^(\d\d?:\d\d|\d{1,6}(\.\d+)?$)"


def edges_of_rows(columns: Mapping[str, pa.Array], options: ReadOptions, decimal_comma: bool = False) -> Edges:
    """Build Edges from columns by role. A window's number names its graph. The rows of one graph keep their order."""
    columns, direction = _with_direction(columns, options)
    weights = None
    if "weight" in columns:
        weights = finite_weights(as_numbers(columns["weight"], decimal_comma), options.missing)
    if "target_graph" in columns:
        _, (own, other) = _coded({role: columns[role] for role in ("graph", "target_graph")})
        weights = np.where(own == other, 1.0 if weights is None else weights, 0.0)
    nodes, (sources, targets) = _coded({role: columns[role] for role in ("source", "target")})
    if options.bipartite:
        targets = targets.astype(np.int64) + len(nodes)
        nodes = pa.concat_arrays([pc.binary_join_element_wise(side, nodes, "") for side in SIDES])
    order: NDArray[Any] | None = None
    times, later = None, (0, 0)
    if options.window:
        column, windows = time_column(columns, options)
        numbers, times, chosen, later = windows.locate(column, decimal_comma)
        if chosen is not None:
            numbers, times, sources, targets = numbers[chosen], times[chosen], sources[chosen], targets[chosen]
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
        times = None if times is None else times[order]
    return Edges(graphs, counts, nodes, sources, targets, weights, labels, direction, times=times, later=later)


def time_column(columns: Mapping[str, pa.Array], options: ReadOptions) -> tuple[pa.Array, Windows]:
    """Return the time column and the windows that read it. Times of day are joined to the date column."""
    windows = Windows.of(options)
    assert windows
    if "date" not in columns or not len(columns["time"]):
        return columns["time"], windows
    sample = as_ids(columns["time"].take(np.arange(0, len(columns["time"]), len(columns["time"]) // 64 + 1)), "time")
    if (pc.mean(pc.match_substring_regex(sample, _TIME_OF_DAY)).as_py() or 0) < 0.5:
        return columns["time"], windows
    spelling = options.time_format
    if not spelling and not pc.any(pc.match_substring(sample, ":")).as_py():
        raise InputError(
            f"the time {sample[0]} stands beside a date; give the --time-format of both, such as '%Y-%m-%d %H%M%S', "
            "or leave the date out with --columns date=-"
        )
    if spelling and not re.search("%[YydjFx]", spelling):
        windows = replace(windows, options=structs.replace(options, time_format=f"%Y-%m-%d {spelling}"))
    dates = columns["date"].cast(pa.date32()) if pa.types.is_timestamp(columns["date"].type) else columns["date"]
    clock = pc.replace_substring_regex(as_ids(columns["time"], "time"), r"^(\d:)", r"0\1")
    return pc.binary_join_element_wise(as_ids(dates, "date"), clock, " "), windows


def _with_direction(columns: Mapping[str, pa.Array], options: ReadOptions) -> tuple[Mapping[str, pa.Array], Direction]:
    """Read a column that says Directed or Undirected. Among directed edges, an undirected one is listed both ways."""
    column = columns.get("direction")
    if column is None or not (is_text(column.type) or pa.types.is_dictionary(column.type)):
        return columns, Direction.LISTED
    coded = column.dictionary_encode()
    kinds = pc.utf8_lower(as_ids(coded.dictionary, "direction"))
    found = set(kinds.take(coded.indices.unique()).to_pylist())
    if found == {"undirected"}:
        return columns, Direction.SYMMETRIC
    if "directed" not in found or found - {"directed", "undirected", "mutual", None}:
        return columns, Direction.LISTED
    if options.directed is False or not found & {"undirected", "mutual"}:
        return columns, Direction.DIRECTED
    ends = {role: as_ids(columns[role], role) for role in ("source", "target")}
    both_ways = pc.and_(
        pc.not_equal(kinds, "directed").take(coded.indices), pc.not_equal(ends["source"], ends["target"])
    )
    listed = {**columns, **ends}
    turned = listed | {"source": ends["target"], "target": ends["source"]}
    return {
        role: pa.concat_arrays([listed[role], turned[role].filter(both_ways)]) for role in listed
    }, Direction.DIRECTED


def as_ids(values: pa.Array, role: str) -> pa.Array:
    """Convert values to text ids. Spaces around an id are dropped, and an empty one becomes null."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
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
        if pc.any(pc.match_substring(text, "e+")).as_py():
            text = pa.array([name and _without_exponent(name) for name in text.to_pylist()], pa.string())
        return pc.if_else(pc.equal(text, ""), None, text)
    return text


def _without_exponent(name: str) -> str:
    """Spell out a whole number that R wrote as 1e+05, or NumPy as 7.000000000000000000e+00."""
    number = Decimal(name) if _SCIENTIFIC.fullmatch(name) else None
    return str(int(number)) if number is not None and number == int(number) else name


def _coded(columns: Mapping[str, pa.Array]) -> tuple[pa.Array, list[NDArray[Any]]]:
    """Encode columns as positions in one list of distinct ids, which may hold unused ones too."""
    if all(pa.types.is_integer(column.type) and len(column) and not column.null_count for column in columns.values()):
        numbers = [column.to_numpy() for column in columns.values()]
        # As unsigned, a negative number is huge.
        largest = max(int(column.view(f"u{column.itemsize}").max()) for column in numbers)
        if largest < min(_SMALL_IDS, 2 * len(numbers[0]) + 1024) and min(column.itemsize for column in numbers) > 2:
            return number_names(np.arange(largest + 1)), numbers
        # A table with a place for every number takes a fraction of the time and memory that hashing does.
        if largest < 32 * len(numbers[0]) and min(column.itemsize for column in numbers) > 2:
            used = present(numbers, largest + 1)
            places = np.cumsum(used, dtype=np.int32)
            return number_names(np.flatnonzero(used)), [places[column] - 1 for column in numbers]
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
