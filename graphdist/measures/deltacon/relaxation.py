"""Gauss-Seidel sweeps for (D − W)·X = E, where E marks groups of nodes.

A sweep serves 32 groups from one pass over the edges and needs no other vectors, so where it converges at all quickly
it is several times as fast as a Krylov method.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.links import Links
from graphdist.numerics.simd import STRIP_BYTES, combine_strips
from graphdist.numerics.sparse_product import aligned

_LANES = STRIP_BYTES // 8
_SWEEPS_TO_FIND_THE_PACE, _MOST_SWEEPS = 5, 100
_TINY = np.finfo(np.float64).tiny


def relaxed(
    diagonal: NDArray[np.float64], links: Links, group_of: NDArray[np.intp], groups: int, tolerance: float
) -> NDArray[np.float64] | None:
    """Sweep until √X moves by less than `tolerance` of its size outside the nodes' own groups, or return None."""
    solution, strip = np.empty((links.n, groups)), aligned(links.n * _LANES, np.float64, zeroed=False)
    for first in range(0, groups, _LANES):
        strip[:] = 0
        if not _converges(diagonal, *links, group_of - first, tolerance, strip):
            return None
        solution[:, first : first + _LANES] = strip.reshape(-1, _LANES)[:, : groups - first]
    return solution


@kernel(fastmath=REORDER_SUMS)
def _converges(diagonal: Any, starts: Any, ends: Any, weights: Any, lanes: Any, tolerance: float, strip: Any) -> bool:
    pulled, rows = np.empty(_LANES), strip.reshape(-1, _LANES)
    moved = 0.0
    for sweep in range(_MOST_SWEEPS):
        before, moved, size = moved, 0.0, 0.0
        for node in range(len(rows)):
            combine_strips(strip, ends, weights, starts[node], starts[node + 1], pulled, 0)
            own, scale = lanes[node], 1 / diagonal[node]
            for lane in range(_LANES):
                value = (pulled[lane] + (lane == own)) * scale
                step = value - rows[node, lane]
                moved += step * step / (value + _TINY)  # at least the square of its root's step
                size += value * (lane != own)
                rows[node, lane] = value
        if sweep and moved <= tolerance**2 * size:
            return True
        # One heavy edge or clique can hold the rest back for thousands of sweeps.
        if (
            sweep >= _SWEEPS_TO_FIND_THE_PACE
            and moved * (moved / before) ** (_MOST_SWEEPS - sweep) > tolerance**2 * size
        ):
            break
    return False
