"""The distances from each graph to a few earlier ones: all that a sequence needs of the matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.analysis.anomalies.cycles import Cycle, candidate_cycles, no_cycle
from graphdist.analysis.codes import Floats
from graphdist.analysis.matrix.distances import Distances
from graphdist.errors import InputError

type Bands = dict[str, Floats]

# The number of predecessors in a row, and at the same phase of a short and of a long cycle.
_IN_A_ROW, _IN_SHORT_CYCLE, _IN_LONG_CYCLE = 47, 10, 5
_LONG_CYCLE = 12


def band_pairs(
    graphs: pa.Table, period: str | int | None, timezone: str
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """List the earlier and the later position of each pair that the analysis of a sequence needs, by later position.

    A graph's partners depend only on the graphs before it. Empty graphs have none.
    """
    filled = graphs["edges"].to_numpy() > 0
    cycles = _with_no_cycle(candidate_cycles(graphs, period, timezone))
    partners = np.ascontiguousarray(np.hstack([cycle.predecessors(filled, _depth(cycle)) for cycle in cycles]))
    partners.sort(axis=1)
    wanted = (partners >= 0) & filled[:, None]
    wanted[:, 1:] &= partners[:, 1:] != partners[:, :-1]
    return partners[wanted], np.repeat(np.arange(len(filled), dtype=np.int32), wanted.sum(axis=1))


def gather_bands(distances: Distances, filled: NDArray[np.bool_], cycles: Sequence[Cycle]) -> Bands:
    """Collect each graph's distances to its predecessors in one pass, by the name of each cycle and under "none".

    A band has a row for each graph and a column for each lag, with NaN where there is no such pair.
    """
    cycles = _with_no_cycle(cycles)
    bands = {cycle.name: np.full((len(filled), _depth(cycle)), np.nan) for cycle in cycles}
    places = [_places(cycle, filled) for cycle in cycles]
    for first, second, distance in distances.stream():
        for band, place in zip(bands.values(), places, strict=True):
            _fill(band, place, first, second, distance)
    for cycle in cycles:
        counts = np.unique_counts(cycle.phase[filled]).counts
        needed = sum(np.maximum(counts - lag, 0).sum() for lag in range(1, _depth(cycle) + 1))
        if np.count_nonzero(~np.isnan(bands[cycle.name])) < needed:
            raise InputError("some distances of this sequence are missing; start again with run --overwrite")
    return bands


def _with_no_cycle(cycles: Sequence[Cycle]) -> list[Cycle]:
    return [no_cycle(len(cycles[0].phase)), *(cycle for cycle in cycles if cycle.name != "none")]


def _depth(cycle: Cycle) -> int:
    if cycle.length == 1:
        return _IN_A_ROW
    return _IN_SHORT_CYCLE if cycle.length < _LONG_CYCLE else _IN_LONG_CYCLE


def _places(cycle: Cycle, filled: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Put the graphs on a line, phase after phase, so that only a graph's predecessors are just before it."""
    rows = np.flatnonzero(filled)
    rows = rows[np.argsort(cycle.phase[rows], kind="stable")]
    place = -(_IN_A_ROW + 1) * np.arange(1, len(filled) + 1)
    place[rows] = np.arange(len(rows)) + _IN_A_ROW * cycle.phase[rows].astype(np.int64)
    return place


def _fill(band: Floats, place: NDArray[np.int64], first: NDArray[Any], second: NDArray[Any], distance: Floats) -> None:
    lag = np.abs(place.take(second) - place.take(first))
    near = np.flatnonzero(lag <= band.shape[1])
    band[np.maximum(first[near], second[near]), lag[near] - 1] = distance[near]
