"""The rules that put graphs from any source on one node index and give them one direction."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.edges import Direction
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import listing
from graphdist.readers.rules.ordering import grown_index, without


class Origin(NamedTuple):
    """What one file or Python object says about itself."""

    name: str  # for error messages
    direction: Direction
    positions: int | None  # the size of a matrix with no node names


def shared_nodes(
    origins: Sequence[Origin],
    found: pa.Array,
    earlier: Sequence[str],
    declared: Sequence[str] | None,
    options: ReadOptions,
) -> pa.Array:
    """Return the node index: the nodes of earlier graphs, then the declared nodes or else those that were found."""
    if declared is not None:
        given = pa.array(declared, pa.string()).unique()
        if outside := without(found, given).to_pylist():
            raise InputError(
                f"node {listing(sorted(outside), 3)} is not in {options.nodes or '--nodes'}; "
                "add it there, or give no node set"
            )
        found = given
    nodes = grown_index(earlier, found)
    unnamed = [origin for origin in origins if origin.positions is not None]
    # With a declared node set, the caller has said which nodes there are beyond a matrix's own.
    if unnamed and declared:
        _check_positions(unnamed, earlier=0, nodes=0)
    elif unnamed:
        _check_positions(unnamed, len(earlier), len(nodes))
    if not len(nodes):
        raise InputError("the input has no edges and no nodes; if its graphs are all empty, list them in --nodes")
    if earlier and options.density and len(nodes) > len(earlier):
        raise InputError(
            f"node {nodes[len(earlier)]} is new, and --density cut the earlier graphs to a share of fewer pairs; "
            "start again, with all nodes that are to come in --nodes"
        )
    return nodes


def shared_direction(origins: Sequence[Origin], earlier: bool | None, options: ReadOptions) -> bool:
    """Return whether the collection is directed. `earlier` says that of the graphs that it joins, if there are any."""
    if options.directed is not None:
        return options.directed
    first = {origin.direction: origin.name for origin in reversed(origins)}
    if Direction.DIRECTED in first and earlier is False:
        raise InputError(
            f"{first[Direction.DIRECTED]} is directed, and the earlier graphs are not; add --undirected, or start "
            "again with --directed"
        )
    if Direction.DIRECTED in first and Direction.LISTED in first and earlier is None:
        raise InputError(
            f"{first[Direction.DIRECTED]} is directed, and {first[Direction.LISTED]} does not say; "
            "choose with --directed or --undirected"
        )
    return earlier or Direction.DIRECTED in first


def _check_positions(unnamed: Sequence[Origin], earlier: int, nodes: int) -> None:
    """Refuse matrices without names that differ in size, since their rows can only be matched by position."""
    usual = earlier or Counter(origin.positions or 0 for origin in unnamed).most_common(1)[0][0]
    for origin in unnamed:
        if origin.positions != usual:
            like = next((f"{other.name} has" for other in unnamed if other.positions == usual), "earlier graphs have")
            raise InputError(
                f"{origin.name} has {origin.positions} nodes and {like} {usual}; a matrix with no names is matched by "
                "position and never padded, so name the rows or leave it out"
            )
    if nodes > usual:
        raise InputError(
            f"{unnamed[0].name} has no node names, so it is matched by position, and other graphs have nodes that are "
            f"not among its positions 0 to {usual - 1}; give names in all graphs or in none"
        )
