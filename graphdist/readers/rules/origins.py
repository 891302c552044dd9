"""What each input says about itself, and the refusal of matrices whose rows do not line up with the other graphs."""

import re
from collections import Counter
from collections.abc import Sequence

import msgspec
import pyarrow.compute as pc

from graphdist.errors import InputError
from graphdist.readers.edges import Diagonal, Direction, Edges

# BIDS names a file's parcellation with one of these entities.
_ATLAS = re.compile(r"(?<![a-z0-9])(?:atlas|seg|parc)-([a-z0-9]+)", re.I)


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one file or Python object says about itself."""

    name: str  # for error messages
    direction: Direction = Direction.LISTED
    diagonal: Diagonal = Diagonal.EMPTY
    graphs: int = 1
    positions: int | None = None  # the size of a matrix with no node names
    names: tuple[str, ...] = ()  # the nodes of a matrix that has names
    lacking: tuple[str, ...] = ()
    counts_from_one: bool = False
    has_node_zero: bool = False  # of a graph that is no matrix
    atlas: str = ""

    @classmethod
    def of(cls, name: str, edges: Edges, path: str = "") -> Origin:
        if edges.diagonal is None:
            loops = edges.sources == edges.targets
            has_loops = loops.any() and (edges.weights is None or edges.weights[loops].any())
            diagonal = Diagonal.LOOPS if has_loops else Diagonal.EMPTY
            return cls(name, edges.direction, diagonal, has_node_zero=pc.index(edges.nodes, "0").as_py() >= 0)
        return cls(
            name,
            edges.direction,
            edges.diagonal,
            len(edges.counts),
            positions=len(edges.nodes) if edges.positional else None,
            names=() if edges.positional else tuple(edges.nodes.to_pylist()),
            lacking=edges.lacking,
            counts_from_one=edges.counts_from_one,
            atlas=atlas_of(path),
        )

    @property
    def is_matrix(self) -> bool:
        return self.positions is not None or bool(self.names)


def atlas_of(path: str) -> str:
    return " ".join(_ATLAS.findall(path.rpartition("/")[2]))


def check_matrices(origins: Sequence[Origin], earlier: Sequence[str], size: int, nodes: int) -> None:
    """Refuse matrices whose rows do not stand for the same nodes as the other graphs'."""
    atlases = {origin.atlas: origin.name for origin in reversed(origins) if origin.atlas}
    if len(atlases) > 1:
        *_, (second, other), (first, name) = atlases.items()
        raise InputError(
            f"{name} is of the atlas {first} and {other} of {second}, so their nodes cannot be matched; "
            "read one atlas, with --include"
        )
    check_positions(origins, size, nodes)
    _check_names(origins, earlier)
    from_one = next((origin for origin in origins if origin.counts_from_one and origin.positions), None)
    lists = [origin for origin in origins if not origin.is_matrix and origin.direction != Direction.EITHER]
    if from_one and lists and not any(origin.has_node_zero for origin in lists):
        raise InputError(
            f"{from_one.name} numbers its rows from 1, which are read as the nodes 0, 1, ..., and {lists[0].name} has "
            "no node 0, so they cannot be matched; number the edges from 0, and list all nodes in --nodes"
        )


def _check_names(origins: Sequence[Origin], earlier: Sequence[str]) -> None:
    """Refuse two atlases: sets of names that share none, or that each recur and share no more than half."""
    named = [origin for origin in origins if origin.names]
    uses: Counter[frozenset[str]] = Counter()
    examples: dict[frozenset[str], str] = {}
    for origin in named:
        uses[names := frozenset(origin.names)] += origin.graphs
        examples.setdefault(names, origin.name)
    if earlier and named and not frozenset().union(*uses).intersection(earlier):
        raise InputError(
            f"{named[0].name} has nodes such as {named[0].names[0]}, and the earlier graphs have none of them, so they "
            "cannot be matched; if those had no names, add --no-header to match a .mat file by position"
        )
    if len(uses) > 1:
        (first, _), (second, times) = uses.most_common(2)
        if not first & second or (times > 1 and 2 * len(first & second) <= len(first | second)):
            raise InputError(
                f"{examples[first]} and {examples[second]} share {len(first & second):,} of their {len(first):,} and "
                f"{len(second):,} nodes, like two atlases, which cannot be matched; read one with --include, or list "
                "all nodes in --nodes"
            )


def check_positions(origins: Sequence[Origin], earlier: int, nodes: int) -> None:
    """Refuse matrices without names that differ in size, since their rows can only be matched by position."""
    unnamed = [origin for origin in origins if origin.positions is not None]
    if not unnamed:
        return
    sizes: Counter[int] = Counter()
    for origin in unnamed:
        sizes[origin.positions or 0] += origin.graphs
    usual = earlier or sizes.most_common(1)[0][0]
    for origin in unnamed:
        if origin.positions != usual:
            like = next((f"{other.name} has" for other in unnamed if other.positions == usual), "earlier graphs have")
            raise InputError(
                f"{origin.name} has {origin.positions} nodes and {like} {usual}; a matrix with no names is matched by "
                "position and never padded, so name the rows, or read one atlas with --include"
            )
    if nodes > usual:
        raise InputError(
            f"{unnamed[0].name} has no node names, so it is matched by position, and other graphs have nodes that are "
            f"not among its positions 0 to {usual - 1}; give names in all graphs or in none"
        )
