"""The blocked join, which turns cells into tiles of distances."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.compare.tile import Pairs, Tile
from graphdist.distances.cells import CellLayout
from graphdist.distances.pair_slab import PairSlab
from graphdist.distances.plan import Plan, slab_of_cell
from graphdist.distances.roster import Roster
from graphdist.distances.slab import Slab, is_small_work, new_slab
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.engines.lookup import lookup_table
from graphdist.graphs.binary import binary_values, sliced_column

# Takes some pairs, their graphs as rows of the roster, and their distances; gives the rows to write.
type Sink = Callable[[Pairs, NDArray[Any], NDArray[np.float64]], Batches]

_PARTIAL_SUMS = pa.schema([("key", pa.int32()), ("start", pa.int32()), ("sums", pa.binary())])
_SUMS_PER_ROW = 1 << 14


@dataclass(frozen=True)
class Join:
    """A planned comparison of a roster's graphs, of which the first `plan.old` are the old ones."""

    cell_layout: CellLayout
    roster: Roster
    scalars: NDArray[np.float64]
    plan: Plan

    @property
    def shuffle_bytes(self) -> int:
        return round(self.plan.moved_bytes(graph_bytes(self.cell_layout, self.roster)))

    @cached_property
    def digest_codes(self) -> NDArray[np.int32]:
        """A number for each graph, which copies share."""
        return np.unique(self.roster.digests, return_inverse=True)[1].astype(np.int32)

    def run(self, engine: Engine, cells: Data, sink: Sink, schema: pa.Schema, nearest: int = 0) -> Data:
        """Give the sink the distances of each tile. With `nearest`, it needs only so many of each graph's smallest."""
        layout, plan, digests = self.cell_layout, self.plan, self.digest_codes
        if not plan.tiles:
            return engine.from_batches([], schema)
        small = is_small_work(layout, len(digests), plan.pairs)

        def whole_tile(tile_number: int, batches: Batches) -> Batches:
            pairs, members = plan.members(tile_number)
            slab, scalars = self._filled_slab(members, batches), self.scalars[:, members]
            found = None
            # Totals rank the pairs as distances do only if the last step is the same for all.
            if nearest and isinstance(slab, Slab) and isinstance(pairs, Tile) and (scalars == scalars[:, :1]).all():
                found = slab.nearest_totals(pairs, nearest)
            pairs, totals = found or (pairs, slab.totals(pairs, digests[members], small))
            return self.deliver(sink, pairs, members, totals)

        def one_slab(task: int, batches: Batches) -> Batches:
            pairs, members = plan.members(task // plan.slabs)
            totals = self._filled_slab(members, batches).totals(pairs, digests[members], small)
            yield _partial_sums(task // plan.slabs, totals)

        def add_slabs(tile_number: int, batches: Batches) -> Batches:
            pairs, members = plan.members(tile_number)
            return self.deliver(sink, pairs, members, _add_partial_sums(pairs, batches))

        routed = engine.assign(cells, "key", self._routing())
        if plan.slabs == 1:
            return engine.group(routed, len(plan.tiles), whole_tile, schema, plan.routes())
        partial = engine.group(routed, len(plan.tiles) * plan.slabs, one_slab, _PARTIAL_SUMS, plan.routes())
        return engine.group(partial, len(plan.tiles), add_slabs, schema)

    def deliver(self, sink: Sink, pairs: Pairs, members: NDArray[Any], totals: NDArray[np.float64]) -> Batches:
        """Turn a tile's totals into distances, and give those to the sink."""
        distances = finish(self.cell_layout, pairs, totals, self.scalars[:, members], self.digest_codes[members])
        return sink(pairs, members, distances)

    def _routing(self) -> dict[str, NDArray[np.int32]]:
        """Make the tables whose sum is a row's key: block × slabs + slab."""
        numbers, plan = self.roster.numbers, self.plan
        first_keys = lookup_table(numbers, plan.block_of(np.arange(len(numbers))) * plan.slabs)
        return {"graph": first_keys, "cell": slab_of_cell(self.cell_layout, plan.slabs)}

    def _slots(self, members: NDArray[Any]) -> NDArray[np.int32]:
        """Make a table from a graph's number to its number within a tile, which is negative for other graphs."""
        return lookup_table(self.roster.numbers[members], np.arange(len(members)))

    def _filled_slab(self, members: NDArray[Any], batches: Batches) -> Slab | PairSlab:
        slab, slots = new_slab(self.cell_layout, len(members)), self._slots(members)
        for batch in batches:
            slab.add_rows(batch, slots.take(batch["graph"].to_numpy(), mode="clip"))
        return slab


def finish(
    layout: CellLayout, pairs: Pairs, totals: NDArray[np.float64], scalars: NDArray[np.float64], digests: NDArray[Any]
) -> NDArray[np.float64]:
    """Apply the measure's last step. Copies are set to exactly 0, whatever rounding made of them."""
    np.maximum(totals, 0, out=totals)
    distances = layout.measure.finish(totals, *pairs.sides(scalars), layout.frame)
    first, second = pairs.sides(digests)
    distances[first == second] = 0
    return distances


def graph_bytes(layout: CellLayout, roster: Roster) -> float:
    """Estimate the size of all cells of a typical graph."""
    if layout.form.sparse and not layout.measure.worth_storing and not roster.weighted:
        # These are the edges themselves, which need no values if all are 1.
        return layout.graph_bytes - 4 * layout.entries if layout.sparse else layout.graph_bytes
    return layout.graph_bytes * (2 if roster.signed and not layout.measure.takes_signs else 1)


def _partial_sums(tile_number: int, totals: NDArray[np.float64]) -> pa.RecordBatch:
    starts = np.arange(0, totals.size, _SUMS_PER_ROW, dtype=np.int32)
    sums = sliced_column(totals.reshape(-1), np.append(starts, totals.size))
    return pa.record_batch([np.full(len(starts), tile_number, np.int32), starts, sums], names=_PARTIAL_SUMS.names)


def _add_partial_sums(pairs: Pairs, batches: Batches) -> NDArray[np.float64]:
    totals = np.zeros(pairs.shape)
    for batch in batches:
        for start, sums in zip(batch["start"].to_pylist(), binary_values(batch["sums"]), strict=True):
            totals.reshape(-1)[start : start + _SUMS_PER_ROW] += sums.view(np.float64)
    return totals
