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
    region1/region2 u/v i/j
"""
_ENDS = [pair.split("/") for pair in _END_NAMES.split()]
_NAMES = {
    "graph": "graph graphid graphname network networkid layer layerid snapshot subject subjectid",
    "weight": "weight weights edgeweight w value strength count",
    "time": "time timestamp datetime date ts t unixtime eventtime",
    "label": "label",
}
ROLES = ("graph", "source", "target", "weight", "time", "label")
_ROW_NUMBERS = ("", "unnamed0", "indexlevel0", "index", "id", "edgeid", "row", "rowid", "key")
_SKIP = "-"


def plain(name: str) -> str:
    """Drop the case and the punctuation of a name."""
    return re.sub(r"[\W_]+", "", name.casefold())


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


typed_roles = given_roles


def is_header(fields: Sequence[str], options: ReadOptions) -> bool:
    """Say whether these are known names for the two ends of an edge, or the names that --columns gives."""
    names = set(map(plain, fields))
    given = {plain(name) for name in given_roles(options.columns)[1].values() if name != _SKIP}
    return bool(given and given <= names) or any(names.issuperset(pair) for pair in _ENDS)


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
        return {role: name for role, name in roles.items() if role not in ("graph", "label")}
    unused = [name for name in numeric if name not in roles.values() and plain(name) not in _ROW_NUMBERS]
    if unused and "weight" not in roles and not options.columns:
        raise InputError(
            f"column {unused[0]} holds numbers and has no known name; say what it is with "
            f"--columns weight={unused[0]} (or graph=, time=), or that there are no weights with --columns weight=-"
        )
    # In a file of one graph, `label` names the edge, as in Gephi's tables.
    return {role: name for role, name in roles.items() if role != ("time" if "graph" in roles else "label")}


def describe(roles: Roles, names: Sequence[str]) -> str:
    used = [role if roles[role] == role else f"{role} = {roles[role]}" for role in ROLES if role in roles]
    ignored = [name or "(no name)" for name in names if name not in roles.values()]
    return ", ".join(used) + (f"; ignored: {listing(ignored)}" if ignored else "")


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
    return roles
