"""A user's own measure, made from a function and a comparison."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphdist.errors import InputError, UsageError
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment

_OWN = "as its function does"


def custom_measure(
    function: Callable[[sparse.csr_array], Any], compare: Comparison = "frobenius", *, takes_signs: bool = False
) -> Measure:
    """A measure from a function that turns an n×n adjacency matrix, a SciPy CSR array, into a row per node.

    The result may be dense or sparse, and has the same width for every graph, the one with no edge included. The
    function is called from several threads. Unless it `takes_signs`, it sees a graph's positive edges and its
    negative ones separately, both as positive weights.
    """
    if not callable(function):
        raise UsageError(f"a measure is made from a function of the adjacency matrix, not from {function!r}")
    if compare not in get_args(Comparison.__value__):
        raise UsageError(f"unknown comparison {compare!r}; choose from {', '.join(get_args(Comparison.__value__))}")
    return (_SignedFunction if takes_signs else _Function)(function, compare)


@dataclass(frozen=True)
class _Function(Measure):
    function: Callable[[sparse.csr_array], Any] = field(repr=False, hash=False)
    compare: Comparison = "frobenius"

    treatment = Treatment(_OWN, _OWN, _OWN, _OWN)

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or "A custom measure."

    @property
    def comparison(self) -> Comparison:
        # The shared `cosine` needs the empty graph's matrix to be a multiple of the identity, and this may be anything.
        return "frobenius" if self.compare == "cosine" else self.compare

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def form(self, frame: Frame) -> Form:
        empty = _empty_matrix(self, frame.n)
        return Form(empty.shape[1], sparse=sparse.issparse(empty))

    def cost(self, frame: Frame, edges: float) -> Cost:
        if self.form(frame).sparse:
            return Cost(frame.n + 2 * edges, 64 * (frame.n + 2 * edges))
        return super().cost(frame, edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        matrix, empty = self.matrix(graph.sparse()), _empty_matrix(self, frame.n)
        if matrix.shape != empty.shape:
            raise InputError("the measure's function gave matrices of different widths; give every graph the same")
        return matrix - empty

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        return total / 2 if self.compare == "cosine" else super().finish(total, first, second, frame)

    def matrix(self, adjacency: sparse.csr_array) -> Any:
        n, result = adjacency.shape[0], self.function(adjacency)
        is_sparse = sparse.issparse(result)
        matrix = result if is_sparse else np.asarray(result)
        if matrix.ndim not in (1, 2) or matrix.shape[0] != n or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
            raise InputError(
                f"the measure's function gave {matrix.dtype} of shape {matrix.shape}; "
                f"it must give real numbers, with a row for each of the {n:,} nodes"
            )
        matrix = (sparse.csr_array if is_sparse else np.asarray)(matrix.reshape(n, -1), dtype=np.float64)
        if not np.isfinite(matrix.data if is_sparse else matrix).all():
            raise InputError("the measure's function gave NaN or infinity; it must cope with nodes that have no edge")
        return _directions(matrix) if self.compare == "cosine" else matrix


@dataclass(frozen=True)
class _SignedFunction(_Function):
    takes_signs = True


@lru_cache(maxsize=2)
def _empty_matrix(measure: _Function, n: int) -> Any:
    return measure.matrix(sparse.csr_array((n, n)))


def _directions(matrix: Any) -> Any:
    """Unit rows, with a zero row as the unit vector of an extra axis."""
    lengths = np.sqrt((matrix * matrix).sum(axis=1)).reshape(-1, 1)
    columns = [lengths == 0, matrix * (1 / np.where(lengths > 0, lengths, 1))]
    if sparse.issparse(matrix):
        return sparse.hstack([sparse.csr_array(part) for part in columns], format="csr")
    return np.hstack(columns)
