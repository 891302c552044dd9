"""PageSim's kernels: sums over cycle-free paths, and the overlaps of what nodes receive."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.linalg import mirror_lower
from graphdist.numerics.links import Links
from graphdist.numerics.reach import walk_counts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PROBES = 20_000
_TINY = np.finfo(np.float64).tiny
_TILE = 16


def short_paths(step: NDArray[Any], hops: int) -> NDArray[Any]:
    """Sum the products of the steps along all cycle-free paths of at most 1, 2 or 3 steps."""
    np.fill_diagonal(step, 0)
    total = step.copy()
    if hops >= 2:
        two = step @ step
        total += two
    if hops == 3:
        # Of the walks u→a→b→v, those with b = u and those with a = v go; u→v→u→v is both.
        returns = two.diagonal()
        total += np.maximum(two @ step - step * (returns[:, None] + returns - step * step.T), 0)
    np.fill_diagonal(total, 1)
    return total


def count_paths(steps: Links, hops: int, sources: NDArray[Any], enough: float) -> float:
    """Count the walks from these sources, which bound the cycle-free paths. Past `enough`, estimate the paths."""
    walks = walk_counts(steps.sparse(), hops)[sources]
    if walks.sum() <= enough:
        return float(walks.sum())
    random, chances = np.random.default_rng(0), walks / walks.sum()
    chosen = random.choice(len(sources), _PROBES, p=chances)
    found = _probe(steps.starts, steps.ends, sources[chosen], random.random((_PROBES, hops)))
    return float(np.mean(found / chances[chosen]))


def follow_paths(steps: Links, hops: int, sources: NDArray[Any], rank: NDArray[Any], bounds: NDArray[Any]) -> csr_array:
    """Return a row for each source, with what each node receives from it. `bounds` limits each row's entries."""
    from scipy.sparse import csr_array

    room = int(np.minimum(bounds[sources], steps.n).sum())
    return csr_array(_follow(*steps, hops, sources, rank, room), shape=(len(sources), steps.n))


def sparse_overlaps(received: csr_array, sent: csr_array) -> csr_array:
    """Sum min²/max over the sources, between some nodes (the rows of `received`) and all (the columns of `sent`)."""
    overlaps = received @ sent  # for its pattern
    _fill_overlaps(*_parts(received), *_parts(sent), *_parts(overlaps), sent.shape[1])
    return overlaps


def dense_overlaps(received: NDArray[Any]) -> NDArray[Any]:
    """Sum min²/max over the sources for all pairs of nodes, given a row for each source."""
    return mirror_lower(_lower_overlaps(np.ascontiguousarray(received.T)))


def _parts(matrix: csr_array) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    return matrix.indptr, matrix.indices, matrix.data


@kernel(inline="always")
def _overlap(first: float, second: float, reciprocal_of_larger: float) -> float:
    least = min(first, second)
    return least * least * reciprocal_of_larger


@kernel(fastmath=REORDER_SUMS)
def _lower_overlaps(received: Any) -> Any:
    n = len(received)
    # Dividing for each pair would take most of the time.
    overlaps, reciprocals = np.empty((n, n)), 1 / np.maximum(received, _TINY)
    for start in range(0, n, _TILE):
        for node in range(start, n):
            for other in range(start, min(start + _TILE, node + 1)):
                total = 0.0
                for source in range(n):
                    reciprocal = min(reciprocals[node, source], reciprocals[other, source])
                    total += _overlap(received[node, source], received[other, source], reciprocal)
                overlaps[node, other] = total
    return overlaps


@kernel()
def _fill_overlaps(
    starts: Any,
    sources: Any,
    amounts: Any,
    sent_starts: Any,
    sent_to: Any,
    sent: Any,
    out_starts: Any,
    out_nodes: Any,
    out: Any,
    n: int,
) -> None:
    sums = np.zeros(n)
    for row in range(len(starts) - 1):
        sums[out_nodes[out_starts[row] : out_starts[row + 1]]] = 0
        for entry in range(starts[row], starts[row + 1]):
            for gift in range(sent_starts[sources[entry]], sent_starts[sources[entry] + 1]):
                sums[sent_to[gift]] += _overlap(amounts[entry], sent[gift], 1 / max(amounts[entry], sent[gift], _TINY))
        for entry in range(out_starts[row], out_starts[row + 1]):
            out[entry] = sums[out_nodes[entry]]


@kernel()
def _follow(starts: Any, ends: Any, shares: Any, hops: int, sources: Any, rank: Any, room: int) -> tuple[Any, Any, Any]:
    """Run a depth-first search from each source, and return the parts of a CSR matrix."""
    row_starts, nodes, amounts = np.zeros(len(sources) + 1, np.int32), np.empty(room, np.int32), np.empty(room)
    places, on_path = np.full(len(rank), -1, np.int32), np.zeros(len(rank), np.bool_)
    path, next_links, carried = np.empty(hops, np.int64), np.empty(hops, np.uint64), np.empty(hops)
    filled = 0
    for row, source in enumerate(sources):
        nodes[filled], amounts[filled] = source, rank[source]
        filled += 1
        depth, path[0], next_links[0], carried[0], on_path[source] = 0, source, starts[source], rank[source], True
        while depth >= 0:
            link = next_links[depth]
            if link == starts[path[depth] + 1]:
                on_path[path[depth]] = False
                depth -= 1
                continue
            next_links[depth] += np.uint64(1)
            node, amount = ends[link], carried[depth] * shares[link]
            if on_path[node]:
                continue
            if places[node] < row_starts[row]:
                places[node], nodes[filled], amounts[filled] = filled, node, 0
                filled += 1
            amounts[places[node]] += amount
            if depth + 1 < hops:
                depth += 1
                path[depth], next_links[depth], carried[depth], on_path[node] = node, starts[node], amount, True
        row_starts[row + 1] = filled
    return amounts[:filled].copy(), nodes[:filled].copy(), row_starts


@kernel()
def _probe(starts: Any, ends: Any, sources: Any, draws: Any) -> Any:
    """Estimate the size of each search tree as Knuth does: descend at random, and multiply the numbers of choices."""
    sizes, path = np.ones(len(sources)), np.empty(draws.shape[1] + 1, np.int64)
    for probe, source in enumerate(sources):
        path[0], width = source, 1.0
        for depth, draw in enumerate(draws[probe]):
            choices = ends[starts[path[depth]] : starts[path[depth] + 1]]
            if len(choices) == 0:
                break
            width *= len(choices)
            sizes[probe] += width  # a step onto the path costs a look too
            path[depth + 1] = choices[int(draw * len(choices))]
            if (path[: depth + 1] == path[depth + 1]).any():
                break
    return sizes
