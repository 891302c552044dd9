"""The join of a few new graphs with many old ones, whose cells stream past and are never held or shuffled.

Every task gets the new graphs' cells. A task may see only some cells of an old graph, and a cell of zeros is never
sent. So each pair starts at the new graph's distance from the empty graph, and each old cell corrects its own share.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import Tile
from graphdist.distances.cells import CellLayout
from graphdist.distances.join import Join, Sink, graph_bytes
from graphdist.distances.pair_slab import PairSlab
from graphdist.distances.plan import BYTES_PER_PAIR, MAX_BLOCK, Plan
from graphdist.distances.roster import Roster, renumbered
from graphdist.distances.slab import Slab, new_slab
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.graphs.binary import binary_column, binary_values
from graphdist.measures.pair_measure import PairMeasure

_CORRECTIONS = pa.schema([("key", pa.int32()), ("graphs", pa.binary()), ("sums", pa.binary())])
_CHUNK_BYTES = 32 << 20
_MOST_NEW_BYTES = 512 << 20  # they pass through the driver


def streamed_plan(engine: Engine, layout: CellLayout, roster: Roster, old: int, among_new: bool) -> Plan | None:
    """Plan a streamed join, or return None if the old graphs are few or the new ones do not fit in every task."""
    new, each = len(roster.numbers) - old, graph_bytes(layout, roster)
    block_size = min(MAX_BLOCK, int(engine.task_memory / 2 / (BYTES_PER_PAIR * max(new, 1))))
    fits = 0 < new <= block_size and new * each <= min(_MOST_NEW_BYTES, engine.task_memory / 6)
    pays = old >= 4 * new and old * each > _CHUNK_BYTES
    return Plan(old, new, among_new, block_size, 1) if fits and pays else None


@dataclass(frozen=True)
class StreamedJoin(Join):
    """A join whose `run` takes the cells of the old graphs alone."""

    new_cells: Data

    @property
    def shuffle_bytes(self) -> int:
        return 8 * self.plan.old * self.plan.new

    def run(self, engine: Engine, cells: Data, sink: Sink, schema: pa.Schema, nearest: int = 0) -> Data:
        # The tasks' functions are pickled, so they must not refer to `new_cells`.
        join = Join(self.cell_layout, self.roster, self.scalars, self.plan)
        layout, numbers, old, new = join.cell_layout, join.roster.numbers, join.plan.old, join.plan.new
        row_of, digests = lookup_table(numbers[:old], np.arange(old)), join.digest_codes
        new_rows = dict(_by_cell(engine.collect(renumbered(engine, self.new_cells, numbers[old:], np.arange(new)))))
        chunk_bytes = min(max(_CHUNK_BYTES, new * graph_bytes(layout, join.roster)), engine.task_memory / 6)

        def slab_with_new(cells: list[int], after: int) -> Slab | PairSlab:
            slab = new_slab(layout, after + new)
            for batch in (new_rows[cell] for cell in cells if cell in new_rows):
                slab.add_rows(batch, after + batch["graph"].to_numpy())
            return slab

        lacked = new_rows if _may_lack_cells(layout, join.roster) else {}
        from_empty = {cell: slab_with_new([cell], 1).totals(Tile(1, new), np.arange(1 + new))[0] for cell in lacked}

        def corrections(batches: Batches) -> Batches:
            for chunk in _chunks(batches, row_of, chunk_bytes, most_rows=join.plan.block_size):
                graphs = np.unique(row_of[chunk["graph"].to_numpy()])
                sums = np.zeros((len(graphs), new))
                for cell, batch in _by_cell(chunk):
                    rows = row_of[batch["graph"].to_numpy()]
                    slab = slab_with_new([cell], len(rows))
                    slab.add_rows(batch, np.arange(len(rows)))
                    totals = slab.totals(Tile(len(rows), new), np.r_[digests[rows], digests[old:]])
                    sums[np.searchsorted(graphs, rows)] += totals - from_empty.get(cell, 0)
                blocks = join.plan.block_of(graphs)
                for block in np.unique(blocks).tolist():
                    contents = (binary_column([column[blocks == block]]) for column in (graphs, sums))
                    yield pa.record_batch([pa.array([block], pa.int32()), *contents], names=_CORRECTIONS.names)

        def add_up(tile_number: int, batches: Batches) -> Batches:
            tile, members = join.plan.members(tile_number)
            if members[0] == old:
                return join.deliver(sink, tile, members, slab_with_new(list(new_rows), 0).totals(tile, digests[old:]))
            totals = np.zeros(tile.shape) + sum(from_empty.values())
            for batch in batches:
                for graphs, sums in zip(binary_values(batch["graphs"]), binary_values(batch["sums"]), strict=True):
                    totals[graphs.view(np.int32) - members[0]] += sums.view(np.float64).reshape(-1, new)
            return join.deliver(sink, tile, members, totals)

        # The new graphs are one block, so each old block's tile has that block's number.
        return engine.group(engine.map(cells, corrections, _CORRECTIONS), len(join.plan.tiles), add_up, schema)


def _may_lack_cells(layout: CellLayout, roster: Roster) -> bool:
    """A user's pair function may be undefined for an empty graph, so it is shown none that the collection lacks."""
    measure = layout.measure
    return not isinstance(measure, PairMeasure) or not roster.edges.all() or (roster.signed and not measure.takes_signs)


def _chunks(batches: Batches, row_of: NDArray[Any], size: float, most_rows: int) -> Iterator[pa.Table]:
    """Gather the rows of the wanted graphs into tables of about this size."""
    pending: list[pa.RecordBatch] = []
    pending_bytes = pending_rows = 0
    for whole in batches:
        wanted = row_of.take(whole["graph"].to_numpy(), mode="clip") >= 0
        for batch in pa.table(whole if wanted.all() else whole.filter(wanted)).to_batches(most_rows):
            if pending and (pending_bytes >= size or pending_rows + batch.num_rows > most_rows):
                yield pa.Table.from_batches(pending)
                pending, pending_bytes, pending_rows = [], 0, 0
            pending.append(batch)
            pending_bytes, pending_rows = pending_bytes + batch.nbytes, pending_rows + batch.num_rows
    if pending_rows:
        yield pa.Table.from_batches(pending)


def _by_cell(rows: pa.Table) -> Iterator[tuple[int, pa.RecordBatch]]:
    cells = rows["cell"].to_numpy()
    for cell in np.unique(cells).tolist():
        yield cell, rows.filter(cells == cell).combine_chunks().to_batches()[0]
