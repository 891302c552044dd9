"""DeltaCon of a very sparse graph, one connected component at a time, as a list of its non-zero entries.

Eliminating the nodes from the leaves inwards adds no entries to a tree, and few to a component with few cycles. Such a
component of k nodes costs k², not k³. One kernel does the whole graph, because a small graph takes only microseconds.
The kernels use plain loops, which numba compiles several times as fast as array expressions.
"""

from typing import Any

import numpy as np

from graphdist.graphs.graph import Graph
from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.links import listed_links

# A dense inverse does this many of its n³ steps in the time of one step here, and its calls cost this many steps.
_DENSE_ADVANTAGE, _DENSE_OVERHEAD = 8, 500_000


def roots_by_components(graph: Graph, epsilon: float | None, most_error: float) -> Graph | None:
    """Return the non-zero entries of √S − I, or None if a dense inverse is quicker or the result is not accurate."""
    edges = graph.sources.astype(np.uint32), graph.targets.astype(np.uint32), np.array(graph.values)
    keys, values = _entries(graph.active_nodes().astype(np.int64), *edges, graph.directed, epsilon or 0.0, most_error)
    return Graph.from_keys(graph.n, keys, values, directed=graph.directed) if len(keys) else None


@kernel()
def _entries(
    nodes: Any, sources: Any, targets: Any, weights: Any, directed: bool, epsilon: float, most_error: float
) -> Any:
    n, numbers, nothing = len(nodes), np.empty(nodes[-1] + 1, np.uint32), (np.empty(0, np.uint64), np.empty(0))
    for node in range(n):
        numbers[nodes[node]] = node
    for edge in range(len(weights)):
        sources[edge], targets[edge] = numbers[sources[edge]], numbers[targets[edge]]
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
            if affinity != 0:
                keys[count] = nodes[node] << 32 | nodes[other]
                values[count] = np.sqrt(abs(affinity)) - (1.0 if other == node else 0.0)
                count += 1
    return keys[:count].copy(), values[:count].copy()
