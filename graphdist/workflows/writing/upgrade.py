"""Bringing a run folder of format version 1 to the current format."""

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from graphdist.analysis.labels.variables import Variables
from graphdist.analysis.options import AnalysisOptions
from graphdist.engines.engine import Batches, Engine
from graphdist.errors import UsageError
from graphdist.ingest.logs.logbook import Head, Log, Logbook, SeenFile
from graphdist.ingest.packing import PIECES
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.rows import as_ids
from graphdist.readers.rules.windows import Windows
from graphdist.runs import layout
from graphdist.runs.manifest import FORMAT_VERSION, Folders
from graphdist.runs.publishing import Writer
from graphdist.runs.run import Run
from graphdist.settings import select
from graphdist.storage.parquet import parquet_bytes
from graphdist.workflows.stored import current_catalogue
from graphdist.workflows.writing.catalogue import with_column
from graphdist.workflows.writing.ledger import LEDGER, ledger_rows
from graphdist.workflows.writing.staging import Staging

_SOURCES = f"{layout.STATE}/sources.parquet"
_UNTIMED_PIECES = PIECES.remove(PIECES.get_field_index("times"))


def upgraded(engine: Engine, writer: Writer, run: Run) -> Run:
    """Publish a run in the current format, unless it is in it. Its results stay as they are."""
    if run.manifest.format_version == FORMAT_VERSION:
        return run
    engine.progress.say(f"upgrading {run.root} to format version {FORMAT_VERSION}")
    writer.begin(f"upgrade {run.manifest.batches[-1].batch}")
    manifest = replace(run.manifest, format_version=FORMAT_VERSION, root=writer.root)
    manifest.settings = manifest.settings | {"categorical": _tested_codes(run)}
    writer.put(layout.CATALOGUE, parquet_bytes(current_catalogue(run)))
    # Ids such as 1e+05 are read as whole numbers now, and an append must still find them in the index.
    ids = as_ids(run.nodes["node"].combine_chunks(), "node")
    if len(ids.unique()) == len(ids):
        writer.put(layout.NODES, parquet_bytes(with_column(run.nodes, "node", ids)))
    if windows := Windows.of(select(ReadOptions, manifest.settings)):
        manifest.ledger = _upgrade_log(Staging(engine, writer, manifest.batches[-1].batch), run, windows)
    # The old release has reported on these graphs, so a new verdict on one of them is no news.
    writer.put(layout.RAISED, msgspec.json.encode(run.graphs["graph"].to_pylist()))
    writer.put(layout.MANIFEST, manifest.encode())
    writer.publish()
    return Run(run.store, run.root)


def _tested_codes(run: Run) -> list[str]:
    """List the tested label columns that might hold numbers. Version 1 took every column for categories."""
    options, doubtful = select(AnalysisOptions, run.manifest.settings), []
    variables = Variables(run.graphs, run.labels, options)
    for name in [name for name in ("label", *options.test) if name in run.labels.column_names]:
        try:
            variables.named(name, "--test")
        except UsageError:
            doubtful.append(name)
    return doubtful


def _upgrade_log(staging: Staging, run: Run, windows: Windows) -> Folders:
    """Make each file that the run has read a log, and keep its rows, less those of versions that it superseded."""
    engine, graphs, sources = staging.engine, run.graphs, run.table(_SOURCES).to_pylist()
    first, since = windows.number(graphs["time"][0].value), windows.options.since
    book = Logbook(selection=(since, None), first=first, last=first + graphs.num_rows - 1, is_open=True)
    for source in filter(lambda source: source["events"], sources):
        events = dict(zip(source["windows"], source["events"], strict=True))
        latest = windows.start_time(max(events))
        book.logs[source["number"]] = Log(Head(source["head_size"], source["head"]), events, latest)
    for source in filter(lambda source: source["path"], sources):
        log = source["number"] if source["events"] else None
        # A stored --until may have left rows out.
        cut_short = source["choice"] != repr((since, None))
        book.files[source["path"]] = SeenFile(source["size"], source["modified"], log, log is not None, cut_short)
    logs = pa.array(list(book.logs), pa.int32())

    def with_times(batches: Batches) -> Batches:
        for batch in batches:
            rows = batch.filter(pc.is_in(batch["file"], logs))
            yield rows.append_column("times", pa.repeat(b"", len(rows)))

    folders = [layout.batch_folder(layout.LEDGER, batch.batch) for batch in run.manifest.batches]
    stored = engine.load([part for folder in folders for part in run.parts(folder)], _UNTIMED_PIECES)
    names = pa.array(first + np.arange(graphs.num_rows)).cast(pa.string())
    rows = ledger_rows(engine, engine.map(stored, with_times, PIECES), names, graphs["serial"].to_numpy())
    staging.writer.remove(layout.LEDGER, _SOURCES)
    staging.writer.put(layout.LOGBOOK, book.encode())
    return staging.graph_rows(layout.LEDGER, "upgrade events", LEDGER, lambda: rows, graphs.num_rows)[1]
