"""Dense inverses by recursive Schur complements: nearly all the work is matrix products, at BLAS's best rate.

Everything here takes float32 or float64, works in place and releases the GIL. The inverses also take a stack of
small matrices, which then share each call and need no SciPy.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.blas import cholesky_inverse, gemm

_LEAF, _STACKED_LEAF = 64, 32
_BAND_ROWS = 128
# Up to here LAPACK is quicker than the recursion's many small calls.
_CHOLESKY_LEAF = 144
_ABOVE = ~np.tri(_LEAF, dtype=bool)


def invert_positive_definite(matrix: NDArray[Any]) -> NDArray[Any]:
    """Overwrite a symmetric positive definite matrix with its inverse. Both triangles are read and written."""
    if _is_leaf(matrix):
        matrix[:] = np.linalg.inv(matrix)
        return matrix
    if matrix.ndim == 2 and len(matrix) <= _CHOLESKY_LEAF:
        cholesky_inverse(matrix)
        return mirror_lower(matrix)
    head, upper, lower, tail = _quarters(matrix)
    invert_positive_definite(head)
    solved = _multiply(lower, head, np.empty(lower.shape, matrix.dtype), sign=-1)
    invert_positive_definite(_add_symmetric(solved, upper, tail))
    _multiply(tail, solved, lower)
    _add_symmetric(solved.mT, lower, head)
    _transpose(lower, upper)
    return matrix


def invert_dominant(matrix: NDArray[Any]) -> NDArray[Any]:
    """Overwrite a diagonally dominant matrix, such as I − αW, with its inverse. Dominance makes pivoting needless."""
    if _is_leaf(matrix):
        matrix[:] = np.linalg.inv(matrix)
        return matrix
    head, upper, lower, tail = _quarters(matrix)
    invert_dominant(head)
    solved_upper = _multiply(head, upper, np.empty(upper.shape, matrix.dtype), sign=-1)
    solved_lower = _multiply(lower, head, np.empty(lower.shape, matrix.dtype), sign=-1)
    invert_dominant(_add(lower, solved_upper, tail))
    _multiply(solved_upper, tail, upper)
    _multiply(tail, solved_lower, lower)
    _add(upper, solved_lower, head)
    return matrix


def symmetric_product(left: NDArray[Any], right: NDArray[Any], out: NDArray[Any], beta: float = 0.0) -> None:
    """Set the lower triangle of out = left·right + beta·out, for a result that is known to be symmetric."""
    for start in range(0, len(out), _BAND_ROWS):
        stop = start + _BAND_ROWS
        gemm(left[start:stop], right[:, :stop], out[start:stop, :stop], beta=beta)


def add_product(left: NDArray[Any], right: NDArray[Any], to: NDArray[Any], symmetric: bool) -> NDArray[Any]:
    """Add left·right to `to`, in half the time if the result is known to be symmetric."""
    if not symmetric or len(to) <= _BAND_ROWS:
        to += left @ right
        return to
    return _add_symmetric(left, right, to)


def mirror_lower(matrix: NDArray[Any]) -> NDArray[Any]:
    """Copy the lower triangle over the upper one."""
    for start in range(0, len(matrix), _LEAF):
        stop = start + _LEAF
        matrix[:start, start:stop] = matrix[start:stop, :start].T
        corner = matrix[start:stop, start:stop]
        np.copyto(corner, corner.T, where=_ABOVE[: len(corner), : len(corner)])
    return matrix


def _is_leaf(matrix: NDArray[Any]) -> bool:
    return matrix.shape[-1] <= (_LEAF if matrix.ndim == 2 else _STACKED_LEAF)


def _multiply(left: NDArray[Any], right: NDArray[Any], out: NDArray[Any], sign: int = 1) -> NDArray[Any]:
    if out.ndim == 2:
        gemm(left, right, out, sign)
        return out
    np.matmul(left, right, out=out)
    return out if sign == 1 else np.negative(out, out=out)


def _add(left: NDArray[Any], right: NDArray[Any], to: NDArray[Any]) -> NDArray[Any]:
    if to.ndim == 2:
        gemm(left, right, to, beta=1)
    else:
        to += left @ right
    return to


def _add_symmetric(left: NDArray[Any], right: NDArray[Any], to: NDArray[Any]) -> NDArray[Any]:
    if to.ndim > 2:
        return _add(left, right, to)
    symmetric_product(left, right, to, beta=1)
    return mirror_lower(to)


def _transpose(source: NDArray[Any], out: NDArray[Any]) -> None:
    for start in range(0, source.shape[-2], _LEAF):
        out[..., start : start + _LEAF] = source[..., start : start + _LEAF, :].mT


def _quarters(matrix: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    half = (matrix.shape[-1] + 16) // 32 * 16  # whole vector registers
    top, bottom = matrix[..., :half, :], matrix[..., half:, :]
    return top[..., :half], top[..., half:], bottom[..., :half], bottom[..., half:]
