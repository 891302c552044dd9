"""Recognise the tables of nodes or labels that lie among edge lists, and would otherwise be read as graphs."""

import re

from graphdist.readers.files import Source
from graphdist.readers.options import ReadOptions
from graphdist.readers.remarks import NotAGraph
from graphdist.readers.rules.columns import is_header, listing, plain
from graphdist.readers.text.lines import Sample

_THINGS = "nodes?|vertices|nodelist|labels|layers|participants|atlas"
_ENDS_IN_THING = re.compile(rf"(?<![a-z])(?:{_THINGS})\]?(?:\.\w+){{0,2}}$", re.I)
_IS_THING = re.compile(rf"/(?:node[-_]?)?(?:{_THINGS})(?:\.\w+){{0,2}}$|\.(?:node_?labels|nodes?|labels)$", re.I)
_KEY = re.compile("(?:node|vertex|roi|region|layer|graph|subject|participant|file)?(?:id|name|index|label)?")
_PROPERTY = re.compile(
    "(?:node|vertex|roi|region|layer)?(?:label|name|group|type|class|category)|x|lat(?:itude)?|age|sex|diagnosis"
)


def has_side_file_name(source: Source) -> bool:
    return _ENDS_IN_THING.search(source.path, source.path.rfind("/") + 1) is not None


def is_key_column(name: str) -> bool:
    return bool(name and _KEY.fullmatch(plain(name)))


def refuse_side_table(sample: Sample, source: Source, options: ReadOptions) -> None:
    """Raise NotAGraph for a table with one row for each key, if its name or its header says that it lists things."""
    rows = list(sample.rows.values())
    if not rows[0][0] and len(rows[0]) > 2:
        rows = [row[1:] for row in rows if len(row) > 1]  # pandas and R write row numbers first.
    first, keys = rows[0], [row[0] for row in rows]
    keyed = is_key_column(first[0]) and options.header is not False
    by_header = keyed and (has_side_file_name(source) or (len(first) > 1 and _PROPERTY.fullmatch(plain(first[1]))))
    by_name = not source.named and _IS_THING.search(source.path)
    if not (by_header or by_name) or len(set(keys)) < len(keys) or any(is_header(row, options) for row in rows[:2]):
        return
    is_named_matrix = len(first) > 1 and first[1] in keys[1:] and len(rows) > 2 and by_header
    if not is_named_matrix and options.format in (None, "edges"):
        raise NotAGraph(
            f"its columns {listing(first, 3)} describe nodes or graphs, and are no edges; leave it out, "
            "or name the ends of an edge with --columns source=NAME,target=NAME"
        )
