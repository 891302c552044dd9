"""Judge the values of a matrix: what its diagonal holds, and whether it is symmetric up to rounding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.readers.edges import Diagonal

# Of the larger of two mirrored cells: single precision, or six printed digits.
_ROUNDING = 1e-5
# Of the largest cell, for values that are rounding noise around zero.
_NOISE = 1e-12


def diagonal_kind(diagonals: NDArray[Any]) -> Diagonal | None:
    """Say what the diagonals of some matrices hold, or return None if they differ, or if loops are missing."""
    diagonals = diagonals.astype(np.float64)
    if not diagonals.any():
        return Diagonal.EMPTY
    if np.abs(diagonals - 1).max() <= _ROUNDING:
        return Diagonal.ONES
    missing = ~np.isfinite(diagonals)
    ones = (missing | (np.abs(diagonals - 1) <= _ROUNDING)).all(axis=1)
    # A region with no signal has NaN among the ones. The Fisher transform of a rounded one is about 18, not infinite.
    undefined = missing.any(axis=1) & (ones | (missing | (diagonals > 7)).all(axis=1))
    loops = diagonals.any(axis=1) & ~missing.any(axis=1) & ~ones
    return Diagonal.UNDEFINED if undefined.all() else Diagonal.LOOPS if loops.all() else None


def are_correlations(values: NDArray[Any], largest: Any) -> NDArray[np.bool_]:
    """Mark the rows whose values lie between -1 and 1 and are not all whole."""
    fractional = (values[:, :64] % 1 != 0).any(axis=1)
    return (largest <= 1 + _ROUNDING) & (fractional if fractional.all() else ~_are_whole(values))


def _are_whole(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.ones(len(values), np.bool_) if values.dtype.kind == "b" else (values == np.rint(values)).all(axis=1)


def nearly_equal(lower: NDArray[Any], upper: NDArray[Any], largest: Any) -> NDArray[np.bool_]:
    """Mark the rows in which two triangles differ by rounding at most. Counts are never rounded."""
    if lower.dtype.kind == "b":
        return (lower == upper).all(axis=1)
    gaps, allowed = np.abs(lower - upper), np.maximum(np.abs(lower), np.abs(upper))
    allowed *= _ROUNDING
    allowed += (_NOISE * largest).astype(allowed.dtype)
    close = (gaps <= allowed).all(axis=1)
    if close.any() and (counts := _are_whole(lower[:, :64])).any():
        close &= ~(counts & _are_whole(lower) & _are_whole(upper) & gaps.any(axis=1))
    return close


def mean_of(lower: NDArray[Any], upper: NDArray[Any]) -> NDArray[Any]:
    return lower * 0.5 + upper * 0.5


def unless_ones(weights: NDArray[np.float64]) -> NDArray[np.float64] | None:
    return None if (weights == 1).all() else weights
