"""Turns a measure's matrix into the rows that are compared.

The empty graph's matrix is subtracted, which makes a node with no edge a row of zeros. So nothing needs to be stored
for a missing sign part, or for a node that joins the index later.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Form, Frame, Matrix, Measure
from graphdist.numerics.active import NodeBlock

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def sign_parts(measure: Measure, graph: Graph) -> list[tuple[int, Graph]]:
    """Split a graph into the numbered parts that are embedded separately, as a rule without those with no edge."""
    parts = (graph,) if measure.takes_signs else graph.sign_parts()
    return [(number, part) for number, part in enumerate(parts) if measure.embeds_empty or part.edges]


def is_triangular(measure: Measure, form: Form) -> bool:
    """Tell whether only the lower triangle is compared."""
    return form.symmetric and measure.comparator.entrywise


def relative(measure: Measure, matrix: Matrix, form: Form) -> Matrix:
    """Turn the measure's matrix, which may be overwritten, into the rows that are compared."""
    comparator = measure.comparator
    if isinstance(matrix, NodeBlock):
        return NodeBlock(matrix.nodes, comparator.prepared_rows(matrix.matrix, form.empty_diagonal))
    if isinstance(matrix, Graph):
        if comparator.keeps_rows and not form.empty_diagonal and (matrix.directed or is_triangular(measure, form)):
            return matrix
        matrix = matrix.dense() if isinstance(matrix, DenseGraph) else matrix.sparse()
    return comparator.prepared_rows(matrix, form.empty_diagonal)


def block_columns(block: NodeBlock, width: int) -> NDArray[np.intp]:
    """Return the columns that a block of compared rows fills: all, or its own nodes' after any that were prepended."""
    if block.matrix.shape[1] == width:
        return np.arange(width)
    prepended = block.matrix.shape[1] - len(block.nodes)
    return np.concatenate([np.arange(prepended), block.nodes + prepended])


def node_rows(
    measure: Measure, graph: Graph, frame: Frame, dense: bool | None = None
) -> list[NDArray[Any] | csr_array]:
    """Return the compared rows of each sign part, whole and in float64, as `Measure.node_terms` takes them.

    `dense` chooses between arrays and CSR matrices. By default, the measure's form does.
    """
    from scipy.sparse import csr_array, tril

    form = measure.form(frame)
    dense = not form.sparse if dense is None else dense
    shape = (frame.n if measure.per_node else 1, measure.comparator.width(form.width, form.empty_diagonal))
    rows = [np.zeros(shape) if dense else csr_array(shape) for _ in range(1 if measure.takes_signs else 2)]
    for number, part in sign_parts(measure, graph):
        matrix = relative(measure, measure.embed(part, frame), form)
        is_mirrored = isinstance(matrix, Graph) and not matrix.directed
        if isinstance(matrix, NodeBlock):
            down, across = np.nonzero(matrix.matrix)
            places = matrix.nodes[down], block_columns(matrix, shape[1])[across]
            matrix = csr_array((matrix.matrix[down, across], places), shape)
        elif isinstance(matrix, Graph) and not dense:
            matrix = matrix.sparse()
        whole: Any = as_dense(matrix) if dense else csr_array(matrix)
        if is_triangular(measure, form) and not is_mirrored:
            lower: Any = np.tril if dense else tril
            whole = lower(whole) + lower(whole, -1).T
        rows[number] = (whole if dense else csr_array(whole)).astype(np.float64, copy=False)
    return rows


def as_dense(matrix: NDArray[Any] | csr_array | Graph) -> NDArray[Any]:
    if isinstance(matrix, Graph):
        return matrix.dense()
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
