"""Choosing the join: blocks of graphs × blocks of graphs × slabs of cells."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np
from numpy.typing import NDArray

from graphdist.compare.tile import Tile
from graphdist.distances.cells import CellLayout
from graphdist.errors import TooLargeError
from graphdist.units import format_size

_MAX_BLOCK = 4096
_BYTES_PER_PAIR = 40  # the totals, a product, and the masks and temporaries of the last step
_PANEL_BYTES = 96 << 20
_BYTES_PER_SPARSE_ENTRY = 64  # while its cell is being compared
_TASKS_PER_CORE = 3
# Below this many pairs × bytes, a task is over before a second one would have started.
_WORK_PER_TASK = 2e8


@dataclass(frozen=True)
class Plan:
    """Graphs 0..old-1 are only compared with the later ones, which are compared with each other too if `among_new`."""

    old: int
    new: int
    among_new: bool
    block_size: int
    slabs: int

    @cached_property
    def bounds(self) -> list[int]:
        """Where each block starts, and where the last one ends. No block holds both old and new graphs."""

        def starts(count: int) -> list[int]:
            blocks = ceil(count / self.block_size)
            return [count * block // blocks for block in range(blocks)]

        return [*starts(self.old), *(self.old + start for start in starts(self.new)), self.old + self.new]

    @cached_property
    def tiles(self) -> list[tuple[int, int]]:
        """Pairs of blocks. Those on the diagonal are half the work, so they come last and fill the gaps."""
        blocks, first_new = len(self.bounds) - 1, ceil(self.old / self.block_size)
        pairs = [(a, b) for b in range(first_new, blocks) for a in range(b + 1 if self.among_new else first_new)]
        return sorted(pairs, key=lambda pair: pair[0] == pair[1])

    def members(self, tile: int) -> tuple[Tile, NDArray[np.int64]]:
        """A tile's shape, and its graphs in increasing order."""
        first, second = (np.arange(*self.bounds[block : block + 2]) for block in self.tiles[tile])
        if first[0] == second[0]:
            return Tile(len(first)), first
        return Tile(len(first), len(second)), np.concatenate([first, second])

    def routes(self) -> list[list[int]]:
        """The tasks, numbered tile × slabs + slab, that need the key block × slabs + slab."""
        tiles_of: list[list[int]] = [[] for _ in self.bounds[1:]]
        for tile, blocks in enumerate(self.tiles):
            for block in set(blocks):
                tiles_of[block].append(tile)
        return [[tile * self.slabs + slab for tile in tiles] for tiles in tiles_of for slab in range(self.slabs)]

    def moved_bytes(self, graph_bytes: float) -> float:
        """What the join shuffles: each block once for each of its tiles, and partial sums if there are slabs."""
        sizes = [stop - start for start, stop in pairwise(self.bounds)]
        cells = sum(sizes[a] + (a != b) * sizes[b] for a, b in self.tiles) * graph_bytes
        return cells + (self.slabs > 1) * self.slabs * 8 * sum(sizes[a] * sizes[b] for a, b in self.tiles)


def plan_join(
    cell_layout: CellLayout, old: int, new: int, among_new: bool, graph_bytes: float, cores: int, memory: int
) -> Plan:
    """The plan that moves the fewest bytes while each task fits `memory` and every core has work."""
    runs = len(cell_layout.row_bounds) - 1
    pairs = old * new + among_new * new * (new - 1) / 2
    wanted = min(_TASKS_PER_CORE * cores if cores > 1 else 1, ceil(pairs * (graph_bytes + 1000) / _WORK_PER_TASK))
    fitting: list[Plan] = []
    block_size = min(max(old, new, 1), _MAX_BLOCK)
    while True:
        plan = Plan(old, new, among_new, block_size, 1)
        sizes = [stop - start for start, stop in pairwise(plan.bounds)] or [0]
        largest = sorted(sizes)[-2:] if old == 0 else [max(sizes[: ceil(old / block_size)]), sizes[-1]]
        held = sum(largest) * graph_bytes
        working = _BYTES_PER_SPARSE_ENTRY * sum(largest) * cell_layout.entries / max(runs, 1)
        working = working if cell_layout.sparse else min(_PANEL_BYTES, 2 * held)
        room = memory - largest[0] * largest[-1] * _BYTES_PER_PAIR - working
        if room > 0 and (needed := ceil(held / room)) <= max(runs, 1):
            slabs = max(1, needed, min(runs, ceil(wanted / max(len(plan.tiles), 1))))
            fitting.append(Plan(old, new, among_new, block_size, slabs))
            if len(plan.tiles) * slabs >= wanted and (slabs == 1 or len(fitting) > 3):
                break
        if block_size == 1:
            break
        block_size = min(block_size - 1, ceil(0.8 * block_size))
    if not fitting:
        raise TooLargeError(f"not even two graphs can be compared in {format_size(memory)} a task; raise --memory")
    busy = [plan for plan in fitting if len(plan.tiles) * plan.slabs >= wanted] or fitting[-1:]
    return min(busy, key=lambda plan: plan.moved_bytes(graph_bytes))


def slab_of_cell(cell_layout: CellLayout, slabs: int) -> NDArray[np.int32]:
    """Slabs of about equal size. Where sparse rows are full is not known, so their cells are dealt out in turn."""
    if cell_layout.sparse:
        of_run = np.arange(len(cell_layout.row_bounds) - 1) % slabs
    else:
        bounds = cell_layout.value_bounds
        of_run = (bounds[:-1] + bounds[1:]) * slabs // max(2 * bounds[-1], 1)
    return np.repeat(of_run, 2).astype(np.int32)  # a run of rows has a cell for each sign
