"""Decide which column of an edge table plays which role."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from graphdist.errors import InputError, UsageError
from graphdist.readers.options import ReadOptions

# From a role to the name of its column.
type Roles = dict[str, str]

# In order of preference, as `plain` spells them.
_END_NAMES = """
    source/target src/dst src/dest src/tgt src/trg src/target source/destination source/dest from/to sourceid/targetid
    srcid/dstid sourcenode/targetnode fromnode/tonode fromid/toid fromnodeid/tonodeid node1/node2 nodea/nodeb
    nodei/nodej vertex1/vertex2 id1/id2 sender/receiver sender/recipient origin/destination origin/dest roi1/roi2
    region1/region2 srcip/dstip sourceip/destinationip idorigh/idresph u/v i/j
"""
_NUMBERED_ENDS = """
    gene protein interactor symbol var item word user actor author person name entity species country area neuron cell
"""
_ENDS = [
    *(pair.split("/") for pair in _END_NAMES.split()),
    *([f"{stem}1", f"{stem}2"] for stem in _NUMBERED_ENDS.split()),
    *([f"{stem}a", f"{stem}b"] for stem in _NUMBERED_ENDS.split()),
]
_SOURCES = {source for source, _ in _ENDS}
_NAMES = {
    "graph": "graph graphid graphname network networkid layer layerid snapshot subject subjectid "
    "layer1 sourcelayer layerfrom",
    "target_graph": "targetgraph layer2 targetlayer layerto",
    "weight": "weight weights edgeweight w value strength count",
    "time": "time timestamp datetime date ts t unixtime eventtime",
    "label": "label",
}
ROLES = ("graph", "source", "target", "target_graph", "weight", "date", "time", "label", "direction")
_ROW_NUMBERS = ("", "unnamed0", "indexlevel0", "index", "id", "edgeid", "row", "rowid", "key", "suid")
_SKIP = "-"
_PUNCTUATION = re.compile(r"[\W_]+")


def plain(name: str) -> str:
    """Drop the case and the punctuation of a name."""
    return _PUNCTUATION.sub("", name.casefold())


@lru_cache
def given_roles(columns: str | None) -> tuple[tuple[str, ...], Roles]:
    """Parse --columns into roles by position, or into column names by role."""
    if columns is None:
        return (), {}
    items = [item.partition("=") for item in columns.split(",")]
    roles = [role.strip().lower() for role, _, _ in items]
    if len({sign for _, sign, _ in items}) > 1:
        raise UsageError("--columns takes roles by position (source,target,-) or by name (source=src), not both")
    for role in roles:
        if role not in (*ROLES, _SKIP):
            raise UsageError(f"--columns has no role {role!r}; choose from {', '.join(ROLES)}, or - to skip a column")
        if role != _SKIP and roles.count(role) > 1:
            raise UsageError(f"--columns gives the role {role} twice")
    if items[0][1]:
        return (), {role: name.strip() for role, (_, _, name) in zip(roles, items, strict=True)}
    if not {"source", "target"} <= set(roles):
        raise UsageError("--columns needs both source and target")
    return tuple(roles), {}


def is_header(fields: Sequence[str], options: ReadOptions) -> bool:
    """Say whether these are known names for the two ends of an edge, or the names that --columns gives."""
    names = set(map(plain, fields))
    given = {plain(name) for name in given_roles(options.columns)[1].values() if name != _SKIP}
    if given and given <= names:
        return True
    # With a third name like the first two, they are the nodes of a matrix.
    return not names.isdisjoint(_SOURCES) and any(
        names.issuperset(pair) and not (pair[1].endswith("2") and f"{pair[1][:-1]}3" in names) for pair in _ENDS
    )


def assign_roles(
    names: Sequence[str], options: ReadOptions, partitions: Collection[str] = (), numeric: Collection[str] = ()
) -> Roles:
    """Give each role its column. A `numeric` column might hold the weights, so it is never ignored silently."""
    by_position, by_name = given_roles(options.columns)
    every = [*names, *(name for name in partitions if name not in names)]
    if len(by_position) > len(names) and set(by_position[len(names) :]) != {_SKIP}:
        raise InputError(f"--columns lists {len(by_position)} columns, but there are {len(names)}")
    roles = {role: name for role, name in zip(by_position, names, strict=False) if role != _SKIP}
    roles |= {role: _named(name, every) for role, name in by_name.items() if name != _SKIP}
    free = [name for name in (every[len(names) :] if by_position else every) if name not in roles.values()]
    roles = {role: name for role, name in _recognised(free, roles).items() if role not in by_name} | roles
    if not {"source", "target"} <= roles.keys():
        raise InputError(
            f"cannot tell the two ends of an edge among the columns {listing(every)}; "
            "name them with --columns source=NAME,target=NAME, or leave the file out with --include"
        )
    if options.window:
        if "time" not in roles:
            raise InputError("--window needs a time column; point it out with --columns, such as source,target,time")
        if "graph" in roles and "graph" in (*by_position, *by_name):
            raise UsageError("--window makes the graphs, so --columns cannot have a graph column too")
        return {role: name for role, name in roles.items() if role not in ("graph", "target_graph", "label")}
    if "date" in (*by_position, *by_name):
        raise UsageError("--columns has a date, which is for events; add --window, or make that column the graph")
    unused = [name for name in numeric if name not in roles.values() and plain(name) not in _ROW_NUMBERS]
    if unused and "weight" not in roles and not options.columns:
        doubt = (
            f"column {unused[0]} holds numbers and has no known name; say what it is with --columns weight={unused[0]}"
            if len(unused) == 1
            else f"columns {listing(unused, 30)} hold numbers of unknown meaning; choose one with --columns weight=NAME"
        )
        raise InputError(f"{doubt} (or graph=, time=), or say that there are no weights with --columns weight=-")
    # In a file of one graph, `label` names the edge, as in Gephi's tables.
    idle = ("date", "time") if "graph" in roles else ("date", "label", "target_graph")
    return {role: name for role, name in roles.items() if role not in idle}


def weight_attribute(names: Sequence[str], numeric: Collection[str], options: ReadOptions) -> str | None:
    """Choose among the attributes of a graph's edges the one that is the weight, if any is."""
    others = [name for name in names if plain(name) not in ("source", "target", "label", "networkxkey")]
    unlisted = [name for name in numeric if name in others]
    return assign_roles(["source", "target", *others], options, numeric=unlisted).get("weight")


def describe(roles: Roles, names: Sequence[str]) -> str:
    used = [role if roles[role] == role else f"{role} = {roles[role]}" for role in ROLES if role in roles]
    ignored = [name or "(no name)" for name in names if name not in roles.values()]
    between = "; rows between two graphs are no edges" if "target_graph" in roles else ""
    return ", ".join(used) + between + (f"; ignored: {listing(ignored)}" if ignored else "")


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:80] for name in names[:most]) + more


def _named(wanted: str, names: Sequence[str]) -> str:
    matches = [name for name in names if name == wanted] or [name for name in names if plain(name) == plain(wanted)]
    if len(matches) != 1:
        raise InputError(f"--columns needs one column called {wanted}, and the columns are {listing(names)}")
    return matches[0]


def _recognised(names: Sequence[str], given: Roles) -> Roles:
    known = set(map(plain, names))
    ends = [dict(zip(("source", "target"), pair, strict=True)) for pair in _ENDS]
    spelled = next((pair for pair in ends if all(pair[role] in known or role in given for role in pair)), {})
    for role, usual in _NAMES.items():
        spelled[role] = next((name for name in usual.split() if name in known), role)
    roles: dict[str, str] = {}
    for role, spelling in spelled.items():
        matches = [name for name in names if plain(name) == spelling]
        if len(matches) > 1 and role not in given:
            raise InputError(f"two columns are called {matches[0]}; give the roles by position with --columns")
        if matches:
            roles[role] = matches[0]
    chosen = roles | given
    if "time" in chosen and (dates := [name for name in names if plain(name) in ("date", "day")]):
        roles |= {"date": dates[0]} if dates[0] != chosen["time"] else {}
    # Gephi gives the direction of each edge in a column of this name.
    if "Type" in names:
        roles["direction"] = "Type"
    return roles
