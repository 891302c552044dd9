"""Where a sequence changes for good, in hindsight."""

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.robust import median

REACH = 15


def change_points(band: NDArray[np.float64], steps: NDArray[np.int64], period: int) -> list[int]:
    """The rows that start a new regime. band[t, k] is the distance from row t to row t − 1 − k."""
    side = 4
    if len(band) < 4 * side:
        return []
    excess = np.log(np.maximum(band, 1e-300))
    excess -= median(excess.T)
    contrast = np.zeros(len(band))
    for cut in range(side, len(band) - side + 1):
        across = [excess[cut + j, j : j + side] for j in range(side)]
        within = [excess[start + j, :j] for start in (cut - side, cut) for j in range(1, side)]
        contrast[cut] = np.mean(across) - np.concatenate(within).mean()
    limit = 6 * 1.48 * np.median(np.abs(contrast[side : 1 - side]))
    peaks = np.flatnonzero(contrast > max(limit, 1e-4))
    return [int(cut) for cut in peaks if contrast[cut] == contrast[cut - side + 1 : cut + side].max()]
