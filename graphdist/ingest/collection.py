"""Read and pack: from users' files or edge rows to a collection of graphs on one node index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.engines.engine import Data, Engine
from graphdist.errors import InputError
from graphdist.ingest.events import EventLog
from graphdist.ingest.fragments import WHOLE_FILE
from graphdist.ingest.packing import PIECES, indexed_pieces, pack_graphs
from graphdist.ingest.reading import ReadPlan, table_fragments
from graphdist.ingest.summary import reading_summary
from graphdist.ingest.survey import Survey, named_graphs, stored_ids
from graphdist.readers.files import list_sources
from graphdist.readers.formats.parquet import table_roles
from graphdist.readers.labels.side_tables import read_node_set
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.alignment import Precedent, align
from graphdist.readers.rules.columns import given_roles, listing
from graphdist.readers.rules.ordering import natural_order
from graphdist.readers.rules.windows import Windows

# The rows of an event log as they were read, from which a window is packed again when late events arrive.
LEDGER = PIECES


class Earlier(NamedTuple):
    """What a run holds already. `replace` lets an event file lose events."""

    nodes: Sequence[str]
    directed: bool
    sources: pa.Table | None = None
    ledger: Data | None = None
    replace: bool = False
    graphs: pa.Table | None = None  # with `graph` and `digest`
    precedent: Precedent | None = None  # in place of the one that follows from `graphs`


@dataclass(frozen=True)
class Collection:
    nodes: list[str]
    directed: bool
    graphs: pa.Table  # graph, label, time, active_nodes, edges, total_weight, negative_weight, digest
    packed: Data  # kept; its `graph` is the row in `graphs`
    reading: list[str]  # how the input was understood, for people
    repeats: int = 0  # rows that repeated a pair
    sources: pa.Table | None = None  # of an event log: every file that the run has read
    ledger: Data | None = None  # of an event log: the rows of the files that were read now; kept


def ingest(
    engine: Engine,
    inputs: Sequence[str],
    options: ReadOptions,
    earlier: Earlier | None = None,
    aside: Sequence[str | None] = (),
    nodes: Sequence[str] | None = None,
) -> Collection:
    """Read the inputs into packed graphs. On an append to an event log, return only the windows that changed.

    Files that are set `aside`, such as the labels, are no graphs even if they lie among them.
    """
    given_roles(options.columns)
    windows, store = Windows.of(options), engine.store
    with engine.progress.stage("read"):
        sources, skipped = list_sources(store, inputs, options.include)
        others = {store.absolute(path) for path in (options.nodes, *aside) if path}
        sources = [source for source in sources if source.path not in others] or sources
        log = EventLog.of_files(store, sources, earlier.sources if earlier else None, options) if windows else None
        reading = ReadPlan(engine, log.unread if log else dict(enumerate(sources)), options)
        fragments = engine.persist(reading.fragments())
        try:
            survey = Survey.of(engine, fragments)
            reading.check(survey.notes)
            skipped += [name for note in survey.notes for name in note.skipped]
            return _collection(engine, fragments, survey, options, earlier, log, skipped, nodes)
        finally:
            engine.release(fragments)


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
    fragments = engine.persist(table_fragments(engine, data, options))
    try:
        log = EventLog.of_table() if windows else None
        return _collection(engine, fragments, Survey.of(engine, fragments), options, earlier, log, [], nodes)
    finally:
        engine.release(fragments)


def graph_order(graphs: pa.Table) -> NDArray[Any]:
    """Sort the rows of a table of graphs by time, or else in the natural order of their ids."""
    if graphs["time"].null_count:
        return natural_order(graphs["graph"])
    return np.argsort(graphs["time"].cast(pa.int64()).to_numpy(), kind="stable")


def _collection(
    engine: Engine,
    fragments: Data,
    survey: Survey,
    options: ReadOptions,
    earlier: Earlier | None,
    log: EventLog | None,
    skipped: list[str],
    declared: Sequence[str] | None = None,
) -> Collection:
    windows = Windows.of(options)
    stored = earlier.graphs if earlier else None
    if log and windows:
        graphs = log.graphs(survey, windows, bool(earlier and earlier.replace))
    else:
        graphs = named_graphs(survey, stored["graph"].to_pylist() if stored else [])
    if options.nodes:
        declared = read_node_set(engine.store, options.nodes, set(survey.nodes.to_pylist()))
    precedent = earlier and (earlier.precedent or Precedent.of_run(earlier.nodes, earlier.directed, earlier.graphs))
    nodes, directed, restored, dropped = align(survey.origins, survey.nodes, precedent, declared, options)
    pieces = ledger = indexed_pieces(engine, fragments, nodes, restored)
    if log:
        pieces = ledger = engine.persist(pieces)
        if earlier and earlier.ledger is not None:
            pieces = engine.union([log.still_valid(engine, earlier.ledger, graphs), ledger])
    packed, facts = pack_graphs(engine, pieces, graphs, nodes, directed, options)
    columns = {"graph": graphs.ids, "label": graphs.labels, "time": graphs.times}
    table = pa.table(columns | {name: facts[name].combine_chunks() for name in facts.column_names if name != "repeats"})
    if stored and graphs.names[0].as_py().startswith(WHOLE_FILE):
        table = stored_ids(table, stored)
    reading = reading_summary(survey, graphs.ids, facts, len(nodes), directed, options, skipped)
    if dropped:
        reading.append(f"left out {len(dropped):,} nodes that some graph lacks values for: {listing(dropped)}")
    collection = Collection(nodes.to_pylist(), directed, table, packed, reading, pc.sum(facts["repeats"]).as_py())
    return replace(collection, sources=log.table(), ledger=ledger) if log else collection
