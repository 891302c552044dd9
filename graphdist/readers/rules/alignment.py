"""The rules that put graphs from any source on one node index and give them one direction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdist.errors import InputError
from graphdist.readers.edges import Diagonal, Direction
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import listing
from graphdist.readers.rules.ordering import grown_index, without
from graphdist.readers.rules.origins import Origin, check_matrices, check_positions


class Precedent(NamedTuple):
    """What has been settled for earlier graphs: those of a run, or those that an estimator was fitted to."""

    nodes: Sequence[str]
    directed: bool
    diagonals: frozenset[Diagonal] = frozenset([Diagonal.ONES])  # as they were taken; by default, ones are no loops
    positions: int | None = None  # the size of its matrices with no names, before any node was dropped

    @classmethod
    def of_run(cls, nodes: Sequence[str], directed: bool, graphs: pa.Table | None) -> Precedent:
        """Read it from the facts about a run's graphs. The first format of a run has none of these."""
        if graphs is None or "diagonal" not in graphs.column_names:
            return cls(nodes, directed)
        kinds = graphs["diagonal"].fill_null(int(Diagonal.ONES)).to_numpy()
        taken = np.where(graphs["loops"].fill_null(0).to_numpy() > 0, Diagonal.LOOPS, kinds)
        return cls(nodes, directed, frozenset(map(Diagonal, np.unique(taken))), pc.max(graphs["positions"]).as_py())


class Alignment(NamedTuple):
    """What all graphs of a collection share."""

    nodes: pa.Array
    directed: bool
    restored: frozenset[Diagonal]  # the kinds of diagonal of ones that are loops after all
    dropped: list[str]  # by --missing drop-nodes

    def precedent(self, origins: Sequence[Origin], nodes: Sequence[str]) -> Precedent:
        """Sum up what was settled for these origins. `nodes` is the index as a list."""
        kinds = {Diagonal.LOOPS if origin.diagonal in self.restored else origin.diagonal for origin in origins}
        return Precedent(
            nodes, self.directed, frozenset(kinds), max(origin.positions or 0 for origin in origins) or None
        )


def align(
    origins: Sequence[Origin],
    found: pa.Array,
    earlier: Precedent | None,
    declared: Sequence[str] | None,
    options: ReadOptions,
) -> Alignment:
    """Settle the node index, the direction and the diagonals, or refuse graphs that do not line up.

    `found` has the distinct nodes of all origins, and `declared` is the node set that the user gave, if any.
    """
    dropped: list[str] = []
    if options.missing == "drop-nodes":
        size = (earlier.positions or len(earlier.nodes)) if earlier else 0
        if not declared:
            check_matrices(origins, earlier.nodes if earlier else [], size, len(found))
        every = grown_index([], _declared_nodes(found, declared, options)).to_pylist()
        dropped = _dropped_nodes(origins, every, earlier)
        found = pa.array(sorted(set(every).difference(dropped)), pa.string())
        nodes = _shared_nodes([], found, earlier.nodes if earlier else [], None, options)
    else:
        nodes = _shared_nodes(origins, found, earlier.nodes if earlier else [], declared, options)
    directed = _shared_direction(origins, earlier.directed if earlier else None, options)
    restored = _restored_diagonals(origins, earlier) if options.self_loops == "keep" else frozenset()
    return Alignment(nodes, directed, restored, dropped)


def _shared_nodes(
    origins: Sequence[Origin],
    found: pa.Array,
    earlier: Sequence[str],
    declared: Sequence[str] | None,
    options: ReadOptions,
) -> pa.Array:
    """Return the node index: the nodes of earlier graphs, then the declared nodes or else those that were found."""
    nodes = grown_index(earlier, _declared_nodes(found, declared, options))
    # With a declared node set, the caller has said which nodes there are beyond a matrix's own.
    if declared:
        check_positions(origins, earlier=0, nodes=0)
    else:
        check_matrices(origins, earlier, len(earlier), len(nodes))
    if not len(nodes):
        raise InputError("the input has no edges and no nodes; if its graphs are all empty, list them in --nodes")
    if earlier and options.density and len(nodes) > len(earlier):
        raise InputError(
            f"node {nodes[len(earlier)]} is new, and --density cut the earlier graphs to a share of fewer pairs; "
            "start again, with all nodes that are to come in --nodes"
        )
    return nodes


def _shared_direction(origins: Sequence[Origin], earlier: bool | None, options: ReadOptions) -> bool:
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
    directed = earlier or Direction.DIRECTED in first
    if Direction.UPPER in first and Direction.LOWER in first and not directed:
        raise InputError(
            f"{first[Direction.UPPER]} fills only its upper triangle and {first[Direction.LOWER]} only its lower one, "
            "so they may be directed; choose with --directed or --undirected"
        )
    return directed


def _declared_nodes(found: pa.Array, declared: Sequence[str] | None, options: ReadOptions) -> pa.Array:
    if declared is None:
        return found
    given = pa.array(declared, pa.string()).unique()
    if outside := without(found, given).to_pylist():
        raise InputError(
            f"node {listing(sorted(outside), 3)} is not in {options.nodes or '--nodes'}; "
            "add it there, or give no node set"
        )
    return given


def _restored_diagonals(origins: Sequence[Origin], earlier: Precedent | None) -> frozenset[Diagonal]:
    """Decide which diagonals of ones are loops.

    They are if another graph has loops. Outside a correlation matrix, they also are if another graph's diagonal is
    empty, as an identity matrix is then a graph of its own kind. What was left out of earlier graphs stays left out.
    """
    before = earlier.diagonals if earlier else frozenset()
    kinds = before | {origin.diagonal for origin in origins}
    if Diagonal.ONES in before:
        return frozenset()
    if Diagonal.LOOPS in kinds:
        return frozenset([Diagonal.ONES, Diagonal.SELF_CORRELATION]) - before
    return frozenset([Diagonal.ONES] if Diagonal.EMPTY in kinds else [])


def _dropped_nodes(origins: Sequence[Origin], nodes: Sequence[str], earlier: Precedent | None) -> list[str]:
    """Return the nodes that any matrix has no values for, or does not name. Earlier graphs have fixed the rest."""
    known = set(earlier.nodes if earlier else ())
    every, dropped = known.union(nodes), set(nodes) - known if earlier else set()
    matrices = [origin for origin in origins if origin.is_matrix]
    if dropped and not matrices:
        raise InputError(f"node {min(dropped)} is new, and --missing drop-nodes has fixed the node set; start again")
    for origin in matrices:
        lacking = every.difference(origin.names).union(origin.lacking) if origin.names else set(origin.lacking)
        if lost := lacking & known:
            raise InputError(
                f"{origin.name} has no values for node {listing(sorted(lost), 3)}, and --missing drop-nodes cannot "
                "take a node out of the earlier graphs; start again with all graphs together"
            )
        dropped |= lacking
    if dropped == every:
        raise InputError("every node lacks values in some graph, so --missing drop-nodes would leave none")
    return [node for node in nodes if node in dropped]
