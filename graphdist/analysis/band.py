"""The distances from each graph to a few earlier ones: all that a sequence needs of the matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.distances import Distances


def predecessors(empty: NDArray[np.bool_], depth: int, period: int = 1) -> NDArray[np.int64]:
    """For each graph, the latest `depth` graphs with edges at its phase of the period, latest first; -1 for none."""
    count = len(empty)
    phase = np.arange(count) % period
    order = np.argsort(phase, kind="stable")
    filled = ~empty[order]
    # The -1 at the end answers every place before the start.
    candidates = np.append(order[filled], -1)
    places = (np.cumsum(filled) - filled)[:, None] - np.arange(1, depth + 1)
    earlier = np.empty((count, depth), np.int64)
    earlier[order] = candidates[np.maximum(places, -1)]
    return np.where(phase[earlier] == phase[:, None], earlier, -1)


def values_at(values: NDArray[Any], positions: NDArray[np.int64]) -> NDArray[np.float64]:
    """values[positions], with NaN where a position is -1."""
    found = values[positions].astype(np.float64)
    found[positions < 0] = np.nan
    return found


def gather_bands(distances: Distances, partners: Sequence[NDArray[np.int64]]) -> list[NDArray[np.float64]]:
    """For each table of earlier graphs, the distance from a row's graph to each (NaN for -1). It takes one pass."""
    count = distances.count
    rows = np.arange(count)[:, None]
    keys = [np.where(earlier < 0, -1, rows * count + earlier) for earlier in partners]
    wanted = np.unique(np.concatenate([[-1], *(table.ravel() for table in keys)]))
    reach = max(np.where(earlier < 0, 0, rows - earlier).max(initial=0) for earlier in partners)
    found = np.full(len(wanted), np.nan)
    for first, second, distance in distances.stream():
        near = np.flatnonzero(np.abs(second - first) <= reach)
        first, second = first[near].astype(np.int64), second[near].astype(np.int64)
        seen = np.maximum(first, second) * count + np.minimum(first, second)
        places = np.minimum(np.searchsorted(wanted, seen), len(wanted) - 1)
        hits = wanted[places] == seen
        found[places[hits]] = distance[near[hits]]
    return [found[np.searchsorted(wanted, table)] for table in keys]
