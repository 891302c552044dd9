"""Reduction of symmetric matrices to tridiagonal form. For small ones, a kernel takes half of LAPACK's time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.blas import lapack_tridiagonal
from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.sparse_product import padded

# A larger matrix does not stay in the cache, where LAPACK's blocked form is quicker.
_MOST_ROWS = 256
# Rows are processed in whole vectors, because a scalar remainder would take longer than the rest.
_LANES = 16
# Below this a column counts as reduced already, so that its reciprocal cannot overflow.
_NEGLIGIBLE = 1e-100


def tridiagonal(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a tridiagonal matrix with the same eigenvalues, as two rows. The given one may be overwritten.

    The first row is the diagonal. The second is a 0 and then the entries next to the diagonal.
    """
    n = len(matrix)
    if n > _MOST_ROWS:
        return lapack_tridiagonal(matrix)
    room, bands = padded(n + 5, n, np.float64), np.empty((2, n))
    room[:n, :n] = matrix
    _reduce(room, room[-4:], bands)
    return bands


@kernel(fastmath=REORDER_SUMS)
def _reduce(matrix: Any, vectors: Any, bands: Any) -> None:
    """Reflect from the last row up. One pass applies a step's update −v·wᵀ − w·vᵀ and finds the next step's A·u."""
    v, w, u, pulled = vectors[0], vectors[1], vectors[2], vectors[3]
    for last in range(bands.shape[1] - 1, -1, -1):
        size, square = np.uint64(last), 0.0
        for column in range(size):
            u[column] = matrix[last, column] - v[last] * w[column] - w[last] * v[column]
            square += u[column] * u[column]
        bands[0, last], bands[1, last] = matrix[last, last] - 2 * v[last] * w[last], np.sqrt(square)
        if last == 0:
            break
        length = np.copysign(np.sqrt(square), u[last - 1])
        scale = 1 / (square + length * u[last - 1]) if square > _NEGLIGIBLE else 0.0
        u[last - 1] += length
        u[last] = pulled[:] = 0
        for row in range(0, last, 2):
            upper, lower = matrix[row], matrix[row + 1]
            v0, w0, u0, v1, w1, u1 = v[row], w[row], u[row], v[row + 1], w[row + 1], u[row + 1]
            for column in range(np.uint64(-(-last // _LANES) * _LANES)):
                above = upper[column] - v0 * w[column] - w0 * v[column]
                below = lower[column] - v1 * w[column] - w1 * v[column]
                upper[column], lower[column] = above, below
                pulled[column] += above * u0 + below * u1
        along = 0.0
        for column in range(size):
            along += pulled[column] * u[column]
        for column in range(size):
            v[column], w[column] = u[column], scale * (pulled[column] - scale * along / 2 * u[column])
