"""From a measure's matrix to the rows that are compared: signs stacked, rows normalised, the empty graph's taken off.

Taking off the empty graph's matrix makes a node with no edge a row of zeros. So a missing sign part, and a node that
joins the index later, need nothing stored.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Form, Frame, Matrix, Measure

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def sign_parts(measure: Measure, graph: Graph) -> list[tuple[int, Graph]]:
    """The parts that are embedded apart and have edges, each with its number."""
    parts = (graph,) if measure.takes_signs else graph.sign_parts()
    return [(number, part) for number, part in enumerate(parts) if part.edges]


def is_triangular(measure: Measure, form: Form) -> bool:
    """Whether the lower triangle alone is compared."""
    return form.symmetric and measure.comparison in ("l1", "frobenius")


def compared_width(measure: Measure, form: Form) -> int:
    """Under `cosine`, a matrix that can have zero rows gets a first column, on which they are unit vectors."""
    return form.width + (measure.comparison == "cosine" and not form.empty_diagonal)


def relative(measure: Measure, matrix: Matrix, form: Form) -> Matrix:
    """The rows that are compared, from the measure's matrix, which may be overwritten."""
    if isinstance(matrix, Graph):
        if measure.comparison in ("l1", "frobenius") and form.sparse and not form.empty_diagonal:
            return matrix
        matrix = matrix.sparse()
    if measure.comparison == "cosine":
        return _unit_rows(matrix, form)
    return _add_to_diagonal(matrix, -form.empty_diagonal) if form.empty_diagonal else matrix


def node_rows(measure: Measure, graph: Graph, frame: Frame) -> list[NDArray[Any] | csr_array]:
    """The whole relative matrix of every sign part, in float64.

    A node's term in a distance is the L1, squared or plain norm of the difference between its rows in two graphs;
    under `cosine`, half the squared norm.
    """
    from scipy.sparse import csr_array, tril

    form = measure.form(frame)
    shape = (frame.n if measure.per_node else 1, compared_width(measure, form))
    rows = [csr_array(shape) if form.sparse else np.zeros(shape) for _ in range(1 if measure.takes_signs else 2)]
    for number, part in sign_parts(measure, graph):
        matrix = relative(measure, measure.embed(part, frame), form)
        if isinstance(matrix, Graph):
            matrix = matrix.sparse()
        elif is_triangular(measure, form):
            lower: Any = np.tril if isinstance(matrix, np.ndarray) else tril
            matrix = lower(matrix) + lower(matrix, -1).T
        rows[number] = (csr_array(matrix) if form.sparse else as_dense(matrix)).astype(np.float64)
    return rows


def as_dense(matrix: Matrix) -> NDArray[Any]:
    if isinstance(matrix, Graph):
        return matrix.dense()
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _unit_rows(matrix: Any, form: Form) -> Any:
    """Unit rows minus the empty graph's unit rows."""
    if form.empty_diagonal:
        # The diagonal is kept apart, in float64: its unit value is close to the 1 that is taken off it.
        diagonal = matrix.diagonal().astype(np.float64)
        matrix = _add_to_diagonal(matrix, -diagonal)
        norms = np.sqrt(diagonal**2 + _row_squares(matrix))
        return _add_to_diagonal(_divide_rows(matrix, norms), diagonal / norms - 1)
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


def _add_to_diagonal(matrix: Any, amounts: Any) -> Any:
    if isinstance(matrix, np.ndarray):
        np.fill_diagonal(matrix, matrix.diagonal() + amounts)
        return matrix
    from scipy.sparse import diags_array

    return (matrix + diags_array(np.broadcast_to(amounts, matrix.shape[0]), dtype=np.float64)).tocsr()
