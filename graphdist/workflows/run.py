"""`run` and `append`: each adds one batch to a run folder, which for `run` starts empty."""

import platform
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import xxhash

from graphdist import __version__
from graphdist.analysis.summary import Summary
from graphdist.distances.estimate import refusals
from graphdist.distances.roster import renumbered
from graphdist.engines.engine import Engine
from graphdist.errors import TooLargeError, UsageError
from graphdist.graphs.packed import PACKED
from graphdist.ingest.collection import LEDGER, Collection, Earlier, ingest
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.registry import DEFAULT_MEASURES, resolve_measure
from graphdist.runs import layout
from graphdist.runs.manifest import Batch, Manifest
from graphdist.runs.publishing import Writer, writing
from graphdist.runs.run import Run
from graphdist.storage.parquet import parquet_size
from graphdist.workflows.catalogue import Changes, merge_catalogue, with_sample
from graphdist.workflows.finish import analyze_and_publish, labelled_tables
from graphdist.workflows.measure_batch import Addition, MeasureBatch
from graphdist.workflows.options import AppendOptions
from graphdist.workflows.query import stored_graphs
from graphdist.workflows.settings import Settings, over_stored
from graphdist.workflows.staging import Staging

_PACKAGES = ("numpy", "scipy", "pyarrow", "numba", "sklearn", "gensim", "pyspark")


class Outcome(NamedTuple):
    root: str
    added: int | None  # graphs; None if the folder was left as it was
    summary: Summary | None


def run(engine: Engine, inputs: Sequence[str], out: str, settings: Settings) -> Outcome:
    store = engine.store
    specs = settings.compare.measure or DEFAULT_MEASURES
    measures = {spec: resolve_measure(spec) for spec in specs}
    stored, inputs = settings.to_store(store), _absolute(engine, inputs, out)
    with writing(store, out, create=True) as writer:
        if store.stat(f"{writer.root}/{layout.MANIFEST}") and not settings.run.overwrite:
            done = Run(store, writer.root)
            if writer.recovered and (done.manifest.settings, done.manifest.batches[-1].inputs) == (stored, inputs):
                return Outcome(writer.root, done.graphs.num_rows, msgspec.convert(done.summary, Summary | None))
            raise UsageError(f"{out} holds a finished run; add --overwrite to replace it, or use append to add to it")
        _refuse_inputs_within(writer.root, inputs)
        writer.remove(*layout.PUBLISHED)
        collection = _read(engine, inputs, settings, None)
        changes = merge_catalogue(None, collection.graphs, batch=1, replace=False)
        return _add_batch(Staging(engine, writer), None, inputs, collection, changes, measures, settings)


def append(engine: Engine, inputs: Sequence[str], out: str, given: Mapping[str, Any]) -> Outcome:
    inputs = _absolute(engine, inputs, out)
    with writing(engine.store, out) as writer:
        earlier = Run(engine.store, writer.root)
        settings = over_stored(earlier.manifest, given)
        options = settings.append
        measures = {spec: resolve_measure(spec) for spec in earlier.specs}
        known = _known(engine, earlier, options)
        collection = _read(engine, inputs, settings, known)
        # The windows of an event log are expected to change.
        replace = options.replace or collection.sources is not None
        changes = merge_catalogue(earlier.graphs, collection.graphs, len(earlier.manifest.batches) + 1, replace)
        refit = options.refit and any(measure.fit_sample for measure in measures.values())
        # Events can leave their window's graph as it was, under --threshold, and still count later on.
        more_events = _event_count(collection.sources) != _event_count(known.sources)
        if len(changes.serials) or len(collection.nodes) > earlier.nodes.num_rows or refit or more_events:
            return _add_batch(Staging(engine, writer), earlier, inputs, collection, changes, measures, settings)
        engine.release(collection.packed)
        # After a crash while publishing, nobody has been told of that batch yet.
        return Outcome(
            writer.root,
            earlier.manifest.batches[-1].graphs if writer.recovered else None,
            msgspec.convert(earlier.summary, Summary | None),
        )


def _add_batch(
    staging: Staging,
    earlier: Run | None,
    inputs: list[str],
    collection: Collection,
    changes: Changes,
    measures: dict[str, Measure],
    settings: Settings,
) -> Outcome:
    engine, writer, compare = staging.engine, staging.writer, settings.compare
    for line in collection.reading:
        engine.progress.say(line)
    graphs = with_sample(changes.graphs) if compare.neighbors else changes.graphs
    tables = labelled_tables(engine.store, graphs, collection.nodes, settings)
    frame, refit = Frame(collection.nodes, collection.directed), settings.append.refit
    history = earlier.manifest.batches if earlier else []
    batch = len(history) + 1
    # What an interrupted command staged is either used again or deleted, so its room counts as free.
    room = engine.store.free_bytes(writer.root) + _staged_bytes(writer)
    left_out = refusals(
        engine, measures, frame, graphs["edges"].to_numpy(), len(changes.serials), compare.neighbors, room
    )
    for spec, reason in left_out.items():
        if compare.measure or earlier or len(left_out) == len(measures):
            raise TooLargeError(f"the collection is too large for {spec}: {reason}")
        engine.progress.say(f"leaving out {spec}: {reason}")

    packed = packed_new = collection.packed
    if earlier:
        packed_new = renumbered(engine, collection.packed, changes.incoming_rows, changes.serials)
        packed = engine.union([stored_graphs(engine, earlier), packed_new])
    addition = Addition(batch, earlier, frame, graphs, changes.replaced, packed, packed_new, refit, compare.neighbors)
    works = {spec: MeasureBatch(staging, addition, spec, measures[spec]) for spec in measures if spec not in left_out}
    sources = collection.sources and collection.sources.to_pylist()
    recipes = {spec: work.recipe for spec, work in works.items()}
    writer.begin(_purpose(graphs, frame, batch, compare.neighbors, recipes, sources))
    staging.folder(layout.packed_batch(batch), "store graphs", PACKED, lambda: packed_new)
    if collection.sources is not None:
        staging.folder(layout.ledger_batch(batch), "store events", LEDGER, lambda: collection.ledger)
        engine.release(collection.ledger)
        tables[layout.SOURCES] = collection.sources
    entries = {spec: work.stage() for spec, work in works.items()}
    engine.release(collection.packed)

    record = Batch(
        batch=batch,
        graphs=len(changes.serials),
        inputs=inputs,
        engine=engine.name,
        packages=_versions(),
        published=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        packed_bytes=parquet_size(engine.store, writer.staged(layout.packed_batch(batch))),
    )
    manifest = Manifest(
        settings=settings.to_store(engine.store),
        directed=collection.directed,
        measures=entries,
        left_out=earlier.manifest.left_out if earlier else left_out,
        reading=collection.reading,
        batches=[*history, record],
    )
    return Outcome(writer.root, record.graphs, analyze_and_publish(engine, writer, tables, manifest, settings))


def _read(engine: Engine, inputs: Sequence[str], settings: Settings, known: Earlier | None) -> Collection:
    labelling = settings.labelling
    return ingest(engine, inputs, settings.reading, known, aside=[labelling.labels, labelling.node_names])


def _known(engine: Engine, run: Run, options: AppendOptions) -> Earlier:
    sources = ledger = None
    if engine.store.stat(run.path(layout.SOURCES)):
        parts = [part for batch in run.manifest.batches for part in run.parts(layout.ledger_batch(batch.batch))]
        sources, ledger = run.table(layout.SOURCES), engine.load(parts, LEDGER)
    return Earlier(run.nodes["node"].to_pylist(), run.manifest.directed, sources, ledger, options.replace, run.graphs)


def _event_count(sources: pa.Table | None) -> int:
    return sum(map(sum, sources["events"].to_pylist())) if sources else 0


def _absolute(engine: Engine, inputs: Sequence[str], out: str) -> list[str]:
    paths, root = [engine.store.absolute(path) for path in inputs], engine.store.absolute(out)
    for typed, path in zip(inputs, paths, strict=True):
        if f"{root}/".startswith(f"{path}/"):
            raise UsageError(f"--out {out} is inside the input {typed}, and would be read as input; put it elsewhere")
    return paths


def _refuse_inputs_within(root: str, inputs: Sequence[str]) -> None:
    for path in inputs:
        if any(f"{path}/".startswith(f"{root}/{name}/") for name in layout.PUBLISHED):
            raise UsageError(f"--overwrite would delete the input {path}; move it out of the run folder")


def _purpose(graphs: pa.Table, frame: Frame, *settings: object) -> str:
    """Hash all that staged work depends on. Work is resumed only under the same hash."""
    contents = [graphs[name].to_pylist() for name in ("graph", "digest", "serial")]
    return xxhash.xxh3_128_hexdigest(
        msgspec.json.encode([__version__, contents, frame.nodes, frame.directed, settings])
    )


def _staged_bytes(writer: Writer) -> int:
    work = f"{writer.root}/{layout.WORK}"
    return sum(entry.size for entry in writer.store.children(work, recursive=True)) if writer.store.stat(work) else 0


def _versions() -> dict[str, str]:
    """List the versions of the libraries that this process has loaded."""
    loaded = {name: sys.modules[name].__version__ for name in _PACKAGES if name in sys.modules}
    return {"graphdist": __version__, "python": platform.python_version(), **loaded}
