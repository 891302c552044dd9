"""The blocked join: cells in, tiles of distances out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import Tile
from graphdist.distances.cells import CellLayout
from graphdist.distances.plan import Plan, plan_join, slab_of_cell
from graphdist.distances.roster import Roster, by_graph
from graphdist.distances.slab import Slab
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.binary import binary_values, sliced_column

# Takes a tile, its graphs as rows of the roster, and their distances; gives the rows to write.
type Sink = Callable[[Tile, NDArray[Any], NDArray[np.float64]], Batches]

_PARTIAL_SUMS = pa.schema([("key", pa.int32()), ("start", pa.int32()), ("sums", pa.binary())])
_SUMS_PER_ROW = 1 << 14


@dataclass(frozen=True)
class Join:
    """A planned comparison of a roster's graphs, of which the first `plan.old` are the old ones."""

    cell_layout: CellLayout
    roster: Roster
    scalars: NDArray[np.float64]
    plan: Plan

    @classmethod
    def planned(
        cls,
        engine: Engine,
        cell_layout: CellLayout,
        roster: Roster,
        scalars: NDArray[np.float64],
        old: int = 0,
        among_new: bool = True,
    ) -> Join:
        new, each = len(roster.numbers) - old, graph_bytes(cell_layout, roster)
        plan = plan_join(cell_layout, old, new, among_new, each, engine.cores, engine.task_memory)
        return cls(cell_layout, roster, scalars, plan)

    @property
    def shuffle_bytes(self) -> int:
        return round(self.plan.moved_bytes(graph_bytes(self.cell_layout, self.roster)))

    def run(self, engine: Engine, cells: Data, sink: Sink, schema: pa.Schema) -> Data:
        cell_layout, scalars, plan = self.cell_layout, self.scalars, self.plan
        if not plan.tiles:
            return engine.from_batches([], schema)
        count = len(self.roster.numbers)
        row_of = by_graph(self.roster.numbers, np.arange(count))
        digests = np.unique(self.roster.digests, return_inverse=True)[1].astype(np.int32)

        def slab_totals(tile_number: int, batches: Batches) -> NDArray[np.float64]:
            tile, members = plan.members(tile_number)
            slab = Slab(cell_layout, tile)
            for batch in batches:
                slab.add_rows(batch, np.searchsorted(members, row_of[batch["graph"].to_numpy()]))
            return slab.totals(digests[members])

        def deliver(tile_number: int, totals: NDArray[np.float64]) -> Batches:
            tile, members = plan.members(tile_number)
            return sink(tile, members, finish(cell_layout, tile, totals, scalars[:, members], digests[members]))

        def whole_tile(tile_number: int, batches: Batches) -> Batches:
            return deliver(tile_number, slab_totals(tile_number, batches))

        def one_slab(task: int, batches: Batches) -> Batches:
            yield _partial_sums(task // plan.slabs, slab_totals(task // plan.slabs, batches))

        def add_slabs(tile_number: int, batches: Batches) -> Batches:
            return deliver(tile_number, _add_partial_sums(plan.members(tile_number)[0], batches))

        block_of = np.searchsorted(plan.bounds, np.arange(count), "right") - 1
        first_keys = by_graph(self.roster.numbers, block_of * plan.slabs)
        routed = engine.assign(cells, "key", {"graph": first_keys, "cell": slab_of_cell(cell_layout, plan.slabs)})
        if plan.slabs == 1:
            return engine.group(routed, len(plan.tiles), whole_tile, schema, plan.routes())
        partial = engine.group(routed, len(plan.tiles) * plan.slabs, one_slab, _PARTIAL_SUMS, plan.routes())
        return engine.group(partial, len(plan.tiles), add_slabs, schema)


def finish(
    cell_layout: CellLayout,
    tile: Tile,
    totals: NDArray[np.float64],
    scalars: NDArray[np.float64],
    digests: NDArray[Any],
) -> NDArray[np.float64]:
    """The measure's last step. Copies are set to exactly 0, whatever rounding made of them."""
    np.maximum(totals, 0, out=totals)
    first, second = scalars[:, tile.first, None], scalars[:, None, tile.second]
    distances = cell_layout.measure.finish(totals, first, second, cell_layout.frame)
    distances[digests[tile.first, None] == digests[tile.second]] = 0
    return distances


def graph_bytes(cell_layout: CellLayout, roster: Roster) -> float:
    if (
        cell_layout.sparse and not cell_layout.measure.worth_storing
    ):  # the edges themselves, which need no values if all are 1
        return cell_layout.graph_bytes - (0 if roster.weighted else 4 * cell_layout.entries)
    return cell_layout.graph_bytes * (2 if roster.signed and not cell_layout.measure.takes_signs else 1)


def _partial_sums(tile_number: int, totals: NDArray[np.float64]) -> pa.RecordBatch:
    starts = np.arange(0, totals.size, _SUMS_PER_ROW, dtype=np.int32)
    sums = sliced_column(totals.reshape(-1), np.append(starts, totals.size))
    return pa.record_batch([np.full(len(starts), tile_number, np.int32), starts, sums], names=_PARTIAL_SUMS.names)


def _add_partial_sums(tile: Tile, batches: Batches) -> NDArray[np.float64]:
    totals = np.zeros(tile.shape)
    for batch in batches:
        for start, sums in zip(batch["start"].to_pylist(), binary_values(batch["sums"]), strict=True):
            totals.reshape(-1)[start : start + _SUMS_PER_ROW] += sums.view(np.float64)
    return totals
