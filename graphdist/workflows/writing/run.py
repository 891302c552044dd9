"""`run` and `append`: each adds one batch to a run folder, which for `run` starts empty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from graphdist.analysis.summary import Summary
from graphdist.engines.engine import Engine
from graphdist.errors import UsageError
from graphdist.graphs.packed import PACKED
from graphdist.ingest.collection import Collection, Earlier, ingest
from graphdist.measures.measure import Measure
from graphdist.runs import layout
from graphdist.runs.publishing import Writer, writing
from graphdist.runs.run import Run
from graphdist.workflows.settings import FILE_SETTINGS, Settings
from graphdist.workflows.writing.batch import NewBatch
from graphdist.workflows.writing.catalogue import Changes, merge_catalogue
from graphdist.workflows.writing.finish import analyze_and_publish, labelled_tables
from graphdist.workflows.writing.holding import HeldRun, holding_run
from graphdist.workflows.writing.ledger import stored_log
from graphdist.workflows.writing.measure_choice import wanted_measures
from graphdist.workflows.writing.raising import raise_alerts
from graphdist.workflows.writing.staging import Staging


@dataclass
class Outcome:
    published: bool  # False if the run's results are as they were
    summary: Summary | None
    measures: list[str]
    # Graph ids:
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    # The rows of alerts/ that no command has reported before; None if the run has no such table.
    alerts: list[dict[str, Any]] | None = None
    latest_event: int | None = None  # microseconds since 1970
    notices: list[str] = field(default_factory=list)


def run(engine: Engine, inputs: Sequence[str], out: str, settings: Settings) -> Outcome:
    store, wanted = engine.store, wanted_measures(None, settings)
    stored, inputs = settings.to_store(store), _absolute(engine, inputs, out)
    with writing(store, out, create=True) as writer, engine.workspace(f"{writer.root}/{layout.EXCHANGE}"):
        if store.stat(f"{writer.root}/{layout.MANIFEST}") and not settings.run.overwrite:
            done = Run(store, writer.root)
            if not writer.recovered or (done.manifest.settings, done.manifest.batches[-1].inputs) != (stored, inputs):
                raise UsageError(
                    f"{out} holds a finished run; add --overwrite to replace it, or use append to add to it"
                )
            return _reported(writer, _as_it_is(done, recovered=True), None)
        _refuse_inputs_within(writer.root, [*inputs, *(stored[key] for key in FILE_SETTINGS if key in stored)])
        writer.remove(*layout.PUBLISHED)
        collection = _read(engine, inputs, settings, None)
        batch = _batch(Staging(engine, writer, 1), None, collection, settings)
        return _reported(writer, _publish(batch, wanted, inputs, stored), collection)


def append(engine: Engine, inputs: Sequence[str], out: str, given: Mapping[str, Any]) -> Outcome:
    """Add what is new in the inputs. With none, only apply the given settings, such as another measure."""
    inputs = _absolute(engine, inputs, out)
    with holding_run(engine, out, given) as held:
        writer, earlier, settings, stored = held
        wanted = wanted_measures(earlier, settings)
        collection = _read(engine, inputs, settings, earlier) if inputs else _nothing(engine, earlier)
        batch = _batch(Staging(engine, writer, earlier.manifest.batches[-1].batch + 1), earlier, collection, settings)
        more_nodes = len(collection.nodes) > earlier.nodes.num_rows
        if batch.changes or more_nodes or _measures_change(earlier, wanted, settings):
            return _reported(writer, _publish(batch, wanted, inputs, stored), collection)
        for data in (collection.packed, *(collection.log.held if collection.log else ())):
            engine.release(data)
        return _reported(writer, _refresh(engine, held, batch.changes.graphs, collection), collection)


def _read(engine: Engine, inputs: Sequence[str], settings: Settings, run: Run | None) -> Collection:
    earlier = Earlier(run.node_ids, run.manifest.directed, run.graphs) if run else None
    aside = [getattr(settings.labelling, key, None) for key in FILE_SETTINGS]
    log = stored_log(engine, run, settings.append.replace)
    return ingest(engine, inputs, settings.reading, earlier, aside, log=log)


def _nothing(engine: Engine, run: Run) -> Collection:
    nodes, manifest = run.node_ids, run.manifest
    return Collection(
        nodes, manifest.directed, run.graphs.slice(0, 0), engine.from_batches([], PACKED), manifest.reading
    )


def _batch(staging: Staging, earlier: Run | None, collection: Collection, settings: Settings) -> NewBatch:
    changes = merge_catalogue(earlier, collection, staging.batch, settings)
    return NewBatch(staging, earlier, collection, changes, settings)


def _measures_change(earlier: Run, wanted: Mapping[str, Measure], settings: Settings) -> bool:
    refit = settings.append.refit and any(measure.fit_sample for measure in wanted.values())
    outdated = any(stored.outdated for stored in earlier.manifest.measures.values())
    return refit or outdated or bool(settings.append.drop_measure) or list(wanted) != earlier.specs


def _publish(batch: NewBatch, wanted: dict[str, Measure], inputs: list[str], stored: dict[str, Any]) -> Outcome:
    engine, writer = batch.staging.engine, batch.staging.writer
    for line in batch.collection.reading:
        engine.progress.say(line)
    manifest, tables = batch.stage(wanted, inputs)
    summary = analyze_and_publish(
        engine, writer, batch.earlier, tables, replace(manifest, settings=stored), batch.settings
    )
    return Outcome(True, summary, list(manifest.measures), *_changed_ids(batch.changes, batch.staging.batch))


def _refresh(engine: Engine, held: HeldRun, graphs: pa.Table, collection: Collection) -> Outcome:
    """With no graph to compute, analyze again only if labels or settings have changed or a window has closed."""
    writer, earlier, settings, stored = held
    tables = labelled_tables(engine.store, graphs, collection.nodes, settings)
    logbook = collection.log and collection.log.logbook
    same_settings = stored == Settings.of(earlier.manifest.settings).to_store(engine.store)
    if same_settings and all(table.equals(earlier.table(name)) for name, table in tables.items()):
        # Files that turned out to be copies need not be read again.
        if logbook and logbook != stored_log(engine, earlier, replace=False).logbook:
            writer.put_now(layout.LOGBOOK, logbook.encode())
        return _as_it_is(earlier, writer.recovered)
    writer.begin("refresh")
    if logbook:
        writer.put(layout.LOGBOOK, logbook.encode())
    summary = analyze_and_publish(engine, writer, earlier, tables, replace(earlier.manifest, settings=stored), settings)
    return Outcome(True, summary, earlier.specs)


def _as_it_is(run: Run, recovered: bool) -> Outcome:
    """Describe a run that this command has not changed. After a crash while publishing, its last batch is news."""
    latest = run.graphs.filter(pc.field("batch") == run.manifest.batches[-1].batch)["graph"]
    summary = msgspec.convert(run.summary, Summary | None)
    return Outcome(recovered, summary, run.specs, latest.to_pylist() if recovered else [])


def _reported(writer: Writer, outcome: Outcome, collection: Collection | None) -> Outcome:
    if collection and collection.log:
        outcome.latest_event, outcome.notices = collection.log.logbook.latest, collection.log.notices
    outcome.alerts = raise_alerts(writer)
    return outcome


def _changed_ids(changes: Changes, batch: int) -> tuple[list[str], list[str], list[str]]:
    """List the graphs that are added, that replace a stored version, and that are dropped."""
    incoming = changes.graphs.filter(pc.field("batch") == batch)["graph"].to_pylist()
    removed = dict.fromkeys(changes.removed["graph"].to_pylist())
    changed = dict.fromkeys(graph for graph in incoming if graph in removed)
    return (
        [graph for graph in incoming if graph not in removed],
        list(changed),
        [graph for graph in removed if graph not in changed],
    )


def _absolute(engine: Engine, inputs: Sequence[str], out: str) -> list[str]:
    paths, root = [engine.store.absolute(path) for path in inputs], engine.store.absolute(out)
    for given, path in zip(inputs, paths, strict=True):
        if f"{root}/".startswith(f"{path}/"):
            raise UsageError(f"--out {out} is inside the input {given}, and would be read as input; put it elsewhere")
    return paths


def _refuse_inputs_within(root: str, inputs: Sequence[str]) -> None:
    for path in inputs:
        if any(f"{path}/".startswith(f"{root}/{name}/") for name in layout.PUBLISHED):
            raise UsageError(f"--overwrite would delete the input {path}; move it out of the run folder")
