import numpy as np
import pytest
from scipy import stats

from graphdist.analysis.anomalies.band import gather_band, predecessors
from graphdist.analysis.anomalies.robust import normal_equivalent, quantile
from graphdist.analysis.anomalies.sequence import analyze_sequence, period_steps
from graphdist.analysis.matrix.distances import Distances, Pairs
from graphdist.errors import UsageError
from graphdist.measures.registry import DEFAULT_MEASURES
from tests.support.sequences import (
    KINDS,
    MODELS,
    SATURDAY,
    chances,
    distances_of,
    draw,
    judge,
    plant_clique,
    sequence,
    streamed,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def changes(verdicts):
    return np.flatnonzero(verdicts.is_change_point).tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", DEFAULT_MEASURES)
def test_stationary_sequences_are_quiet(kind, spec):
    verdicts = [judge(sequence(kind, MODELS[seed % 3], seed), spec, KINDS[kind]) for seed in range(12)]
    assert sum(bool(changes(found)) for found in verdicts) <= 1
    assert np.mean([found.is_anomaly for found in verdicts]) < 0.01


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", DEFAULT_MEASURES)
def test_a_shift_is_found(kind, spec):
    assert changes(judge(sequence(kind, "hubs", 0, shift_at=45), spec, KINDS[kind])) == [45]


def test_a_shift_of_density_is_found_where_the_distance_hardly_shows_it():
    schedule = np.where(np.arange(80) < 40, 0.1, 0.15)[:, None, None] * np.ones((60, 60))
    assert changes(judge(draw(schedule, np.random.default_rng(0)), "ged")) == [40]


def test_steady_growth_is_no_change():
    arrival = np.tril(np.random.default_rng(0).integers(-100, 400, (60, 60)), -1)
    stack = np.array([np.tril(arrival <= step, -1) for step in range(80)], float)
    assert changes(judge(stack + stack.swapaxes(1, 2), "ged")) == []


@pytest.mark.parametrize("spec", DEFAULT_MEASURES)
def test_a_wednesday_like_a_sunday_is_flagged_and_is_no_change(spec):
    stack = sequence("weekly", "blocks", 0, sunday_at=65)
    verdicts = judge(stack, spec, 7)
    assert verdicts.is_anomaly[65]
    assert changes(verdicts) == []


@pytest.mark.parametrize("spec", DEFAULT_MEASURES)
def test_a_clique_is_flagged_once_and_is_no_change(spec):
    stack = sequence("persistent", "uniform", 0)
    plant_clique(stack[57], 0, 16)
    verdicts = judge(stack, spec)
    assert verdicts.is_anomaly[56:61].tolist() == [False, True, False, False, False]
    assert changes(verdicts) == []


@pytest.mark.parametrize("factor", [0, 0.1, 10])
def test_volume_is_scored_both_ways(factor):
    stack = sequence("independent", "uniform", 0)
    stack[50] *= factor
    verdicts = judge(stack, "ged")
    assert verdicts.reason[50] == "volume"
    assert changes(verdicts) == []


def test_new_structure_shows_through_swinging_volume():
    random = np.random.default_rng(1)
    stack = np.tril(random.poisson(8 * chances("hubs", random) * random.lognormal(0, 0.3, (60, 1, 1))), -1)
    stack = (stack + stack.swapaxes(1, 2)).astype(float)
    stack[57] = stack[57, ::-1, ::-1]
    assert judge(stack, "ged").reason[57] == "structure"


def test_a_graph_that_is_too_like_the_last_ones_is_flagged():
    stack = sequence("independent", "uniform", 0)
    stack[50:58] = stack[49]
    assert "structure" in judge(stack, "ged").reason[50:58]


def test_a_long_gap_is_flagged_throughout_and_leaves_the_rest_as_it_was():
    stack = sequence("persistent", "blocks", 0, shift_at=70)
    plain, gapped = judge(stack, "ged"), judge(np.insert(stack, [40] * 30, 0, axis=0), "ged")
    assert (gapped.reason[40:70] == "volume").all()
    np.testing.assert_allclose(np.delete(gapped.score, np.s_[40:70]), plain.score)
    assert (changes(plain), changes(gapped)) == ([70], [100])


def test_gaps_stop_being_flagged_once_they_are_a_habit():
    stack = sequence("independent", "uniform", 0)
    stack[20::10] = 0
    assert judge(stack, "ged").is_anomaly[20::10].tolist() == [True] * 3 + [False] * 5


def test_always_empty_weekends_are_normal_and_a_busy_one_is_not():
    stack = sequence("independent", "uniform", 0)
    weekend = np.arange(len(stack)) % 7 >= SATURDAY
    stack[weekend] = 0
    stack[61] = stack[60]
    assert np.flatnonzero(judge(stack, "ged", 7).is_anomaly & weekend).tolist() == [61]


def test_copies():
    one, other = sequence("independent", "hubs", 0, 2)
    same = judge(np.array([one] * 40), "ged")
    assert not same.is_anomaly.any() and changes(same) == []
    blip = judge(np.array([one] * 20 + [other] + [one] * 20), "ged")
    assert np.flatnonzero(blip.is_anomaly).tolist() == [20] and changes(blip) == []
    assert changes(judge(np.array([one] * 20 + [other] * 20), "ged")) == [20]


@pytest.mark.parametrize("period", [None, 7, 1000])
def test_verdicts_follow_from_the_past_alone(period):
    stack = sequence("weekly", "hubs", 0, 70, shift_at=50, sunday_at=37)
    stack[[0, 11, 25, 26, 44, 69]] = 0
    matrix, volume = distances_of(stack, "sfe"), stack.sum(axis=(1, 2))

    def first(count):
        distances = streamed(matrix[:count, :count])
        return analyze_sequence(distances, volume[:count], volume[:count] == 0, period)

    whole = first(70)
    assert whole.is_anomaly.any() == (period != 1000)
    assert np.isnan(whole.score[:9]).all()
    for count in range(1, 70):
        part = first(count)
        np.testing.assert_array_equal(part.score, whole.score[:count])
        assert part.reason.tolist() == whole.reason[:count].tolist()


def test_nothing_but_empty_windows():
    verdicts = analyze_sequence(streamed(np.zeros((30, 30))), np.zeros(30), np.ones(30, bool), None)
    assert np.isnan(verdicts.score).all() and changes(verdicts) == []


@pytest.mark.parametrize("period", [1, 3])
def test_the_band_holds_the_distances_to_the_predecessors(period):
    random = np.random.default_rng(0)
    matrix, empty = random.random((40, 40)), random.random(40) < 0.3
    first, second = random.permutation(np.triu_indices(40, 1), axis=1)
    parts = [Pairs(first[k::3], second[k::3], matrix[first[k::3], second[k::3]]) for k in range(3)]
    band = gather_band(Distances(40, lambda: iter(parts)), empty, 5, period)
    for graph in range(40):
        earlier = [k for k in range(graph - period, -1, -period) if not empty[k]][:5]
        assert predecessors(empty, 5, period)[graph].tolist() == earlier + [-1] * (5 - len(earlier))
        assert band[graph][~np.isnan(band[graph])].tolist() == ([] if empty[graph] else matrix[earlier, graph].tolist())


def test_quantiles_and_deviates_match_numpy_and_scipy():
    random = np.random.default_rng(0)
    table = np.where(random.random((20, 12)) < 0.3, np.nan, random.normal(size=(20, 12)))
    np.testing.assert_allclose(quantile(table, 0.8), np.nanquantile(table, 0.8, axis=1))
    t, freedom = np.meshgrid([0.5, 2, 4, 8], [8, 20, 48])
    np.testing.assert_allclose(normal_equivalent(t, freedom), stats.norm.isf(stats.t.sf(t, freedom)), rtol=0.01)


def test_period_steps():
    days = np.arange("2024-03-01", "2024-03-20", dtype="datetime64[D]")
    assert (period_steps("1w", days), period_steps("7", None), period_steps(None, days)) == (7, 7, None)
    assert period_steps("1D", days) == period_steps("1440min", days) == 1
    for period, times, advice in [("36h", days, "multiple"), ("1w", None, "--window"), ("0", days, "cannot read")]:
        with pytest.raises(UsageError, match=advice):
            period_steps(period, times)
