"""Score the node that stands out most in each graph against those that stood out in earlier graphs."""

import numpy as np

from graphdist.analysis.anomalies.forecasts import Noise, allow_for_tail
from graphdist.analysis.anomalies.robust import past_quantiles, past_sums, running_median
from graphdist.analysis.anomalies.timeline import RECENT, Timeline
from graphdist.analysis.codes import Floats

# A burst is one node's if that has more than this share of it. No cycle is then taken to explain it.
ONE_NODE = 0.5
# The baseline is long, so that an attack of days does not become the norm.
_BASELINE = 2000
# A burst that goes on keeps a high rank, but this is too low for an alert at the default rate.
_LASTING_DEVIATE = 3.0
_QUARTILES_TO_DEVIATION, _NORMAL_90TH_PERCENTILE = 1.349, 1.2816
_SMALLEST_NOISE = 0.15
# Attacks that fill a quarter of the baseline would widen it without this limit.
_LARGEST_RARITY_NOISE = 0.6
# An alert needs one node with this many times the rarity of an ordinary newcomer.
_BEYOND_NEWCOMERS = 2.0
_EXCESS_OFFSET, _SLIGHT_EXCESS = 2.0, 0.8


def score_rarity(timeline: Timeline, allowance: Floats) -> Floats:
    """Score how much a seldom active node sends, as a normal deviate."""
    values = np.log(timeline.novelty.rarity)
    allowance = np.where(timeline.novelty.rare_share > ONE_NODE, 0, allowance)
    low, middle, high = past_quantiles(values, (0.25, 0.5, 0.75), _BASELINE)
    noise = np.maximum(
        np.clip((high - low) / _QUARTILES_TO_DEVIATION, _SMALLEST_NOISE, _LARGEST_RARITY_NOISE), allowance
    )
    unusual, new = (_deviate(values, level, noise) for level in (middle, _habit(values, timeline)))
    new[timeline.novelty.rare_ratio < _BEYOND_NEWCOMERS] = 0
    return np.minimum(unusual, np.fmax(new, _LASTING_DEVIATE))


def score_excess(timeline: Timeline, allowance: Floats) -> Floats:
    """Score how far nodes exceed their own habits, as a normal deviate."""
    values = np.log(timeline.novelty.excess + _EXCESS_OFFSET)
    allowance = np.where(timeline.novelty.excess_share > ONE_NODE, 0, allowance)
    middle, top = past_quantiles(values, (0.5, 0.9), _BASELINE)
    noise = np.maximum((top - middle) / _NORMAL_90TH_PERCENTILE, np.maximum(allowance, _SMALLEST_NOISE))
    deviate = _deviate(values, np.fmax(middle, _habit(values, timeline)), noise)
    # Among few nodes the excess is mostly 0, which must not make a slight one look large.
    return allow_for_tail(np.clip(deviate, 0, timeline.novelty.excess + _SLIGHT_EXCESS))


def _habit(values: Floats, timeline: Timeline) -> Floats:
    """Return the highest level that is usual of late, or at this time of the day or week."""
    levels = [running_median(values, previous, RECENT) for previous in timeline.previous_in_phase]
    return np.fmax.reduce([timeline.recent(values), *levels])


def _deviate(values: Floats, usual: Floats, noise: Floats) -> Floats:
    return Noise(noise, past_sums(np.isfinite(values), _BASELINE)).deviate(values - usual, noise)
