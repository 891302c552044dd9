"""Which graphs are odd, in one form for sequences and for collections in no order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.groups import Floats


@dataclass(frozen=True)
class Verdicts:
    """Of the graphs at `rows` of the run. A score is NaN where there is none."""

    rows: NDArray[Any]
    score: Floats
    is_anomaly: NDArray[np.bool_]
    reason: list[str | None]
    is_change_point: NDArray[np.bool_]

    def worst(self, most: int) -> NDArray[Any]:
        """The places of the flagged graphs, the highest score first."""
        flagged = np.flatnonzero(self.is_anomaly)
        return flagged[np.argsort(-np.abs(self.score[flagged]), kind="stable")][:most]
