"""DeltaCon of a very sparse graph, one connected component at a time, as a list of its non-zero entries.

Eliminating the nodes from the leaves inwards adds no entries to a tree, and few to a component with few cycles. Such a
component of k nodes costs k², not k³. The kernels use plain loops, which numba compiles several times as fast as array
expressions.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from graphdist.graphs.graph import NARROW_NODES, Graph, edge_keys, key_ends
from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.links import listed_links

# A dense inverse does this many of its n³ steps in the time of one step here, and its calls cost this many steps.
_DENSE_ADVANTAGE, _DENSE_OVERHEAD = 8, 500_000
# A graph of e edges has about e² entries at most, so this bounds the memory of one call.
_ENTRIES_PER_CALL = 1 << 21


def roots_by_components(graphs: Sequence[Graph], epsilon: float | None, most_error: float) -> Iterator[Graph | None]:
    """Yield the non-zero entries of √S − I for each graph, or None if a dense inverse is quicker or more accurate."""
    n, directed = graphs[0].n, graphs[0].directed
    # Threads that call once for each small graph spend more on the GIL than on arithmetic.
    most_entries = np.cumsum([graph.edges**2 for graph in graphs], dtype=np.int64)
    for batch in np.split(np.arange(len(graphs)), np.flatnonzero(np.diff(most_entries // _ENTRIES_PER_CALL)) + 1):
        some = graphs[batch[0] : batch[-1] + 1]
        sources = np.concatenate([graph.sources for graph in some], dtype=np.uint32)
        targets = np.concatenate([graph.targets for graph in some], dtype=np.uint32)
        edges = sources, targets, np.concatenate([graph.values for graph in some])
        bounds = np.cumsum([0, *(graph.edges for graph in some)])
        keys, values, bounds = _entries_of_each(n, bounds, *edges, directed, epsilon or 0.0, most_error)
        keys = keys if n > NARROW_NODES else edge_keys(*key_ends(keys), wide=False)
        for start, stop in pairwise(bounds.tolist()):
            yield Graph(n, directed, keys[start:stop], values[start:stop]) if stop > start else None


@kernel()
def _entries_of_each(
    n: int, bounds: Any, sources: Any, targets: Any, weights: Any, directed: bool, epsilon: float, most_error: float
) -> Any:
    """Return the keys and values of graphs whose edges follow one another, and where each graph's entries start."""
    numbers, found, starts = np.zeros(n, np.uint32), [], np.zeros(len(bounds), np.int64)
    for graph in range(len(bounds) - 1):
        own = slice(bounds[graph], bounds[graph + 1])
        nodes = _renumber(sources[own], targets[own], numbers)
        found.append(_entries(nodes, sources[own], targets[own], weights[own], directed, epsilon, most_error))
        starts[graph + 1] = starts[graph] + len(found[graph][0])
    keys, values = np.empty(starts[-1], np.uint64), np.empty(starts[-1])
    for graph, (own_keys, own_values) in enumerate(found):
        for entry in range(len(own_keys)):
            keys[starts[graph] + entry], values[starts[graph] + entry] = own_keys[entry], own_values[entry]
    return keys, values, starts


@kernel()
def _renumber(sources: Any, targets: Any, numbers: Any) -> Any:
    """Number the nodes that have an edge from 0, in place, and return them. `numbers` is all 0, before and after."""
    nodes, count = np.empty(2 * len(sources), np.int64), 0
    for edge in range(len(sources)):
        for node in (sources[edge], targets[edge]):
            if not numbers[node]:
                nodes[count], numbers[node] = node, 1
                count += 1
    nodes = np.sort(nodes[:count])
    for number in range(count):
        numbers[nodes[number]] = number
    for edge in range(len(sources)):
        sources[edge], targets[edge] = numbers[sources[edge]], numbers[targets[edge]]
    for node in nodes:
        numbers[node] = 0
    return nodes


@kernel()
def _entries(
    nodes: Any, sources: Any, targets: Any, weights: Any, directed: bool, epsilon: float, most_error: float
) -> Any:
    """Return the keys and values of one renumbered graph, or none if it needs the dense inverse."""
    n, nothing = len(nodes), (np.empty(0, np.uint64), np.empty(0))
    starts, ends, _ = listed_links(n, sources, targets, weights, True)
    order, bounds, component_of, work = _components(starts, ends)
    if work > float(n) * n * n / _DENSE_ADVANTAGE + _DENSE_OVERHEAD:
        return nothing
    place, row_starts, cells = _layout(order, bounds)
    blocks, inverses, strengths = np.zeros(cells), np.zeros(cells), np.zeros(n)
    for edge in range(len(weights)):
        source, target = sources[edge], targets[edge]
        blocks[row_starts[source] + place[target]] = weights[edge]
        strengths[source] += weights[edge]
        if not directed and source != target:
            blocks[row_starts[target] + place[source]] = weights[edge]
            strengths[target] += weights[edge]
    epsilon, row_sums = epsilon or 1 / (1 + max(strengths)), np.empty(n)
    for cell in range(cells):
        blocks[cell] *= -epsilon
    for position, node in enumerate(order):
        blocks[row_starts[node] + place[node]] += 1 + epsilon * (epsilon * strengths[node])
        row_sums[position] = 1 - epsilon * (1 - epsilon) * strengths[node]
        if row_sums[position] <= 0:
            return nothing
    for component in range(len(bounds) - 1):
        first, size = bounds[component], bounds[component + 1] - bounds[component]
        start = row_starts[order[first]]
        _invert(blocks[start:], inverses[start:], size)
        if not _maps_to_ones(inverses[start:], row_sums[first : first + size], most_error):
            return nothing
    return _listed_roots(nodes, directed, inverses, row_starts, place, component_of, bounds)


@kernel()
def _components(starts: Any, ends: Any) -> Any:
    """Search breadth first. Return the nodes by component, the components' bounds and numbers, and the work ahead."""
    n = len(starts) - 1
    order, bounds, component_of = np.empty(n, np.int64), np.zeros(n + 1, np.int64), np.full(n, -1)
    count, found, work = 0, 0, 0.0
    for root in range(n):
        if component_of[root] >= 0:
            continue
        first = visited = found
        order[found], component_of[root], links = root, count, 0
        found += 1
        while visited < found:
            for link in range(starts[order[visited]], starts[order[visited] + 1]):
                links += 1
                if component_of[ends[link]] < 0:
                    order[found], component_of[ends[link]] = ends[link], count
                    found += 1
            visited += 1
        count, size = count + 1, found - first
        bounds[count] = found
        # The nodes that were found last are eliminated first.
        for step in range(size // 2):
            order[first + step], order[found - 1 - step] = order[found - 1 - step], order[first + step]
        # A row of the factors has an entry for its parent, and at most two for each edge that closes a cycle.
        work += float(size) * size * min(size, 4 + links - 2 * (size - 1))
    return order, bounds[: count + 1], component_of, work


@kernel()
def _layout(order: Any, bounds: Any) -> Any:
    """Give each component a square block of one flat array. Return each node's column and row start, and the length."""
    place, row_starts, cells = np.empty(len(order), np.int64), np.empty(len(order), np.int64), 0
    for component in range(len(bounds) - 1):
        for position in range(bounds[component], bounds[component + 1]):
            place[order[position]], row_starts[order[position]] = position - bounds[component], cells
            cells += bounds[component + 1] - bounds[component]
    return place, row_starts, cells


@kernel(fastmath=REORDER_SUMS)
def _invert(matrix: Any, inverse: Any, size: int) -> None:
    """Invert a flat matrix by Gaussian elimination that skips zeros. A dominant diagonal needs no pivoting."""
    for row in range(size):
        at = row * size
        inverse[at + row] = 1
        for pivot in range(row):
            if matrix[at + pivot] != 0:
                factor = matrix[at + pivot] / matrix[pivot * size + pivot]
                _subtract(matrix, at + pivot + 1, factor, pivot * size + pivot + 1, size - pivot - 1)
                _subtract(inverse, at, factor, pivot * size, pivot + 1)
    for row in range(size - 1, -1, -1):
        at = row * size
        for later in range(row + 1, size):
            if matrix[at + later] != 0:
                _subtract(inverse, at, matrix[at + later], later * size, size)
        scale = 1 / matrix[at + row]
        for cell in range(np.uint64(at), np.uint64(at + size)):
            inverse[cell] *= scale


@kernel(fastmath=REORDER_SUMS)
def _subtract(cells: Any, target: int, factor: float, source: int, count: int) -> None:
    for step in range(count):
        cells[np.uint64(target + step)] -= factor * cells[np.uint64(source + step)]


@kernel(fastmath=REORDER_SUMS)
def _maps_to_ones(inverse: Any, row_sums: Any, most_error: float) -> bool:
    for row in range(len(row_sums)):
        total = 0.0
        for column in range(len(row_sums)):
            total += inverse[np.uint64(row * len(row_sums) + column)] * row_sums[column]
        if not abs(total - 1) <= most_error:
            return False
    return True


@kernel()
def _listed_roots(
    nodes: Any, directed: bool, inverses: Any, row_starts: Any, place: Any, component_of: Any, bounds: Any
) -> Any:
    """List the non-zero entries of √inverse − I by row and column; of an undirected graph, the lower triangle."""
    members, free = np.empty(len(nodes), np.int64), bounds.copy()
    for node in range(len(nodes)):
        members[free[component_of[node]]] = node
        free[component_of[node]] += 1
    keys, values, count = np.empty(len(inverses), np.uint64), np.empty(len(inverses)), 0
    for node in range(len(nodes)):
        for member in range(bounds[component_of[node]], bounds[component_of[node] + 1]):
            other = members[member]
            if other > node and not directed:
                break
            affinity = inverses[row_starts[node] + place[other]]
            if affinity != (1.0 if other == node else 0.0):
                keys[count] = nodes[node] << 32 | nodes[other]
                values[count] = np.sqrt(abs(affinity)) - (1.0 if other == node else 0.0)
                count += 1
    return keys[:count].copy(), values[:count].copy()
