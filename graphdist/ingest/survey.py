"""What the driver learns from the fragments' outlines, and decides: the graphs, the node index and the direction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.errors import InputError
from graphdist.ingest.fragments import OUTLINE, STACKED, WHOLE_FILE, Note
from graphdist.readers.edges import BadRow, Direction
from graphdist.readers.files import graph_ids
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsing import EMPTY
from graphdist.readers.rules.columns import listing
from graphdist.readers.rules.ordering import grown_index, natural_order, without
from graphdist.readers.rules.rows import one_label_each

_DISTINCT_EVERY = 1 << 21


@dataclass(frozen=True)
class Survey:
    """A piece is one graph's share of one fragment."""

    notes: list[Note]
    nodes: pa.Array  # distinct, in no order
    # For each piece:
    fragments: NDArray[Any]
    names: pa.Array
    labels: pa.Array
    counts: NDArray[Any]

    @classmethod
    def of(cls, engine: Engine, fragments: Data) -> Survey:
        table = engine.collect(engine.map(engine.select(fragments, OUTLINE.names), _outlines, OUTLINE))
        notes = [msgspec.json.decode(note, type=Note) for note in table["note"].to_pylist()]
        flat = {name: pc.list_flatten(table[name]).combine_chunks() for name in OUTLINE.names[1:]}
        owners = np.repeat(np.arange(len(notes)), pc.list_value_length(table["graphs"]).to_numpy())
        return cls(notes, flat["nodes"].unique(), owners, flat["graphs"], flat["labels"], flat["counts"].to_numpy())

    def per_piece(self, values: Sequence[Any]) -> NDArray[Any]:
        """A value of each fragment, for each of its pieces."""
        return np.array(values, np.int64)[self.fragments]


@dataclass(frozen=True)
class Graphs:
    """The graphs to pack, in their order."""

    names: pa.Array  # as the fragments know them
    ids: pa.Array
    labels: pa.Array
    times: pa.Array
    rows: NDArray[Any]
    directions: NDArray[Any]


TIME = pa.timestamp("us", "UTC")


def named_graphs(survey: Survey, stored: Sequence[str]) -> Graphs:
    """The graphs of edge tables, or of files and stacks."""
    of_file = pc.starts_with(survey.names, WHOLE_FILE).to_numpy(zero_copy_only=False)
    kept = np.arange(len(of_file))
    if not of_file.all():
        # An empty part of a table is no graph.
        stray = of_file & ~survey.per_piece([note.form == EMPTY for note in survey.notes]).astype(bool)
        if stray.any():
            table, other = survey.notes[survey.fragments[of_file.argmin()]].path, survey.names[stray.argmax()].as_py()
            raise InputError(
                f"{table} has a graph column and {other[1:].partition(STACKED)[0]} has none; "
                "read one kind of file, with --include"
            )
        kept = np.flatnonzero(~of_file)
    if not len(kept):
        raise InputError("the input has no rows, so there are no graphs")
    coded = survey.names.take(kept).dictionary_encode()
    names, owners = coded.dictionary, coded.indices.to_numpy()
    ids = pa.array(_file_ids(names.to_pylist(), stored), pa.string()) if of_file.all() else names
    if len(ids) == 1 and (note := next((note for note in survey.notes if note.timed), None)):
        raise InputError(f"{note.path} has times and no graph column; make a graph of each day, say, with --window 1d")
    try:
        labels = one_label_each(ids, owners, survey.labels.take(kept))
    except BadRow as bad:
        raise bad.within(survey.notes[survey.fragments[kept[bad.row]]].path, None) from None
    directions = np.zeros(len(ids), np.int8)
    directions[owners] = survey.per_piece([note.direction for note in survey.notes])[kept]
    rows = np.bincount(owners, survey.counts[kept], len(ids)).astype(np.int64)
    order = natural_order(ids)
    return Graphs(
        names.take(order), ids.take(order), labels.take(order), pa.nulls(len(ids), TIME), rows[order], directions[order]
    )


def node_index(survey: Survey, earlier: Sequence[str], declared: Sequence[str] | None, path: str) -> pa.Array:
    found = survey.nodes
    if declared is not None:
        found = pa.array(declared, pa.string()).unique()
        if outside := without(survey.nodes, found).to_pylist():
            raise InputError(f"node {listing(sorted(outside), 3)} is not in {path}; add it there, or give no node set")
    nodes = grown_index(earlier, found)
    _check_positions(survey.notes, *((0, 0) if declared else (len(earlier), len(nodes))))
    if not len(nodes):
        raise InputError(
            "the input has no edges and no nodes; if its graphs are all empty, list their nodes in --nodes"
        )
    return nodes


def is_directed(survey: Survey, options: ReadOptions, earlier: bool | None) -> bool:
    if options.directed is not None:
        return options.directed
    said = {note.direction: note.path for note in reversed(survey.notes) if note.form}
    if Direction.DIRECTED in said and earlier is False:
        raise InputError(
            f"{said[Direction.DIRECTED]} is directed, and the run is not; add --undirected, or start a new run"
        )
    if Direction.DIRECTED in said and Direction.LISTED in said and earlier is None:
        raise InputError(
            f"{said[Direction.DIRECTED]} is directed, and {said[Direction.LISTED]} does not say; "
            "choose with --directed or --undirected"
        )
    return earlier or Direction.DIRECTED in said


def _outlines(batches: Batches) -> Batches:
    """With a partition's node names given once, not in every fragment."""
    outlines, names, waiting = [], [], 0
    for batch in batches:
        outlines.append(batch.select(OUTLINE.names[:-1]))
        names.append(batch["nodes"].flatten())
        waiting += len(names[-1])
        if waiting > _DISTINCT_EVERY:
            names, waiting = [pa.chunked_array(names).unique()], 0
    if outlines:
        rows, distinct = pa.concat_batches(outlines), pa.chunked_array(names).unique().drop_null()
        nodes = pa.ListArray.from_arrays(pa.array([0] + [len(distinct)] * len(rows), pa.int32()), distinct)
        yield rows.append_column("nodes", nodes)


def stored_ids(graphs: pa.Table, stored: pa.Table) -> pa.Table:
    """A file that has got a namesake since a run read it keeps the id that it has there, which has fewer folders."""
    digests = dict(zip(stored["graph"].to_pylist(), stored["digest"].to_pylist(), strict=True))
    ids = graphs["graph"].to_pylist()
    taken = set(ids)
    for row, digest in enumerate(graphs["digest"].to_pylist()):
        shorter = ids[row]
        while ids[row] not in digests and "/" in shorter:
            shorter = shorter.partition("/")[2]
            if digests.get(shorter) == digest and shorter not in taken:
                ids[row] = shorter
                taken.add(shorter)
    return graphs.set_column(0, "graph", pa.array(ids, pa.string()))


def _file_ids(names: Sequence[str], stored: Sequence[str]) -> list[str]:
    """A graph in a stack is known by its position, after its file's name if there are other files."""
    places = [name[1:].partition(STACKED)[::2] for name in names]
    paths = list(dict.fromkeys(path for path, _ in places))
    ids = dict(zip(paths, graph_ids(paths, stored), strict=True))
    alone = len(paths) == 1 and not any("/" in graph for graph in stored)
    return [ids[path] if not place else place if alone else f"{ids[path]}/{place}" for path, place in places]


def _check_positions(notes: Sequence[Note], earlier: int, nodes: int) -> None:
    """Rows with no names can only be matched by position, so there must be equally many of them."""
    unnamed = [note for note in notes if note.positions is not None]
    if not unnamed:
        return
    usual = earlier or Counter(note.positions for note in unnamed).most_common(1)[0][0]
    for note in unnamed:
        if note.positions != usual:
            like = next((f"{other.path} has" for other in unnamed if other.positions == usual), "the run has")
            raise InputError(
                f"{note.path} has {note.positions} nodes and {like} {usual}; a matrix with no names is matched by "
                "position and never padded, so name the rows or leave the file out"
            )
    if nodes > (usual or 0):
        raise InputError(
            f"{unnamed[0].path} has no node names, and other graphs have nodes that are not among its positions 0 to "
            f"{(usual or 0) - 1}; give names in all files or in none"
        )
