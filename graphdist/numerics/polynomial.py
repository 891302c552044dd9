"""Polynomials of a matrix, with no constant term: sums over walks of several lengths."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.linalg import add_product

# Below this, a sparse product does not repay starting numba.
_MANY_NODES = 200
# BLAS does this many multiplications in the time that a sparse product takes for one.
_DENSE_ADVANTAGE = 4
_POWERS = 3


def polynomial(matrix: NDArray[np.float64], factors: Sequence[float], symmetric: bool) -> NDArray[np.float64]:
    """Return factors[0]·matrix + factors[1]·matrix² + ..."""
    n, degree = len(matrix), len(factors)
    if degree == 1:
        return factors[0] * matrix
    dense_products = min(degree, _POWERS) + ceil(degree / _POWERS) - 2
    if symmetric and n >= _MANY_NODES:
        filled = matrix != 0
        if _DENSE_ADVANTAGE * (degree - 1) * np.count_nonzero(filled) < dense_products * n**2:
            return _by_sparse_products(matrix, np.flatnonzero(filled), factors)
    return _by_powers(matrix, factors, symmetric)


def _by_powers(matrix: NDArray[np.float64], factors: Sequence[float], symmetric: bool) -> NDArray[np.float64]:
    """Apply Horner's rule to the cube, which takes three terms for each product (Paterson and Stockmeyer)."""
    powers = np.zeros((min(len(factors), _POWERS), *matrix.shape))
    powers[0] = matrix
    for lower, higher in pairwise(powers):
        add_product(matrix, lower, higher, symmetric)
    chunks = [factors[first : first + _POWERS] for first in range(0, len(factors), _POWERS)]
    sums = (np.tensordot(chunk, powers[: len(chunk)], 1) for chunk in reversed(chunks))
    total = next(sums)
    for terms in sums:
        total = add_product(powers[-1], total, terms, symmetric)
    return total


def _by_sparse_products(
    matrix: NDArray[np.float64], places: NDArray[np.intp], factors: Sequence[float]
) -> NDArray[np.float64]:
    """Apply Horner's rule. Every step is symmetric, so only the lower triangle is filled."""
    from graphdist.numerics import sparse_product as product

    n = len(matrix)
    starts = np.searchsorted(places, n * np.arange(n + 1)).astype(np.uint64)
    rows = starts[:-1], starts[1:], (places % n).astype(np.uint32), matrix.take(places)
    total, spare = (product.padded(n, n, np.float64) for _ in range(2))
    np.multiply(matrix, factors[-1], out=total[:n, :n])
    for factor in reversed(factors[:-1]):
        np.fill_diagonal(total[:n, :n], total.diagonal()[:n] + factor)
        product.times_symmetric(*rows, total, len(total), True, spare)
        total, spare = spare, total
    product.mirror_blocks(total)
    return total[:n, :n]
