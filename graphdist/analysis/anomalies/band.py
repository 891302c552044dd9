"""The distances from each graph to a few earlier ones: all that a sequence needs of the matrix."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.analysis.anomalies.cycles import Cycle, candidate_cycles, no_cycle
from graphdist.analysis.matrix.distances import Distances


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


def gather_band(distances: Distances, empty: NDArray[np.bool_], depth: int, period: int) -> NDArray[np.float64]:
    """The distance from each graph with edges to each of its `predecessors`, and otherwise NaN. It takes one pass."""
    filled = np.flatnonzero(~empty)
    filled = filled[np.argsort(filled % period, kind="stable")]
    # Graphs are put on a line, phase after phase, so that only a graph's predecessors are within `depth` of it.
    place = (-(depth + 1) * np.arange(1, len(empty) + 1)).astype(np.int32)
    place[filled] = np.arange(len(filled)) + depth * (filled % period)
    band = np.full((len(empty), depth), np.nan)
    for first, second, distance in distances.stream():
        lag = np.abs(place.take(second) - place.take(first))
        near = np.flatnonzero(lag <= depth)
        band[np.maximum(first[near], second[near]), lag[near] - 1] = distance[near]
    return band


def depth_of(cycle: Cycle) -> int:
    """Return the number of predecessors at its phase that a graph is compared with."""
    if cycle.length == 1:
        return 47
    return 10 if cycle.length < 12 else 5


def band_pairs(
    graphs: pa.Table, period: str | int | None, timezone: str
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """List the earlier and the later position of each pair that the analysis of a sequence needs, by later position.

    A graph's partners depend only on the graphs before it. Empty graphs have none.
    """
    filled = graphs["edges"].to_numpy() > 0
    cycles = [cycle for cycle in candidate_cycles(graphs, period, timezone) if cycle.length > 1]
    partners = np.hstack([cycle.predecessors(filled, depth_of(cycle)) for cycle in (no_cycle(len(filled)), *cycles)])
    partners = np.ascontiguousarray(partners)
    partners.sort(axis=1)
    wanted = (partners >= 0) & filled[:, None]
    wanted[:, 1:] &= partners[:, 1:] != partners[:, :-1]
    return partners[wanted], np.repeat(np.arange(len(filled), dtype=np.int32), wanted.sum(axis=1))
