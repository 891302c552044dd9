"""Read and pack: from users' files or edge rows to a collection of graphs on one node index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.engines.engine import Data, Engine
from graphdist.errors import InputError
from graphdist.graphs.ids import IdList
from graphdist.ingest.fragments import STACKED, WHOLE_FILE, Note
from graphdist.ingest.logs.reading import LogReading, StoredLog
from graphdist.ingest.logs.update import LogUpdate, UpdatedLog
from graphdist.ingest.packing import indexed_pieces, pack_graphs
from graphdist.ingest.reading import ReadPlan, table_fragments
from graphdist.ingest.stored_ids import with_stored_ids
from graphdist.ingest.summary import numbering_shift, reading_summary
from graphdist.ingest.survey import Graphs, Survey, named_graphs
from graphdist.readers.files import list_sources
from graphdist.readers.formats.parquet import table_roles
from graphdist.readers.labels.side_tables import read_node_set
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.alignment import Precedent, align
from graphdist.readers.rules.columns import given_roles, listing
from graphdist.readers.rules.ordering import natural_order
from graphdist.readers.rules.windows import Windows

type _Fragments = tuple[Data, Survey]


class Earlier(NamedTuple):
    """What a run holds already."""

    nodes: Sequence[str]
    directed: bool
    graphs: pa.Table | None = None  # its catalogue, whose ids are kept
    precedent: Precedent | None = None  # in place of the one that follows from `graphs`


@dataclass(frozen=True)
class Collection:
    nodes: Sequence[str]
    directed: bool
    graphs: pa.Table  # graph, label, time, source, the facts of each packed graph and, of files, folder
    packed: Data  # persisted; its `graph` is the row in `graphs`
    reading: list[str]  # how the input was understood, for people
    repeats: int = 0  # rows that repeated a pair
    log: UpdatedLog | None = None  # only if a stored log was given; the caller releases what it holds


def ingest(
    engine: Engine,
    inputs: Sequence[str],
    options: ReadOptions,
    earlier: Earlier | None = None,
    aside: Sequence[str | None] = (),
    nodes: Sequence[str] | None = None,
    log: StoredLog | None = None,
) -> Collection:
    """Read the inputs into packed graphs. On an append to an event log, return only the windows that changed.

    Files that are set `aside`, such as the labels, are no graphs even if they lie among them. `log` is what a run
    has stored of its events, which for a new run is nothing yet.
    """
    given_roles(options.columns)
    windows, store = Windows.of(options), engine.store
    with engine.progress.stage("read"):
        sources, skipped = list_sources(store, inputs, options.include)
        others = {store.absolute(path) for path in (options.nodes, *aside) if path}
        sources = [source for source in sources if source.path not in others] or sources
        events = LogReading((store, sources), options, log) if windows else None

        def read(chosen: ReadOptions) -> _Fragments:
            if events:
                plan = ReadPlan(engine, events.sources, chosen, events.unended_lines)
            else:
                plan = ReadPlan(engine, dict(enumerate(sources)), chosen)
            return _surveyed(engine, plan.fragments(), plan.check)

        collection = _collection(engine, read, options, earlier, events, skipped, nodes)
    folders = _folders(collection.graphs["source"], [store.absolute(path).removeprefix("file:") for path in inputs])
    collection = replace(collection, graphs=collection.graphs.append_column("folder", folders))
    return collection if log else _without_log(engine, collection)


def ingest_table(
    engine: Engine,
    data: Data,
    schema: pa.Schema,
    options: ReadOptions,
    nodes: Sequence[str] | None = None,
    earlier: Earlier | None = None,
) -> Collection:
    """Pack edge rows that the engine has already. `nodes` is the node set, as --nodes would give it."""
    windows = Windows.of(options)
    if "graph" not in table_roles(schema, options) and not windows:
        raise InputError(
            f"the edge table has no graph column among {listing(schema.names)}; name it with graph=NAME in columns"
        )

    def read(chosen: ReadOptions) -> _Fragments:
        return _surveyed(engine, table_fragments(engine, data, chosen), lambda notes: None)

    events = LogReading(None, options, None) if windows else None
    return _without_log(engine, _collection(engine, read, options, earlier, events, [], nodes))


def graph_order(graphs: pa.Table) -> NDArray[Any]:
    """Sort the rows of a table of graphs by time, or else in the natural order of their ids."""
    if graphs["time"].null_count:
        return natural_order(graphs["graph"])
    return np.argsort(graphs["time"].cast(pa.int64()).to_numpy(), kind="stable")


def _surveyed(engine: Engine, fragments: Data, check: Callable[[Sequence[Note]], None]) -> _Fragments:
    fragments = engine.persist(fragments)
    try:
        survey = Survey.of(engine, fragments)
        check(survey.notes)
    except BaseException:
        engine.release(fragments)
        raise
    return fragments, survey


def _collection(
    engine: Engine,
    read: Callable[[ReadOptions], _Fragments],
    options: ReadOptions,
    earlier: Earlier | None,
    events: LogReading | None,
    skipped: list[str],
    declared: Sequence[str] | None,
) -> Collection:
    fragments, survey = read(events.options if events else options)
    try:
        # Reading again is the one way to keep the nodes of events that are left out from the index too.
        if events and not events.take_in(survey):
            engine.release(fragments)
            fragments, survey = read(events.options)
            events.count(survey)
        stored = earlier.graphs if earlier else None
        named = None if events else named_graphs(survey, stored["graph"].to_pylist() if stored else [])
        if options.nodes:
            declared = read_node_set(engine.store, options.nodes, set(survey.nodes.to_pylist()), options.encoding)
        precedent = earlier and (earlier.precedent or Precedent.of_run(earlier.nodes, earlier.directed, stored))
        nodes, directed, restored, dropped = align(survey.origins, survey.nodes, precedent, declared, options)
        pieces = indexed_pieces(engine, fragments, nodes, restored)
        log = LogUpdate(engine, events).merge(engine.persist(pieces)) if events else None
        graphs = log.graphs if log else named
        assert graphs is not None
        packed, facts = pack_graphs(engine, log.pieces if log else pieces, graphs, nodes, directed, options)
    finally:
        engine.release(fragments)
    columns = {"graph": graphs.ids, "label": graphs.labels, "time": graphs.times, "source": _sources(graphs)}
    table = pa.table(columns | {name: facts[name].combine_chunks() for name in facts.column_names if name != "repeats"})
    if stored and not table["source"].null_count:
        table = with_stored_ids(table, stored)
    skipped = [*skipped, *(name for note in survey.notes for name in note.skipped)]
    shift = numbering_shift(engine, packed, facts, nodes, graphs.ids, directed)
    reading = reading_summary(survey, graphs.ids, facts, len(nodes), directed, options, skipped, shift)
    if dropped:
        reading.append(f"left out {len(dropped):,} nodes that some graph lacks values for: {listing(dropped)}")
    return Collection(IdList(nodes), directed, table, packed, reading, pc.sum(facts["repeats"]).as_py(), log)


def _sources(graphs: Graphs) -> pa.Array:
    """Give the path of each graph that is a file, or part of a stack in one."""
    if not graphs.names[0].as_py().startswith(WHOLE_FILE):
        return pa.nulls(len(graphs.names), pa.string())
    return pc.replace_substring_regex(graphs.names, f"^{WHOLE_FILE}|{STACKED}.*", "")


def _folders(sources: pa.ChunkedArray, inputs: Sequence[str]) -> pa.Array:
    """Name the first folder below the input that holds each file, or else the file's own. It may serve as a label."""
    if sources.null_count:
        return pa.nulls(len(sources), pa.string())
    roots, names = set(inputs), []
    for path in sources.to_pylist():
        folder, _, name = path.rpartition("/")[0].rpartition("/")
        own = name
        while folder and folder not in roots:
            folder, _, name = folder.rpartition("/")
        names.append(name if folder else own)
    return pa.array(names, pa.string())


def _without_log(engine: Engine, collection: Collection) -> Collection:
    for data in collection.log.held if collection.log else []:
        engine.release(data)
    return replace(collection, log=None)
