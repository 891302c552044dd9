"""Non-negative least squares for many right-hand sides and few unknowns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.jit import kernel

# Keeps the normal equations solvable when two rows of the basis are parallel.
_RIDGE = 1e-14


def non_negative_weights(rows: NDArray[Any], basis: NDArray[Any]) -> NDArray[np.float64]:
    """Find, for each row, the weights w ≥ 0 that bring w·basis closest to it."""
    gram = basis @ basis.T
    return _lawson_hanson(gram + _RIDGE * np.diag(gram.diagonal()), rows @ basis.T)


@kernel()
def _lawson_hanson(gram: Any, products: Any) -> Any:
    size = len(gram)
    solutions = np.zeros(products.shape)
    free, trial, system = np.empty(size, np.bool_), np.empty(size), np.empty((size, size))
    for row in range(len(products)):
        product, solution = products[row], solutions[row]
        free[:] = False
        for _ in range(3 * size):
            entering, steepest = -1, 0.0
            for k in range(size):
                slope = product[k]
                for other in range(size):
                    slope -= gram[k, other] * solution[other]
                if not free[k] and slope > steepest:
                    entering, steepest = k, slope
            if entering < 0:
                break
            free[entering] = True
            while _advance(solution, _solve_free(gram, product, free, system, trial), free):
                pass
    return solutions


@kernel()
def _advance(solution: Any, trial: Any, free: Any) -> bool:
    """Move towards the trial as far as no weight turns negative. If one stops the move, pin it at 0 and say so."""
    leaving, reach = -1, 1.0
    for k in range(len(free)):
        if free[k] and trial[k] < 0 and solution[k] / (solution[k] - trial[k]) <= reach:
            leaving, reach = k, solution[k] / (solution[k] - trial[k])
    for k in range(len(free)):
        solution[k] = max(solution[k] + reach * (trial[k] - solution[k]), 0)
    if leaving >= 0:
        solution[leaving], free[leaving] = 0, False
    return leaving >= 0


@kernel()
def _solve_free(gram: Any, product: Any, free: Any, system: Any, out: Any) -> Any:
    """Solve for the least-squares weights with the pinned ones at 0, by Gauss-Jordan elimination."""
    size = len(free)
    for k in range(size):
        out[k] = product[k] if free[k] else 0
        for other in range(size):
            system[k, other] = gram[k, other] if free[k] and free[other] else k == other
    for pivot in range(size):
        for k in range(size):
            if k != pivot and free[k] and free[pivot]:
                factor = system[k, pivot] / system[pivot, pivot]
                out[k] -= factor * out[pivot]
                for other in range(pivot, size):
                    system[k, other] -= factor * system[pivot, other]
    for k in range(size):
        out[k] /= system[k, k]
    return out
