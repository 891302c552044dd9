"""One term of GSim, RᵀCR, as a dense matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.measures.gsim.factor import inverse_of_term
from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.linalg import invert_dominant, invert_positive_definite, mirror_lower
from graphdist.numerics.links import Links

# BLAS does this many multiplications in the time that a sparse product takes for one.
_DENSE_ADVANTAGE = 25
_FEWEST_NODES_FOR_FLOAT32 = 256
_CHECKED_ROWS = 16
# Each graph of a pair may use half of the error that a distance is allowed, as a share of the graph's size.
_MOST_ERROR = 0.5e-6
# Keeps the entries of far-apart nodes above float32's subnormal range, where many processors crawl.
_FLOOR = 1e-15


def by_reach(walk: Links, centrality: NDArray[Any], alpha: float, hops: int | None) -> NDArray[Any]:
    """Compute the term by forming R, which works for any graph and parameters."""
    step = alpha * walk.dense()
    if hops is None:
        reach = invert_dominant(_plus_identity(np.negative(step, out=step)))
    else:
        factor = alpha * walk.sparse() if _DENSE_ADVANTAGE * len(walk.ends) < walk.n**2 else step
        reach = _plus_identity(step.copy())
        for _ in range(hops - 1):
            reach = _plus_identity(factor @ reach)
    reach *= np.sqrt(centrality)[:, None]
    return reach.T @ reach


def by_substitution(walk: Links, centrality: NDArray[Any], alpha: float) -> NDArray[Any] | None:
    """Compute the term of a sparse acyclic graph in time n·edges, or return None for any other graph."""
    if _DENSE_ADVANTAGE * len(walk.ends) > walk.n**2 or len(order := _links_forward(walk.starts, walk.ends)) < walk.n:
        return None
    return _substituted(*walk, order, alpha, centrality, np.zeros((walk.n, walk.n)))


def by_one_inverse(walk: Links, centrality: NDArray[Any], alpha: float, for_cosine: bool) -> NDArray[Any]:
    """Invert (I − αW)·C⁻¹·(I − αW)ᵀ, which is symmetric even for a directed graph: a third of `by_reach`'s work."""
    in_degrees = _in_degrees(walk.ends, walk.n)
    if _DENSE_ADVANTAGE * (in_degrees @ in_degrees) > walk.n**3:
        return invert_positive_definite(inverse_of_term(walk.dense(), centrality, alpha))

    def inverted(dtype: type, floor: float) -> NDArray[Any]:
        lower = _sparse_product(*walk, in_degrees, alpha, centrality, floor, np.empty((walk.n, walk.n), dtype))
        return invert_positive_definite(mirror_lower(lower))

    if for_cosine and walk.n >= _FEWEST_NODES_FOR_FLOAT32:
        rounded = inverted(np.float32, _FLOOR / centrality.mean())
        if _has_accurate_directions(rounded, walk, centrality, alpha):
            return rounded
    return inverted(np.float64, 0.0)


def _has_accurate_directions(similarity: NDArray[Any], walk: Links, centrality: NDArray[Any], alpha: float) -> bool:
    """Measure the error of some unit rows, from their residuals in float64.

    Rounding errors cancel in most graphs, but add up where many nodes are alike, as around a hub.
    """
    by_rank = np.argsort(centrality, kind="stable")
    by_rank = by_rank[centrality[by_rank] > centrality.min()]  # an isolated node has nothing to get wrong
    if not len(by_rank):
        return False
    nodes = by_rank[np.linspace(0, len(by_rank) - 1, _CHECKED_ROWS).astype(int)]
    columns, own = similarity[nodes].T.astype(np.float64, order="C"), (nodes, np.arange(len(nodes)))
    residuals = _times_inverse(*walk, alpha, centrality, columns)
    residuals[own] -= 1
    norms = np.linalg.norm(columns, axis=0)
    errors, units = similarity @ residuals.astype(np.float32) / norms, columns / norms
    errors -= units * (units * errors).sum(axis=0)
    units[own] -= 1
    return bool(np.linalg.norm(errors) <= _MOST_ERROR * np.linalg.norm(units))


def _plus_identity(matrix: NDArray[Any]) -> NDArray[Any]:
    matrix.flat[:: len(matrix) + 1] += 1
    return matrix


@kernel()
def _in_degrees(ends: Any, n: int) -> Any:
    counts = np.zeros(n, np.int64)
    for end in ends:
        counts[end] += 1
    return counts


@kernel()
def _links_forward(starts: Any, ends: Any) -> Any:
    """Sort the nodes topologically. Nodes on or after a cycle are left out."""
    waiting = _in_degrees(ends, len(starts) - 1)
    order = list(np.flatnonzero(waiting == 0))
    done = 0
    while done < len(order):
        for end in ends[starts[order[done]] : starts[order[done] + 1]]:
            waiting[end] -= 1
            if not waiting[end]:
                order.append(np.int64(end))
        done += 1
    return np.array(order)


@kernel(fastmath=REORDER_SUMS)
def _substituted(starts: Any, ends: Any, shares: Any, order: Any, alpha: float, centrality: Any, out: Any) -> Any:
    """Solve R = I + αW·R from the last node back, then S = C·R + αWᵀ·S from the first node on."""
    for node in order[::-1]:
        out[node, node] = 1
        for link in range(starts[node], starts[node + 1]):
            _add_row(out[node], alpha * shares[link], out[ends[link]])
    for node in order:
        out[node] *= centrality[node]
    for node in order:
        for link in range(starts[node], starts[node + 1]):
            _add_row(out[ends[link]], alpha * shares[link], out[node])
    return out


@kernel(fastmath=REORDER_SUMS)
def _add_row(total: Any, factor: float, row: Any) -> None:
    for column in range(len(total)):
        total[column] += factor * row[column]


@kernel()
def _sparse_product(
    starts: Any, ends: Any, shares: Any, in_degrees: Any, alpha: float, centrality: Any, floor: float, out: Any
) -> Any:
    """Compute the lower triangle of B·C⁻¹·Bᵀ, where B = I − αW.

    B's columns are filled row by row, so each ends at the diagonal when it is read.
    """
    one = np.uint64(1)
    tops = (np.cumsum(in_degrees + 1) - in_degrees - 1).astype(np.uint64)
    bottoms, total = tops.copy(), len(ends) + len(out)
    rows, values, sums = np.empty(total, np.uint32), np.empty(total), np.zeros(len(out))
    for row in range(len(out)):
        last = starts[row + 1]  # stands for the identity's entry
        for link in range(starts[row], last + one):
            column, value = (ends[link], -alpha * shares[link]) if link < last else (np.uint32(row), 1.0)
            rows[bottoms[column]], values[bottoms[column]] = row, value / centrality[column]
            bottoms[column] += one
        for link in range(starts[row], last + one):
            column, value = (ends[link], -alpha * shares[link]) if link < last else (np.uint32(row), 1.0)
            for entry in range(tops[column], bottoms[column]):
                sums[rows[entry]] += value * values[entry]
        for other in range(row + 1):
            out[row, other] = sums[other] - floor
            sums[other] = 0
    return out


@kernel(fastmath=REORDER_SUMS)
def _times_inverse(starts: Any, ends: Any, shares: Any, alpha: float, centrality: Any, columns: Any) -> Any:
    """Return B·C⁻¹·Bᵀ·columns, where B = I − αW."""
    pulled, own = columns.copy(), np.empty(_CHECKED_ROWS)
    for node in range(len(columns)):
        for link in range(starts[node], starts[node + 1]):
            end, step = ends[link], alpha * shares[link]
            for column in range(_CHECKED_ROWS):
                pulled[end, column] -= step * columns[node, column]
    pulled /= centrality.reshape(-1, 1)
    product = pulled.copy()
    for node in range(len(columns)):
        own[:] = 0
        for link in range(starts[node], starts[node + 1]):
            end, step = ends[link], alpha * shares[link]
            for column in range(_CHECKED_ROWS):
                own[column] += step * pulled[end, column]
        for column in range(_CHECKED_ROWS):
            product[node, column] -= own[column]
    return product
