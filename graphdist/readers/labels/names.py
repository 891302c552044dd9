"""Reads names to show for nodes or graphs: a table of ids and names, or a plain list in their order."""

from collections.abc import Callable, Sequence

from graphdist.errors import InputError
from graphdist.readers.labels.side_tables import SideFile, rows_by_key
from graphdist.readers.rules.columns import listing, plain

_NAME_COLUMNS = ("name", "nodename", "graphname", "label", "nodelabel", "displayname")
_LIST_HEADERS = (*_NAME_COLUMNS, "names", "labels", "region", "regions", "roi", "rois", "node", "nodes", "x", "0")
# What atlases call the voxels that are in no region.
_BACKGROUND = ("background", "unknown", "unlabeled", "unlabelled", "clearlabel", "none", "")


def table_of_names(file: SideFile, is_key: Callable[[str], bool], count: int, noun: str) -> dict[str, str] | list[str]:
    """Return the names by id, or in order if the file has no ids. A list must have `count` names."""
    header, rows = file.table(is_key)
    place = next((place for place, name in enumerate(header) if plain(name) in _NAME_COLUMNS and place), 1)
    has_ids = any(is_key(row[0]) for row in rows) or (rows and all(row[0].isdecimal() for row in rows))
    if len(header) > 1 and has_ids and not (len(rows) == 1 < count == len(header)):
        return {key: row[place] for key, row in rows_by_key(file.path, rows).items()}
    names = _listed_names(file.table(lambda _: True)[1], count)
    if len(names) != count:
        raise InputError(
            f"{file.path} has no {noun} id in its first column, and as a list it has {len(names):,} names for "
            f"{count:,} {noun}s; give a name for each, or two columns: the id and the name"
        )
    return names


def node_names(file: SideFile, nodes: Sequence[str]) -> list[str]:
    """Return a name for every node."""
    names = table_of_names(file, set(nodes).__contains__, len(nodes), "node")
    first = next((k for k in (0, 1) if set(nodes) == {str(k + place) for place in range(len(nodes))}), None)
    if isinstance(names, list):
        if first is None:
            raise InputError(
                f"{file.path} is a list of names, but the nodes ({listing(nodes, 3)}) are not numbered from 0 or 1 "
                "without gaps; give two columns: the id and the name"
            )
        return [names[int(node) - first] or node for node in nodes]
    if first == 0 and names.get("0") and plain(names["0"]) in _BACKGROUND and len(names) > len(nodes):
        # The matrices have no row for the background, so their row 0 is the table's first region.
        regions = [names[key] for key in sorted(filter(str.isdecimal, names), key=int)[1:]]
        if len(regions) != len(nodes):
            raise InputError(
                f"{file.path} lists {len(regions):,} regions after {names['0']}, for {len(nodes):,} nodes; "
                "list just the regions of the graphs, numbered from 0"
            )
        return [regions[int(node)] or node for node in nodes]
    if unnamed := [node for node in nodes if node not in names]:
        shifted = all(node.isdecimal() and str(int(node) + 1) in names for node in nodes)
        advice = "its ids seem to start at 1 where the graphs' start at 0" if shifted else "list every node"
        raise InputError(f"{file.path} has no name for node {listing(unnamed, 3)}; {advice}")
    return [names[node] or node for node in nodes]


def _listed_names(rows: list[list[str]], count: int) -> list[str]:
    """Take the names from one row or one column, without a header or a background that makes them too many."""
    if len(rows) == 1 < count:
        names = rows[0] if len(rows[0]) > 1 else rows[0][0].split()
    else:
        place = next((place for place, name in enumerate(rows[0]) if plain(name) in _NAME_COLUMNS), 0)
        names = [row[place] for row in rows] if len(rows[0]) == 1 or plain(rows[0][place]) in _LIST_HEADERS else []
    for extra in (_LIST_HEADERS, _BACKGROUND):
        if len(names) > count and plain(names[0]) in extra:
            names = names[1:]
    return names
