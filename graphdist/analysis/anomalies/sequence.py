"""One verdict for each graph of a sequence, from its volume, its nodes and its distances under every measure.

Each test has a share of the false-alarm rate. Its p is corrected for that share and given as a two-sided normal
deviate, so that all scores are on one scale and have one threshold.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtri, ndtri_exp

from graphdist.analysis.anomalies.band import Bands
from graphdist.analysis.anomalies.bursts import ONE_NODE, score_excess, score_rarity
from graphdist.analysis.anomalies.change_points import change_points, cycle_for_changes
from graphdist.analysis.anomalies.structure import StructureScores, score_structure, volume_growth
from graphdist.analysis.anomalies.timeline import Timeline
from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.anomalies.volume import VolumeScores, score_volume
from graphdist.analysis.codes import Floats

_SHARES = {"rarity": 0.3, "excess": 0.15, "rise": 0.1, "drop": 0.15, "structure": 0.3}
# Structure's share is split among at least this many measures, so that setting one aside changes no other score.
_FEWEST_MEASURES = 3
# A volume that is off by this factor is the reason for an alert, even if the structure is off by more.
_LARGE_FACTOR = 1.5
_ECHO = 4
REFERENCES = 5


class MeasureScores(NamedTuple):
    structure: StructureScores
    score: Floats
    beyond_volume: Floats  # the score without the plain distances
    step: Floats  # the distance to the last graph with edges
    changes: list[int] | None  # None if the sequence is too short to search


@dataclass(frozen=True)
class SequenceScores:
    """Every score has a row for each graph, with NaN where it cannot be given."""

    timeline: Timeline
    threshold: float
    volume: VolumeScores
    rarity: Floats
    excess: Floats
    rise: Floats
    drop: Floats
    measures: dict[str, MeasureScores]

    @cached_property
    def burst(self) -> Floats:
        return np.fmax.reduce([self.rarity, self.excess, self.rise])

    @cached_property
    def structure(self) -> Floats:
        return np.fmax.reduce([found.score for found in self.measures.values()])

    @cached_property
    def score(self) -> Floats:
        return self._onsets_first(np.fmax.reduce([self.burst, self.drop, self.structure]))

    @cached_property
    def is_anomaly(self) -> NDArray[np.bool_]:
        return self.score > self.threshold

    @cached_property
    def culprit(self) -> Floats:
        """The one node whose burst is enough for an alert, or NaN."""
        novelty = self.timeline.novelty
        excess = np.where(novelty.excess_share > ONE_NODE, self.excess, np.nan)
        node = np.where(excess > np.nan_to_num(self.rarity), novelty.excess_node, novelty.rare_node)
        return np.where(np.fmax(self.rarity, excess) > self.threshold, node, np.nan)

    @cached_property
    def reason(self) -> NDArray[Any]:
        """It is `burst`, `drop` or `structure` for a flagged graph, and otherwise None."""
        # A burst at one node changes the structure too, and says more.
        by_node = ~np.isnan(self.culprit) | (self.excess > np.fmax(self.structure, self.threshold))
        by_volume = self._is_volume(np.fmax.reduce([found.beyond_volume for found in self.measures.values()]))
        reason = np.select(
            [by_volume & (self.drop > self.threshold), by_node | by_volume], ["drop", "burst"], "structure"
        )
        return np.where(self.is_anomaly, reason.astype(object), np.array(None))

    @cached_property
    def cycle(self) -> NDArray[np.intp]:
        """The cycle of each graph's baseline: that of its volume, or of the distances that it is flagged for."""
        found = list(self.measures.values())
        highest = np.nan_to_num([each.score for each in found]).argmax(axis=0)
        by_structure = np.array([each.structure.cycle for each in found])[highest, np.arange(len(highest))]
        return np.where(self.reason == "structure", by_structure, self.volume.cycle)

    def verdicts(self, spec: str) -> Verdicts:
        """Judge by the volume and one measure alone."""
        found, timeline = self.measures[spec], self.timeline
        score = self._onsets_first(np.fmax.reduce([self.rise, self.drop, found.score]))
        flagged, rows = score > self.threshold, np.arange(len(score))
        reason = np.where(self._is_volume(found.beyond_volume), "volume", "structure").astype(object)
        reason[~flagged] = None
        return Verdicts(
            rows,
            score,
            flagged,
            reason.tolist(),
            np.isin(rows, found.changes or []),
            timeline.references(rows, found.structure.cycle, REFERENCES),
            in_sequence=True,
            searched_for_changes=found.changes is not None,
        )

    def _is_volume(self, structure: Floats) -> NDArray[np.bool_]:
        score, volume, usual = np.fmax(self.rise, self.drop), self.timeline.volume, self.volume.usual
        far_off = np.maximum(volume, usual) > _LARGE_FACTOR * np.minimum(volume, usual)
        return (score > self.threshold) & (far_off | ~(structure > score))

    def _onsets_first(self, score: Floats) -> Floats:
        """Rank the rest of an incident just above the threshold, and higher only as far as it gets worse."""
        over = score - self.threshold
        padded = np.pad(over, (_ECHO, 0), constant_values=np.nan)
        before = np.fmax.reduce(np.lib.stride_tricks.sliding_window_view(padded, _ECHO)[:-1], axis=1)
        goes_on = (over > 0) & (before > 0)
        lowered = over / (1 + np.abs(over)) + np.maximum(over - before, 0)
        return np.where(goes_on, self.threshold + np.minimum(lowered, over), score)


def score_sequence(timeline: Timeline, bands: Mapping[str, Bands], false_alarm_rate: float) -> SequenceScores:
    """Score each graph from its past alone, and find the change points in hindsight. `bands` is by measure."""
    volume = score_volume(timeline)
    growth = volume_growth(timeline, volume)
    share = _SHARES["structure"] / max(len(bands), _FEWEST_MEASURES) / 2
    # An open window is not whole yet, so it says nothing about a lasting change.
    closed = timeline.filled & ~timeline.is_open

    def score_measure(own: Bands) -> MeasureScores:
        found = score_structure([own[cycle.name] for cycle in timeline.cycles], growth, timeline, volume)
        cycle = cycle_for_changes(timeline, volume.cycle, found.cycle)
        changes = change_points(own[cycle.name], timeline.volume, closed, cycle)
        rest, plain = (_corrected(np.abs(deviate), share) for deviate in (found.beyond_volume, found.plain))
        return MeasureScores(found, np.fmax(rest, plain), rest, np.where(closed, own["none"][:, 0], np.nan), changes)

    with ThreadPoolExecutor(_FEWEST_MEASURES) as pool:
        measures = dict(zip(bands, pool.map(score_measure, bands.values()), strict=True))
    return SequenceScores(
        timeline,
        float(-ndtri(false_alarm_rate / 2)),
        volume,
        _corrected(score_rarity(timeline, volume.unforeseen), _SHARES["rarity"]),
        _corrected(score_excess(timeline, volume.unforeseen), _SHARES["excess"]),
        _corrected(volume.deviate, _SHARES["rise"]),
        _corrected(np.where(timeline.is_open, np.nan, -volume.deviate), _SHARES["drop"]),
        measures,
    )


def _corrected(deviate: Floats, share: float) -> Floats:
    """Apply Šidák's correction to a one-sided deviate. Far out, where that would round off, Bonferroni's is equal."""
    near = np.log(-np.expm1(log_ndtr(np.minimum(deviate, 6)) / share))
    return np.abs(ndtri_exp(np.where(deviate > 6, log_ndtr(-deviate) - np.log(share), near) - np.log(2)))
