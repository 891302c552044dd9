"""The join for full matrices under an adjacency measure: each tile gets packed graphs and reads their own cells.

Cutting such graphs into cells would copy them all, which takes about as long as comparing them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.distances.cells import CellLayout
from graphdist.distances.flatten import flat_embeddings
from graphdist.distances.join import Join
from graphdist.distances.plan import Plan, plan_join
from graphdist.distances.roster import Roster
from graphdist.distances.slab import Slab
from graphdist.engines.engine import Batches, Engine
from graphdist.graphs.graph import Graph

# A graph is read again for each of its tiles. With smaller blocks that costs more than one copy, cut into slabs.
_SMALLEST_BLOCK = 200


def in_place_plan(engine: Engine, layout: CellLayout, roster: Roster) -> Plan | None:
    """Plan all pairs with no slabs, or return None if the graphs are not full matrices or the blocks are too small."""
    count = len(roster.numbers)
    fits = 8 * _SMALLEST_BLOCK * layout.graph_bytes <= engine.task_memory
    if not (layout.is_in_place and roster.weighted and fits and count >= 2 * _SMALLEST_BLOCK):
        return None
    uncut = replace(layout, rows_per_cell=layout.rows)
    # Tiles take predictable times, so few tasks are enough to keep the cores busy.
    plan = plan_join(uncut, 0, count, True, layout.graph_bytes, engine.cores, engine.task_memory, tasks_per_core=1.5)
    return plan if plan.bounds[1] >= _SMALLEST_BLOCK else None


@dataclass(frozen=True)
class InPlaceJoin(Join):
    """A join whose `run` takes packed graphs in place of cells."""

    read: Callable[[Batches], Iterator[tuple[int, Graph]]]

    def _routing(self) -> dict[str, NDArray[np.int32]]:
        return {"graph": super()._routing()["graph"]}

    def _filled_slab(self, members: NDArray[Any], batches: Batches) -> Slab:
        slab, slots = Slab(self.cell_layout, len(members)), self._slots(members)
        graphs = ((int(slots[number]), graph) for number, graph in self.read(batches))
        slab.add_embeddings(
            flat_embeddings(self.cell_layout, graphs, lambda slot: self.roster.ids[members[slot]].as_py())
        )
        return slab
