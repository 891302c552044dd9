"""The ledger: the events of each of a run's windows, stored under the serial number of its graph."""

from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.graphs.ids import IdIndex
from graphdist.ingest.logs.logbook import Logbook
from graphdist.ingest.logs.reading import StoredLog
from graphdist.ingest.packing import PIECES
from graphdist.runs import layout
from graphdist.runs.run import Run

LEDGER = PIECES.append(pa.field("graph", pa.int32()))


def stored_log(engine: Engine, run: Run | None, replace: bool) -> StoredLog:
    """Give what ingestion needs of a run's event log. A new run, or a run of another kind, has an empty one."""
    if run is None or not run.store.stat(run.path(layout.LOGBOOK)):
        return StoredLog(Logbook())

    def pieces(positions: NDArray[Any]) -> Data:
        return engine.select(stored_events(engine, run, run.graphs.take(positions)), PIECES.names)

    return StoredLog(Logbook.decode(run.store.read(run.path(layout.LOGBOOK))), pieces, replace)


def stored_events(engine: Engine, run: Run, graphs: pa.Table) -> Data:
    """Load the ledger's rows for these rows of the catalogue."""
    parts, serials = run.stored_parts(layout.LEDGER, run.manifest.ledger, graphs["batch"].to_numpy()), graphs["serial"]
    return engine.assign(engine.load(parts, LEDGER), "graph", {"graph": lookup_table(serials, serials)})


def ledger_rows(engine: Engine, pieces: Data, names: pa.Array, serials: NDArray[Any]) -> Data:
    """Keep the pieces of the windows with these names, each with its graph's serial number."""
    numbers, index = pa.array(serials, pa.int32()), IdIndex(names)

    def with_serials(batches: Batches) -> Batches:
        for rows in batches:
            found = numbers.take(index.find(rows["name"]))
            rows = rows.append_column("graph", found)
            yield rows.filter(found.is_valid()) if found.null_count else rows

    return engine.map(pieces, with_serials, LEDGER)
