import numpy as np
import pytest

from graphdist.analysis.anomalies.verdicts import Episode, Verdicts
from graphdist.analysis.wording import percent


@pytest.mark.parametrize(("share", "text"), [(0.004, "0.4%"), (0.0149, "1.5%"), (0.92, "92%"), (1e-6, "under 0.01%")])
def test_a_small_effect_is_never_written_as_zero(share, text):
    assert percent(share) == text


def test_episodes_end_at_a_gap_or_another_reason():
    score = np.array([0, 4, 9, 5, 6, 0, 7.0])
    reason = [None, "volume", "volume", "volume", "structure", None, "structure"]
    columns = np.arange(7), score, score > 0, reason, np.zeros(7, bool), np.zeros((7, 0))
    assert Verdicts(*columns, in_sequence=True).episodes == [Episode(2, 1, 3), Episode(6, 6, 6), Episode(4, 4, 4)]
    assert [episode.peak for episode in Verdicts(*columns).episodes] == [2, 6, 4, 3, 1]
