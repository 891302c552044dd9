"""One measure's share of a batch: fit, embed what is not stored, and compare what has not been compared."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from graphdist.distances.cells import CELLS
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import Roster
from graphdist.distances.route import Compared, FittedMeasure
from graphdist.distances.schemas import DISTANCE_ROWS, NEIGHBOR_ROWS
from graphdist.engines.engine import Data, Engine
from graphdist.measures.fitted import decode_state, encode_state
from graphdist.measures.measure import Frame, Measure
from graphdist.runs import layout
from graphdist.runs.manifest import Folders, StoredMeasure
from graphdist.runs.run import Run
from graphdist.workflows.settings import Settings
from graphdist.workflows.stored import stored_cells
from graphdist.workflows.writing.band import Band
from graphdist.workflows.writing.neighbor_batch import NeighborBatch
from graphdist.workflows.writing.staging import Staging


@dataclass(frozen=True)
class Addition:
    """What a batch does to a run, whatever the measure."""

    earlier: Run | None
    frame: Frame
    graphs: pa.Table  # the whole catalogue afterwards
    removed: pa.Table  # the rows that it no longer has
    packed: Data  # of all graphs
    packed_new: Data
    renumbered: bool  # nodes were dropped from the index, so no stored embedding fits it
    band: Band | None
    settings: Settings


class MeasureBatch:
    def __init__(self, staging: Staging, addition: Addition, spec: str, measure: Measure) -> None:
        self._engine: Engine = staging.engine
        self._staging, self._writer, self._addition = staging, staging.writer, addition
        self._spec, self._measure = spec, measure
        self._all = GraphSet(Roster.of(addition.graphs), addition.packed)
        earlier = addition.earlier
        stored = earlier.manifest.measures.get(spec) if earlier else None
        self._stored = stored or StoredMeasure(layout.measure_key(spec))
        self._key = self._stored.key
        grown = earlier is not None and addition.frame.n > earlier.nodes.num_rows
        other_nodes = (grown or addition.renumbered) and not measure.survives_new_nodes
        self._refit = measure.fit_sample > 0 and (stored is None or addition.settings.append.refit)
        causes = {
            "this release computes it differently": stored is not None and stored.outdated,
            "it is fitted anew": self._refit,
            "other nodes change its distances": other_nodes,
            "earlier graphs have other predecessors now": addition.band is not None and addition.band.has_shifted,
        }
        self.starts_over = stored is None or any(causes.values())
        reusable = not (self.starts_over or addition.renumbered)
        self._has_cache = reusable and earlier is not None and earlier.has_embeddings(spec)
        if stored and self.starts_over:
            cause = next(cause for cause in causes if causes[cause])
            self._engine.progress.say(f"{spec}: recomputing all pairs, as {cause}")

    @property
    def recipe(self) -> list[bool]:
        """Give the decisions that this measure's staged files depend on, besides the graphs."""
        return [self._refit, self.starts_over, self._has_cache]

    def stage(self) -> StoredMeasure:
        """Stage everything of this measure, and give its entry for the manifest."""
        is_new = (self._addition.graphs["batch"].to_numpy() == self._staging.batch) | self.starts_over
        new, old = self._all.take(np.flatnonzero(is_new)), self._all.take(np.flatnonzero(~is_new))
        new = new if self.starts_over else replace(new, packed=self._addition.packed_new)
        fitted, entry, compare = self._fitted(), StoredMeasure(self._key), self._addition.settings.compare
        # A band compares a new graph with a few old ones, which are quicker to embed again than to keep.
        if self._measure.worth_storing and not compare.band:
            fitted, new, old, entry = self._embedded(fitted, new, old)
        if compare.neighbors:
            self._stage_neighbors(fitted, new, old, compare.neighbors)
        elif is_new.any():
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

    def _embedded(
        self, fitted: FittedMeasure, new: GraphSet, old: GraphSet
    ) -> tuple[FittedMeasure, GraphSet, GraphSet, StoredMeasure]:
        """Store the embeddings that the run lacks, and give both sets of graphs with theirs."""
        staging, earlier, name = self._staging, self._addition.earlier, layout.embeddings(self._key)
        cache = stored_cells(self._engine, earlier, self._spec, fitted) if earlier and self._has_cache else None
        folders: Folders = {}
        if cache:
            fitted, old = cache[0], old.with_cells(cache[1])
            folders = staging.compact(
                name, f"compact {self._spec}", CELLS, self._stored.embeddings, self._addition.graphs
            )
        else:
            self._writer.remove(name)
        lacking = new if cache else self._all
        if count := len(lacking.roster.numbers):
            rows = partial(fitted.embed, lacking)
            fresh, folder = staging.graph_rows(name, f"embed {self._spec}", CELLS, rows, count, reuse=True)
            new, old, folders = new.with_cells(fresh), old if cache else old.with_cells(fresh), folders | folder
        return fitted, new, old, StoredMeasure(self._key, fitted.rows_per_cell, folders)

    def _stage_distances(self, fitted: FittedMeasure, new: GraphSet, old: GraphSet) -> None:
        def rows() -> Data:
            band = self._addition.band
            return self._noted(fitted.compare(new, old, pairs=band and band.pairs)).pair_rows(self._spec)

        name = layout.distance_batch(self._staging.batch)
        self._staging.parts(name, self._key, f"compare {self._spec}", DISTANCE_ROWS, rows)

    def _stage_neighbors(self, fitted: FittedMeasure, new: GraphSet, old: GraphSet, keep: int) -> None:
        engine, addition, spec, every = self._engine, self._addition, self._spec, self._all
        if cells := list({id(side.cells): side.cells for side in (old, new) if side.cells is not None}.values()):
            every = every.with_cells(engine.union(cells))

        earlier, removed = None if self.starts_over else addition.earlier, addition.removed["graph"].combine_chunks()
        batch = NeighborBatch(fitted, spec, every, new, earlier, removed)

        def lists() -> Data:
            compared, rows = batch.lists(keep)
            self._noted(compared)
            return rows

        sample = partial(batch.sample, addition.graphs["sampled"].to_numpy())
        self._staging.parts(layout.NEIGHBORS, self._key, f"compare {spec}", NEIGHBOR_ROWS, lists)
        self._staging.parts(layout.SAMPLE, self._key, f"sample {spec}", DISTANCE_ROWS, sample)
        self._writer.remove(layout.NEIGHBORS, layout.SAMPLE)

    def _noted(self, compared: Compared) -> Compared:
        self._engine.progress.shuffle_bytes[f"compare {self._spec}"] = compared.shuffle_bytes
        return compared
