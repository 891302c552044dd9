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
from graphdist.distances.estimate import refusals
from graphdist.distances.roster import renumbered
from graphdist.engines.engine import Engine
from graphdist.errors import TooLargeError, UsageError
from graphdist.graphs.packed import PACKED
from graphdist.ingest.collection import LEDGER, Collection, Earlier, ingest
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.registry import DEFAULT_MEASURES, resolve_measure
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.runs import layout
from graphdist.runs.manifest import Batch, Manifest
from graphdist.runs.publishing import Writer, writing
from graphdist.runs.run import Run
from graphdist.settings import select
from graphdist.storage.parquet import parquet_size
from graphdist.workflows.catalogue import Changes, merge_catalogue, with_sample
from graphdist.workflows.finish import conclude, labelled_tables
from graphdist.workflows.measure_batch import Addition, MeasureBatch
from graphdist.workflows.options import AppendOptions, CompareOptions, RunOptions
from graphdist.workflows.query import stored_graphs
from graphdist.workflows.staging import Staging
from graphdist.workflows.stored_settings import over_stored, to_store

_PACKAGES = ("numpy", "scipy", "pyarrow", "numba", "sklearn", "gensim", "pyspark")


class Outcome(NamedTuple):
    root: str
    added: int | None  # graphs; None if the folder was left as it was
    summary: dict[str, Any] | None


def run(engine: Engine, inputs: Sequence[str], out: str, settings: Mapping[str, Any]) -> Outcome:
    store = engine.store
    specs = select(CompareOptions, settings).measure or DEFAULT_MEASURES
    measures = {spec: resolve_measure(spec) for spec in specs}
    stored, inputs = to_store(store, settings), _absolute(engine, inputs, out)
    with writing(store, out, create=True) as writer:
        if store.stat(f"{writer.root}/{layout.MANIFEST}") and not select(RunOptions, settings).overwrite:
            done = Run(store, writer.root)
            if writer.recovered and (done.manifest.settings, done.manifest.batches[-1].inputs) == (stored, inputs):
                return Outcome(writer.root, done.graphs.num_rows, done.summary)
            raise UsageError(f"{out} holds a finished run; add --overwrite to replace it, or use append to add to it")
        collection = _read(engine, inputs, settings, None)
        writer.remove(*layout.PUBLISHED)
        changes = merge_catalogue(None, collection.graphs, batch=1, replace=False)
        return _add_batch(Staging(engine, writer), None, inputs, collection, changes, measures, settings)


def append(engine: Engine, inputs: Sequence[str], out: str, typed: Mapping[str, Any]) -> Outcome:
    options, inputs = select(AppendOptions, typed), _absolute(engine, inputs, out)
    with writing(engine.store, out) as writer:
        earlier = Run(engine.store, writer.root)
        settings = over_stored(earlier.manifest, typed)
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
        return Outcome(writer.root, earlier.manifest.batches[-1].graphs if writer.recovered else None, earlier.summary)


def _add_batch(
    staging: Staging,
    earlier: Run | None,
    inputs: list[str],
    collection: Collection,
    changes: Changes,
    measures: dict[str, Measure],
    settings: Mapping[str, Any],
) -> Outcome:
    engine, writer, compare = staging.engine, staging.writer, select(CompareOptions, settings)
    for line in collection.reading:
        engine.progress.say(line)
    graphs = with_sample(changes.graphs) if compare.neighbors else changes.graphs
    tables = labelled_tables(engine.store, graphs, collection.nodes, settings)
    frame, refit = Frame(collection.nodes, collection.directed), select(AppendOptions, settings).refit
    history = earlier.manifest.batches if earlier else []
    batch = len(history) + 1
    sources = collection.sources and collection.sources.to_pylist()
    resumed = writer.begin(_purpose(graphs, frame, batch, refit, compare.neighbors, list(measures), sources))
    room = engine.store.free_bytes(writer.root) + resumed * _staged_bytes(writer)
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
    staging.folder(layout.packed_batch(batch), "store graphs", PACKED, lambda: packed_new)
    if collection.sources is not None:
        staging.folder(layout.ledger_batch(batch), "store events", LEDGER, lambda: collection.ledger)
        engine.release(collection.ledger)
        tables[layout.SOURCES] = collection.sources
    addition = Addition(batch, earlier, frame, graphs, changes.replaced, packed, packed_new, refit, compare.neighbors)
    kept = {spec: measure for spec, measure in measures.items() if spec not in left_out}
    entries = {spec: MeasureBatch(staging, addition, spec, measure).stage() for spec, measure in kept.items()}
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
        settings=to_store(engine.store, settings),
        directed=collection.directed,
        measures=entries,
        left_out=earlier.manifest.left_out if earlier else left_out,
        reading=collection.reading,
        batches=[*history, record],
    )
    return Outcome(writer.root, record.graphs, conclude(engine, writer, tables, manifest, settings))


def _read(engine: Engine, inputs: Sequence[str], settings: Mapping[str, Any], known: Earlier | None) -> Collection:
    labelling = select(LabelOptions, settings)
    return ingest(engine, inputs, select(ReadOptions, settings), known, aside=[labelling.labels, labelling.node_names])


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


def _purpose(graphs: pa.Table, frame: Frame, *settings: object) -> str:
    """A hash of all that staged work depends on."""
    contents = [graphs[name].to_pylist() for name in ("graph", "digest", "serial")]
    return xxhash.xxh3_128_hexdigest(
        msgspec.json.encode([__version__, contents, frame.nodes, frame.directed, settings])
    )


def _staged_bytes(writer: Writer) -> int:
    return sum(entry.size for entry in writer.store.children(f"{writer.root}/{layout.WORK}", recursive=True))


def _versions() -> dict[str, str]:
    """Of the libraries that this process has loaded."""
    loaded = {name: sys.modules[name].__version__ for name in _PACKAGES if name in sys.modules}
    return {"graphdist": __version__, "python": platform.python_version(), **loaded}
