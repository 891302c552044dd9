"""One measure's anomaly scores, in the same form for sequences and for unordered collections."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats


class Episode(NamedTuple):
    """A stretch of graphs flagged for one reason, as indices into the verdicts. The peak has the highest score."""

    peak: int
    first: int
    last: int


@dataclass(frozen=True)
class Verdicts:
    """The verdicts on the graphs at `rows` of the run. The score of a graph that could not be scored is NaN.

    For each graph, `references` holds the rows of the graphs that it is compared with, padded with -1.
    """

    rows: NDArray[Any]
    score: Floats
    is_anomaly: NDArray[np.bool_]
    reason: list[str | None]
    is_change_point: NDArray[np.bool_]
    references: NDArray[Any]
    in_sequence: bool = False
    searched_for_changes: bool = False

    def worst(self, most: int) -> NDArray[Any]:
        """Return the indices of the flagged graphs, the highest score first."""
        flagged = np.flatnonzero(self.is_anomaly)
        return flagged[np.argsort(-self.score[flagged], kind="stable")][:most]

    @cached_property
    def episodes(self) -> list[Episode]:
        return find_episodes(self.score, self.is_anomaly, self.reason, self.in_sequence)


def find_episodes(score: Floats, is_anomaly: NDArray[np.bool_], reason: Any, in_sequence: bool) -> list[Episode]:
    """Group the flagged graphs, highest score first, so that one long outage does not crowd out the rest."""
    flagged = np.flatnonzero(is_anomaly)
    reasons = np.array([reason[place] for place in flagged])
    goes_on = (np.diff(flagged) == 1) & (reasons[1:] == reasons[:-1]) & in_sequence
    stretches = np.split(flagged, np.flatnonzero(~goes_on) + 1) if len(flagged) else []
    found = [Episode(int(each[score[each].argmax()]), int(each[0]), int(each[-1])) for each in stretches]
    return sorted(found, key=lambda episode: -score[episode.peak])
