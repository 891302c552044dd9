"""Staging one batch of a run: its graphs, its events and each measure's distances."""

import platform
import sys
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from graphdist import __version__
from graphdist.engines.engine import Batches, Data
from graphdist.engines.lookup import lookup_table
from graphdist.graphs.binary import binary_bytes
from graphdist.graphs.packed import PACKED
from graphdist.ingest.collection import Collection
from graphdist.ingest.logs.events import with_renumbered_nodes
from graphdist.measures.measure import Frame, Measure
from graphdist.runs import layout
from graphdist.runs.manifest import Batch, Folders, Manifest
from graphdist.runs.publishing import Writer
from graphdist.runs.run import Run
from graphdist.workflows.settings import Settings
from graphdist.workflows.stored import stored_graphs
from graphdist.workflows.writing.band import band_advice, band_of
from graphdist.workflows.writing.catalogue import Changes
from graphdist.workflows.writing.finish import labelled_tables
from graphdist.workflows.writing.ledger import LEDGER, ledger_rows, stored_events
from graphdist.workflows.writing.measure_batch import Addition, MeasureBatch
from graphdist.workflows.writing.measure_choice import choose_measures
from graphdist.workflows.writing.staging import Staging
from graphdist.workflows.writing.stale_pairs import drop_stale_pairs
from graphdist.workflows.writing.unused_nodes import renumber, unused_nodes

_PACKAGES = ("numpy", "scipy", "pyarrow", "numba", "sklearn", "gensim", "pyspark")


@dataclass(frozen=True)
class NewBatch:
    staging: Staging
    earlier: Run | None
    collection: Collection
    changes: Changes
    settings: Settings

    def stage(self, wanted: dict[str, Measure], inputs: list[str]) -> tuple[Manifest, dict[str, pa.Table]]:
        """Stage all that takes computing. Give the manifest, without its settings, and the small tables."""
        staging, earlier, changes, settings = self.staging, self.earlier, self.changes, self.settings
        engine, writer = staging.engine, staging.writer
        addition, numbers = self._addition()
        graphs, frame = addition.graphs, addition.frame
        tables = labelled_tables(engine.store, graphs, frame.nodes, settings)
        if advice := band_advice(graphs, len(changes.serials), settings):
            engine.progress.say(advice)
        # What an interrupted command staged is either used again or deleted, so its room counts as free.
        room = engine.store.free_bytes(writer.root) + _staged_bytes(writer)
        choice = choose_measures(engine, addition, wanted, len(changes.serials), room)
        works = {spec: MeasureBatch(staging, addition, spec, measure) for spec, measure in choice.measures.items()}

        writer.begin(self._purpose(addition, {spec: work.recipe for spec, work in works.items()}))
        packed, ledger = self._store_graphs(addition), self._store_events(graphs, numbers)
        measures = {spec: work.stage() for spec, work in works.items()}
        engine.release(addition.packed if addition.renumbered else self.collection.packed)
        if earlier:
            if not settings.compare.neighbors:
                drop_stale_pairs(
                    staging, earlier, [spec for spec in works if not works[spec].starts_over], changes.removed
                )
            for key in (stored.key for spec, stored in earlier.manifest.measures.items() if spec not in works):
                writer.remove(layout.embeddings(key), layout.fitted_state(key))

        oldest = pc.min(graphs["batch"]).as_py() if settings.reading.keep else 0
        history = [batch for batch in earlier.manifest.batches if batch.batch >= oldest] if earlier else []
        published = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        return Manifest(
            settings={},
            directed=frame.directed,
            measures=measures,
            left_out=choice.left_out,
            reading=self.collection.reading,
            batches=[*history, Batch(staging.batch, len(changes.serials), inputs, engine.name, _versions(), published)],
            packed=packed,
            ledger=ledger,
            next_serial=(earlier.manifest.next_serial if earlier else 0) + len(changes.serials),
        ), tables

    def _addition(self) -> tuple[Addition, NDArray[Any] | None]:
        """Gather all graphs on the final node index. If that lacks some nodes, give each node's new number too."""
        engine, earlier, collection, changes = self.staging.engine, self.earlier, self.collection, self.changes
        frame, graphs, numbers = Frame(collection.nodes, collection.directed), changes.graphs, None
        packed = packed_new = collection.packed
        if earlier:
            packed_new = engine.assign(packed, "graph", {"graph": lookup_table(changes.incoming_rows, changes.serials)})
            packed = engine.union([stored_graphs(engine, earlier), packed_new])
        reading = self.settings.reading
        nodes_are_fixed = reading.nodes or reading.density or reading.missing == "drop-nodes"
        if earlier and changes.removed.num_rows and not nodes_are_fixed:
            old, new = self._split(graphs)
            removed = changes.removed, stored_graphs(engine, earlier, changes.removed)
            unused = unused_nodes(engine, frame, removed, (new, packed_new), (old, packed))
            if unused.any():
                numbers = np.where(unused, -1, np.cumsum(~unused) - 1)
                graphs, packed = renumber(engine, frame, graphs, packed, numbers)
                engine.release(collection.packed)
                frame = Frame(
                    [node for node, gone in zip(frame.nodes, unused, strict=True) if not gone], frame.directed
                )
                packed_new = packed
        band = band_of(graphs, changes.removed, self.staging.batch, self.settings)
        renumbered = numbers is not None
        addition = Addition(
            earlier, frame, graphs, changes.removed, packed, packed_new, renumbered, band, self.settings
        )
        return addition, numbers

    def _store_graphs(self, addition: Addition) -> Folders:
        stored = self.earlier.manifest.packed if self.earlier else {}
        rows, rewrite = addition.packed_new, addition.renumbered
        return self._store(layout.PACKED, "store graphs", PACKED, stored, addition.graphs, rows, rewrite)

    def _store_events(self, graphs: pa.Table, numbers: NDArray[Any] | None) -> Folders:
        engine, earlier, log = self.staging.engine, self.earlier, self.collection.log
        stored = earlier.manifest.ledger if earlier else {}
        if log is None:
            return stored
        rows = ledger_rows(engine, log.pieces, log.graphs.names.take(self.changes.incoming_rows), self.changes.serials)
        if earlier and numbers is not None:
            every = engine.union([stored_events(engine, earlier, self._split(graphs)[0]), rows])
            rows = engine.map(every, partial(_renumbered_events, numbers), LEDGER)
        folders = self._store(layout.LEDGER, "store events", LEDGER, stored, graphs, rows, numbers is not None)
        self.staging.writer.put(layout.LOGBOOK, log.logbook.encode())
        for data in log.held:
            engine.release(data)
        return folders

    def _store(
        self, name: str, stage: str, schema: pa.Schema, stored: Folders, graphs: pa.Table, rows: Data, rewrite: bool
    ) -> Folders:
        """Store the rows of the new graphs beside the earlier folders, or else `rewrite` those of all."""
        if rewrite:
            self.staging.writer.remove(name)
        folders = {} if rewrite else self.staging.compact(name, stage, schema, stored, graphs)
        if count := graphs.num_rows if rewrite else len(self.changes.serials):
            folders |= self.staging.graph_rows(name, stage, schema, lambda: rows, count)[1]
        return folders

    def _split(self, graphs: pa.Table) -> tuple[pa.Table, pa.Table]:
        """Split the catalogue into the graphs of earlier batches and those of this one."""
        is_new = graphs["batch"].to_numpy() == self.staging.batch
        return graphs.filter(~is_new), graphs.filter(is_new)

    def _purpose(self, addition: Addition, recipes: dict[str, list[bool]]) -> str:
        """Hash all that staged work depends on. Work is resumed only under the same hash."""
        graphs, frame, log = addition.graphs, addition.frame, self.collection.log
        facts = [
            __version__,
            self.earlier and self.earlier.manifest.revision,
            [graphs[name].to_pylist() for name in ("graph", "digest", "serial")],
            [xxhash.xxh3_128_digest(part) for part in binary_bytes(pa.array(frame.nodes, pa.string()))],
            frame.directed,
            [self.settings.compare, self.settings.compare.band and self.settings.analysis.period],
            recipes,
            log and log.logbook.encode(),
        ]
        return xxhash.xxh3_128_hexdigest(msgspec.msgpack.encode(facts))


def _renumbered_events(numbers: NDArray[Any], batches: Batches) -> Batches:
    return (with_renumbered_nodes(rows, numbers) for rows in batches)


def _staged_bytes(writer: Writer) -> int:
    work = f"{writer.root}/{layout.WORK}"
    return sum(entry.size for entry in writer.store.children(work, recursive=True)) if writer.store.stat(work) else 0


def _versions() -> dict[str, str]:
    """List the versions of the libraries that this process has loaded."""
    loaded = {name: sys.modules[name].__version__ for name in _PACKAGES if name in sys.modules}
    return {"graphdist": __version__, "python": platform.python_version(), **loaded}
