"""Read JSON: a graph in node-link form, or an edge table as JSON lines, a list of records or pandas' layouts."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json as arrow_json

from graphdist.errors import InputError
from graphdist.readers.edges import BadRow, Direction, Edges, library_reading
from graphdist.readers.formats.attributes import attributed_edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.remarks import NotAGraph
from graphdist.readers.rules.columns import is_header, listing
from graphdist.readers.text.delimited import line_blocks
from graphdist.storage.parquet import arrow_reader

_OTHER_GRAPHS = {
    "adjacency": "an adjacency list",
    "elements": "Cytoscape's JSON",
    **dict.fromkeys(("graph", "graphs"), "the JSON Graph Format"),
}
_GRAPH_KEYS = {"nodes", "edges", "links"}
_QUOTED_WORD = re.compile(r'"([^"\n]*)"')
_SMALL_BYTES = 1 << 16
_DIRECTIONS: dict[object, Direction] = {True: Direction.DIRECTED, False: Direction.SYMMETRIC}


def read_json(content: bytes, options: ReadOptions) -> Iterator[Edges | pa.RecordBatch]:
    content = content.removeprefix(b"\xef\xbb\xbf").strip()
    content = content if b"\n" in content else content.replace(b"\r", b"\n")
    end = content.find(b"\n")
    if end > 0 and (first := _record(content[:end])):
        yield from _lines(content, first, options)
        return
    # A small file that holds no graph is skipped even if it is not valid JSON.
    if len(content) <= _SMALL_BYTES:
        words = list(dict.fromkeys(_QUOTED_WORD.findall(content.decode(errors="replace"))))
        if _GRAPH_KEYS.isdisjoint(words):
            _require_edges(words, options)
    with library_reading("JSON"):
        document = json.loads(content)
        if isinstance(document, dict) and _is_node_link(document):
            yield _node_link(document, options)
        else:
            columns = _columns(document, is_one_line=end < 0)
            _require_edges(list(columns), options)
            yield _batch(columns)


def _is_node_link(document: Mapping[str, Any]) -> bool:
    links = document.get("edges", document.get("links"))
    return isinstance(links, list) and (isinstance(document.get("nodes"), list) or any(map(_has_ends, links)))


def _has_ends(link: Any) -> bool:
    return isinstance(link, dict) and "source" in link and "target" in link


def _node_link(document: Mapping[str, Any], options: ReadOptions) -> Edges:
    links = document.get("edges", document.get("links"))
    if not all(map(_has_ends, links)):
        raise InputError("each edge of a node-link graph needs a source and a target")
    listed = [node if isinstance(node, dict) else {"id": node} for node in document.get("nodes", ())]
    ends = [(_node(link["source"]), _node(link["target"]), link) for link in links]
    # Without ids, D3's edges give their nodes by position, or by name.
    key = "name" if ends and isinstance(ends[0][0], str) else "id"
    nodes = {_node(node.get("id", node.get(key, place))): node for place, node in enumerate(listed)}
    if listed and (unknown := [end for link in ends for end in link[:2] if end not in nodes]):
        raise InputError(f"an edge ends at {unknown[0]!r}, which is not the id of any of its nodes")
    return attributed_edges(nodes, ends, _DIRECTIONS.get(document.get("directed"), Direction.LISTED), options)


def _node(value: Any) -> Any:
    """Undo what JSON does to a node that is a tuple."""
    return tuple(map(_node, value)) if isinstance(value, list) else value


def _columns(document: Any, is_one_line: bool = False) -> dict[str, list[Any]]:
    """Return the columns of a table in any of the layouts that pandas writes. Other documents have none."""
    if isinstance(document, list):
        return _transposed(document) if all(isinstance(record, dict) for record in document) else {}
    if not isinstance(document, dict):
        return {}
    for key, name in _OTHER_GRAPHS.items():
        if isinstance(document.get(key), list | dict) and re.search('"(nodes|source)": ', json.dumps(document)):
            raise InputError(f"{name} is not read; save it as node-link JSON, an edge list or GraphML")
    if isinstance(document.get("data"), list):
        if "columns" not in document:
            return _columns(document["data"])
        return _transposed([dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]])
    if all(isinstance(value, dict) for value in document.values()):
        if all(map(str.isdecimal, document)):
            return _transposed(list(document.values()))
        rows = list(dict.fromkeys(row for column in document.values() for row in column))
        return {name: list(map(column.get, rows)) for name, column in document.items()}
    if all(isinstance(value, list) for value in document.values()):
        return document
    # JSON lines may have only one line.
    return _transposed([document]) if is_one_line else {}


def _require_edges(names: Sequence[str], options: ReadOptions) -> None:
    if not is_header(names, options):
        keys = f"; if two of {listing(names)} are the ends of an edge, name them with --columns" if names else ""
        raise NotAGraph(f"it is JSON, but neither a node-link graph nor an edge table{keys}")


def _lines(content: bytes, first: Mapping[str, Any], options: ReadOptions) -> Iterator[pa.RecordBatch]:
    _require_edges(list(first), options)
    # Arrow would take text that looks like a time for one, and lose its spelling and its zone.
    text = pa.schema([(name, pa.string()) for name, value in first.items() if isinstance(value, str)])
    start = 0
    for block in line_blocks(io.BytesIO(content), "it"):
        try:
            table = arrow_json.read_json(
                arrow_reader(block),
                arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
                arrow_json.ParseOptions(explicit_schema=text),
            )
            yield from table.combine_chunks().to_batches()
        except pa.ArrowInvalid:
            # A column has values of several types, or a line is broken. That is skipped as a row with no source.
            lines = {number: _record(line) for number, line in enumerate(block.splitlines()) if line.strip()}
            if options.bad_rows == "error" and (broken := [number for number in lines if not lines[number]]):
                raise BadRow(content.count(b"\n", 0, start) + broken[0], "it is not a valid JSON object") from None
            records = list(lines.values())
            yield _batch({name: [None] * len(records) for name in first} | _transposed(records))
        start += len(block)


def _record(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        return {}
    return record if isinstance(record, dict) else {}


def _transposed(records: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _batch(columns: Mapping[str, list[Any]]) -> pa.RecordBatch:
    def array(values: list[Any]) -> pa.Array:
        try:
            return pa.array(values)
        except pa.ArrowException, OverflowError:
            return pa.array([None if value is None else str(value) for value in values], pa.string())

    return pa.record_batch({name: array(values) for name, values in columns.items()})
