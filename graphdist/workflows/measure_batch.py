"""One measure's share of a batch: fit, embed what is not stored, and compare what has not been compared."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.distances.cells import CELLS, CellLayout
from graphdist.distances.embed import embed, fit, gather_scalars
from graphdist.distances.join import Join
from graphdist.distances.neighbors import neighbor_rows
from graphdist.distances.pairs import pair_rows
from graphdist.distances.roster import Roster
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
        self._roster = Roster.of(addition.graphs)
        self._is_new: NDArray[np.bool_] = addition.graphs["batch"].to_numpy() == addition.batch
        earlier = addition.earlier
        self._stored = earlier.manifest.measures[spec] if earlier else StoredMeasure(layout.measure_key(spec))
        self._key = self._stored.key
        self._refit = earlier is None or (addition.refit and measure.fit_sample > 0)
        grown = earlier is not None and addition.frame.n > earlier.nodes.num_rows
        self._start_over = self._refit or (grown and not measure.survives_new_nodes)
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
        cell_layout = CellLayout.of(self._measure, self._fitted_frame(), float(self._roster.edges.mean()))
        cell_layout, cells, entry = self._embedded(cell_layout)
        if self._addition.neighbors:
            self._stage_neighbors(cell_layout, cells, self._addition.neighbors)
        else:
            self._stage_distances(cell_layout, cells)
        self._engine.release(cells)
        return entry

    def _fitted_frame(self) -> Frame:
        addition, writer, name = self._addition, self._writer, layout.fitted_state(self._key)
        if not self._measure.fit_sample:
            return addition.frame
        if self._refit:
            if not writer.store.stat(writer.staged(name)):
                with self._engine.progress.stage(f"fit {self._spec}"):
                    state = fit(self._engine, self._measure, addition.frame, addition.packed, self._roster).state
                writer.put(name, encode_state(state))
            writer.install(name)
        return replace(addition.frame, state=decode_state(writer.store.read(writer.preview().path(name))))

    def _embedded(self, cell_layout: CellLayout) -> tuple[CellLayout, Data, StoredMeasure]:
        engine, addition, roster = self._engine, self._addition, self._roster
        if not self._measure.worth_storing:
            return cell_layout, embed(engine, cell_layout, addition.packed, roster), StoredMeasure(self._key)
        kept, sizes, packed = [], {}, addition.packed
        cached = (
            addition.earlier
            and not self._start_over
            and stored_cells(engine, addition.earlier, self._spec, cell_layout)
        )
        if cached:
            cell_layout, kept, sizes = cached[0], [cached[1]], self._stored.embedded_bytes
            roster, packed = roster.take(np.flatnonzero(self._is_new)), addition.packed_new
        else:
            self._writer.remove(f"{layout.EMBEDDINGS}/{self._key}")
        name, stage = layout.embedding_batch(self._key, addition.batch), f"embed {self._spec}"
        fresh = self._staging.folder(name, stage, CELLS, lambda: embed(engine, cell_layout, packed, roster), reuse=True)
        sizes = sizes | {addition.batch: parquet_size(engine.store, self._writer.staged(name))}
        cells = engine.union([*kept, fresh]) if kept else fresh
        return cell_layout, cells, StoredMeasure(self._key, cell_layout.rows_per_cell, sizes)

    def _stage_distances(self, cell_layout: CellLayout, cells: Data) -> None:
        def rows() -> Data:
            return pair_rows(self._engine, self._join(cell_layout, self._start_over), cells, self._spec)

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

    def _stage_neighbors(self, cell_layout: CellLayout, cells: Data, keep: int) -> None:
        engine, addition, spec = self._engine, self._addition, self._spec
        # What would take a replaced graph's place in a list was not kept.
        everything = self._start_over or addition.replaced.num_rows > 0

        def lists() -> Data:
            known = None
            if addition.earlier and not everything:
                known = engine.load(addition.earlier.parts(layout.NEIGHBORS, self._key), NEIGHBOR_ROWS)
            return neighbor_rows(engine, self._join(cell_layout, everything), cells, spec, keep, known)

        def sample() -> Data:
            rows = np.flatnonzero(addition.graphs["sampled"].to_numpy())
            return pair_rows(engine, self._planned(cell_layout, rows, old=0), cells, spec)

        self._staging.parts(layout.NEIGHBORS, self._key, f"compare {spec}", NEIGHBOR_ROWS, lists)
        self._staging.parts(layout.SAMPLE, self._key, f"sample {spec}", DISTANCE_ROWS, sample)
        for name in (layout.NEIGHBORS, layout.SAMPLE):
            self._writer.remove(name)
            self._writer.install(name)

    def _join(self, cell_layout: CellLayout, everything: bool) -> Join:
        compared = self._is_new | everything
        join = self._planned(cell_layout, np.argsort(compared, kind="stable"), old=int((~compared).sum()))
        self._engine.progress.shuffle_bytes[f"compare {self._spec}"] = join.shuffle_bytes
        return join

    def _planned(self, cell_layout: CellLayout, rows: NDArray[Any], old: int) -> Join:
        return Join.planned(self._engine, cell_layout, self._roster.take(rows), self._scalars[:, rows], old)

    @cached_property
    def _scalars(self) -> NDArray[np.float64]:
        return gather_scalars(self._engine, self._measure, self._addition.frame, self._addition.packed, self._roster)
