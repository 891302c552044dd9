import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from graphdist.analysis.anomalies.band import band_pairs, gather_bands
from graphdist.analysis.anomalies.cycles import candidate_cycles
from graphdist.analysis.matrix.distances import Distances, Pairs
from graphdist.errors import InputError, UsageError


def catalogue(count, window="1D", timezone="UTC"):
    times = pd.date_range("2026-03-02", periods=count, freq=window, tz=timezone) if window else pa.nulls(count)
    return pa.table({"time": times, "edges": (np.random.default_rng(0).random(count) < 0.8).astype(int)})


@pytest.mark.parametrize(("window", "period"), [(None, "auto"), (None, 3), ("1D", "auto"), ("6h", "auto")])
def test_the_listed_pairs_are_the_distances_to_the_predecessors(window, period):
    graphs, matrix = catalogue(300, window), np.random.default_rng(0).random((300, 300))
    filled, cycles = graphs["edges"].to_numpy() > 0, candidate_cycles(graphs, period, "UTC")
    first, second = band_pairs(graphs, period, "UTC")
    parts = [Pairs(first[k::3], second[k::3], matrix[first[k::3], second[k::3]]) for k in range(3)]
    bands = gather_bands(Distances(300, lambda: iter(parts)), filled, cycles)
    for cycle in cycles:
        for graph, row in enumerate(bands[cycle.name]):
            earlier = [k for k in range(graph)[::-1] if filled[k] and cycle.phase[k] == cycle.phase[graph]][: len(row)]
            assert row[~np.isnan(row)].tolist() == (matrix[earlier, graph].tolist() if filled[graph] else [])
    assert len(set(zip(first, second, strict=True))) == len(first) < 64 * 300
    with pytest.raises(InputError, match="missing"):
        gather_bands(Distances(300, lambda: iter(parts[1:])), filled, cycles)


def test_old_graphs_keep_their_pairs():
    graphs = catalogue(900, "1h", "Europe/Paris")
    whole, part = (np.array(band_pairs(each, "auto", "Europe/Paris")) for each in (graphs, graphs[:700]))
    np.testing.assert_array_equal(whole[:, whole[1] < 700], part)


def test_phases_follow_the_local_clock():
    graphs = catalogue(900, "1h", "Europe/Paris")
    times = pd.DatetimeIndex(graphs["time"].to_pandas())
    _, day, workday, week = candidate_cycles(graphs, "auto", "Europe/Paris")
    np.testing.assert_array_equal(day.phase, times.hour)
    np.testing.assert_array_equal(workday.phase, 24 * (times.day_of_week >= 5) + times.hour)
    np.testing.assert_array_equal(week.phase, 24 * times.day_of_week + times.hour)
    np.testing.assert_array_equal(candidate_cycles(graphs, "1D", "Europe/Paris")[0].phase, times.hour)


@pytest.mark.parametrize(("period", "length"), [("1w", 336), ("60min", 2), ("1D", 48), ("7", 7), (7, 7), ("none", 1)])
def test_a_period_is_written_like_a_window(period, length):
    (cycle,) = candidate_cycles(catalogue(30, "30min"), period, "UTC")
    assert cycle.length == length


@pytest.mark.parametrize(
    ("period", "window", "advice"), [("36h", "1D", "multiple"), ("1w", None, "--window"), ("0", "1D", "cannot read")]
)
def test_a_period_that_does_not_fit_is_refused(period, window, advice):
    with pytest.raises(UsageError, match=advice):
        candidate_cycles(catalogue(30, window), period, "UTC")
