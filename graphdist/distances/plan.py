"""Chooses the join: blocks of graphs × blocks of graphs × slabs of cells."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import ceil, inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import PairList, Pairs, Tile
from graphdist.distances.cells import CellLayout
from graphdist.errors import TooLargeError
from graphdist.units import format_size

MAX_BLOCK = 4096
_MAX_LISTED_BLOCK = 16384
BYTES_PER_PAIR = 40  # the totals, a product, and the masks and temporaries of the last step
_PANEL_BYTES = 96 << 20
_BYTES_PER_SPARSE_ENTRY = 64  # while its cell is being compared
# Below this many pairs × bytes, a task is over before a second one would have started.
_WORK_PER_TASK = 2e8
_SHORTEST_TASK_SECONDS, _LONGEST_TASK_SECONDS = 0.02, 60


@dataclass(frozen=True, eq=False)
class Plan:
    """Graphs 0..old-1 are only compared with the later ones, which are compared with each other too if `among_new`."""

    old: int
    new: int
    among_new: bool
    block_size: int
    slabs: int
    listed: PairList | None = None  # if only these pairs are wanted; each has first < second

    @cached_property
    def bounds(self) -> list[int]:
        """Where each block starts, and where the last one ends. No block holds both old and new graphs."""

        def starts(count: int) -> list[int]:
            blocks = ceil(count / self.block_size)
            return [count * block // blocks for block in range(blocks)]

        return [*starts(self.old), *(self.old + start for start in starts(self.new)), self.old + self.new]

    @cached_property
    def tiles(self) -> list[tuple[int, int]]:
        """The pairs of blocks. Those on the diagonal are half the work, so they come last and fill the gaps."""
        blocks, first_new = len(self.bounds) - 1, ceil(self.old / self.block_size)
        if self.listed is not None:
            block_of = self.block_of(np.arange(self.listed.graphs))
            partners = np.split(self.listed.first, self._listed_bounds[1:-1])
            return [(a, b) for b, own in enumerate(partners) for a in np.bincount(block_of[own]).nonzero()[0].tolist()]
        pairs = [(a, b) for b in range(first_new, blocks) for a in range(b + 1 if self.among_new else first_new)]
        return sorted(pairs, key=lambda pair: pair[0] == pair[1])

    @property
    def pairs(self) -> int:
        """How many pairs are compared."""
        if self.listed is not None:
            return len(self.listed.first)
        return self.old * self.new + (self.new * (self.new - 1) // 2 if self.among_new else 0)

    def block_of(self, graphs: NDArray[Any]) -> NDArray[np.intp]:
        return np.searchsorted(self.bounds, graphs, "right") - 1

    def members(self, tile: int) -> tuple[Pairs, NDArray[np.int64]]:
        """Return a tile's pairs, and its graphs in increasing order."""
        if self.listed is not None:
            return self._listed_members(self.listed, *self.tiles[tile])
        first, second = (np.arange(*self.bounds[block : block + 2]) for block in self.tiles[tile])
        if first[0] == second[0]:
            return Tile(len(first)), first
        return Tile(len(first), len(second)), np.concatenate([first, second])

    def routes(self) -> list[list[int]]:
        """List the tasks, numbered tile × slabs + slab, that need each key, numbered block × slabs + slab."""
        tiles_of: list[list[int]] = [[] for _ in self.bounds[1:]]
        for tile, blocks in enumerate(self.tiles):
            for block in set(blocks):
                tiles_of[block].append(tile)
        return [[tile * self.slabs + slab for tile in tiles] for tiles in tiles_of for slab in range(self.slabs)]

    def moved_bytes(self, graph_bytes: float) -> float:
        """Estimate what the join shuffles: each block once for each of its tiles, and any partial sums."""
        sizes = [stop - start for start, stop in pairwise(self.bounds)]
        cells = sum(sizes[block] for blocks in self.tiles for block in set(blocks)) * graph_bytes
        sums = sum(sizes[a] * sizes[b] for a, b in self.tiles) if self.listed is None else self.pairs
        return cells + (8 * self.slabs * sums if self.slabs > 1 else 0)

    @cached_property
    def _listed_bounds(self) -> NDArray[np.intp]:
        """Where the pairs whose second graph is in each block start and end."""
        assert self.listed is not None
        return np.searchsorted(self.listed.second, np.array(self.bounds, np.int32))

    def _listed_members(self, listed: PairList, a: int, b: int) -> tuple[PairList, NDArray[np.int64]]:
        own = slice(*self._listed_bounds[b : b + 2])
        wanted = (listed.first[own] >= self.bounds[a]) & (listed.first[own] < self.bounds[a + 1])
        return without_unpaired(PairList(listed.graphs, listed.first[own][wanted], listed.second[own][wanted]))


def without_unpaired(pairs: PairList) -> tuple[PairList, NDArray[np.int64]]:
    """Renumber the graphs that are in some pair from 0, and return their old numbers too."""
    paired = np.zeros(pairs.graphs, bool)
    paired[pairs.first] = paired[pairs.second] = True
    members, numbers = np.flatnonzero(paired), np.cumsum(paired, dtype=np.int32) - 1
    return PairList(len(members), numbers[pairs.first], numbers[pairs.second]), members


def plan_join(
    cell_layout: CellLayout,
    old: int,
    new: int,
    among_new: bool,
    graph_bytes: float,
    cores: int,
    memory: int,
    listed: PairList | None = None,
    pair_seconds: float = 0.0,
    tasks_per_core: float = 3,
) -> Plan:
    """Choose the plan that moves the fewest bytes while each task fits `memory` and every core has work."""
    row_ranges = len(cell_layout.row_bounds) - 1
    plan = Plan(
        old, new, among_new, min(max(old, new, 1), MAX_BLOCK if listed is None else _MAX_LISTED_BLOCK), 1, listed
    )
    wanted = _wanted_tasks(plan.pairs, graph_bytes, pair_seconds, tasks_per_core * cores if cores > 1 else 1)
    partners = inf if listed is None else plan.pairs / max(new, 1)
    fitting: list[Plan] = []
    while True:
        sizes = [stop - start for start, stop in pairwise(plan.bounds)] or [0]
        largest = sorted(sizes)[-2:] if old == 0 else [max(sizes[: ceil(old / plan.block_size)]), sizes[-1]]
        held = sum(largest) * graph_bytes
        working = _BYTES_PER_SPARSE_ENTRY * sum(largest) * cell_layout.entries / max(row_ranges, 1)
        working = working if cell_layout.sparse else min(_PANEL_BYTES, 2 * held)
        room = memory - min(largest[0], partners) * largest[-1] * BYTES_PER_PAIR - working
        if room > 0 and (needed := ceil(held / room)) <= max(row_ranges, 1):
            slabs = max(1, needed, min(row_ranges, ceil(wanted / max(len(plan.tiles), 1))))
            fitting.append(plan if slabs == 1 else replace(plan, slabs=slabs))
            if len(plan.tiles) * slabs >= wanted and (slabs == 1 or len(fitting) > 3):
                break
        if plan.block_size == 1:
            break
        plan = replace(plan, block_size=min(plan.block_size - 1, ceil(0.8 * plan.block_size)))
    if not fitting:
        raise TooLargeError(f"not even two graphs can be compared in {format_size(memory)} a task; raise --memory")
    busy = [plan for plan in fitting if len(plan.tiles) * plan.slabs >= wanted] or fitting[-1:]
    return min(busy, key=lambda plan: plan.moved_bytes(graph_bytes))


def _wanted_tasks(pairs: int, graph_bytes: float, pair_seconds: float, balanced: float) -> int:
    """Count the tasks that keep all cores busy, with none too short to be worth starting or too long to repeat."""
    worthwhile = max(pairs * (graph_bytes + 1000) / _WORK_PER_TASK, pairs * pair_seconds / _SHORTEST_TASK_SECONDS)
    return min(pairs, ceil(max(min(balanced, worthwhile), pairs * pair_seconds / _LONGEST_TASK_SECONDS)))


def slab_of_cell(cell_layout: CellLayout, slabs: int) -> NDArray[np.int32]:
    """Assign cells to slabs of about equal size. Sparse cells, whose sizes are unknown, are dealt out in turn."""
    if cell_layout.sparse:
        of_range = np.arange(len(cell_layout.row_bounds) - 1) % slabs
    else:
        bounds = cell_layout.value_bounds
        of_range = (bounds[:-1] + bounds[1:]) * slabs // max(2 * bounds[-1], 1)
    return np.repeat(of_range, 2).astype(np.int32)  # a range of rows has a cell for each sign
