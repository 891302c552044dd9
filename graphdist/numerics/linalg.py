"""Dense inverses by recursive Schur complements: nearly all the work is matrix products, at BLAS's best rate.

Everything here takes float32 or float64, works in place and releases the GIL.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.blas import cholesky_inverse, gemm

_LEAF = 64
_BAND_ROWS = 128
# Up to here LAPACK is quicker than the recursion's many small calls.
_CHOLESKY_LEAF = 144
_ABOVE = ~np.tri(_LEAF, dtype=bool)


def invert_positive_definite(matrix: NDArray[Any]) -> NDArray[Any]:
    """Overwrite a symmetric positive definite matrix with its inverse. Both triangles are read and written."""
    if len(matrix) <= _LEAF:  # not worth importing SciPy
        matrix[:] = np.linalg.inv(matrix)
        return matrix
    if len(matrix) <= _CHOLESKY_LEAF:
        cholesky_inverse(matrix)
        return mirror_lower(matrix)
    head, upper, lower, tail = _quarters(matrix)
    invert_positive_definite(head)
    solved = np.empty(lower.shape, matrix.dtype)
    gemm(lower, head, solved)
    symmetric_product(solved, lower.T, tail, alpha=-1, beta=1)
    invert_positive_definite(mirror_lower(tail))
    gemm(tail, solved, lower, alpha=-1)
    symmetric_product(solved.T, lower, head, alpha=-1, beta=1)
    mirror_lower(head)
    _transpose(lower, upper)
    return matrix


def invert_dominant(matrix: NDArray[Any]) -> NDArray[Any]:
    """Overwrite a diagonally dominant matrix, such as I − αW, with its inverse. Dominance makes pivoting needless."""
    if len(matrix) <= _LEAF:
        matrix[:] = np.linalg.inv(matrix)
        return matrix
    head, upper, lower, tail = _quarters(matrix)
    invert_dominant(head)
    solved_upper, solved_lower = np.empty(upper.shape, matrix.dtype), np.empty(lower.shape, matrix.dtype)
    gemm(head, upper, solved_upper)
    gemm(lower, head, solved_lower)
    gemm(lower, solved_upper, tail, alpha=-1, beta=1)
    invert_dominant(tail)
    gemm(solved_upper, tail, upper, alpha=-1)
    gemm(tail, solved_lower, lower, alpha=-1)
    gemm(upper, solved_lower, head, alpha=-1, beta=1)
    return matrix


def symmetric_product(
    left: NDArray[Any], right: NDArray[Any], out: NDArray[Any], alpha: float = 1.0, beta: float = 0.0
) -> None:
    """Set the lower triangle of out = alpha·left·right + beta·out, for a result that is known to be symmetric."""
    for start in range(0, len(out), _BAND_ROWS):
        stop = start + _BAND_ROWS
        gemm(left[start:stop], right[:, :stop], out[start:stop, :stop], alpha, beta)


def add_product(left: NDArray[Any], right: NDArray[Any], to: NDArray[Any], symmetric: bool) -> NDArray[Any]:
    """Add left·right to `to`, in half the time if the result is known to be symmetric."""
    if not symmetric or len(to) <= _BAND_ROWS:
        to += left @ right
        return to
    symmetric_product(left, right, to, beta=1)
    return mirror_lower(to)


def mirror_lower(matrix: NDArray[Any]) -> NDArray[Any]:
    """Copy the lower triangle over the upper one."""
    for start in range(0, len(matrix), _LEAF):
        stop = start + _LEAF
        matrix[:start, start:stop] = matrix[start:stop, :start].T
        corner = matrix[start:stop, start:stop]
        np.copyto(corner, corner.T, where=_ABOVE[: len(corner), : len(corner)])
    return matrix


def _transpose(source: NDArray[Any], out: NDArray[Any]) -> None:
    for start in range(0, len(source), _LEAF):
        out[:, start : start + _LEAF] = source[start : start + _LEAF].T


def _quarters(matrix: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
    half = (len(matrix) + 16) // 32 * 16  # whole vector registers
    return matrix[:half, :half], matrix[:half, half:], matrix[half:, :half], matrix[half:, half:]
