"""The region generator of Kyosev, Paun, Moshfeghi and Ntarmos (2020), section V-B, and their three data sets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import TooLargeError, UsageError
from graphdist.graphs.graph import NARROW_NODES, Graph, edge_keys

# Graphs and nodes, as published.
PAPER_SIZES = {"ds1": (400, 20), "ds2": (500, 50), "ds3": (200, 40)}
MOST_EDGES = 50_000_000
MOST_IDS = 2**31 - 1
_EDGES_AT_ONCE = 1 << 17
# Up to this many cells, ranking random numbers for many graphs at once beats a call for each graph.
_FEW_CELLS = 1024


@dataclass(frozen=True)
class Regions:
    """A random undirected graph whose nodes fall into consecutive regions, with exact edge counts.

    Region r has `sizes[r]` nodes and the share `densities[r]` of a clique's edges, rounded. `cross` holds the number
    of edges between each pair of regions, in the order (0, 1), (0, 2), ..., (1, 2), ...
    """

    sizes: Sequence[int]
    densities: Sequence[float]
    cross: Sequence[int]

    def __post_init__(self) -> None:
        regions = len(self.sizes)
        if min(self.sizes, default=0) < 1:
            raise UsageError("every region needs at least one node; ask for more nodes or fewer regions")
        if len(self.densities) != regions or not all(0 <= density <= 1 for density in self.densities):
            raise UsageError(f"{regions} regions need {regions} densities from 0 to 1, not {list(self.densities)}")
        if len(self.cross) != comb(regions, 2):
            raise UsageError(
                f"{regions} regions need {comb(regions, 2)} counts of cross edges, one a pair, not {len(self.cross)}"
            )
        for (first, second), edges in zip(combinations(self.sizes, 2), self.cross, strict=True):
            if not 0 <= edges <= first * second:
                raise UsageError(
                    f"regions of {first} and {second} nodes take 0 to {first * second} cross edges, not {edges}"
                )
        if sum(self.sizes) > MOST_IDS or self.edges > MOST_EDGES:
            raise TooLargeError(
                f"a graph of {sum(self.sizes):,} nodes and {self.edges:,} edges is past the generator's limit of "
                f"{MOST_IDS:,} nodes and {MOST_EDGES:,} edges; ask for fewer nodes or lower densities"
            )

    @property
    def inside(self) -> list[int]:
        """The number of edges within each region."""
        return [round(density * comb(size, 2)) for size, density in zip(self.sizes, self.densities, strict=True)]

    @property
    def edges(self) -> int:
        return sum(self.inside) + sum(self.cross)

    def draw(self, graphs: int, random: np.random.Generator) -> Iterator[Graph]:
        at_once = max(1, _EDGES_AT_ONCE // max(self.edges, _FEW_CELLS // 8))
        for done in range(0, graphs, at_once):
            for keys in self._keys(min(at_once, graphs - done), random):
                yield Graph.from_keys(sum(self.sizes), keys, None, directed=False)

    def _keys(self, graphs: int, random: np.random.Generator) -> NDArray[Any]:
        """Draw a row of sorted edge keys for each graph."""
        regions = list(zip(accumulate(self.sizes, initial=0), self.sizes, strict=False))
        wide = sum(self.sizes) > NARROW_NODES
        blocks = []
        for (start, size), edges in zip(regions, self.inside, strict=True):
            # A clique's edges are each node paired with the nodes up to half-way round a circle.
            steps, first = np.divmod(_distinct_cells(comb(size, 2), edges, graphs, random), size)
            second = (first + steps + 1) % size
            blocks.append(edge_keys(start + np.maximum(first, second), start + np.minimum(first, second), wide))
        for ((low, width), (high, height)), edges in zip(combinations(regions, 2), self.cross, strict=True):
            rows, columns = np.divmod(_distinct_cells(width * height, edges, graphs, random), width)
            blocks.append(edge_keys(high + rows, low + columns, wide))
        return np.sort(np.hstack(blocks), axis=1)


def even_split(total: int, parts: int) -> list[int]:
    return [stop - start for start, stop in pairwise(-(-total * part // parts) for part in range(parts + 1))]


def draw_groups(groups: Mapping[str, Regions], graphs: int, seed: int = 0) -> Iterator[tuple[str, Graph]]:
    """Draw labels and graphs, shared evenly among the groups, one group after another."""
    if not 1 <= graphs <= MOST_IDS:
        raise UsageError(f"cannot generate {graphs:,} graphs; ask for 1 to {MOST_IDS:,}")
    streams = np.random.default_rng(seed).spawn(len(groups))
    shares = zip(groups.items(), even_split(graphs, len(groups)), streams, strict=True)
    return ((label, graph) for (label, regions), count, random in shares for graph in regions.draw(count, random))


def paper_groups(name: str, nodes: int) -> dict[str, Regions]:
    """Return the groups of one of the paper's data sets. Its regions and cross edges grow with the nodes."""
    if name == "ds1":
        return {
            f"core-{core + 1}": Regions(
                even_split(nodes, 4),
                [0.9 if region == core else 0.2 for region in range(4)],
                [nodes // 4 if core in pair else 0 for pair in combinations(range(4), 2)],
            )
            for core in range(4)
        }
    if name == "ds2":
        listed = [0.8, 0.6, 0.4, 0.2, 0.1]
        orders = [listed, [0.6, 0.8, 0.4, 0.2, 0.1], *(listed[-shift:] + listed[:-shift] for shift in (2, 3, 4))]
        return {
            f"order-{number}": Regions(even_split(nodes, 5), densities, [nodes // 10] * 10)
            for number, densities in enumerate(orders, 1)
        }
    halves = even_split(nodes, 2)
    return {"apart": Regions(halves, [0.8, 0.8], [0]), "linked": Regions(halves, [0.8, 0.8], [nodes // 2])}


def paper_set(
    name: str, graphs: int | None = None, nodes: int | None = None, seed: int = 0
) -> Iterator[tuple[str, Graph]]:
    """Draw the labels and graphs of "ds1", "ds2" or "ds3", at the published size unless another is given."""
    if name not in PAPER_SIZES:
        raise UsageError(f"unknown data set {name!r}; choose from {', '.join(PAPER_SIZES)}")
    paper_graphs, paper_nodes = PAPER_SIZES[name]
    groups = paper_groups(name, paper_nodes if nodes is None else nodes)
    return draw_groups(groups, paper_graphs if graphs is None else graphs, seed)


def _distinct_cells(cells: int, chosen: int, graphs: int, random: np.random.Generator) -> NDArray[Any]:
    """Draw a row of distinct numbers below `cells` for each graph."""
    if chosen == 0:
        return np.empty((graphs, 0), np.int64)
    if cells <= _FEW_CELLS:
        return np.argsort(random.random((graphs, cells)), axis=1)[:, :chosen]
    drawn = [random.choice(cells, chosen, replace=False, shuffle=False) for _ in range(graphs)]
    return np.array(drawn, np.int32 if cells <= MOST_IDS else np.int64)
