"""Operations on the rows of a matrix that may be a NumPy array or a SciPy CSR array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def unit_rows(matrix: Any, empty_diagonal: float) -> Any:
    """Scale the rows to length 1, and subtract the empty graph's unit rows. The matrix may be overwritten.

    A matrix that can have zero rows gets a new first column, along which those rows are unit vectors.
    """
    if empty_diagonal:
        # The diagonal is kept apart, in float64: its unit value is close to the 1 that is taken off it.
        diagonal = matrix.diagonal().astype(np.float64)
        matrix = add_to_diagonal(matrix, -diagonal)
        norms = np.sqrt(diagonal**2 + _row_squares(matrix))
        return add_to_diagonal(_divide_rows(matrix, norms), diagonal / norms - 1)
    norms = np.sqrt(_row_squares(matrix))
    unit = _divide_rows(matrix, np.where(norms > 0, norms, 1))
    extra_axis = np.where(norms > 0, -1, 0).astype(unit.dtype)[:, None]
    if isinstance(unit, np.ndarray):
        return np.hstack([extra_axis, unit])
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(extra_axis), unit], format="csr")


def _row_squares(matrix: Any) -> NDArray[np.float64]:
    squares = np.vecdot(matrix, matrix) if isinstance(matrix, np.ndarray) else matrix.power(2).sum(axis=1)
    return np.asarray(squares, np.float64).ravel()


def _divide_rows(matrix: Any, norms: NDArray[np.float64]) -> Any:
    scales = (1 / norms).astype(matrix.dtype)
    if isinstance(matrix, np.ndarray):
        matrix *= scales[:, None]
    else:
        matrix.data *= np.repeat(scales, np.diff(matrix.indptr))
    return matrix


def add_to_diagonal(matrix: Any, amounts: Any) -> Any:
    if isinstance(matrix, np.ndarray):
        np.fill_diagonal(matrix, matrix.diagonal() + amounts)
        return matrix
    from scipy.sparse import diags_array

    return (matrix + diags_array(np.broadcast_to(amounts, matrix.shape[0]), dtype=np.float64)).tocsr()
