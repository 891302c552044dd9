"""Labels of graphs and display names of nodes."""

import re
from collections.abc import Sequence

import pyarrow as pa

from graphdist.errors import InputError, UsageError
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.labels.side_tables import read_side_table
from graphdist.readers.rules.columns import listing, plain
from graphdist.readers.rules.numbers import MISSING
from graphdist.storage.store import Store

_ENTITY = re.compile(r"(?:^|[_/])(sub|ses|task|acq|run)-([A-Za-z0-9]+)")
_SEPARATOR = re.compile(r"[\W_]")
_NAME_COLUMNS = ("name", "nodename", "label", "nodelabel", "displayname")
_NO_LABEL = frozenset(MISSING) - {"None"}
Column = list[str | None]


def resolve_labels(store: Store, graphs: pa.Table, options: LabelOptions) -> pa.Table:
    """Return a row for each graph: `label` if there is one, then the label file's other columns and BIDS entities."""
    ids = graphs["graph"].to_pylist()
    if options.label_pattern and options.label_column:
        raise UsageError("--label-pattern and --label-column both choose the label; give one of them")
    columns = _joined(store, options.labels, ids) if options.labels else {}
    from_file = list(columns)
    columns |= {name: values for name, values in _entities(ids).items() if name not in columns}
    if options.label_pattern:
        label = _matched(options.label_pattern, ids)
    elif options.label_column:
        label = columns[_column_named(options.label_column, list(columns))]
    elif options.labels:
        usual = from_file if len(from_file) == 1 else [name for name in from_file if plain(name) == "label"]
        if not usual:
            raise UsageError(f"choose the label among {listing(from_file)} with --label-column")
        label = columns[usual[0]]
    else:
        label = graphs["label"].to_pylist()
    if (options.labels or options.label_column) and not any(label):
        raise InputError(
            f"the label column {options.label_column or 'of ' + str(options.labels)} is empty for every graph"
        )
    first = {"label": label} if any(value is not None for value in label) else {}
    others = {name: values for name, values in columns.items() if name not in ("label", "graph")}
    return pa.table({name: pa.array(values, pa.string()) for name, values in (first | others).items()})


def display_names(store: Store, nodes: Sequence[str], options: LabelOptions) -> list[str] | None:
    if not options.node_names:
        return None
    header, rows = read_side_table(store, options.node_names, set(nodes).__contains__)
    if len(header) < 2:
        raise InputError(f"{options.node_names} needs two columns: the node id, and its name")
    place = next((place for place, name in enumerate(header) if place and plain(name) in _NAME_COLUMNS), 1)
    names = {key: row[place] for key, row in _by_key(options.node_names, rows).items()}
    if unnamed := [node for node in nodes if node not in names]:
        shifted = all(node.isdecimal() and str(int(node) + 1) in names for node in nodes)
        advice = "its ids seem to start at 1 where the graphs' start at 0" if shifted else "list every node"
        raise InputError(f"{options.node_names} has no name for node {listing(unnamed, 3)}; {advice}")
    return [names[node] or node for node in nodes]


def _joined(store: Store, path: str, ids: Sequence[str]) -> dict[str, Column]:
    keys = [_keys_of(graph) for graph in ids]
    header, rows = read_side_table(store, path, {key for own in keys for key in own}.__contains__)
    if len(header) < 2:
        raise InputError(f"{path} needs two columns: the graph id, and its label")
    by_key = _by_key(path, rows)
    matches = [next((by_key[key] for key in own if key in by_key), None) for own in keys]
    if not any(matches):
        example = f"{rows[0][0]!r} " if rows else ""
        raise InputError(
            f"no id {example}in the first column of {path} matches a graph id such as {ids[0]!r}, or its start"
        )
    return {
        name: [None if row is None or row[place] in _NO_LABEL else row[place] for row in matches]
        for place, name in enumerate(header)
        if place and name
    }


def _keys_of(graph: str) -> list[str]:
    """List the keys that match a graph, best first: its id, then each prefix that ends at a separator."""
    return [graph, *(graph[: found.start()] for found in reversed(list(_SEPARATOR.finditer(graph))))]


def _by_key(path: str, rows: Sequence[list[str]]) -> dict[str, list[str]]:
    by_key: dict[str, list[str]] = {}
    for row in rows:
        if by_key.setdefault(row[0], row) != row:
            raise InputError(f"{path} has two different rows for {row[0]}; keep one")
    return by_key


def _entities(ids: Sequence[str]) -> dict[str, Column]:
    found = [dict(_ENTITY.findall(graph)) for graph in ids]
    return {name: [own.get(name) for own in found] for name in dict.fromkeys(name for own in found for name in own)}


def _matched(pattern: str, ids: Sequence[str]) -> Column:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--label-pattern {pattern} is not a regular expression: {error}") from None
    labels = [found[min(compiled.groups, 1)] if (found := compiled.search(graph)) else None for graph in ids]
    if not any(labels):
        raise UsageError(f"--label-pattern {pattern} matches no graph id; they look like {ids[0]}")
    return labels


def _column_named(wanted: str, names: Sequence[str]) -> str:
    for name in [wanted] if wanted in names else names:
        if plain(name) == plain(wanted):
            return name
    known = f"choose from {listing(names)}" if names else "give the table with --labels"
    raise UsageError(f"there is no label column {wanted}; {known}")
