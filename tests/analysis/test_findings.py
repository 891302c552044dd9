import numpy as np
import pytest

from graphdist.analysis.anomalies.verdicts import Episode, Verdicts
from graphdist.analysis.findings import _difference
from graphdist.analysis.summary import Permanova


@pytest.mark.parametrize(("p", "tries", "differ"), [(0.03, 1, True), (0.03, 3, False), (0.01, 3, True)])
def test_the_best_of_several_measures_needs_a_smaller_p(p, tries, differ):
    fit = Permanova(r2=0.3, p=p, r2_by_chance=0.05)
    assert ("groups differ" in _difference("labels", 2, "ged", fit, None, tries)) == differ


def test_episodes_end_at_a_gap_or_another_reason():
    score = np.array([0, 4, 9, 5, 6, 0, 7.0])
    reason = [None, "volume", "volume", "volume", "structure", None, "structure"]
    columns = np.arange(7), score, score > 0, reason, np.zeros(7, bool), np.zeros((7, 0))
    assert Verdicts(*columns, in_sequence=True).episodes == [Episode(2, 1, 3), Episode(6, 6, 6), Episode(4, 4, 4)]
    assert [episode.peak for episode in Verdicts(*columns).episodes] == [2, 6, 4, 3, 1]
