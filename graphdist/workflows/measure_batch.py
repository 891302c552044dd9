"""One measure's share of a batch: fit, embed what is not stored, and compare what has not been compared."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.distances.cells import CELLS
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import Roster
from graphdist.distances.route import Compared, FittedMeasure
from graphdist.distances.schemas import DISTANCE_ROWS, NEIGHBOR_ROWS
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.measures.fitted import decode_state, encode_state
from graphdist.measures.measure import Frame, Measure
from graphdist.runs import layout
from graphdist.runs.manifest import StoredMeasure
from graphdist.runs.run import Run
from graphdist.storage.parquet import parquet_size
from graphdist.workflows.query import stored_cells
from graphdist.workflows.staging import Staging


@dataclass(frozen=True)
class Addition:
    """What a batch does to a run, whatever the measure."""

    batch: int
    earlier: Run | None
    frame: Frame
    graphs: pa.Table  # the whole catalogue afterwards
    replaced: pa.Table
    packed: Data  # of all graphs
    packed_new: Data
    refit: bool
    neighbors: int | None


class MeasureBatch:
    def __init__(self, staging: Staging, addition: Addition, spec: str, measure: Measure) -> None:
        self._engine: Engine = staging.engine
        self._staging, self._writer, self._addition = staging, staging.writer, addition
        self._spec, self._measure = spec, measure
        self._all = GraphSet(Roster.of(addition.graphs), addition.packed)
        earlier = addition.earlier
        self._stored = earlier.manifest.measures[spec] if earlier else StoredMeasure(layout.measure_key(spec))
        self._key = self._stored.key
        self._refit = earlier is None or (addition.refit and measure.fit_sample > 0)
        grown = earlier is not None and addition.frame.n > earlier.nodes.num_rows
        self._start_over = self._refit or (grown and not measure.survives_new_nodes)
        self._is_new: NDArray[np.bool_] = (addition.graphs["batch"].to_numpy() == addition.batch) | self._start_over
        if earlier and self._start_over:
            cause = "it is fitted anew" if self._refit else "new nodes change its distances"
            self._engine.progress.say(f"{spec}: recomputing all pairs, as {cause}")

    @property
    def recipe(self) -> list[bool]:
        """Give the decisions that this measure's staged files depend on, besides the graphs."""
        earlier = self._addition.earlier
        return [self._refit, self._start_over, earlier is not None and earlier.has_embeddings(self._spec)]

    def stage(self) -> StoredMeasure:
        """Stage everything of this measure, and give its entry for the manifest."""
        fitted, new, old, entry = self._embedded(self._fitted())
        if self._addition.neighbors:
            self._stage_neighbors(fitted, new, old, self._addition.neighbors)
        else:
            self._stage_distances(fitted, new, old)
        if new.cells is not None:
            self._engine.release(new.cells)
        return entry

    def _fitted(self) -> FittedMeasure:
        frame, writer, name = self._addition.frame, self._writer, layout.fitted_state(self._key)
        if self._measure.fit_sample:
            if self._refit and not writer.store.stat(writer.staged(name)):
                with self._engine.progress.stage(f"fit {self._spec}"):
                    state = FittedMeasure.fit(self._engine, self._measure, frame, self._all).frame.state
                writer.put(name, encode_state(state))
            if self._refit:
                writer.install(name)
            frame = replace(frame, state=decode_state(writer.store.read(writer.preview().path(name))))
        return FittedMeasure.restore(self._engine, self._measure, frame, self._all.roster)

    def _embedded(self, fitted: FittedMeasure) -> tuple[FittedMeasure, GraphSet, GraphSet, StoredMeasure]:
        """Split the graphs into those whose pairs are computed now and the rest, with embeddings if they are stored."""
        engine, addition = self._engine, self._addition
        new, old = self._all.take(np.flatnonzero(self._is_new)), self._all.take(np.flatnonzero(~self._is_new))
        new = new if self._start_over else replace(new, packed=addition.packed_new)
        if not self._measure.worth_storing:
            return fitted, new, old, StoredMeasure(self._key)
        earlier = None if self._start_over else addition.earlier
        cache = earlier and stored_cells(engine, earlier, self._spec, fitted)
        if cache:
            fitted = cache[0]
        else:
            self._writer.remove(f"{layout.EMBEDDINGS}/{self._key}")
        name, stage = layout.embedding_batch(self._key, addition.batch), f"embed {self._spec}"
        fresh = self._staging.folder(name, stage, CELLS, lambda: fitted.embed(new if cache else self._all), reuse=True)
        sizes = self._stored.embedded_bytes if cache else {}
        sizes = sizes | {addition.batch: parquet_size(engine.store, self._writer.staged(name))}
        entry = StoredMeasure(self._key, fitted.rows_per_cell, sizes)
        return fitted, new.with_cells(fresh), old.with_cells(cache[1] if cache else fresh), entry

    def _stage_distances(self, fitted: FittedMeasure, new: GraphSet, old: GraphSet) -> None:
        def rows() -> Data:
            return self._noted(fitted.compare(new, old)).pair_rows(self._spec)

        name = layout.distance_batch(self._addition.batch)
        self._staging.parts(name, self._key, f"compare {self._spec}", DISTANCE_ROWS, rows)
        self._writer.install(name)
        if earlier := self._addition.earlier:
            # A pair is never stored in a batch before either of its graphs came.
            first = 1 if self._start_over else pc.min(self._addition.replaced["batch"]).as_py()
            for batch in range(first or self._addition.batch, self._addition.batch):
                self._drop_outdated_pairs(earlier, layout.distance_batch(batch))

    def _drop_outdated_pairs(self, earlier: Run, name: str) -> None:
        engine, replaced = self._engine, self._addition.replaced["graph"].combine_chunks()
        parts = earlier.parts(name, self._key)

        def still_valid(batches: Batches) -> Batches:
            for batch in batches:
                outdated = pc.or_(pc.is_in(batch["graph_a"], replaced), pc.is_in(batch["graph_b"], replaced))
                yield batch.filter(pc.invert(outdated))

        def rows() -> Data:
            return engine.map(engine.load(parts, DISTANCE_ROWS), still_valid, DISTANCE_ROWS)

        self._writer.remove(*(f"{name}/{part.rpartition('/')[2]}" for part in parts))
        if parts and not self._start_over:
            for part in self._staging.parts(name, self._key, f"rewrite {self._spec}", DISTANCE_ROWS, rows):
                self._writer.install(part)

    def _stage_neighbors(self, fitted: FittedMeasure, new: GraphSet, old: GraphSet, keep: int) -> None:
        engine, addition, spec, every = self._engine, self._addition, self._spec, self._all
        if new.cells is not None:
            every = every.with_cells(new.cells if old.cells is new.cells else engine.union([old.cells, new.cells]))

        def lists() -> Data:
            # The graph that would follow a replaced one in a list was not stored, so all lists are made again.
            if not addition.earlier or self._start_over or addition.replaced.num_rows:
                return self._noted(fitted.compare(every)).neighbor_rows(spec, keep)
            known = engine.load(addition.earlier.parts(layout.NEIGHBORS, self._key), NEIGHBOR_ROWS)
            return self._noted(fitted.compare(new, old)).neighbor_rows(spec, keep, known)

        def sample() -> Data:
            return fitted.compare(every.take(np.flatnonzero(addition.graphs["sampled"].to_numpy()))).pair_rows(spec)

        self._staging.parts(layout.NEIGHBORS, self._key, f"compare {spec}", NEIGHBOR_ROWS, lists)
        self._staging.parts(layout.SAMPLE, self._key, f"sample {spec}", DISTANCE_ROWS, sample)
        for name in (layout.NEIGHBORS, layout.SAMPLE):
            self._writer.remove(name)
            self._writer.install(name)

    def _noted(self, compared: Compared) -> Compared:
        self._engine.progress.shuffle_bytes[f"compare {self._spec}"] = compared.shuffle_bytes
        return compared
