import numpy as np
import pytest

from graphdist.analysis.anomalies.sequence import score_sequence
from graphdist.graphs.graph import Graph
from graphdist.measures.registry import DEFAULT_MEASURES
from tests.support.sequences import (
    CLEAN,
    KINDS,
    LAD_TIMES,
    MODELS,
    SATURDAY,
    bands_of,
    chances,
    daily_log,
    distances_of,
    draw,
    judge,
    lad_benchmark,
    messages,
    office_hours,
    plant_clique,
    sequence,
    steady_log,
    timeline_of,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
WEDNESDAY = 58
# Of the third week of an hourly log.
WEDNESDAY_AT_11 = 16 * 24 + 11


def flagged(scores):
    return np.flatnonzero(scores.is_anomaly).tolist()


def changes(scores):
    (found,) = scores.measures.values()
    return found.changes


def thinned(matrix, share):
    return np.random.default_rng(0).binomial(matrix.astype(int), share)


@pytest.mark.parametrize("name", CLEAN)
def test_clean_sequences_are_quiet(name):
    make, window = CLEAN[name]
    found = []
    while sum(len(scores.score) for scores in found) < 600:
        found.append(judge(make(100 + len(found)), window=window))
    scored = sum(np.isfinite(scores.score).sum() for scores in found)
    assert scored > 0.85 * sum(len(scores.score) for scores in found)
    assert sum(len(flagged(scores)) for scores in found) <= 0.005 * scored
    for scores in found:
        assert all((scores.verdicts(spec).is_anomaly <= scores.is_anomaly).all() for spec in DEFAULT_MEASURES)
    if name != "two new accounts a day":
        assert sum(bool(each.changes) for scores in found for each in scores.measures.values()) <= 1


def test_the_rate_sets_how_many_are_flagged():
    stack = sequence("independent", "uniform", 0, 400)
    assert len(flagged(judge(stack, "ged"))) <= 1 < len(flagged(judge(stack, "ged", rate=0.2))) <= 0.2 * 400


@pytest.mark.parametrize("day", [16, WEDNESDAY])
def test_the_weekly_cycle_does_not_hide_a_wednesday_that_loses_most_of_its_traffic(day):
    stack = daily_log(1)
    stack[day] = thinned(stack[day], 0.2)
    scores = judge(stack, "ged", window="1D")
    assert flagged(scores) == [day] and scores.reason[day] == "drop"


def test_a_saturday_like_a_workday_is_a_burst():
    stack = daily_log(1)
    stack[61] = daily_log(2, 1)[0]
    assert judge(stack, "ged", window="1D").reason[61] == "burst"


@pytest.mark.parametrize("hour", [35, WEDNESDAY_AT_11 - 8, WEDNESDAY_AT_11])
def test_office_hours_do_not_hide_a_flood(hour):
    stack = office_hours(1, 21)
    stack[hour] *= 100
    scores = judge(stack, "ged", "sfe", window="1h")
    assert flagged(scores) == [hour] and scores.reason[hour] == "burst"


@pytest.mark.parametrize(
    ("hour", "nodes", "factor"),
    [(10, 7, 100), (14, slice(None), 4), (12, slice(None), 0), (58, slice(None), 4), (68, slice(None), 0)],
)
def test_incidents_are_flagged_on_the_first_day_and_the_first_weekend(hour, nodes, factor):
    stack = steady_log(0, 100, 80)
    stack[hour, nodes] *= factor
    assert flagged(judge(stack, "ged", window="1h", start="2026-01-08")) == [hour]


def test_cycles_follow_the_local_clock_through_summer_time():
    calendar = {"start": "2026-03-09", "timezone": "Europe/Paris"}
    stack = office_hours(0, **calendar)
    summer = np.s_[20 * 24 :]
    assert not judge(stack, "ged", window="1h", **calendar).is_anomaly[summer].any()
    assert judge(stack, "ged", window="1h", start="2026-03-08 23:00").is_anomaly[summer].any()


def test_a_weekly_job_becomes_a_habit():
    stack = messages(np.full(5 * 168, 100), np.random.default_rng(0), 20)
    stack[51::168, 3, 7] += 500
    assert flagged(judge(stack, "sfe", window="1h")) == [51]


@pytest.mark.parametrize(("messages_sent", "receivers"), [(150, 80), (150, 1), (40, 80)])
def test_a_hijacked_account_is_named(messages_sent, receivers):
    stack = daily_log(1, 60)
    stack[57, 17, :receivers] = np.random.default_rng(0).poisson(messages_sent / receivers, receivers)
    scores = judge(stack, "ged", window="1D")
    assert flagged(scores) == [57] and scores.reason[57] == "burst"
    assert scores.culprit[57] in ([17] if receivers > 1 else [0, 17])


def test_a_host_that_was_never_seen_is_named_for_a_burst_that_the_volume_hides():
    random = np.random.default_rng(0)
    stack = np.pad(messages(600 * random.lognormal(0, 0.5, 80), random, 40), [(0, 0), (0, 1), (0, 1)])
    stack[70, 40, 5] = 300
    scores = judge(stack, "ged")
    assert scores.rise[70] < scores.threshold and scores.culprit[70] == 40 and scores.reason[70] == "burst"


@pytest.mark.parametrize("model", MODELS)
def test_a_graph_that_is_redrawn_again_and_again_is_flagged_each_time_for_its_structure(model):
    scores = judge(np.repeat(sequence("independent", model, 0, 6), 15, axis=0), "ged")
    assert scores.reason[15::15].tolist() == scores.verdicts("ged").reason[15::15] == ["structure"] * 5
    assert scores.score[15::15].min() == scores.score[15] > 7


@pytest.mark.parametrize(("redrawn", "events_fade"), [(0, False), (0.1, False), (0.1, True), (1, False)])
def test_the_top_scores_are_the_changes_and_events_of_the_lad_benchmark(redrawn, events_fade):
    scores = judge(lad_benchmark(1, redrawn, 240, events_fade), "ged", "sfe")
    assert sorted(np.argsort(-np.nan_to_num(scores.score))[:7]) == LAD_TIMES


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", DEFAULT_MEASURES)
def test_a_shift_is_found(kind, spec):
    assert changes(judge(sequence(kind, "hubs", 0, shift_at=45), spec, window="1D")) == [45]


def test_a_shift_is_found_under_office_hours():
    stack = office_hours(0, 42)
    order = np.random.default_rng(0).permutation(stack.shape[1])
    start = 23 * 24
    stack[start:] = stack[start:, order][:, :, order]
    (found,) = changes(judge(stack, "ged", window="1h"))
    assert abs(found - start) <= 24


def test_a_lasting_shift_of_volume_is_flagged_until_it_is_the_norm():
    stack = daily_log(1)
    stack[50:] = messages(np.where(np.arange(50, 84) % 7 >= SATURDAY, 600, 3000), np.random.default_rng(0))
    scores = judge(stack, "ged", "sfe", window="1D")
    assert flagged(scores) == [50, 51, 52, 53] and np.nanargmax(scores.score) == 50


def test_the_end_of_a_flood_is_no_drop():
    stack = sequence("independent", "hubs", 0)
    stack[50:56] *= 10
    assert "drop" not in judge(stack, "ged").reason


def test_a_shift_of_density_is_found_where_the_distance_hardly_shows_it():
    schedule = np.where(np.arange(80) < 40, 0.1, 0.15)[:, None, None] * np.ones((60, 60))
    assert changes(judge(draw(schedule, np.random.default_rng(0)), "ged")) == [40]


@pytest.mark.parametrize("seed", [505, 507, 511])
def test_a_volume_that_swings_gives_no_change_and_hides_none(seed):
    stack = steady_log(seed, 200, 200, swing=0.5)
    assert changes(judge(stack, "ged", window="1D")) == []
    order = np.random.default_rng(seed).permutation(stack.shape[1])
    stack[120:] = stack[120:, order][:, :, order]
    assert changes(judge(stack, "ged", window="1D")) == [120]


@pytest.mark.parametrize("seed", [500, 503, 506])
def test_rare_overlaps_of_very_sparse_windows_are_no_change(seed):
    assert changes(judge(steady_log(seed, 3, 600, people=60), "deltacon", window="1D")) == []


def test_steady_growth_is_no_change():
    arrival = np.tril(np.random.default_rng(0).integers(-100, 400, (60, 60)), -1)
    stack = np.array([np.tril(arrival <= step, -1) for step in range(80)], float)
    assert changes(judge(stack + stack.swapaxes(1, 2), "ged")) == []


@pytest.mark.parametrize("calendar", [{"period": 7}, {"window": "1D"}])
@pytest.mark.parametrize("spec", DEFAULT_MEASURES)
def test_a_wednesday_like_a_sunday_is_flagged_and_is_no_change(spec, calendar):
    scores = judge(sequence("weekly", "blocks", 0, sunday_at=65), spec, **calendar)
    assert scores.verdicts(spec).is_anomaly[65]
    assert changes(scores) == []


@pytest.mark.parametrize("spec", DEFAULT_MEASURES)
def test_a_clique_is_flagged_once_and_is_no_change(spec):
    stack = sequence("persistent", "uniform", 0)
    plant_clique(stack[57], 0, 16)
    scores = judge(stack, spec)
    assert flagged(scores) == [57] and scores.verdicts(spec).is_anomaly[57]
    assert changes(scores) == []


@pytest.mark.parametrize(("factor", "reason"), [(0, "drop"), (0.1, "drop"), (10, "burst")])
def test_volume_is_scored_both_ways(factor, reason):
    stack = sequence("independent", "uniform", 0)
    stack[50] *= factor
    scores = judge(stack, "ged")
    assert (scores.reason[50], scores.verdicts("ged").reason[50]) == (reason, "volume")
    assert changes(scores) == []


def test_new_structure_shows_through_swinging_volume():
    random = np.random.default_rng(1)
    stack = np.tril(random.poisson(8 * chances("hubs", random) * random.lognormal(0, 0.3, (60, 1, 1))), -1)
    stack = (stack + stack.swapaxes(1, 2)).astype(float)
    stack[57] = stack[57, ::-1, ::-1]
    assert judge(stack, "ged").verdicts("ged").reason[57] == "structure"


def test_a_graph_that_is_too_like_the_last_ones_is_flagged():
    stack = sequence("independent", "uniform", 0)
    stack[50:58] = stack[49]
    assert "structure" in judge(stack, "ged").reason[50:58]


def test_a_long_gap_is_flagged_throughout_and_leaves_the_rest_as_it_was():
    stack = sequence("persistent", "blocks", 0, shift_at=70)
    plain, gapped = judge(stack, "ged"), judge(np.insert(stack, [40] * 30, 0, axis=0), "ged")
    assert (gapped.reason[40:70] == "drop").all()
    np.testing.assert_array_equal(np.delete(gapped.is_anomaly, np.s_[40:70]), plain.is_anomaly)
    assert (changes(plain), changes(gapped)) == ([70], [100])


@pytest.mark.parametrize("gap", [range(57, 59), range(59, 63), range(50, 70)])
def test_every_day_of_an_outage_is_a_drop_and_its_end_is_no_alert(gap):
    stack = daily_log(1)
    stack[gap] = 0
    scores = judge(stack, window="1D")
    assert flagged(scores) == list(gap) and set(scores.reason[gap]) == {"drop"}


def test_an_empty_hour_is_a_drop_although_every_night_is_empty():
    stack = office_hours(1, 21, night=0)
    stack[WEDNESDAY_AT_11] = 0
    assert flagged(judge(stack, "ged", window="1h")) == [WEDNESDAY_AT_11]


def test_gaps_stop_being_flagged_once_they_are_a_habit():
    stack = sequence("independent", "uniform", 0)
    stack[20::10] = 0
    assert judge(stack, "ged").is_anomaly[20::10].tolist() == [True] * 3 + [False] * 5


@pytest.mark.parametrize("calendar", [{"period": 7}, {"window": "1D"}])
def test_always_empty_weekends_are_normal_and_a_busy_one_is_not(calendar):
    stack = sequence("independent", "uniform", 0)
    stack[np.arange(len(stack)) % 7 >= SATURDAY] = 0
    stack[61] = stack[60]
    assert flagged(judge(stack, "ged", **calendar)) == [61]


@pytest.mark.parametrize(("share", "reason"), [(0.001, None), (0.08, None), (0.9, None), (10, "burst")])
def test_an_open_window_is_flagged_for_a_burst_alone(share, reason):
    stack = daily_log(1, WEDNESDAY + 1)
    stack[-1] = messages([1500 * share], np.random.default_rng(0))[0]
    scores = judge(stack, window="1D", is_open=True)
    assert scores.reason[-1] == reason and np.isnan([scores.drop[-1], scores.structure[-1]]).all()


def test_copies():
    one, other = sequence("independent", "hubs", 0, 2)
    same = judge(np.array([one] * 40), "ged")
    assert flagged(same) == changes(same) == []
    blip = judge(np.array([one] * 20 + [other] + [one] * 20), "ged")
    assert flagged(blip) == [20] and changes(blip) == []
    assert changes(judge(np.array([one] * 20 + [other] * 20), "ged")) == [20]


@pytest.mark.parametrize("calendar", [{}, {"period": 7}, {"period": 1000}, {"window": "1D"}, {"window": "6h"}])
def test_verdicts_follow_from_the_past_alone(calendar):
    stack = sequence("weekly", "hubs", 0, 70, shift_at=50, sunday_at=37)
    stack[[0, 11, 25, 26, 44, 69]] = 0
    graphs, matrix = [Graph.from_dense(each, directed=False) for each in stack], distances_of(stack, "sfe")

    def first(count):
        timeline = timeline_of(graphs[:count], **calendar)
        return score_sequence(timeline, {"sfe": bands_of(matrix[:count, :count], timeline)}, 0.001)

    whole = first(70)
    assert whole.is_anomaly.any() and np.isnan(whole.score[:9]).all()
    for count in [1, 2, 3, *range(9, 70, 3)]:
        part = first(count)
        for name in ("score", "burst", "drop", "structure", "reason"):
            np.testing.assert_array_equal(getattr(part, name), getattr(whole, name)[:count])


def test_nothing_but_empty_windows():
    scores = judge(np.zeros((30, 4, 4)), "ged", window="1h")
    assert np.isnan(scores.score).all() and changes(scores) is None
