"""What the driver learns from the fragments' outlines, and decides: the graphs, the node index and the direction."""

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
from graphdist.graphs.ids import distinct_ids
from graphdist.ingest.fragments import OUTLINE, STACKED, WHOLE_FILE, Note
from graphdist.readers.edges import BadRow, Diagonal, Direction
from graphdist.readers.files import graph_ids
from graphdist.readers.parsing import EMPTY
from graphdist.readers.rules.columns import listing
from graphdist.readers.rules.ordering import natural_order
from graphdist.readers.rules.origins import Origin
from graphdist.readers.rules.rows import one_label_each

_DISTINCT_EVERY = 1 << 21


@dataclass(frozen=True)
class Survey:
    """The notes, nodes and pieces of all fragments. A piece is one graph's share of one fragment."""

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
        flat = {name: pc.list_flatten(table[name]).combine_chunks() for name in OUTLINE.names[1:-1]}
        owners = np.repeat(np.arange(len(notes)), pc.list_value_length(table["graphs"]).to_numpy())
        nodes = distinct_ids([chunk.flatten() for chunk in table["nodes"].chunks])
        return cls(notes, nodes, owners, flat["graphs"], flat["labels"], flat["counts"].to_numpy())

    @property
    def origins(self) -> list[Origin]:
        return [note.origin for note in self.notes if note.origin]

    def per_piece(self, values: Sequence[Any]) -> NDArray[Any]:
        """Repeat the value of each fragment for each of its pieces."""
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
    # Of matrices; 0 stands for a graph that has no positions.
    diagonals: NDArray[Any] | None = None
    positions: NDArray[Any] | None = None


TIME = pa.timestamp("us", "UTC")


def named_graphs(survey: Survey, stored: Sequence[str]) -> Graphs:
    """List the graphs that a graph column names, or else those that are whole files or members of stacks."""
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
        skipped = [name for note in survey.notes for name in note.skipped]
        raise InputError(
            f"the input has no graphs; skipped {listing(skipped, 5)}"
            if skipped
            else "the input has no rows, so there are no graphs"
        )
    coded = survey.names.take(kept).dictionary_encode()
    names, owners = coded.dictionary, coded.indices.to_numpy()
    ids = pa.array(_file_ids(names.to_pylist(), stored), pa.string()) if of_file.all() else names
    if len(ids) == 1 and (note := next((note for note in survey.notes if note.timed), None)):
        raise InputError(f"{note.path} has times and no graph column; make a graph of each day, say, with --window 1d")
    try:
        labels = one_label_each(ids, owners, survey.labels.take(kept))
    except BadRow as bad:
        raise bad.within(survey.notes[survey.fragments[kept[bad.row]]].path, None) from None
    origins = [note.origin or Origin("") for note in survey.notes]

    def per_graph(values: Sequence[int]) -> NDArray[Any]:
        largest = np.zeros(len(ids), np.int64)
        np.maximum.at(largest, owners, survey.per_piece(values)[kept])
        return largest

    directions = per_graph([origin.direction for origin in origins])
    symmetric = per_graph([origin.direction == Direction.SYMMETRIC for origin in origins])
    directions[(directions == Direction.DIRECTED) & (symmetric > 0)] = Direction.MIXED
    diagonals = per_graph([origin.diagonal if origin.is_matrix else Diagonal.EMPTY for origin in origins])
    positions = per_graph([origin.positions or 0 for origin in origins])
    rows = np.bincount(owners, survey.counts[kept], len(ids)).astype(np.int64)
    order = natural_order(ids)
    texts = names.take(order), ids.take(order), labels.take(order), pa.nulls(len(ids), TIME)
    return Graphs(*texts, rows[order], directions[order], diagonals[order], positions[order])


def _outlines(batches: Batches) -> Batches:
    """Strip a partition's fragments to their outlines, and give its distinct node names once, in the first."""
    outlines, names, waiting = [], [], 0
    for batch in batches:
        outlines.append(batch.select(OUTLINE.names[:-1]))
        names.append(batch["nodes"].flatten())
        waiting += len(names[-1])
        if waiting > _DISTINCT_EVERY:
            names, waiting = [distinct_ids(names)], 0
    if outlines:
        rows, distinct = pa.concat_batches(outlines), distinct_ids(names)
        nodes = pa.ListArray.from_arrays(pa.array([0] + [len(distinct)] * len(rows), pa.int32()), distinct)
        yield rows.append_column("nodes", nodes)


def _file_ids(names: Sequence[str], stored: Sequence[str]) -> list[str]:
    """Name graphs after their files. One in a stack has its position, after the file's name if there are others."""
    places = [name[1:].partition(STACKED)[::2] for name in names]
    paths = list(dict.fromkeys(path for path, _ in places))
    ids = dict(zip(paths, graph_ids(paths, stored), strict=True))
    alone = len(paths) == 1 and not any("/" in graph for graph in stored)
    return [ids[path] if not place else place if alone else f"{ids[path]}/{place}" for path, place in places]
