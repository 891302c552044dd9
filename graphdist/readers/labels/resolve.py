"""Labels of graphs, and the names to show for graphs and nodes."""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from graphdist.errors import InputError, UsageError, suggestion
from graphdist.readers.labels.names import node_names, table_of_names
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.labels.side_tables import SideFile, rows_by_key
from graphdist.readers.rules.columns import listing, plain
from graphdist.readers.rules.numbers import MISSING
from graphdist.storage.store import Store

type Column = list[str | None]

# The column of the labels that holds --graph-names.
GRAPH_NAME = "graph name"
# Plain names of the columns that say whose graph each one is, in order of preference.
SUBJECT_COLUMNS = ("sub", "subject", "subjectid", "subid", "participant", "participantid", "person", "patientid")
_ENTITY = re.compile(r"(?:^|[_/])(sub|ses|task|acq|run)-([A-Za-z0-9]+)")
_SEPARATOR = re.compile(r"[\W_]")
# Phenotype files, such as ABIDE's, write -9999 for a missing value. Spreadsheets have errors in their cells.
_NO_LABEL = frozenset([*MISSING, "NaN", "nan", "-9999", "-9999.0"]) - {"None"}


def resolve_labels(store: Store, graphs: pa.Table, options: LabelOptions, encoding: str | None = None) -> pa.Table:
    """Return a table of text with a row for each graph.

    It starts with `label` if there is one, and the column that the label was taken from. The other columns are those
    of the labels file, the BIDS entities, `folder`, and the graphs' names.
    """
    ids = graphs["graph"].to_pylist()
    if options.label_pattern and options.label_column:
        raise UsageError("--label-pattern and --label-column both choose the label; give one of them")
    from_file, keys = (
        _joined(SideFile(store, options.labels, encoding), ids, options.id_column) if options.labels else ({}, {})
    )
    columns = from_file | {name: values for name, values in (_implied(graphs) | keys).items() if name not in from_file}
    source = _label_source(options, list(from_file), list(columns))
    if options.label_pattern:
        label = _matched(options.label_pattern, ids)
    elif source:
        if not any(label := columns[source]):
            raise InputError(f"the label column {source} is empty for every graph")
    elif not any(label := graphs["label"].to_pylist()) and _are_groups(columns.get("folder", [])):
        source, label = "folder", columns["folder"]
    first = {"label": label, source or "label": label} if any(label) else {}
    columns = first | {name: values for name, values in columns.items() if name not in ("label", "graph")}
    if options.graph_names:
        columns[GRAPH_NAME] = _read_graph_names(SideFile(store, options.graph_names, encoding), ids)
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


def display_names(
    store: Store, nodes: Sequence[str], options: LabelOptions, encoding: str | None = None
) -> list[str] | None:
    """Return the name of each node from --node-names, or None without that option."""
    return node_names(SideFile(store, options.node_names, encoding), nodes) if options.node_names else None


def graph_names(graphs: pa.Table, labels: pa.Table) -> dict[str, str]:
    """Return the names from --graph-names by graph id, given what `resolve_labels` returned."""
    if GRAPH_NAME not in labels.column_names:
        return {}
    pairs = zip(graphs["graph"].to_pylist(), labels[GRAPH_NAME].to_pylist(), strict=True)
    return {graph: name for graph, name in pairs if name}


def column_named(wanted: str, names: Sequence[str], flag: str) -> str:
    """Find the column that a flag names, ignoring case and punctuation unless one has exactly that name."""
    for name in [wanted] if wanted in names else names:
        if plain(name) == plain(wanted):
            return name
    known = f"choose from {listing(names)}" if names else "give the table with --labels"
    raise UsageError(f"{flag} {wanted} is not a label column; {suggestion(wanted, names, known)}")


def _label_source(options: LabelOptions, from_file: Sequence[str], names: Sequence[str]) -> str | None:
    if options.label_column:
        return column_named(options.label_column, names, "--label-column")
    if not options.labels or options.label_pattern:
        return None
    usual = from_file if len(from_file) == 1 else [name for name in from_file if plain(name) == "label"]
    if not usual:
        raise UsageError(f"choose the label among {listing(from_file)} with --label-column")
    return usual[0]


def _joined(file: SideFile, ids: Sequence[str], id_column: str | None) -> tuple[dict[str, Column], dict[str, Column]]:
    """Return the file's columns for these graphs, and apart from them its key, if one row fits several graphs."""
    keys = [_keys_of(graph) for graph in ids]
    is_key = {key for own in keys for key in own}.__contains__
    header, rows = file.table(is_key, has_header=bool(id_column))
    if len(header) < 2:
        raise InputError(f"{file.path} needs two columns: the graph id, and its label")
    at = header.index(column_named(id_column, [name for name in header if name], "--id-column")) if id_column else 0
    by_key = rows_by_key(file.path, [row for row in rows if is_key(row[at])], at)
    if not by_key:
        hits = Counter(name for row in rows for name, value in zip(header, row, strict=True) if name and is_key(value))
        advice = "".join(f"; try --id-column {name}" for name, _ in hits.most_common(1))
        example = f"{rows[0][at]!r} " if rows else ""
        column_name = f"the column {header[at]}" if id_column else "the first column"
        raise InputError(
            f"no id {example}in {column_name} of {file.path} matches a graph id such as {ids[0]!r}, "
            f"or its start{advice}"
        )
    matches = [next((by_key[key] for key in own if key in by_key), None) for own in keys]

    def column(place: int) -> Column:
        return [None if row is None or row[place] in _NO_LABEL else row[place] for row in matches]

    columns = {name: column(place) for place, name in enumerate(header) if name and place != at}
    key = column(at)
    if len(set(filter(None, key))) == sum(map(bool, key)):
        return columns, {}
    named = any(plain(name) in SUBJECT_COLUMNS for name in header)
    return columns, dict.fromkeys(filter(None, [header[at], None if named else "subject"]), key)


def _keys_of(graph: str) -> list[str]:
    """List the keys that match a graph, best first: its id, then each prefix that ends at a separator.

    The same follow for its file's name alone, if the id starts with folders.
    """
    own = [graph, *(graph[: found.start()] for found in reversed(list(_SEPARATOR.finditer(graph))) if found.start())]
    return own + _keys_of(graph.rpartition("/")[2]) if "/" in graph else own


def _read_graph_names(file: SideFile, ids: Sequence[str]) -> Column:
    """A graph that the table does not list, such as one that is appended later, has no name."""
    keys = [_keys_of(graph) for graph in ids]
    names = table_of_names(file, {key for own in keys for key in own}.__contains__, len(ids), "graph")
    if isinstance(names, list):
        return list(names)
    return [next((names[key] for key in own if key in names), None) for own in keys]


def _implied(graphs: pa.Table) -> dict[str, Column]:
    """Return the columns that the graphs' ids and files imply: the entities of BIDS, and the folder."""
    columns: dict[str, Column] = {}
    if pc.any(pc.match_substring_regex(graphs["graph"], _ENTITY.pattern)).as_py():
        found = [dict(_ENTITY.findall(graph)) for graph in graphs["graph"].to_pylist()]
        columns = {
            name: [own.get(name) for own in found] for name in dict.fromkeys(key for own in found for key in own)
        }
    if "folder" in graphs.column_names and pc.count_distinct(graphs["folder"]).as_py() > 1:
        columns["folder"] = graphs["folder"].to_pylist()
    return columns


def _are_groups(folders: Column) -> bool:
    """Tell whether the files are sorted into folders by kind, such as asd/ and td/, and not a folder for each."""
    sizes = Counter(filter(None, folders))
    return bool(sizes) and min(sizes.values()) > 1 and not any(map(_ENTITY.match, sizes))


def _matched(pattern: str, ids: Sequence[str]) -> Column:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--label-pattern {pattern} is not a regular expression: {error}") from None
    labels = [found[min(compiled.groups, 1)] if (found := compiled.search(graph)) else None for graph in ids]
    if not any(labels):
        raise UsageError(f"--label-pattern {pattern} matches no graph id; they look like {ids[0]}")
    return labels
